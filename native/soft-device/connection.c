/* The sockets: listening, dialling, readiness and closing. */
#include "transport.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SOCKET_FLAGS = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    EVENTS_MAX = 32,
    /* Bounds one connection's turn, and so the time for which a poll holds the lock. */
    READS_MAX = 8,
};

#define ACCEPT_PAUSE (100 * MILLISECOND)

static int epoll_fd = -1;
/* One for each adapter. An event points to one of these, or to a connection. */
static int listeners[MAX_ADAPTERS];
static int64_t accept_again_at = NEVER;
static int count;
static struct list live = LIST_OF(live);
/* Freed by the next poll, since the caller's stack and a batch of events may still point to them. */
static struct list closed = LIST_OF(closed);

static bool watch(int operation, int fd, uint32_t events, void *owner)
{
    return epoll_ctl(epoll_fd, operation, fd, &(struct epoll_event){.events = events, .data.ptr = owner}) == 0;
}

static struct sockaddr_in socket_address(uint32_t host, uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(host), .sin_port = htons(port)};
}

int connections_start(void)
{
    return epoll_fd >= 0 || (epoll_fd = epoll_create1(EPOLL_CLOEXEC)) >= 0 ? 0 : errno;
}

int connections_listen(int adapter, uint32_t host, uint16_t *port)
{
    struct sockaddr_in address = socket_address(host, 0);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCKET_FLAGS, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0 ||
        !watch(EPOLL_CTL_ADD, listener, EPOLLIN, &listeners[adapter])) {
        int error = errno;
        close(listener);
        return error;
    }
    listeners[adapter] = listener;
    *port = ntohs(address.sin_port);
    return 0;
}

int connections_fd(void)
{
    return epoll_fd;
}

/* The explicit removal matters if a forked child keeps the socket open. */
static void close_sockets(int read_fd, int write_fd)
{
    watch(EPOLL_CTL_DEL, read_fd, 0, NULL);
    close(read_fd);
    if (write_fd != read_fd) {
        watch(EPOLL_CTL_DEL, write_fd, 0, NULL);
        close(write_fd);
    }
}

