/*
 * Regions and their keys. A remote key is a random table index in its lower 18 bits, a generation in the next 6, and 8
 * more random bits. The local key is its lower 24 bits.
 */
#include "transport.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#undef ibv_reg_mr

enum { INDEX_BITS = 18, INDEX_MASK = (1 << INDEX_BITS) - 1, GENERATIONS = 62 };

_Static_assert(MAX_REGIONS == 1 << INDEX_BITS, "every index names a slot");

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

/* Returns its key, or 0. The generation is never the slot's previous one, nor 0 or 63, which look like "none". */
static uint32_t add_region(struct adapter *adapter, struct region *region)
{
    uint64_t secret;
    if (!draw_secret(&secret)) {
        return 0;
    }
    adapter->regions.cursor = (uint32_t)secret & INDEX_MASK;
    int index = table_add(&adapter->regions, region);
    if (index < 0) {
        return 0;
    }
    uint8_t *generations = adapter->key_generations;
    generations[index] = (generations[index] + 1 + (secret >> 32) % (GENERATIONS - 1)) % GENERATIONS;
    return ((uint32_t)secret & ~LOCAL_KEY_MASK) | (uint32_t)(generations[index] + 1) << INDEX_BITS | index;
}

/* The kernel's EFA driver takes only the rights of its adapter's generation, and ignores the optional flags. */
static bool are_supported(unsigned access)
{
    unsigned supported = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_OPTIONAL_RANGE |
                         (device.rdma >= RDMA_READ ? IBV_ACCESS_REMOTE_READ : 0) |
                         (device.rdma >= RDMA_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0);
    return !(access & ~supported);
}

/* Returns 0, or an errno. */
static int check_request(size_t length, unsigned access)
{
    if (length == 0 || length > REGION_MAX ||
        (access & IBV_ACCESS_REMOTE_WRITE && !(access & IBV_ACCESS_LOCAL_WRITE))) {
        return EINVAL;
    }
    return are_supported(access) ? 0 : EOPNOTSUPP;
}

static struct ibv_mr *open_region(struct ibv_pd *pd, struct region wanted)
{
    struct region *region = malloc(sizeof *region);
    if (!region) {
        return NULL;
    }
    *region = wanted;
    region->verbs.context = pd->context;
    region->verbs.pd = pd;
    device_enter();
    uint32_t key = add_region(domain_of(pd)->adapter, region);
    if (key) {
        region->verbs.rkey = key;
        region->verbs.lkey = key & LOCAL_KEY_MASK;
        domain_of(pd)->users++;
    }
    device_leave();
    if (!key) {
        free(region);
        return fail_with(ENOMEM);
    }
    return &region->verbs;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *bytes, size_t length, uint64_t base, unsigned access)
{
    int error = check_request(length, access);
    if (error) {
        return fail_with(error);
    }
    if (!mapping_allows(bytes, length, access & IBV_ACCESS_LOCAL_WRITE)) {
        return fail_with(EFAULT);
    }
    return open_region(
        pd,
        (struct region){.verbs = {.addr = bytes, .length = length}, .base = base, .bytes = bytes, .access = access});
}

/* A nameless file, such as a memfd, stands for a dmabuf. As with one, the region outlasts the descriptor. */
struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t base, int fd, int access)
{
    struct stat file;
    int error = fstat(fd, &file) != 0 ? errno : check_request(length, (unsigned)access);
    if (error) {
        return fail_with(error);
    }
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), within = offset % page, size = (uint64_t)file.st_size;
    if (!S_ISREG(file.st_mode) || file.st_nlink != 0 || offset > size || length > size - offset ||
        base % page != within) {
        return fail_with(EINVAL);
    }
    int protection = PROT_READ | (access & IBV_ACCESS_LOCAL_WRITE ? PROT_WRITE : 0);
    uint8_t *start = mmap(NULL, within + length, protection, MAP_SHARED, fd, (off_t)(offset - within));
    if (start == MAP_FAILED) {
        return NULL;
    }
    struct region wanted = {
        .verbs = {.addr = (void *)(uintptr_t)offset, .length = length},
        .base = base,
        .bytes = start + within,
        .access = (unsigned)access,
        .mapping = {start, within + length},
    };
    struct ibv_mr *region = open_region(pd, wanted);
    if (!region) {
        munmap(start, within + length);
        return fail_with(ENOMEM);
    }
    return region;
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
    domain_of(mr->pd)->adapter->regions.slots[mr->lkey & INDEX_MASK] = NULL;
    domain_of(mr->pd)->users--;
    device_leave();
    struct region *region = OWNER(mr, struct region, verbs);
    if (region->mapping.iov_base) {
        munmap(region->mapping.iov_base, region->mapping.iov_len);
    }
    free(region);
    return 0;
}

/* No interconnect's id is valid. */
int efadv_query_mr(struct ibv_mr *mr, struct efadv_mr_attr *attributes, uint32_t size)
{
    (void)mr;
    memset(attributes, 0, size);
    return 0;
}

/* `key_mask` has the bits of the key that count. */
static void *bytes_by_key(const struct domain *domain, uint32_t key, uint32_t key_mask, uint64_t address,
                          uint64_t length, unsigned access)
{
    const struct region *region = table_get(&domain->adapter->regions, key & INDEX_MASK);
    if (!region || (region->verbs.rkey ^ key) & key_mask || region->verbs.pd != &domain->verbs ||
        (region->access & access) != access) {
        return NULL;
    }
    uint64_t offset = address - region->base;
    return offset <= region->verbs.length && length <= region->verbs.length - offset ? region->bytes + offset : NULL;
}

void *region_bytes(const struct domain *domain, uint32_t key, uint64_t address, uint64_t length, unsigned access)
{
    return bytes_by_key(domain, key, UINT32_MAX, address, length, access);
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
        uint8_t *bytes = bytes_by_key(domain, segment->lkey, LOCAL_KEY_MASK, segment->addr, segment->length, access);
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
