/* Writes and reads between two parties of one device. */
#include "fixture.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REGIONS = 262144 };

static struct party a, b;

static struct operation write_with_data(const struct ibv_mr *from, const struct ibv_mr *into)
{
    return (struct operation){
        .type = WRITE, .local = whole(from), .key = into->rkey, .address = (uintptr_t)into->addr, .data = 9};
}

static void every_size_is_written_and_read_back(void)
{
    pair_open(&a, &b, (struct options){.reorder = true});
    size_t sizes[] = {1, 256, 257, FRAGMENT_MAX - 1, FRAGMENT_MAX, FRAGMENT_MAX + 1, 20 * MIB + 3};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        struct ibv_mr *from = region_open(&a, sizes[i], i + 1), *back = region_open(&a, sizes[i], 0);
        struct ibv_mr *target = region_open(&b, sizes[i], 0);
        post_rma(&a, WRITE, from, target);
        EQUAL(next(&a).status, STATUS_OK);
        post_rma(&a, READ, back, target);
        EQUAL(next(&a).status, STATUS_OK);
        EQUAL(memcmp(from->addr, target->addr, sizes[i]), 0);
        EQUAL(memcmp(from->addr, back->addr, sizes[i]), 0);
    }
    CHECK(is_quiet(&b));
}

static void the_entry_of_a_write_follows_all_its_bytes(void)
{
    pair_open(&a, &b, (struct options){.reorder = true, .unsolicited = true});
    struct ibv_mr *from = region_open(&a, 4 * MIB, 1), *into = region_open(&b, 4 * MIB, 0);
    post(&a, write_with_data(from, into));
    struct completion arrived = next(&b);
    EQUAL(memcmp(from->addr, into->addr, 4 * MIB), 0);
    CHECK(arrived.opcode == IBV_WC_RECV_RDMA_WITH_IMM && arrived.unsolicited);
    CHECK(arrived.length == 4 * MIB && arrived.data == 9);
    EQUAL(next(&a).status, STATUS_OK);
    CHECK(is_quiet(&b));
}

static void a_solicited_write_needs_a_receive(void)
{
    pair_open(&a, &b, (struct options){.reorder = true, .rnr_retry = 2});
    struct operation write = write_with_data(region_open(&a, MIB, 1), region_open(&b, MIB, 0));
    post(&a, write);
    EQUAL(next(&a).status, STATUS_NOT_READY);
    post_receive(&b, 4, (struct ibv_sge){0});
    post(&a, write);
    struct completion arrived = next(&b);
    CHECK(arrived.id == 4 && !arrived.unsolicited && arrived.length == MIB);
    EQUAL(next(&a).status, STATUS_OK);
}

static uint32_t outcome(struct operation operation)
{
    post(&a, operation);
    return next(&a).status;
}

static void the_target_checks_key_range_right_and_peer(void)
{
    pair_open(&a, &b, (struct options){0});
    struct ibv_mr *local = region_open(&a, 64, 1), *remote = region_open(&b, 64, 0);
    struct ibv_mr *no_rights = ibv_reg_mr(b.pd, remote->addr, 64, IBV_ACCESS_LOCAL_WRITE);
    uint64_t base = (uintptr_t)remote->addr;
    const struct {
        uint32_t key;
        uint64_t address;
    } refused[] = {
        {remote->rkey ^ 0x10000, base},
        {remote->rkey ^ 0x80000000, base},
        {0xffffffff, base},
        {no_rights->rkey, base},
        {remote->rkey, base + 1},
        {remote->rkey, base - 1},
        {remote->rkey, UINT64_MAX - 8},
        {local->rkey, (uintptr_t)local->addr},
    };
    for (enum frame_type type = WRITE; type <= READ; type++) {
        for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
            struct operation operation = {
                .type = type, .local = whole(local), .key = refused[i].key, .address = refused[i].address};
            EQUAL(outcome(operation), STATUS_BAD_REMOTE_KEY);
        }
        EQUAL(outcome((struct operation){.type = type, .key = remote->rkey, .address = base + 64}), STATUS_OK);
        EQUAL(outcome((struct operation){.type = type}), STATUS_BAD_REMOTE_KEY);
    }
    EQUAL(memcmp(remote->addr, (char[64]){0}, 64), 0);
    EQUAL(ibv_destroy_ah(b.ah), 0);
    EQUAL(outcome((struct operation){.type = READ, .key = remote->rkey, .address = base}), STATUS_UNKNOWN_PEER);
}

