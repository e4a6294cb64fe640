/* Regions and their keys. A key is a random generation in its upper half and a random table index in its lower. */
#include "transport.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#undef ibv_reg_mr

enum { INDEX_BITS = 16, INDEX_MASK = (1 << INDEX_BITS) - 1, GENERATIONS = 0xfffe };

static uint16_t generations[TABLE_SIZE];

/* From the kernel, because the outputs of a seeded generator tell each other. Returns false if it has none to give. */
static bool draw_secret(uint64_t *secret)
{
    static uint64_t drawn[32];
    static size_t left;
    if (left == 0 && getentropy(drawn, sizeof drawn) == 0) {
        left = sizeof drawn / sizeof *drawn;
    }
    if (left == 0) {
        return false;
    }
    *secret = drawn[--left];
    return true;
}

/* Returns its key, or 0. The generation is never the slot's previous one, nor 0 or 0xffff, which look like "none". */
static uint32_t add_region(struct region *region)
{
    uint64_t secret;
    if (!draw_secret(&secret)) {
        return 0;
    }
    device.regions.cursor = (uint32_t)secret % TABLE_SIZE;
    int index = table_add(&device.regions, region);
    if (index < 0) {
        return 0;
    }
    generations[index] = (generations[index] + 1 + (secret >> 32) % (GENERATIONS - 1)) % GENERATIONS;
    return (uint32_t)(generations[index] + 1) << INDEX_BITS | index;
}

/* An adapter refuses memory that it cannot pin. An asynchronous msync does nothing but check the range. */
static bool is_mapped(void *bytes, size_t length)
{
    uintptr_t slack = (uintptr_t)bytes % sysconf(_SC_PAGESIZE);
    return bytes && (msync((void *)((uintptr_t)bytes - slack), length + slack, MS_ASYNC) == 0 || errno != ENOMEM);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *bytes, size_t length, uint64_t base, unsigned access)
{
    if (length == 0 || length > REGION_MAX ||
        (access & IBV_ACCESS_REMOTE_WRITE && !(access & IBV_ACCESS_LOCAL_WRITE))) {
        return fail_with(EINVAL);
    }
    if (!is_mapped(bytes, length)) {
        return fail_with(EFAULT);
    }
    struct region *region = malloc(sizeof *region);
    if (!region) {
        return NULL;
    }
    *region = (struct region){
        .verbs = {.context = pd->context, .pd = pd, .addr = bytes, .length = length},
        .base = base,
        .access = access,
    };
    device_enter();
    uint32_t key = add_region(region);
    if (key) {
        region->verbs.lkey = region->verbs.rkey = key;
        domain_of(pd)->users++;
    }
    device_leave();
    if (!key) {
        free(region);
        return fail_with(ENOMEM);
    }
    return &region->verbs;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *bytes, size_t length, int access)
{
    return ibv_reg_mr_iova2(pd, bytes, length, (uintptr_t)bytes, access);
}

/* Once this returns, the device never touches the region's bytes again. */
int ibv_dereg_mr(struct ibv_mr *mr)
{
    device_enter();
    connections_copy_output();
    device.regions.slots[mr->lkey & INDEX_MASK] = NULL;
    domain_of(mr->pd)->users--;
    device_leave();
    free(OWNER(mr, struct region, verbs));
    return 0;
}

/* No interconnect's id is valid. */
int efadv_query_mr(struct ibv_mr *mr, struct efadv_mr_attr *attributes, uint32_t size)
{
    (void)mr;
    memset(attributes, 0, size);
    return 0;
}

void *region_bytes(const struct domain *domain, uint32_t key, uint64_t address, uint64_t length, unsigned access)
{
    const struct region *region = table_get(&device.regions, key & INDEX_MASK);
    if (!region || region->verbs.lkey != key || region->verbs.pd != &domain->verbs ||
        (region->access & access) != access) {
        return NULL;
    }
    uint64_t offset = address - region->base;
    return offset <= region->verbs.length && length <= region->verbs.length - offset
               ? (uint8_t *)region->verbs.addr + offset
               : NULL;
}

/* Checks every segment, and gives the parts that hold the range. Returns their number, or -1 for a bad segment. */
int segments_resolve(const struct domain *domain, const struct ibv_sge *segments, int count, unsigned access,
                     uint64_t offset, uint64_t length, struct iovec *parts)
{
    int found = 0;
    for (const struct ibv_sge *segment = segments; segment < segments + count; segment++) {
        if (segment->length == 0) {
            continue;
        }
        uint8_t *bytes = region_bytes(domain, segment->lkey, segment->addr, segment->length, access);
        if (!bytes) {
            return -1;
        }
        if (offset >= segment->length) {
            offset -= segment->length;
        } else if (length > 0) {
            uint64_t step = segment->length - offset < length ? segment->length - offset : length;
            parts[found++] = (struct iovec){bytes + offset, step};
            offset = 0;
            length -= step;
        }
    }
    return found;
}
