/* What would hang or corrupt memory on an adapter ends the process, and names the call. */
#include "fixture.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

static struct party a, b;
static const struct ibv_sge nothing;

static struct ibv_qp_ex *open_queue_pair(void)
{
    pair_open(&a, &b, (struct options){0});
    return ibv_qp_to_qp_ex(a.qp);
}

static int start_poll(void)
{
    return ibv_start_poll(a.cq, &(struct ibv_poll_cq_attr){0});
}

/* Nobody receives, so the entry is that of a failed send. */
static struct ibv_qp_ex *open_poll(void)
{
    struct ibv_qp_ex *qp = open_queue_pair();
    post_send(&a, 0, nothing);
    while (start_poll() == ENOENT) {
    }
    return qp;
}

static void destroying_a_queue_pair_in_a_poll(void)
{
    open_poll();
    ibv_destroy_qp(a.qp);
}

static void *destroy_queue_pair(void *destroyed)
{
    EQUAL(ibv_destroy_qp(a.qp), 0);
    atomic_store((atomic_bool *)destroyed, true);
    return NULL;
}

static void another_thread_waits_for_the_end_of_a_poll(void)
{
    open_poll();
    atomic_bool destroyed = false;
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, destroy_queue_pair, &destroyed), 0);
    poll(NULL, 0, 50);
    CHECK(!destroyed);
    ibv_end_poll(a.cq);
    EQUAL(pthread_join(thread, NULL), 0);
    CHECK(destroyed);
}

static void starting_a_poll_twice(void)
{
    open_poll();
    start_poll();
}

static void ending_a_poll_that_found_nothing(void)
{
    open_queue_pair();
    EQUAL(start_poll(), ENOENT);
    ibv_end_poll(a.cq);
}

static void going_on_after_the_last_entry(void)
{
    open_poll();
    EQUAL(ibv_next_poll(a.cq), ENOENT);
    ibv_next_poll(a.cq);
}

static void reading_without_an_entry(void)
{
    open_poll();
    EQUAL(ibv_next_poll(a.cq), ENOENT);
    ibv_wc_read_vendor_err(a.cq);
}

static void leaving_a_transmit_in_a_batch(void)
{
    ibv_wr_start(open_poll());
    ibv_end_poll(a.cq);
}

static void a_whole_batch_fits_in_a_poll(void)
{
    open_poll();
    post_send(&a, 7, nothing);
    ibv_end_poll(a.cq);
    EQUAL(next(&a).id, 7);
}

static void starting_a_batch_twice(void)
{
    struct ibv_qp_ex *qp = open_queue_pair();
    ibv_wr_start(qp);
    ibv_wr_start(qp);
}

static void posting_outside_a_batch(void)
{
    ibv_wr_send(open_queue_pair());
}

static void completing_no_batch(void)
{
    ibv_wr_complete(open_queue_pair());
}

static void describing_no_work_request(void)
{
    struct ibv_qp_ex *qp = open_queue_pair();
    ibv_wr_start(qp);
    ibv_wr_set_ud_addr(qp, a.ah, a.destination, a.qkey);
}

static void destroying_a_queue_pair_in_a_batch(void)
{
    ibv_wr_start(open_queue_pair());
    ibv_destroy_qp(a.qp);
}

static void destroying_a_queue_with_an_unacknowledged_event(void)
{
    open_queue_pair();
    struct ibv_cq *cq = ibv_cq_ex_to_cq(a.cq);
    EQUAL(ibv_req_notify_cq(cq, 0), 0);
    post_send(&a, 0, nothing);
    void *unused;
    EQUAL(ibv_get_cq_event(a.channel, &cq, &unused), 0);
    EQUAL(ibv_destroy_qp(a.qp), 0);
    ibv_destroy_cq(cq);
}

static void arming_a_queue_without_a_channel(void)
{
    ibv_req_notify_cq(ibv_cq_ex_to_cq(ibv_create_cq_ex(context(), &(struct ibv_cq_init_attr_ex){.cqe = 1})), 0);
}

static void posting_a_receive_without_segments(void)
{
    open_queue_pair();
    struct ibv_recv_wr request = {0}, *bad;
    ibv_post_recv(a.qp, &request, &bad);
}

static void leave_unread(int count, enum frame_type type)
{
    pair_open(&a, &b, (struct options){.unsolicited = true, .entries = 4});
    struct ibv_mr *into = region_open(&b, 8, 0);
    for (int i = 0; i < count; i++) {
        post_receive(&b, 0, nothing);
        post(&a, (struct operation){.type = type, .key = into->rkey, .address = (uintptr_t)into->addr, .data = 1});
        EQUAL(next(&a).status, STATUS_OK);
    }
}

static void a_queue_holds_as_many_entries_as_its_depth(void)
{
    leave_unread(4, SEND);
    for (int i = 0; i < 4; i++) {
        EQUAL(next(&b).status, STATUS_OK);
    }
}

static void overflowing_a_queue_with_receives(void)
{
    leave_unread(5, SEND);
}

static void overflowing_a_queue_with_unsolicited_writes(void)
{
    leave_unread(5, WRITE);
}

int main(void)
{
    int failed = ABORTS(destroying_a_queue_pair_in_a_poll, "ibv_destroy_qp: a poll of its completion queue is open");
    failed |= RUN(another_thread_waits_for_the_end_of_a_poll);
    failed |= ABORTS(starting_a_poll_twice, "ibv_start_poll: a poll of this queue is open");
    failed |= ABORTS(ending_a_poll_that_found_nothing, "ibv_end_poll: no poll is open");
    failed |= ABORTS(going_on_after_the_last_entry, "ibv_next_poll: the last poll gave no entry");
    failed |= ABORTS(reading_without_an_entry, "ibv_wc_read_vendor_err: the last poll gave no entry");
    failed |= ABORTS(leaving_a_transmit_in_a_batch, "ibv_end_poll: the entry's queue pair has an open batch");
    failed |= RUN(a_whole_batch_fits_in_a_poll);
    failed |= ABORTS(starting_a_batch_twice, "ibv_wr_start: a batch is open already");
    failed |= ABORTS(posting_outside_a_batch, "ibv_wr_send: no batch is open");
    failed |= ABORTS(completing_no_batch, "ibv_wr_complete: no batch is open");
    failed |= ABORTS(describing_no_work_request, "ibv_wr_set_ud_addr: the batch has no work request");
    failed |= ABORTS(destroying_a_queue_pair_in_a_batch, "ibv_destroy_qp: its batch is open");
    failed |= ABORTS(destroying_a_queue_with_an_unacknowledged_event, "ibv_destroy_cq: it waits for ever");
    failed |= ABORTS(arming_a_queue_without_a_channel, "ibv_req_notify_cq: the queue has no channel");
    failed |= ABORTS(posting_a_receive_without_segments, "ibv_post_recv: a receive without segments");
    failed |= RUN(a_queue_holds_as_many_entries_as_its_depth);
    failed |= ABORTS(overflowing_a_queue_with_receives, "a receive's completion: its queue of 4 entries overflows");
    failed |= ABORTS(overflowing_a_queue_with_unsolicited_writes, "an arriving write with data: its queue of 4");
    return failed;
}