/* Owns the sockets, also when it fails. */
static struct connection *adopt(int read_fd, int write_fd, enum connection_state state)
{
    struct connection *connection = count < device.started * CONNECTIONS_MAX ? calloc(1, sizeof *connection) : NULL;
    if (!connection || !watch(EPOLL_CTL_ADD, read_fd, state == CONNECTING ? EPOLLOUT : EPOLLIN, connection) ||
        (write_fd != read_fd && !watch(EPOLL_CTL_ADD, write_fd, 0, connection))) {
        close_sockets(read_fd, write_fd);
        free(connection);
        return NULL;
    }
    if (read_fd == write_fd) {
        setsockopt(write_fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    connection->read_fd = read_fd;
    connection->write_fd = write_fd;
    connection->state = state;
    connection->blocked = state == CONNECTING;
    connection->opened_at = device.now;
    list_append(&live, &connection->link);
    count++;
    return connection;
}

static void dial_later(struct peer *peer)
{
    peer->dial_at = device.now + (10 + random_below(&device.random, 91)) * MILLISECOND;
    timer_at(peer->dial_at);
}

void connection_dial(struct peer *peer)
{
    int fds[2];
    if (gid_compare(&peer->gid, &peer->adapter->gid) == 0) {
        if (socketpair(AF_UNIX, SOCKET_FLAGS, 0, fds) == 0) {
            peer->connection = adopt(fds[0], fds[1], OPEN);
            peer->sent = peer->answered;
            peer->met = true;
        }
    } else if ((fds[0] = socket(AF_INET, SOCKET_FLAGS, 0)) >= 0) {
        struct sockaddr_in address = socket_address(gid_host(&peer->gid), gid_port(&peer->gid));
        int error = connect(fds[0], (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
        if (error == 0 || error == EINPROGRESS) {
            peer->connection = adopt(fds[0], fds[0], CONNECTING);
        } else {
            close(fds[0]);
        }
        if (error == ECONNREFUSED) {
            peer_give_up(peer);
            return;
        }
    }
    if (peer->connection) {
        peer->connection->peer = peer;
    } else {
        dial_later(peer);
    }
}

void connection_close(struct connection *connection)
{
    if (connection->state == CLOSED) {
        return;
    }
    connection->state = CLOSED;
    close_sockets(connection->read_fd, connection->write_fd);
    list_remove(&connection->link);
    list_append(&closed, &connection->link);
    count--;
    if (connection->peer) {
        connection->peer->connection = NULL;
        connection->peer->used_at = device.now;
    }
}

void connection_broken(struct connection *connection)
{
    if (connection->state != CLOSED && connection->peer) {
        if (connection->state != OPEN) {
            dial_later(connection->peer);
        }
        peer_wake(connection->peer);
    }
    connection_close(connection);
}

void connection_reject(struct connection *connection)
{
    if (connection->peer) {
        peer_fail(connection->peer, STATUS_BAD_FRAME);
    }
    connection_close(connection);
}

static void set_blocked(struct connection *connection, bool blocked)
{
    if (connection->blocked != blocked) {
        connection->blocked = blocked;
        uint32_t reading = connection->read_fd == connection->write_fd ? EPOLLIN : 0;
        watch(EPOLL_CTL_MOD, connection->write_fd, reading | (blocked ? EPOLLOUT : 0), connection);
    }
}

bool connection_write(struct connection *connection)
{
    int error = output_write(&connection->output, connection->write_fd);
    if (error == 0 || error == EAGAIN) {
        set_blocked(connection, error != 0);
        return error == 0;
    }
    /* A peer that has exited may have left its last answers behind. */
    while (connection->state == OPEN && input_read(connection)) {
    }
    connection_broken(connection);
    return false;
}

static void finish_dial(struct connection *connection)
{
    int error = 0;
    getsockopt(connection->write_fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (error == ECONNREFUSED) {
        peer_give_up(connection->peer);
    } else if (error) {
        connection_broken(connection);
    } else {
        handshake_start(connection);
    }
}

/* Closes the oldest if there are so many, so that silent connections cannot keep a peer out. */
static bool drop_stranger(int most)
{
    if (count < most) {
        return false;
    }
    struct connection *oldest = NULL;
    int strangers = 0;
    EACH(node, &live) {
        struct connection *connection = OWNER(node, struct connection, link);
        if (!connection->peer && strangers++ == 0) {
            oldest = connection;
        }
    }
    if (strangers >= most) {
        connection_close(oldest);
    }
    return strangers >= most;
}

void connection_accept(int fd)
{
    drop_stranger(STRANGERS_MAX);
    adopt(fd, fd, AWAITING_GREETING);
    timer_at(device.now + device.defaults.timeout);
}

static void watch_listeners(uint32_t events)
{
    for (int i = 0; i < device.started; i++) {
        watch(EPOLL_CTL_MOD, listeners[i], events, &listeners[i]);
    }
}

static void accept_one(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        connection_accept(fd);
    } else if ((errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) && !drop_stranger(1)) {
        /* The listener stays readable, which would make the background thread spin. */
        watch_listeners(0);
        accept_again_at = device.now + ACCEPT_PAUSE;
        timer_at(accept_again_at);
    }
}

static void serve(struct connection *connection, uint32_t events)
{
    if (connection->state == CONNECTING) {
        finish_dial(connection);
        return;
    }
    if (connection->state != CLOSED && events & (EPOLLIN | EPOLLERR | EPOLLHUP)) {
        for (int reads = 0; reads < READS_MAX && input_read(connection); reads++) {
        }
    }
    if (connection->state != CLOSED && events & EPOLLOUT) {
        connection_write(connection);
    }
    if (connection->state == OPEN) {
        peer_wake(connection->peer);
    }
}

void connections_poll(void)
{
    EACH(node, &closed) {
        struct connection *connection = OWNER(node, struct connection, link);
        free(connection->output.copy);
        free(connection);
    }
    list_init(&closed);

    struct epoll_event events[EVENTS_MAX];
    int ready = epoll_wait(epoll_fd, events, EVENTS_MAX, 0);
    for (int i = 0; i < ready; i++) {
        void *owner = events[i].data.ptr;
        if ((uintptr_t)owner - (uintptr_t)listeners < sizeof listeners) {
            accept_one(*(int *)owner);
        } else {
            serve(owner, events[i].events);
        }
    }
}

/* A dialled connection is timed with its peer's work; an accepted one has no peer until its HELLO. */
void connections_timers(void)
{
    if (timer_due(accept_again_at)) {
        accept_again_at = NEVER;
        watch_listeners(EPOLLIN);
    }
    EACH(node, &live) {
        struct connection *connection = OWNER(node, struct connection, link);
        bool timed_by_peer = connection->peer && connection->peer->waiting_since != NEVER;
        if (connection->state != OPEN && !timed_by_peer && timer_due(connection->opened_at + device.defaults.timeout)) {
            connection_broken(connection);
        }
    }
}

void connections_copy_output(void)
{
    EACH(node, &live) {
        struct connection *connection = OWNER(node, struct connection, link);
        if (!output_copy(&connection->output)) {
            connection_broken(connection);
        }
    }
}

/* Whether some connection has bytes, or a dial of ours, still under way. */
bool connections_writing(void)
{
    EACH(node, &live) {
        const struct connection *connection = OWNER(node, struct connection, link);
        if (connection->blocked || (connection->peer && connection->state != OPEN)) {
            return true;
        }
    }
    return false;
}
