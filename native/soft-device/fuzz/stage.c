#include "stage.h"

#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WORKS_MAX = 400, GUARD = 2 * FRAGMENT_MAX };

struct stage stage = {.socket = -1};

static int64_t now = MILLISECOND, tick = MICROSECOND;
static struct options chosen;
static uint8_t *memory[ROLES];
static struct ibv_mr *regions[ROLES];
static bool outstanding[WORKS_MAX + 1];
static uint64_t works;

static struct {
    struct party party;
    int socket;
    uint64_t sequence;
} bystander;

int64_t __wrap_clock_now(void)
{
    return now += tick;
}

int __wrap_progress_start(void)
{
    return 0;
}

/* Returns the device's end. Small buffers make its writes block. */
static int socket_pair(int *own)
{
    int ends[2];
    EQUAL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    EQUAL(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){16384}, sizeof(int)), 0);
    *own = ends[0];
    return ends[1];
}

int __wrap_connect(int fd, const struct sockaddr_in *address, socklen_t size)
{
    (void)size;
    CHECK(ntohl(address->sin_addr.s_addr) == gid_host(&stage.gid) && ntohs(address->sin_port) == gid_port(&stage.gid));
    stage_hang_up();
    int end = socket_pair(&stage.socket);
    EQUAL(dup2(end, fd), fd);
    stage.dialled = true;
    return close(end);
}

/* The kernel reports protected memory by an error, which the device would take for a broken connection. */
static ssize_t without_fault(ssize_t result)
{
    CHECK(result >= 0 || errno != EFAULT);
    return result;
}

ssize_t __real_sendmsg(int fd, const struct msghdr *message, int flags);
ssize_t __real_readv(int fd, const struct iovec *parts, int count);

ssize_t __wrap_sendmsg(int fd, const struct msghdr *message, int flags)
{
    return without_fault(__real_sendmsg(fd, message, flags));
}

ssize_t __wrap_readv(int fd, const struct iovec *parts, int count)
{
    return without_fault(__real_readv(fd, parts, count));
}

void stage_toggle(enum role role)
{
    enum { ALL = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE };
    static const int rights[ROLES] = {ALL, IBV_ACCESS_LOCAL_WRITE, IBV_ACCESS_REMOTE_READ, IBV_ACCESS_LOCAL_WRITE, ALL};
    static const int protection[ROLES] = {PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE, PROT_READ};
    if (regions[role]) {
        region_close(regions[role]);
        regions[role] = NULL;
        return;
    }
    EQUAL(mprotect(memory[role], REGION_BYTES, PROT_READ | PROT_WRITE), 0);
    struct ibv_pd *pd = role == FOREIGN ? bystander.party.pd : stage.party.pd;
    CHECK(regions[role] = ibv_reg_mr(pd, memory[role], REGION_BYTES, rights[role]));
    EQUAL(mprotect(memory[role], REGION_BYTES, protection[role]), 0);
    stage.keys[role] = *regions[role];
}

static void accept_from(int *own)
{
    device_enter();
    connection_accept(socket_pair(own));
    device_leave();
}

/* The exit waits for connections, by this clock. */
static void hurry(void)
{
    tick = 100 * MILLISECOND;
}

