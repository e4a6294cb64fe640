/* Messages, queues and the device's life, between two parties of one device. */
#include "fixture.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static struct party a, b;
static const struct ibv_sge nothing;

static void a_message_arrives_with_its_data_and_sender(void)
{
    pair_open(&a, &b, (struct options){0});
    struct ibv_mr *from = region_open(&a, MESSAGE_MAX, 1), *into = region_open(&b, MESSAGE_MAX, 0);
    post_receive(&b, 5, whole(into));
    post(&a, (struct operation){.type = SEND, .id = 6, .local = whole(from), .data = 0xf1020304});
    struct completion received = next(&b), sent = next(&a);
    CHECK(sent.id == 6 && sent.status == STATUS_OK && sent.opcode == IBV_WC_SEND);
    CHECK(received.id == 5 && received.length == MESSAGE_MAX && received.data == 0xf1020304);
    CHECK(received.source_handle == b.ah->handle && received.source_qp == a.qp->qp_num);
    EQUAL(memcmp(from->addr, into->addr, MESSAGE_MAX), 0);
}

static void an_unknown_sender_is_named_by_its_gid(void)
{
    pair_open(&a, &b, (struct options){0});
    EQUAL(ibv_destroy_ah(b.ah), 0);
    post_receive(&b, 0, nothing);
    post_send(&a, 0, nothing);
    struct completion received = next(&b);
    struct gid gid = own_gid();
    EQUAL(received.source_handle, 0xffff);
    EQUAL(memcmp(&received.source, &gid, sizeof gid), 0);
}

static void a_domain_has_one_handle_for_each_gid(void)
{
    pair_open(&a, &b, (struct options){0});
    struct ibv_ah *first = b.ah;
    uint32_t number = first->handle;
    aim(&b, own_gid(), a.qp->qp_num);
    EQUAL(b.ah->handle, number);
    CHECK(a.ah->handle != number);
    EQUAL(ibv_destroy_ah(first), 0);
    post_receive(&b, 0, nothing);
    post_send(&a, 0, nothing);
    EQUAL(next(&b).source_handle, number);
}

static void a_group_is_controlled_apart_from_its_domain(void)
{
    pair_open(&a, &b, (struct options){0});
    struct party sibling = a;
    party_add_queue_pair(&sibling, (struct options){0});
    void *group = &sibling;
    EQUAL(ofi4j_soft_group_open(group), 0);
    struct gid gid = own_gid();
    ofi4j_soft_group_add(group, (const uint8_t *)&gid, sibling.qp->qp_num);
    ofi4j_soft_hold(group, true);
    post_receive(&b, 0, nothing);
    post_receive(&b, 0, nothing);
    post_send(&sibling, 1, nothing);
    post_send(&a, 2, nothing);
    EQUAL(next(&a).id, 2);
    CHECK(is_quiet(&a));
    ofi4j_soft_group_close(group);
    struct completion sent = next(&a);
    CHECK(sent.id == 1 && sent.status == STATUS_OK);
}

static void the_sysfs_tree_lasts_until_the_first_queue(void)
{
    unsetenv("SYSFS_PATH");
    struct ibv_device **devices = ibv_get_device_list(NULL);
    static struct ibv_pd *pd;
    CHECK(pd = ibv_alloc_pd(ibv_open_device(devices[0])));
    EQUAL(access(devices[0]->ibdev_path, F_OK), 0);
    a = party_open((struct options){0});
    EQUAL(access(devices[0]->ibdev_path, F_OK), -1);
    CHECK(!getenv("SYSFS_PATH"));
    ibv_free_device_list(devices);
}

