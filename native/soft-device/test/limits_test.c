/* What an adapter refuses with an error: too many objects, rights that it lacks, and requests that do not fit. */
#include "fixture.h"

#include <sys/mman.h>
#include <sys/uio.h>

enum { MANY = 1000 };

static struct party a, b;
static void *made[MANY];

static void *make_domain(void)
{
    return ibv_alloc_pd(context());
}

static struct ibv_cq_ex *make_queue_of(uint32_t entries)
{
    return ibv_create_cq_ex(context(), &(struct ibv_cq_init_attr_ex){.cqe = entries});
}

static void *make_queue(void)
{
    return make_queue_of(1);
}

static struct ibv_qp_init_attr_ex plain_attributes(void)
{
    struct ibv_cq *cq = ibv_cq_ex_to_cq(a.cq);
    return (struct ibv_qp_init_attr_ex){.qp_type = IBV_QPT_DRIVER,
                                        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                                        .pd = a.pd,
                                        .send_cq = cq,
                                        .recv_cq = cq,
                                        .cap = {100, 100, 2, 3, 32}};
}

static struct ibv_qp *make_queue_pair_with(struct ibv_qp_init_attr_ex *attributes)
{
    return efadv_create_qp_ex(context(), attributes, &(struct efadv_qp_init_attr){0},
                              sizeof(struct efadv_qp_init_attr));
}

static void *make_queue_pair(void)
{
    struct ibv_qp_init_attr_ex attributes = plain_attributes();
    return make_queue_pair_with(&attributes);
}

/* The party's own object counts too. */
static int count_until_refused(void *(*make)(void))
{
    int count = 1;
    while (count < MANY && (made[count] = make())) {
        count++;
    }
    CHECK(count == MANY || errno == ENOMEM);
    return count;
}

static void an_adapter_has_few_objects_and_a_close_frees_one(void)
{
    a = party_open((struct options){0});
    struct ibv_device_attr device;
    EQUAL(ibv_query_device(context(), &device), 0);
    CHECK(device.max_qp == 256 && device.max_cq == 512 && device.max_pd == 256);

    EQUAL(count_until_refused(make_domain), 256);
    CHECK(ibv_dealloc_pd(made[1]) == 0 && make_domain());
    static void *queues[MANY];
    EQUAL(count_until_refused(make_queue), 512);
    CHECK(ibv_destroy_cq(made[1]) == 0 && (made[1] = make_queue()));
    memcpy(queues, made, sizeof made);
    EQUAL(count_until_refused(make_queue_pair), 256);
    for (int i = 1; i < 256; i++) {
        CHECK(((struct ibv_qp *)made[i])->qp_num < 256);
    }
    CHECK(ibv_destroy_qp(made[1]) == 0 && make_queue_pair());
    for (int i = 1; i < 512; i++) {
        EQUAL(ibv_destroy_cq(queues[i]), 0);
    }
}

static void raised_limits_give_more(void)
{
    setenv("OFI4J_SOFT_LIMITS", "raised", 1);
    a = party_open((struct options){0});
    EQUAL(count_until_refused(make_domain), MANY);
    EQUAL(count_until_refused(make_queue_pair), MANY);
    EQUAL(count_until_refused(make_queue), MANY);
}

static void raised_limits_keep_unsolicited_writes_beyond_the_depth(void)
{
    setenv("OFI4J_SOFT_LIMITS", "raised", 1);
    pair_open(&a, &b, (struct options){.unsolicited = true, .entries = 4});
    struct ibv_mr *into = region_open(&b, 8, 0);
    for (uint32_t i = 1; i <= 100; i++) {
        post(&a, (struct operation){.type = WRITE, .key = into->rkey, .address = (uintptr_t)into->addr, .data = i});
        EQUAL(next(&a).status, STATUS_OK);
    }
    for (uint32_t i = 1; i <= 100; i++) {
        EQUAL(next(&b).data, i);
    }
}

static void depths_are_rounded_up_and_bounded(void)
{
    a = party_open((struct options){.entries = 100});
    EQUAL(a.cq->cqe, 128);
    CHECK(!make_queue_of(0) && errno == EINVAL);
    CHECK(!make_queue_of((1 << 20) + 1) && errno == EINVAL);
    struct ibv_qp_init_attr_ex attributes = plain_attributes();
    CHECK(make_queue_pair_with(&attributes));
    CHECK(attributes.cap.max_send_wr == 128 && attributes.cap.max_recv_wr == 512 / 3);
    attributes.cap.max_recv_wr = 32768 / 3 + 1;
    CHECK(!make_queue_pair_with(&attributes) && errno == EINVAL);
}

static int registration_error(void *bytes, size_t length, unsigned rights)
{
    struct ibv_mr *region = ibv_reg_mr(a.pd, bytes, length, rights);
    return region ? ibv_dereg_mr(region) : errno;
}

