/* The device as acceptor and responder, against a mock peer. */
#include "mock_peer.h"

#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static struct party party;
static struct mock mock;
static const struct ibv_sge nothing;

static void set_up(void)
{
    party = party_open((struct options){0});
    mock_open(&mock, &party);
}

static struct header request(enum frame_type type, uint64_t sequence)
{
    return (struct header){.type = type, .sequence = sequence, .destination_qp = party.qp->qp_num, .qkey = QKEY};
}

static struct header rma(enum frame_type type, uint64_t sequence, const struct ibv_mr *region)
{
    struct header header = request(type, sequence);
    header.key = region->rkey;
    header.address = (uintptr_t)region->addr;
    *(type == READ ? &header.total : &header.length) = region->length;
    return header;
}

static void a_duplicate_gets_its_remembered_outcome(void)
{
    set_up();
    struct ibv_mr *region = region_open(&party, 8, 1);
    post_receive(&party, 1, nothing);
    for (int round = 0; round < 2; round++) {
        EQUAL(mock_connect(&mock), round ? 1003 : 0);
        mock_write(&mock, request(round ? VOID : SEND, 1000), NULL);
        mock_write(&mock, request(SEND, 1001), NULL);
        mock_write(&mock, rma(WRITE, 1002, region), round ? "repeated" : "original");
        mock_write(&mock, rma(READ, 1003, region), NULL);
        EQUAL(mock_outcome(&mock, 1001), STATUS_NOT_READY);
        EQUAL(mock_outcome(&mock, 1003), STATUS_OK);
        EQUAL(memcmp(mock.payload, "original", 8), 0);
        post_receive(&party, 2, nothing);
    }
    EQUAL(next(&party).id, 1);
    CHECK(is_quiet(&party));
    mock_write(&mock, request(VOID, 1004), NULL);
    EQUAL(mock_outcome(&mock, 1004), STATUS_BAD_LOCAL_KEY);
}

static void frames_may_be_cut_anywhere(void)
{
    set_up();
    mock_connect(&mock);
    struct ibv_mr *into = region_open(&party, 8, 0);
    struct {
        struct header header;
        char payload[8];
    } frame = {request(SEND, 0), "message"};
    frame.header.version = WIRE_VERSION;
    frame.header.length = sizeof frame.payload;
    for (size_t cut = 1; cut < sizeof frame; cut++) {
        frame.header.sequence = cut;
        memset(into->addr, 0, 8);
        post_receive(&party, cut, whole(into));
        mock_write_bytes(&mock, &frame, cut);
        CHECK(is_quiet(&party));
        mock_write_bytes(&mock, (char *)&frame + cut, sizeof frame - cut);
        EQUAL(next(&party).id, cut);
        EQUAL(strcmp(into->addr, "message"), 0);
    }
}

static void the_rest_of_a_write_is_dropped_after_a_close(void)
{
    set_up();
    mock_connect(&mock);
    struct ibv_mr *into = region_open(&party, FRAGMENT_MAX, 0);
    mock_write(&mock, rma(WRITE, 1, into), NULL);
    mock_write_bytes(&mock, "x", 1);
    while (is_quiet(&party) && *(volatile char *)into->addr != 'x') {
    }
    region_close(into);
    mock_write_bytes(&mock, mock.payload, FRAGMENT_MAX - 1);
    EQUAL(mock_outcome(&mock, 1), STATUS_BAD_REMOTE_KEY);
    mock_write(&mock, request(SEND, 2), NULL);
    EQUAL(mock_outcome(&mock, 2), STATUS_NOT_READY);
}

static void an_owed_ack_goes_when_the_polls_stop(void)
{
    set_up();
    mock_connect(&mock);
    for (uint64_t sequence = 1; sequence <= 100; sequence++) {
        struct completion completion;
        post_receive(&party, 0, nothing);
        mock_write(&mock, request(SEND, sequence), NULL);
        while (!try_poll(&party, &completion)) {
        }
        EQUAL(mock_outcome(&mock, sequence), STATUS_OK);
    }
}

/* The child is the device. This process stays without one, and keeps only the mock's end of the connection. */
static void posted_work_goes_at_exit(void)
{
    int pair[2];
    EQUAL(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), 0);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } rights = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_control = &rights, .msg_controllen = sizeof rights};
    if (fork() == 0) {
        party = party_open((struct options){.reorder = true});
        mock_open(&mock, &party);
        mock_connect(&mock);
        memcpy(CMSG_DATA(&rights.header), &mock.socket, sizeof(int));
        EQUAL(sendmsg(pair[1], &message, 0), 0);
        CHECK(is_quiet(&party));
        post(&party, (struct operation){.type = SEND, .data = 42});
        exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    EQUAL(recvmsg(pair[0], &message, 0), 0);
    memcpy(&mock.socket, CMSG_DATA(&rights.header), sizeof(int));
    EQUAL(mock_read(&mock).data, 42);
}