static void both_sides_must_agree_on_unsolicited_writes(void)
{
    a = party_open((struct options){.unsolicited = true});
    b = party_open((struct options){0});
    aim(&a, own_gid(), b.qp->qp_num);
    aim(&b, own_gid(), a.qp->qp_num);
    EQUAL(outcome(write_with_data(region_open(&a, 8, 1), region_open(&b, 8, 0))), STATUS_FEATURE_MISMATCH);
}

/* The hold stops the transfer after its first fragments, which may be anywhere between the two regions. */
static uint32_t close_in_flight(enum frame_type type, bool at_target)
{
    struct ibv_mr *local = region_open(&a, 64 * MIB, 0), *remote = region_open(&b, 64 * MIB, 0);
    ofi4j_soft_hold(a.pd, true);
    post_rma(&a, type, local, remote);
    ofi4j_soft_hold(a.pd, false);
    ofi4j_soft_hold(a.pd, true);
    bool finished = !is_quiet(&a);
    region_close(at_target ? remote : local);
    ofi4j_soft_hold(a.pd, false);
    /* This thread may have been descheduled for the whole transfer. */
    return finished ? close_in_flight(type, at_target) : next(&a).status;
}

static void a_close_aborts_a_transfer_in_flight(void)
{
    pair_open(&a, &b, (struct options){.reorder = true});
    for (enum frame_type type = WRITE; type <= READ; type++) {
        EQUAL(close_in_flight(type, false), STATUS_BAD_LOCAL_KEY);
        EQUAL(close_in_flight(type, true), STATUS_BAD_REMOTE_KEY);
    }
    CHECK(is_quiet(&a));
}

static void check_generation(const char *rdma, uint32_t capabilities, uint32_t read, uint32_t write)
{
    setenv("OFI4J_SOFT_RDMA", rdma, 1);
    pair_open(&a, &b, (struct options){0});
    struct efadv_device_attr attributes;
    EQUAL(efadv_query_device(a.pd->context, &attributes, sizeof attributes), 0);
    EQUAL(attributes.device_caps, capabilities);
    struct ibv_mr *local = region_open(&a, 8, 1), *remote = region_open(&b, 8, 0);
    post_rma(&a, READ, local, remote);
    EQUAL(next(&a).status, read);
    post_rma(&a, WRITE, local, remote);
    EQUAL(next(&a).status, write);
}

static void the_newest_generation_has_all(void)
{
    check_generation("all", 0x1f, STATUS_OK, STATUS_OK);
}

static void the_generation_before_has_no_unsolicited_writes(void)
{
    check_generation("write", 0x0f, STATUS_OK, STATUS_OK);
    struct efadv_cq_init_attr unsolicited = {.wc_flags = EFADV_WC_EX_WITH_IS_UNSOLICITED};
    CHECK(!efadv_create_cq(context(), &(struct ibv_cq_init_attr_ex){.cqe = 1}, &unsolicited, sizeof unsolicited));
    EQUAL(errno, EOPNOTSUPP);
}

static void an_older_generation_only_reads(void)
{
    check_generation("read", 0x07, STATUS_OK, STATUS_UNSUPPORTED);
}

static void the_oldest_generation_has_no_rdma(void)
{
    check_generation("none", 0x06, STATUS_UNSUPPORTED, STATUS_UNSUPPORTED);
}

static void a_reused_slot_has_a_new_key(void)
{
    a = party_open((struct options){0});
    static char bytes[8];
    static uint32_t last[REGIONS];
    for (int i = 0; i < 200000; i++) {
        struct ibv_mr *region = ibv_reg_mr(a.pd, bytes, sizeof bytes, 0);
        CHECK(region->lkey != last[region->lkey % REGIONS]);
        EQUAL(region->lkey, region->rkey & 0xffffff);
        last[region->lkey % REGIONS] = region->lkey;
        EQUAL(ibv_dereg_mr(region), 0);
    }
}

static void regions_are_limited_in_number(void)
{
    a = party_open((struct options){0});
    static char bytes[8];
    for (int i = 0; i < REGIONS; i++) {
        CHECK(ibv_reg_mr(a.pd, bytes, sizeof bytes, 0));
    }
    CHECK(!ibv_reg_mr(a.pd, bytes, sizeof bytes, 0) && errno == ENOMEM);
}

