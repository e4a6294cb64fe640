/* What only the direct data path has. The tests of the verbs and the wire run on it too. */
#include "ring_driver.h"

#include <poll.h>
#include <sys/resource.h>
#include <time.h>

static struct party a, b;
static const struct ibv_sge nothing;

static void open_pair(struct options options)
{
    options.rings = true;
    pair_open(&a, &b, options);
}

static void ring_sends(void)
{
    driver_ring(a.work_driver->sends.doorbell, (uint16_t)a.work_driver->send_position);
}

static bool has_event(const struct party *party, int patience_ms)
{
    return poll(&(struct pollfd){.fd = party->channel->fd, .events = POLLIN}, 1, patience_ms) == 1;
}

static void the_rings_have_an_adapters_sizes(void)
{
    a = party_open((struct options){0});
    CHECK(!ofi4j_soft_uses_rings());
    open_pair((struct options){.entries = 100});
    CHECK(ofi4j_soft_uses_rings());
    CHECK(a.queue_driver->ring.entry_bytes == 32 && a.queue_driver->ring.count == 128);
    const struct work_driver *rings = a.work_driver;
    CHECK(rings->sends.entry_bytes == 64 && rings->sends.count == DEPTH && rings->sends.max_batch == DEPTH - 1);
    CHECK(rings->receives.entry_bytes == 16 && rings->receives.count == 4 * DEPTH);
}

static void the_verbs_path_offers_no_rings(void)
{
    setenv("OFI4J_SOFT_DATAPATH", "verbs", 1);
    a = party_open((struct options){0});
    struct completion_ring_attributes queue;
    struct work_ring_attributes sends, receives;
    EQUAL(query_completion_ring(ibv_cq_ex_to_cq(a.cq), &queue, sizeof queue), EOPNOTSUPP);
    EQUAL(query_work_rings(a.qp, &sends, &receives, sizeof sends), EOPNOTSUPP);
}

static void inline_bytes_and_segments_are_gathered_and_scattered(void)
{
    open_pair((struct options){0});
    struct ibv_mr *from = region_open(&a, 64, 1), *into = region_open(&b, 64, 0);
    const struct ibv_sge thirds[] = {part(into, 0, 5), part(into, 5, 7), part(into, 12, 52)};
    driver_post_receive(&b, 1, thirds, 3);
    uint8_t *entry = driver_write_send(&a, (struct operation){.type = SEND});
    entry[SEND_KIND_AT] |= KIND_INLINE;
    entry[SEND_COUNT_AT] = 32;
    memcpy(entry + SEND_BODY_AT, from->addr, 32);
    ring_sends();
    CHECK(next(&b).length == 32 && memcmp(into->addr, from->addr, 32) == 0);

    driver_post_receive(&b, 2, thirds, 3);
    entry = driver_write_send(&a, (struct operation){.type = SEND, .local = part(from, 32, 32)});
    entry[SEND_COUNT_AT] = 2;
    memcpy(entry + SEND_BODY_AT + SEGMENT_BYTES, entry + SEND_BODY_AT, SEGMENT_BYTES);
    ring_sends();
    struct completion received = next(&b);
    CHECK(received.id == 2 && received.length == 64);
    CHECK(!memcmp(into->addr, (char *)from->addr + 32, 32) && !memcmp(into->addr, (char *)into->addr + 32, 32));
}

static void an_entry_waits_for_its_doorbell(void)
{
    open_pair((struct options){0});
    driver_write_send(&a, (struct operation){.type = SEND, .id = 1});
    driver_write_send(&a, (struct operation){.type = SEND, .id = 2});
    driver_ring(a.work_driver->sends.doorbell, 1);
    EQUAL(next(&a).id, 1);
    ofi4j_soft_hint(OFI4J_SOFT_FOUND_NONE);
    CHECK(is_quiet(&a));
    ring_sends();
    EQUAL(next(&a).id, 2);
}

static void the_counts_go_round_their_16_bits(void)
{
    enum { BATCH = 250, ROUNDS = 300 };
    open_pair((struct options){.reorder = true, .entries = 256});
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < BATCH; i++) {
            post_receive(&b, i, nothing);
            post(&a, (struct operation){.type = SEND, .id = i, .data = round});
        }
        uint64_t ids = 0;
        for (int i = 0; i < BATCH; i++) {
            struct completion sent = next(&a), received = next(&b);
            CHECK(sent.status == STATUS_OK && received.data == round);
            ids += sent.id + received.id;
        }
        EQUAL(ids, BATCH * (BATCH - 1));
    }
}

static void write_with_data(const struct ibv_mr *into, uint32_t data)
{
    post(&a, (struct operation){.type = WRITE, .key = into->rkey, .address = (uintptr_t)into->addr, .data = data});
}

static void leave_unread(uint32_t count, uint32_t entries)
{
    enum { BATCH = 4 };
    open_pair((struct options){.unsolicited = true, .entries = entries});
    struct ibv_mr *into = region_open(&b, 8, 0);
    for (uint32_t i = 1; i <= count; i++) {
        write_with_data(into, i);
        for (struct completion written; i % BATCH == 0 && a.work_driver->unread_sends > 0;) {
            ofi4j_soft_hint(OFI4J_SOFT_FOUND_NONE);
            CHECK(!try_poll(&a, &written) || written.status == STATUS_OK);
        }
    }
}