/* The two lengths take the two ways of checking. */
static void memory_must_allow_what_its_region_does(void)
{
    a = party_open((struct options){0});
    enum { PAGE = 65536 };
    char *bytes = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *odd_page = bytes + 2 * MIB;
    const struct iovec ranges[] = {{odd_page - 8, 16}, {bytes, 4 * MIB}};
    for (const struct iovec *range = ranges; range < ranges + 2; range++) {
        EQUAL(mprotect(odd_page, PAGE, PROT_READ | PROT_WRITE), 0);
        EQUAL(registration_error(range->iov_base, range->iov_len, IBV_ACCESS_LOCAL_WRITE), 0);
        EQUAL(mprotect(odd_page, PAGE, PROT_READ), 0);
        EQUAL(registration_error(range->iov_base, range->iov_len, IBV_ACCESS_LOCAL_WRITE), EFAULT);
        EQUAL(registration_error(range->iov_base, range->iov_len, IBV_ACCESS_REMOTE_READ), 0);
        EQUAL(mprotect(odd_page, PAGE, PROT_NONE), 0);
        EQUAL(registration_error(range->iov_base, range->iov_len, 0), EFAULT);
    }
    EQUAL(munmap(odd_page, PAGE), 0);
    EQUAL(registration_error(bytes, 4 * MIB, 0), EFAULT);
    EQUAL(registration_error(bytes, 2 * MIB, IBV_ACCESS_LOCAL_WRITE), 0);
}

static void a_generation_refuses_the_rights_and_operations_that_it_lacks(void)
{
    setenv("OFI4J_SOFT_RDMA", "read", 1);
    a = party_open((struct options){0});
    static char bytes[8];
    EQUAL(registration_error(bytes, 8, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_RELAXED_ORDERING), 0);
    EQUAL(registration_error(bytes, 8, IBV_ACCESS_REMOTE_WRITE), EINVAL);
    EQUAL(registration_error(bytes, 8, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE), EOPNOTSUPP);
    EQUAL(registration_error(bytes, 8, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC), EOPNOTSUPP);
    EQUAL(registration_error(bytes, 8, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
    struct ibv_qp_init_attr_ex attributes = plain_attributes();
    attributes.send_ops_flags = IBV_QP_EX_WITH_RDMA_READ;
    CHECK(make_queue_pair_with(&attributes));
    attributes.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
    CHECK(!make_queue_pair_with(&attributes) && errno == EOPNOTSUPP);
}

static void the_device_writes_only_to_a_region_with_the_local_right(void)
{
    pair_open(&a, &b, (struct options){0});
    static char bytes[8];
    struct ibv_mr *unwritable = ibv_reg_mr(a.pd, bytes, sizeof bytes, 0), *remote = region_open(&b, 8, 1);
    post_rma(&a, READ, unwritable, remote);
    EQUAL(next(&a).status, STATUS_BAD_LOCAL_KEY);
    post_receive(&a, 0, whole(unwritable));
    post_send(&b, 0, whole(remote));
    EQUAL(next(&a).status, STATUS_BAD_LOCAL_KEY);
    EQUAL(memcmp(bytes, (char[8]){0}, 8), 0);
}

static void a_write_has_one_segment_and_a_read_ends_as_a_send(void)
{
    pair_open(&a, &b, (struct options){0});
    struct ibv_mr *local = region_open(&a, 8, 1), *remote = region_open(&b, 8, 0);
    struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(a.qp);
    ibv_wr_start(qp);
    ibv_wr_rdma_write(qp, remote->rkey, (uintptr_t)remote->addr);
    ibv_wr_set_sge_list(qp, 2, (struct ibv_sge[]){part(local, 0, 4), part(local, 4, 4)});
    ibv_wr_set_ud_addr(qp, a.ah, a.destination, a.qkey);
    EQUAL(ibv_wr_complete(qp), EINVAL);
    post_rma(&a, READ, local, remote);
    struct completion read = next(&a);
    CHECK(read.status == STATUS_OK && read.opcode == IBV_WC_SEND);
}

int main(void)
{
    int failed = RUN(an_adapter_has_few_objects_and_a_close_frees_one);
    failed |= RUN(raised_limits_give_more);
    failed |= RUN(raised_limits_keep_unsolicited_writes_beyond_the_depth);
    failed |= RUN(depths_are_rounded_up_and_bounded);
    failed |= RUN(memory_must_allow_what_its_region_does);
    failed |= RUN(a_generation_refuses_the_rights_and_operations_that_it_lacks);
    failed |= RUN(the_device_writes_only_to_a_region_with_the_local_right);
    failed |= RUN(a_write_has_one_segment_and_a_read_ends_as_a_send);
    return failed;
}