/* Each bit of the step from one key to the next is a fair coin. The margin is 12 standard deviations. */
static void a_key_tells_nothing_about_the_next(void)
{
    enum { KEYS = 4096, MARGIN = 384 };
    a = party_open((struct options){0});
    static char bytes[8];
    int ones[32] = {0};
    uint32_t last = 0;
    for (int i = 0; i < KEYS; i++) {
        uint32_t key = ibv_reg_mr(a.pd, bytes, sizeof bytes, 0)->rkey;
        for (int bit = 0; bit < 32; bit++) {
            ones[bit] += (key - last) >> bit & 1;
        }
        last = key;
    }
    for (int bit = 0; bit < 32; bit++) {
        CHECK(abs(ones[bit] - KEYS / 2) < MARGIN);
    }
}

static void the_seed_does_not_decide_the_keys(void)
{
    setenv("OFI4J_SOFT_SEED", "1", 1);
    int keys[2];
    EQUAL(pipe(keys), 0);
    pid_t twin = fork();
    a = party_open((struct options){0});
    uint32_t own[] = {region_open(&a, 8, 0)->rkey, region_open(&a, 8, 0)->rkey}, other[2];
    if (twin == 0) {
        exit(write(keys[1], own, sizeof own) < 0);
    }
    EQUAL(read(keys[0], other, sizeof other), sizeof other);
    CHECK(memcmp(own, other, sizeof own) != 0);
}

static void a_memfd_stands_for_a_dmabuf(void)
{
    enum { OFFSET = 4099, LENGTH = MIB, BASE = 0x70000003, ALL = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE };
    pair_open(&a, &b, (struct options){.reorder = true});
    int fd = memfd_create("dmabuf", 0), named = open("/proc/self/exe", O_RDONLY);
    EQUAL(ftruncate(fd, OFFSET + LENGTH), 0);
    const char *bytes = mmap(NULL, OFFSET + LENGTH, PROT_READ, MAP_SHARED, fd, 0);
    CHECK(!ibv_reg_dmabuf_mr(b.pd, OFFSET, LENGTH + 1, BASE, fd, ALL) && errno == EINVAL);
    CHECK(!ibv_reg_dmabuf_mr(b.pd, UINT64_MAX, 2, UINT64_MAX, fd, ALL) && errno == EINVAL);
    CHECK(!ibv_reg_dmabuf_mr(b.pd, OFFSET, LENGTH, BASE + 1, fd, ALL) && errno == EINVAL);
    CHECK(!ibv_reg_dmabuf_mr(b.pd, 0, 8, 0, named, 0) && errno == EINVAL);
    struct ibv_mr *from = region_open(&a, LENGTH, 1), *into = ibv_reg_dmabuf_mr(b.pd, OFFSET, LENGTH, BASE, fd, ALL);
    close(fd);
    CHECK(!ibv_reg_dmabuf_mr(b.pd, OFFSET, LENGTH, BASE, fd, ALL) && errno == EBADF);
    post(&a, (struct operation){.type = WRITE, .local = whole(from), .key = into->rkey, .address = BASE});
    EQUAL(next(&a).status, STATUS_OK);
    EQUAL(memcmp(from->addr, bytes + OFFSET, LENGTH), 0);
    EQUAL(ibv_dereg_mr(into), 0);
}

int main(void)
{
    int failed = RUN(every_size_is_written_and_read_back);
    failed |= RUN(the_entry_of_a_write_follows_all_its_bytes);
    failed |= RUN(a_solicited_write_needs_a_receive);
    failed |= RUN(the_target_checks_key_range_right_and_peer);
    failed |= RUN(both_sides_must_agree_on_unsolicited_writes);
    failed |= RUN(a_close_aborts_a_transfer_in_flight);
    failed |= RUN(the_newest_generation_has_all);
    failed |= RUN(the_generation_before_has_no_unsolicited_writes);
    failed |= RUN(an_older_generation_only_reads);
    failed |= RUN(the_oldest_generation_has_no_rdma);
    failed |= RUN(a_reused_slot_has_a_new_key);
    failed |= RUN(regions_are_limited_in_number);
    failed |= RUN(a_key_tells_nothing_about_the_next);
    failed |= RUN(the_seed_does_not_decide_the_keys);
    failed |= RUN(a_memfd_stands_for_a_dmabuf);
    return failed;
}