static void each_failed_send_has_its_status(void)
{
    pair_open(&a, &b, (struct options){0});
    struct ibv_mr *from = region_open(&a, MESSAGE_MAX + 1, 1), *into = region_open(&b, 64, 0);
    post_send(&a, 0, whole(from));
    EQUAL(next(&a).status, STATUS_TOO_LONG);
    post_send(&a, 0, whole(into));
    EQUAL(next(&a).status, STATUS_BAD_LOCAL_KEY);
    post_send(&a, 0, part(from, MESSAGE_MAX, 2));
    EQUAL(next(&a).status, STATUS_BAD_LOCAL_KEY);
    post_send(&a, 0, nothing);
    EQUAL(next(&a).status, STATUS_NOT_READY);

    post_receive(&b, 0, whole(into));
    post_send(&a, 0, part(from, 0, 65));
    EQUAL(next(&a).status, STATUS_REMOTE_TOO_LONG);
    EQUAL(next(&b).status, STATUS_TOO_LONG);

    post_receive(&b, 0, whole(into));
    region_close(into);
    post_send(&a, 0, part(from, 0, 64));
    EQUAL(next(&a).status, STATUS_REMOTE_ABORT);
    EQUAL(next(&b).status, STATUS_BAD_LOCAL_KEY);

    a.qkey++;
    post_send(&a, 0, nothing);
    EQUAL(next(&a).status, STATUS_NO_QUEUE_PAIR);
}

static void endless_rnr_outlasts_the_timeout_and_lets_other_work_pass(void)
{
    pair_open(&a, &b, (struct options){.rnr_retry = 7});
    ofi4j_soft_timeout(a.pd, 500);
    post_send(&a, 1, nothing);
    post_rma(&a, WRITE, region_open(&a, 8, 1), region_open(&b, 8, 0));
    EQUAL(next(&a).opcode, IBV_WC_RDMA_WRITE);
    poll(NULL, 0, 700);
    CHECK(is_quiet(&a));
    post_receive(&b, 0, nothing);
    struct completion sent = next(&a);
    CHECK(sent.id == 1 && sent.status == STATUS_OK);
}

static int inversions_among_messages(bool reorder)
{
    pair_open(&a, &b, (struct options){.reorder = reorder});
    ofi4j_soft_hold(a.pd, true);
    for (uint32_t i = 1; i <= 100; i++) {
        post_receive(&b, i, nothing);
        post(&a, (struct operation){.type = SEND, .data = i});
    }
    ofi4j_soft_hold(a.pd, false);
    int inversions = 0;
    uint32_t message_in[101] = {0};
    bool seen[101] = {0};
    for (int i = 1; i <= 100; i++) {
        struct completion received = next(&b);
        CHECK(!seen[received.data]);
        seen[received.data] = true;
        message_in[received.id] = received.data;
    }
    for (int i = 1; i <= 100; i++) {
        inversions += message_in[i] < message_in[i - 1];
    }
    return inversions;
}

static void messages_are_shuffled_only_with_reorder(void)
{
    EQUAL(inversions_among_messages(false), 0);
    CHECK(inversions_among_messages(true) > 10);
}

static void a_close_aborts_held_work_and_spares_the_rest(void)
{
    pair_open(&a, &b, (struct options){.reorder = true});
    struct ibv_mr *regions[] = {region_open(&a, 1024, 1), region_open(&a, 1024, 2)}, *into = region_open(&b, 1024, 0);
    ofi4j_soft_hold(a.pd, true);
    for (int i = 0; i < 20; i++) {
        post_receive(&b, 0, whole(into));
        post_send(&a, i, whole(regions[i % 2]));
    }
    CHECK(is_quiet(&a) && is_quiet(&b));
    region_close(regions[1]);
    ofi4j_soft_hold(a.pd, false);
    for (int i = 0; i < 20; i++) {
        struct completion sent = next(&a);
        EQUAL(sent.status, sent.id % 2 ? STATUS_BAD_LOCAL_KEY : STATUS_OK);
    }
    CHECK(is_quiet(&a));
}