static void an_offer_of_shared_memory_is_declined(void)
{
    set_up();
    mock_dial(&mock, true);
    uint8_t answer = 1;
    mock_read_bytes(&mock, &answer, 1);
    EQUAL(answer, 0);
    mock_hello(&mock, STATUS_OK, own_gid());
    struct header hello = mock_read(&mock);
    CHECK(hello.type == HELLO && hello.status == STATUS_OK);
}

static void a_hello_for_an_earlier_life_is_refused(void)
{
    set_up();
    struct gid earlier = own_gid();
    earlier.incarnation[0] ^= 1;
    mock_dial(&mock, false);
    mock_hello(&mock, STATUS_OK, earlier);
    EQUAL(mock_read(&mock).status, STATUS_NO_QUEUE_PAIR);
    EQUAL(memcmp(mock.payload, &(struct hello){earlier, mock.gid}, sizeof(struct hello)), 0);
    mock_await_close(&mock);
}

static void a_connection_without_a_hello_is_closed(void)
{
    setenv("OFI4J_SOFT_TIMEOUT_MS", "50", 1);
    set_up();
    mock_dial(&mock, false);
    mock_await_close(&mock);
}

static void the_device_listens_on_loopback_alone(void)
{
    set_up();
    int listeners = 0;
    for (int fd = 0; fd < 256; fd++) {
        int listens = 0;
        struct sockaddr_in address;
        if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) == 0 && listens) {
            EQUAL(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
            EQUAL(ntohl(address.sin_addr.s_addr), INADDR_LOOPBACK);
            listeners += ntohs(address.sin_port) != gid_port(&mock.gid);
        }
    }
    EQUAL(listeners, 1);
}

static void silent_connections_give_way_to_a_peer(void)
{
    enum { STRANGERS = 1024 };
    struct rlimit files;
    EQUAL(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = 3 * STRANGERS;
    EQUAL(setrlimit(RLIMIT_NOFILE, &files), 0);
    setenv("OFI4J_SOFT_TIMEOUT_MS", "600000", 1);
    set_up();
    int silent[STRANGERS];
    for (int i = 0; i < STRANGERS; i++) {
        mock_dial(&mock, false);
        silent[i] = mock.socket;
    }
    mock_connect(&mock);
    EQUAL(recv(silent[0], mock.payload, 1, 0), 0);
    CHECK(recv(silent[1], mock.payload, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN);
}

static void a_bad_request_closes_its_connection(void)
{
    setenv("OFI4J_SOFT_TIMEOUT_MS", "600000", 1);
    set_up();
    post_receive(&party, 0, nothing);
    mock_dial(&mock, false);
    mock_write(&mock, request(SEND, 1), NULL);
    mock_await_close(&mock);

    struct header too_long = request(SEND, 1001);
    too_long.length = MESSAGE_MAX + 1;
    const struct header bad[] = {request(SEND, 1002), request(SEND, 1000), request(READ_DATA + 1, 1001), too_long};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        mock_connect(&mock);
        mock_write(&mock, request(VOID, 1000), NULL);
        mock_write(&mock, bad[i], NULL);
        mock_await_close(&mock);
    }
    mock_connect(&mock);
    mock_write(&mock, request(SEND, 1000 - WINDOW), NULL);
    mock_await_close(&mock);
    CHECK(is_quiet(&party));
}

/* The mock reads no answers, so they back up until its requests are past the window. */
static void an_overrun_window_closes_the_connection(void)
{
    set_up();
    struct ibv_mr *region = region_open(&party, FRAGMENT_MAX, 1);
    mock_connect(&mock);
    static struct header reads[8 * WINDOW];
    for (int i = 0; i < 8 * WINDOW; i++) {
        reads[i] = rma(READ, i + 1, region);
        reads[i].version = WIRE_VERSION;
    }
    CHECK(send(mock.socket, reads, sizeof reads, MSG_NOSIGNAL) > 0);
    mock_await_close(&mock);
}

int main(void)
{
    int failed = RUN(a_duplicate_gets_its_remembered_outcome);
    failed |= RUN(frames_may_be_cut_anywhere);
    failed |= RUN(the_rest_of_a_write_is_dropped_after_a_close);
    failed |= RUN(an_owed_ack_goes_when_the_polls_stop);
    failed |= RUN(posted_work_goes_at_exit);
    failed |= RUN(an_offer_of_shared_memory_is_declined);
    failed |= RUN(a_hello_for_an_earlier_life_is_refused);
    failed |= RUN(a_connection_without_a_hello_is_closed);
    failed |= RUN(the_device_listens_on_loopback_alone);
    failed |= RUN(silent_connections_give_way_to_a_peer);
    failed |= RUN(a_bad_request_closes_its_connection);
    failed |= RUN(an_overrun_window_closes_the_connection);
    return failed;
}
