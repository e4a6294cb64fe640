/* The device as dialler and requester, against a mock peer. */
#include "mock_peer.h"

#include <netinet/in.h>
#include <sys/socket.h>

static struct party party;
static struct mock mock;
static const struct ibv_sge nothing;

static void set_up(struct options options)
{
    party = party_open(options);
    mock_open(&mock, &party);
}

static void acknowledge(uint64_t sequence)
{
    mock_write(&mock, (struct header){.type = ACK, .ack = sequence}, NULL);
}

static void refuse(uint64_t sequence, uint8_t status)
{
    mock_write(&mock, (struct header){.type = NAK, .status = status, .sequence = sequence, .ack = sequence - 1}, NULL);
}

static void a_reconnect_resends_under_the_old_numbers(void)
{
    set_up((struct options){0});
    struct ibv_mr *kept = region_open(&party, 1000, 1), *closed = region_open(&party, 1000, 2);
    post_send(&party, 1, whole(kept));
    post_send(&party, 2, whole(kept));
    post_send(&party, 3, whole(closed));
    post(&party, (struct operation){.type = READ, .id = 4, .local = whole(closed)});
    mock_answer_dial(&mock);
    uint64_t first = mock_read(&mock).sequence;
    for (int i = 1; i < 4; i++) {
        EQUAL(mock_read(&mock).sequence, first + i);
    }
    acknowledge(first);
    EQUAL(next(&party).id, 1);
    region_close(closed);
    mock_break(&mock);

    mock_answer_dial(&mock);
    struct header resent = mock_read(&mock);
    CHECK(resent.type == SEND && resent.sequence == first + 1 && resent.destination_qp == MOCK_QP);
    EQUAL(memcmp(mock.payload, kept->addr, 1000), 0);
    EQUAL(mock_read(&mock).type, VOID);
    EQUAL(mock_read(&mock).type, VOID);
    acknowledge(first + 3);
    EQUAL(next(&party).status, STATUS_OK);
    EQUAL(next(&party).status, STATUS_OK);
    EQUAL(next(&party).status, STATUS_BAD_LOCAL_KEY);
}

static void rnr_is_retried_as_a_new_request_after_growing_delays(void)
{
    set_up((struct options){.rnr_retry = 6});
    post_send(&party, 0, nothing);
    mock_answer_dial(&mock);
    int64_t start = milliseconds();
    for (uint64_t attempt = 1; attempt <= 7; attempt++) {
        EQUAL(mock_read(&mock).sequence, attempt);
        refuse(attempt, STATUS_NOT_READY);
    }
    EQUAL(next(&party).status, STATUS_NOT_READY);
    CHECK(milliseconds() - start >= 6);
}

static void retries_do_not_overtake_work_that_is_waiting(void)
{
    enum { REFUSED = 2 * WINDOW - 1 };
    set_up((struct options){.rnr_retry = 7});
    for (int i = 0; i < REFUSED; i++) {
        post_send(&party, i, nothing);
    }
    post(&party, (struct operation){.type = SEND, .data = 9});
    mock_answer_dial(&mock);
    for (int i = 1; i <= REFUSED; i++) {
        EQUAL(mock_read(&mock).sequence, i);
        refuse(i, STATUS_NOT_READY);
    }
    EQUAL(mock_read(&mock).data, 9);
}

static void the_window_holds_256_requests(void)
{
    set_up((struct options){0});
    for (int i = 0; i < WINDOW + 2; i++) {
        post_send(&party, i, nothing);
    }
    mock_answer_dial(&mock);
    for (int i = 1; i <= WINDOW; i++) {
        EQUAL(mock_read(&mock).sequence, i);
    }
    mock_write(&mock, (struct header){.type = VOID, .sequence = 1}, NULL);
    EQUAL(mock_read(&mock).type, NAK);
    acknowledge(1);
    EQUAL(mock_read(&mock).sequence, WINDOW + 1);
}