static void open_once(void)
{
    /* With an adapter's limits, a flood of writes with data is meant to end the process. */
    CHECK(!ofi4j_soft_start(NULL, NULL, NULL, "raised"));
    ofi4j_soft_settle();
    atexit(hurry);
    stage.gid = gid_make(INADDR_LOOPBACK, 1, (const uint8_t *)"fuzzpeer");
    for (int role = 0; role < ROLES; role++) {
        uint8_t *start = mmap(NULL, REGION_BYTES + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(start != MAP_FAILED);
        memory[role] = start + GUARD;
    }
    bystander.party = party_open((struct options){0});
    accept_from(&bystander.socket);
    struct header header = {.version = WIRE_VERSION, .type = HELLO, .length = HELLO_MIN};
    struct hello hello = {gid_make(INADDR_LOOPBACK, 2, (const uint8_t *)"innocent"), device.adapters->gid};
    struct iovec parts[] = {{(void *)wire_greeting, GREETING_SIZE}, {&header, sizeof header}, {&hello, sizeof hello}};
    CHECK(writev(bystander.socket, parts, 3) > 0);
    CHECK(is_quiet(&bystander.party));
}

void stage_begin(struct options options)
{
    if (!bystander.party.pd) {
        open_once();
    }
    chosen = options;
    stage.party = party_open(options);
    aim(&stage.party, stage.gid, 1);
    for (int role = 0; role < ROLES; role++) {
        stage_toggle(role);
    }
    device_enter();
    struct peer *peer = peer_for(device.adapters, &stage.gid);
    peer->executed = 0;
    memset(peer->outcomes, 0, sizeof peer->outcomes);
    stage.peer = peer;
    device_leave();
    works = 0;
}

void stage_hang_up(void)
{
    if (stage.socket >= 0) {
        close(stage.socket);
    }
    stage.socket = -1;
    stage.dialled = false;
}

void stage_connect(void)
{
    stage_hang_up();
    accept_from(&stage.socket);
}

void stage_poll(void)
{
    for (struct completion completion; try_poll(&stage.party, &completion);) {
        if (completion.opcode & IBV_WC_RECV) {
            CHECK(completion.length <= (completion.opcode == IBV_WC_RECV ? MESSAGE_MAX : RDMA_MAX));
        } else {
            CHECK(completion.id <= works && outstanding[completion.id]);
            outstanding[completion.id] = false;
        }
    }
    const struct peer *peer = stage.peer;
    CHECK(peer->answered <= peer->sent && peer->sent <= peer->issued && peer->issued - peer->answered <= WINDOW);
    CHECK(!peer->connection || peer->connection->answers.count <= WINDOW);
}

static void drain(int socket)
{
    static uint8_t bytes[FRAGMENT_MAX];
    while (read(socket, bytes, sizeof bytes) > 0) {
    }
}

void stage_drain(void)
{
    drain(stage.socket);
}

void stage_pass(int64_t time)
{
    now += time;
}

void stage_post(struct operation operation)
{
    if (works < WORKS_MAX) {
        operation.id = ++works;
        outstanding[operation.id] = true;
        post(&stage.party, operation);
    }
}

void stage_replace_queue_pair(void)
{
    EQUAL(ibv_destroy_qp(stage.party.qp), 0);
    memset(outstanding, 0, sizeof outstanding);
    party_add_queue_pair(&stage.party, chosen);
}

static void check_bystander(void)
{
    post_receive(&bystander.party, 1, (struct ibv_sge){0});
    struct header send = {.version = WIRE_VERSION, .type = SEND, .sequence = ++bystander.sequence, .qkey = QKEY};
    send.destination_qp = bystander.party.qp->qp_num;
    EQUAL(write(bystander.socket, &send, sizeof send), sizeof send);
    struct completion completion;
    CHECK(try_poll(&bystander.party, &completion) && completion.status == STATUS_OK);
    drain(bystander.socket);
}

void stage_end(void)
{
    /* A retry, what is left to read, and the silence itself may each take a round. */
    for (int round = 0; round < 4; round++) {
        stage_hang_up();
        stage_poll();
        stage_pass(device.defaults.timeout + MILLISECOND);
        stage_poll();
    }
    CHECK(!memchr(outstanding, true, sizeof outstanding));
    stage_hang_up();
    stage_poll();
    check_bystander();
    for (int role = 0; role < ROLES; role++) {
        if (regions[role]) {
            stage_toggle(role);
        }
    }
    EQUAL(ibv_destroy_qp(stage.party.qp), 0);
    EQUAL(ibv_destroy_ah(stage.party.ah), 0);
    EQUAL(ibv_destroy_cq(ibv_cq_ex_to_cq(stage.party.cq)), 0);
    EQUAL(ibv_destroy_comp_channel(stage.party.channel), 0);
    EQUAL(ibv_dealloc_pd(stage.party.pd), 0);
}