static void a_deep_queue_holds_more_than_its_doorbell_counts(void)
{
    enum { COUNT = 70000 };
    leave_unread(COUNT, COUNT);
    for (uint32_t i = 1; i <= COUNT; i++) {
        EQUAL(next(&b).data, i);
    }
}

static void a_reader_that_never_rings_gets_every_entry(void)
{
    open_pair((struct options){.entries = 4});
    a.queue_driver->silent = b.queue_driver->silent = true;
    for (int i = 0; i < 200; i++) {
        post_receive(&b, i, nothing);
        post_send(&a, i, nothing);
        EQUAL(next(&a).id, i);
        EQUAL(next(&b).id, i);
    }
}

static void so_does_one_that_is_not_followed(void)
{
    driver_is_followed = false;
    a_reader_that_never_rings_gets_every_entry();
}

static void overflowing_a_ring(void)
{
    leave_unread(12, 4);
}

static void entries_of_destroyed_queue_pairs_do_not_add_up_to_an_overflow(void)
{
    open_pair((struct options){.entries = 4});
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 4; i++) {
            post_receive(&b, 0, nothing);
            post_send(&a, 0, nothing);
            EQUAL(next(&a).status, STATUS_OK);
        }
        party_destroy_queue_pair(&b);
        CHECK(is_quiet(&b));
        party_add_queue_pair(&b, (struct options){0});
        a.destination = b.qp->qp_num;
    }
}

/* libfabric arms, polls once more, and sleeps. That poll's end clears the bit, which an adapter has seen by then. */
static void a_poll_after_arming_does_not_lose_the_event(void)
{
    open_pair((struct options){0});
    for (int i = 0; i < 3; i++) {
        post_receive(&b, 0, nothing);
    }
    for (int i = 0; i < 2; i++) {
        post_send(&a, 0, nothing);
        EQUAL(next(&a).status, STATUS_OK);
    }
    struct completion received;
    CHECK(try_poll(&b, &received) && has_event(&b, PATIENCE_MS));
    driver_read_event(&b);
    CHECK(!has_event(&b, 0));
    driver_arm(&b);
    CHECK(try_poll(&b, &received));
    post_send(&a, 0, nothing);
    CHECK(has_event(&b, PATIENCE_MS));
}

static void an_idle_device_costs_little_and_still_hears_a_doorbell(void)
{
    open_pair((struct options){0});
    post_send(&a, 0, nothing);
    next(&a);
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    clock_t start = clock();
    poll(NULL, 0, 500);
    getrusage(RUSAGE_SELF, &after);
    CHECK(clock() - start < CLOCKS_PER_SEC / 100);
    CHECK(after.ru_nvcsw - before.ru_nvcsw < 100);
    post_send(&a, 1, nothing);
    EQUAL(next(&a).id, 1);
}

static void announcing_an_unwritten_entry(void)
{
    open_pair((struct options){0});
    driver_ring(a.work_driver->sends.doorbell, 1);
    next(&a);
}

static void announcing_an_entry_of_another_lap(void)
{
    open_pair((struct options){0});
    driver_write_send(&a, (struct operation){.type = SEND})[SEND_CONTROL_AT] ^= CONTROL_PHASE;
    ring_sends();
    next(&a);
}

static void announcing_too_many_segments(void)
{
    open_pair((struct options){0});
    driver_write_send(&a, (struct operation){.type = WRITE})[SEND_COUNT_AT] = 2;
    ring_sends();
    next(&a);
}

static void overrunning_the_receive_ring(void)
{
    open_pair((struct options){0});
    for (uint32_t i = 0; i <= b.work_driver->receives.count; i++) {
        post_receive(&b, 0, nothing);
    }
    post_send(&a, 0, nothing);
    next(&a);
}

static void polling_a_taken_ring_through_the_verbs(void)
{
    open_pair((struct options){0});
    ibv_start_poll(a.cq, &(struct ibv_poll_cq_attr){0});
}

int main(void)
{
    int failed = RUN(the_rings_have_an_adapters_sizes);
    failed |= RUN(the_verbs_path_offers_no_rings);
    failed |= RUN(inline_bytes_and_segments_are_gathered_and_scattered);
    failed |= RUN(an_entry_waits_for_its_doorbell);
    failed |= RUN(the_counts_go_round_their_16_bits);
    failed |= RUN(a_reader_that_never_rings_gets_every_entry);
    failed |= RUN(so_does_one_that_is_not_followed);
    failed |= RUN(a_deep_queue_holds_more_than_its_doorbell_counts);
    failed |= ABORTS(overflowing_a_ring, "an arriving write with data: its queue of 4 entries overflows");
    failed |= RUN(entries_of_destroyed_queue_pairs_do_not_add_up_to_an_overflow);
    failed |= RUN(a_poll_after_arming_does_not_lose_the_event);
    failed |= RUN(an_idle_device_costs_little_and_still_hears_a_doorbell);
    failed |= ABORTS(announcing_an_unwritten_entry, "a send doorbell: it announces an entry that was not written");
    failed |= ABORTS(announcing_an_entry_of_another_lap, "not written on this lap");
    failed |= ABORTS(announcing_too_many_segments, "more segments than fit");
    failed |= ABORTS(overrunning_the_receive_ring, "a receive doorbell: it announces more entries than its ring");
    failed |= ABORTS(polling_a_taken_ring_through_the_verbs, "ibv_start_poll: the program has taken");
    return failed;
}