static void fragments_are_shuffled_and_the_data_goes_last(void)
{
    set_up((struct options){.reorder = true, .unsolicited = true});
    struct ibv_mr *from = region_open(&party, 16 * FRAGMENT_MAX, 1);
    post(&party, (struct operation){.type = WRITE, .local = whole(from), .data = 9});
    mock_answer_dial(&mock);
    unsigned seen = 0, in_place = 0;
    for (unsigned i = 0; i < 16; i++) {
        if (i == 15) {
            mock_write(&mock, (struct header){.type = VOID, .sequence = 1}, NULL);
            EQUAL(mock_read(&mock).type, NAK);
            acknowledge(15);
        }
        struct header fragment = mock_read(&mock);
        EQUAL(fragment.flags, i == 15 ? FLAG_DATA | FLAG_UNSOLICITED : 0);
        EQUAL(memcmp(mock.payload, (char *)from->addr + fragment.address, FRAGMENT_MAX), 0);
        seen |= 1 << fragment.address / FRAGMENT_MAX;
        in_place += fragment.address / FRAGMENT_MAX == i;
    }
    CHECK(seen == 0xffff && in_place < 8);
}

static void started_frames_are_finished_from_a_copy(void)
{
    set_up((struct options){0});
    EQUAL(setsockopt(mock.listener, SOL_SOCKET, SO_RCVBUF, &(int){FRAGMENT_MAX}, sizeof(int)), 0);
    struct ibv_mr *from = region_open(&party, 32 * MIB, 1), *same = region_open(&party, 32 * MIB, 1);
    post(&party, (struct operation){.type = WRITE, .local = whole(from)});
    mock_answer_dial(&mock);
    struct header frame = mock_read(&mock);
    /* Each poll writes until the socket is full or a megabyte has gone. */
    for (int polls = 0; polls < 32; polls++) {
        CHECK(is_quiet(&party));
    }
    region_close(from);
    post_send(&party, 0, nothing);
    for (; frame.type == WRITE; frame = mock_read(&mock)) {
        EQUAL(memcmp(mock.payload, (char *)same->addr + frame.address, FRAGMENT_MAX), 0);
        acknowledge(frame.sequence);
    }
    EQUAL(frame.type, SEND);
    EQUAL(next(&party).status, STATUS_BAD_LOCAL_KEY);
}

static void read_data_for_a_closed_region_is_dropped(void)
{
    set_up((struct options){0});
    struct ibv_mr *into = region_open(&party, FRAGMENT_MAX, 0);
    post_send(&party, 1, nothing);
    post(&party, (struct operation){.type = READ, .local = whole(into)});
    mock_answer_dial(&mock);
    mock_read(&mock);
    EQUAL(mock_read(&mock).total, FRAGMENT_MAX);
    mock_write(&mock, (struct header){.type = READ_DATA, .length = FRAGMENT_MAX, .sequence = 2, .ack = 1}, NULL);
    mock_write_bytes(&mock, mock.payload, 100);
    EQUAL(next(&party).id, 1);
    region_close(into);
    mock_write_bytes(&mock, mock.payload, FRAGMENT_MAX - 100);
    EQUAL(next(&party).status, STATUS_BAD_LOCAL_KEY);
}

static void silence_times_out_and_later_work_dials_afresh(void)
{
    set_up((struct options){0});
    ofi4j_soft_timeout(party.pd, 50);
    int64_t start = milliseconds();
    post_send(&party, 0, nothing);
    EQUAL(next(&party).status, STATUS_UNREACHABLE);
    CHECK(milliseconds() - start >= 50);
    mock.socket = accept(mock.listener, NULL, NULL);
    mock_await_close(&mock);

    for (uint64_t sequence = 1; sequence <= 2; sequence++) {
        ofi4j_soft_timeout(party.pd, PATIENCE_MS);
        post_send(&party, 0, nothing);
        mock_answer_dial(&mock);
        EQUAL(mock_read(&mock).sequence, sequence);
        ofi4j_soft_timeout(party.pd, 50);
        EQUAL(next(&party).status, STATUS_UNRESPONSIVE);
        mock_await_close(&mock);
    }
}

static void a_refused_dial_fails_at_once(void)
{
    set_up((struct options){0});
    ofi4j_soft_timeout(party.pd, 10 * PATIENCE_MS);
    post_send(&party, 0, nothing);
    mock_answer_dial(&mock);
    mock_read(&mock);
    mock_stop_listening(&mock);
    mock_break(&mock);
    EQUAL(next(&party).status, STATUS_UNRESPONSIVE);

    mock_open(&mock, &party);
    mock_stop_listening(&mock);
    post_send(&party, 0, nothing);
    EQUAL(next(&party).status, STATUS_UNREACHABLE);
}