static void held_work_times_out(void)
{
    pair_open(&a, &b, (struct options){0});
    ofi4j_soft_timeout(a.pd, 50);
    ofi4j_soft_hold(a.pd, true);
    int64_t start = milliseconds();
    post_send(&a, 0, nothing);
    EQUAL(next(&a).status, STATUS_UNRESPONSIVE);
    CHECK(milliseconds() - start >= 50);
}

static void a_killed_domain_vanishes_and_flushes_its_work(void)
{
    pair_open(&a, &b, (struct options){.rnr_retry = 7});
    post_receive(&a, 0, nothing);
    post_send(&a, 1, nothing);
    ofi4j_soft_hold(a.pd, true);
    post_send(&a, 2, nothing);
    ofi4j_soft_kill(a.pd);
    post_send(&a, 3, nothing);
    for (uint64_t id = 1; id <= 3; id++) {
        struct completion sent = next(&a);
        CHECK(sent.id == id && sent.status == STATUS_FLUSHED);
    }
    post_send(&b, 0, nothing);
    EQUAL(next(&b).status, STATUS_NO_QUEUE_PAIR);
    CHECK(is_quiet(&a));
}

static void a_full_queue_has_room_once_an_entry_is_read(void)
{
    pair_open(&a, &b, (struct options){0});
    for (int i = 0; i < DEPTH; i++) {
        post_send(&a, i, nothing);
    }
    EQUAL(try_post(&a, (struct operation){.type = SEND}), ENOMEM);
    next(&a);
    post_send(&a, DEPTH, nothing);
}

static void a_destroyed_queue_pair_sends_what_was_posted_and_leaves_no_entries(void)
{
    pair_open(&a, &b, (struct options){.reorder = true, .rnr_retry = 7});
    struct ibv_mr *from = region_open(&a, MESSAGE_MAX + 1, 1);
    post_receive(&a, 0, nothing);
    post_receive(&b, 0, nothing);
    post_send(&a, 0, whole(from));
    post_send(&a, 0, nothing);
    EQUAL(ibv_destroy_cq(ibv_cq_ex_to_cq(a.cq)), EBUSY);
    party_destroy_queue_pair(&a);
    EQUAL(next(&b).status, STATUS_OK);
    post_send(&b, 0, nothing);
    EQUAL(next(&b).status, STATUS_NO_QUEUE_PAIR);
    CHECK(is_quiet(&a));

    EQUAL(ibv_dealloc_pd(a.pd), EBUSY);
    region_close(from);
    EQUAL(ibv_destroy_ah(a.ah) | ibv_destroy_cq(ibv_cq_ex_to_cq(a.cq)) | ibv_destroy_comp_channel(a.channel), 0);
    EQUAL(ibv_dealloc_pd(a.pd), 0);
    ofi4j_soft_hold(a.pd, true);
}

static void work_goes_on_when_the_polls_stop(void)
{
    pair_open(&a, &b, (struct options){.reorder = true});
    post_receive(&b, 0, nothing);
    arm(&b);
    CHECK(is_quiet(&a));
    post_send(&a, 0, nothing);
    EQUAL(poll(&(struct pollfd){.fd = b.channel->fd, .events = POLLIN}, 1, PATIENCE_MS), 1);
}

static void an_idle_device_sleeps(void)
{
    a_message_arrives_with_its_data_and_sender();
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    clock_t start = clock();
    poll(NULL, 0, 500);
    getrusage(RUSAGE_SELF, &after);
    CHECK(clock() - start < CLOCKS_PER_SEC / 100);
    CHECK(after.ru_nvcsw - before.ru_nvcsw < 20);
}

static void no_descriptor_survives_an_exec(void)
{
    bool inherited[64];
    for (int fd = 0; fd < 64; fd++) {
        inherited[fd] = fcntl(fd, F_GETFD) >= 0;
    }
    a_message_arrives_with_its_data_and_sender();
    int opened = 0;
    for (int fd = 0; fd < 64; fd++) {
        if (!inherited[fd] && fcntl(fd, F_GETFD) >= 0) {
            CHECK(fcntl(fd, F_GETFD) & FD_CLOEXEC);
            opened++;
        }
    }
    CHECK(opened > 0);
}