static void a_lost_race_redials_and_a_restarted_peer_fails_the_work(void)
{
    set_up((struct options){0});
    post_send(&party, 0, nothing);
    mock_accept(&mock);
    mock_hello(&mock, STATUS_NOT_READY, own_gid());
    mock_await_close(&mock);
    mock_accept(&mock);
    mock_hello(&mock, STATUS_NO_QUEUE_PAIR, own_gid());
    EQUAL(next(&party).status, STATUS_NO_QUEUE_PAIR);
}

static void of_two_dials_the_lower_gids_wins(void)
{
    setenv("OFI4J_SOFT_BIND", "127.0.0.2", 1);
    party = party_open((struct options){0});
    struct gid own = own_gid();
    for (int device_wins = 0; device_wins <= 1; device_wins++) {
        mock_open_at(&mock, &party, INADDR_LOOPBACK + 2 * device_wins);
        post_send(&party, 0, nothing);
        mock_accept(&mock);
        int dialled_by_device = mock.socket;
        mock_dial(&mock, false);
        mock_hello(&mock, STATUS_OK, own);
        EQUAL(mock_read(&mock).status, device_wins ? STATUS_NOT_READY : STATUS_OK);
        int winner = device_wins ? dialled_by_device : mock.socket;
        mock.socket = device_wins ? mock.socket : dialled_by_device;
        mock_await_close(&mock);
        mock.socket = winner;
        if (device_wins) {
            mock_hello(&mock, STATUS_OK, own);
        }
        acknowledge(mock_read(&mock).sequence);
        EQUAL(next(&party).status, STATUS_OK);
    }
}

static void a_bad_answer_fails_the_work_towards_that_peer_only(void)
{
    set_up((struct options){0});
    struct party bystander = party_open((struct options){0});
    static struct mock other;
    mock_open(&other, &bystander);
    post_send(&bystander, 0, nothing);
    mock_answer_dial(&other);
    struct ibv_mr *into = region_open(&party, 8, 0);
    /* Numbers are relative to the one below the read's. */
    const struct header bad[] = {
        {.type = ACK, .ack = 1},
        {.type = ACK, .ack = 2},
        {.type = NAK, .status = STATUS_BAD_REMOTE_KEY, .sequence = 2},
        {.type = READ_DATA, .sequence = 1, .length = 9},
        {.type = HELLO, .length = HELLO_MIN},
        {.type = ACK, .version = 2},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        post(&party, (struct operation){.type = READ, .local = whole(into)});
        mock_answer_dial(&mock);
        uint64_t base = mock_read(&mock).sequence - 1;
        struct header frame = bad[i];
        frame.sequence += base;
        frame.ack += base;
        mock_write(&mock, frame, NULL);
        EQUAL(next(&party).status, STATUS_BAD_FRAME);
        mock_await_close(&mock);
    }
    mock_write(&other, (struct header){.type = ACK, .ack = mock_read(&other).sequence}, NULL);
    EQUAL(next(&bystander).status, STATUS_OK);
}

int main(void)
{
    int failed = RUN(a_reconnect_resends_under_the_old_numbers);
    failed |= RUN(rnr_is_retried_as_a_new_request_after_growing_delays);
    failed |= RUN(retries_do_not_overtake_work_that_is_waiting);
    failed |= RUN(the_window_holds_256_requests);
    failed |= RUN(fragments_are_shuffled_and_the_data_goes_last);
    failed |= RUN(started_frames_are_finished_from_a_copy);
    failed |= RUN(read_data_for_a_closed_region_is_dropped);
    failed |= RUN(silence_times_out_and_later_work_dials_afresh);
    failed |= RUN(a_refused_dial_fails_at_once);
    failed |= RUN(a_lost_race_redials_and_a_restarted_peer_fails_the_work);
    failed |= RUN(of_two_dials_the_lower_gids_wins);
    failed |= RUN(a_bad_answer_fails_the_work_towards_that_peer_only);
    return failed;
}