static void starting_and_settling(void)
{
    setenv("SYSFS_PATH", "/earlier", 1);
    CHECK(strstr(ofi4j_soft_start("localhost", NULL, NULL, NULL), "IPv4 address"));
    CHECK(strstr(ofi4j_soft_start(NULL, "most", NULL, NULL), "all, write, read or none"));
    CHECK(strstr(ofi4j_soft_start(NULL, NULL, "rings", NULL), "direct or verbs"));
    CHECK(strstr(ofi4j_soft_start(NULL, NULL, NULL, "none"), "adapter or raised"));
    CHECK(!ofi4j_soft_start("127.0.0.1", "read", "direct", "adapter") && !ofi4j_soft_start(NULL, "read", NULL, NULL));
    CHECK(strstr(ofi4j_soft_start(NULL, "all", NULL, NULL), "bind=127.0.0.1,rdma=read"));
    CHECK(strstr(ofi4j_soft_start(NULL, "read", "verbs", NULL), "datapath=direct"));
    CHECK(strstr(ofi4j_soft_start(NULL, "read", NULL, "raised"), "limits=adapter"));
    char *tree = strdup(getenv("SYSFS_PATH"));
    EQUAL(access(tree, F_OK), 0);
    ofi4j_soft_settle();
    EQUAL(access(tree, F_OK), -1);
    EQUAL(strcmp(getenv("SYSFS_PATH"), "/earlier"), 0);
    free(tree);
}

/* Making a handle dials nothing. */
static void a_handle_needs_an_address_that_the_device_may_dial(void)
{
    a = party_open((struct options){0});
    struct gid refused[] = {own_gid(), own_gid(), own_gid()};
    refused[0].prefix[0] = 0;
    memset(refused[1].port, 0, 2);
    memcpy(refused[2].host, (uint8_t[]){192, 0, 2, 1}, 4);
    for (int i = 0; i < 3; i++) {
        struct ibv_ah_attr attributes = {0};
        memcpy(&attributes.grh.dgid, &refused[i], sizeof *refused);
        CHECK(!ibv_create_ah(a.pd, &attributes) && errno == EINVAL);
    }
}

int main(void)
{
    int failed = RUN(a_message_arrives_with_its_data_and_sender);
    failed |= RUN(an_unknown_sender_is_named_by_its_gid);
    failed |= RUN(a_domain_has_one_handle_for_each_gid);
    failed |= RUN(a_group_is_controlled_apart_from_its_domain);
    failed |= RUN(the_sysfs_tree_lasts_until_the_first_queue);
    failed |= RUN(each_failed_send_has_its_status);
    failed |= RUN(endless_rnr_outlasts_the_timeout_and_lets_other_work_pass);
    failed |= RUN(messages_are_shuffled_only_with_reorder);
    failed |= RUN(a_close_aborts_held_work_and_spares_the_rest);
    failed |= RUN(held_work_times_out);
    failed |= RUN(a_killed_domain_vanishes_and_flushes_its_work);
    failed |= RUN(a_full_queue_has_room_once_an_entry_is_read);
    failed |= RUN(a_destroyed_queue_pair_sends_what_was_posted_and_leaves_no_entries);
    failed |= RUN(work_goes_on_when_the_polls_stop);
    /* Doorbells have to be watched: rings_test.c has the bound for that. */
    failed |= getenv("SOFT_TEST_RINGS") ? 0 : RUN(an_idle_device_sleeps);
    failed |= RUN(no_descriptor_survives_an_exec);
    failed |= RUN(starting_and_settling);
    failed |= RUN(a_handle_needs_an_address_that_the_device_may_dial);
    return failed;
}
