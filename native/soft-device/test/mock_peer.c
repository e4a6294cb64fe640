#include "mock_peer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* An accepted socket inherits the listener's options. */
static int open_socket(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    struct timeval patience = {.tv_sec = PATIENCE_MS / 1000};
    EQUAL(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    EQUAL(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), 0);
    return fd;
}

static struct sockaddr_in socket_address(uint32_t host, uint16_t port)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(host), .sin_port = htons(port)};
}

void mock_open_at(struct mock *mock, struct party *party, uint32_t host)
{
    struct sockaddr_in address = socket_address(host, 0);
    mock->listener = open_socket();
    EQUAL(setsockopt(mock->listener, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)), 0);
    EQUAL(bind(mock->listener, (struct sockaddr *)&address, sizeof address), 0);
    EQUAL(listen(mock->listener, 8), 0);
    EQUAL(getsockname(mock->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    static uint8_t incarnation[8];
    incarnation[7]++;
    mock->gid = gid_make(host, ntohs(address.sin_port), incarnation);
    aim(party, mock->gid, MOCK_QP);
}

void mock_open(struct mock *mock, struct party *party)
{
    mock_open_at(mock, party, INADDR_LOOPBACK);
}

void mock_stop_listening(struct mock *mock)
{
    struct sockaddr_in address = socket_address(gid_host(&mock->gid), gid_port(&mock->gid));
    int placeholder = open_socket();
    EQUAL(setsockopt(placeholder, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)), 0);
    EQUAL(bind(placeholder, (struct sockaddr *)&address, sizeof address), 0);
    EQUAL(close(mock->listener), 0);
}

void mock_write_bytes(struct mock *mock, const void *bytes, size_t length)
{
    EQUAL(send(mock->socket, bytes, length, MSG_NOSIGNAL), length);
}

void mock_write(struct mock *mock, struct header header, const void *payload)
{
    header.version = header.version ? header.version : WIRE_VERSION;
    mock_write_bytes(mock, &header, sizeof header);
    if (payload) {
        mock_write_bytes(mock, payload, header.length);
    }
}

void mock_read_bytes(struct mock *mock, void *bytes, size_t length)
{
    if (length > 0) {
        EQUAL(recv(mock->socket, bytes, length, MSG_WAITALL), length);
    }
}

struct header mock_read(struct mock *mock)
{
    struct header header;
    mock_read_bytes(mock, &header, sizeof header);
    CHECK(wire_header_valid(&header));
    mock_read_bytes(mock, mock->payload, header.length);
    return header;
}

uint8_t mock_outcome(struct mock *mock, uint64_t sequence)
{
    for (;;) {
        struct header header = mock_read(mock);
        if (header.sequence == sequence && (header.type == NAK || header.type == READ_DATA)) {
            EQUAL(header.ack, sequence - 1);
            return header.status;
        }
        if (header.ack >= sequence) {
            return STATUS_OK;
        }
    }
}

struct header mock_accept(struct mock *mock)
{
    mock->socket = accept(mock->listener, NULL, NULL);
    CHECK(mock->socket >= 0);
    mock_read_bytes(mock, mock->payload, GREETING_SIZE);
    CHECK(memcmp(mock->payload, (char[GREETING_SIZE]){"ofi4j\1"}, GREETING_SIZE) == 0);
    struct header hello = mock_read(mock);
    EQUAL(hello.type, HELLO);
    CHECK(memcmp(mock->payload, &(struct hello){own_gid(), mock->gid}, sizeof(struct hello)) == 0);
    return hello;
}

void mock_dial(struct mock *mock, bool offer)
{
    struct gid device = own_gid();
    struct sockaddr_in address = socket_address(gid_host(&device), gid_port(&device));
    mock->socket = open_socket();
    EQUAL(connect(mock->socket, (struct sockaddr *)&address, sizeof address), 0);
    uint8_t greeting[GREETING_SIZE] = "ofi4j\1";
    greeting[GREETING_OFFER] = offer;
    mock_write_bytes(mock, greeting, sizeof greeting);
}

void mock_hello(struct mock *mock, uint8_t status, struct gid receiver)
{
    struct header header = {.type = HELLO, .status = status, .length = sizeof(struct hello)};
    mock_write(mock, header, &(struct hello){mock->gid, receiver});
}

void mock_answer_dial(struct mock *mock)
{
    mock_accept(mock);
    mock_hello(mock, STATUS_OK, own_gid());
}

uint64_t mock_connect(struct mock *mock)
{
    mock_dial(mock, false);
    mock_hello(mock, STATUS_OK, own_gid());
    struct header hello = mock_read(mock);
    EQUAL(hello.type, HELLO);
    EQUAL(hello.status, STATUS_OK);
    return hello.ack;
}

void mock_await_close(struct mock *mock)
{
    ssize_t length;
    while ((length = recv(mock->socket, mock->payload, sizeof mock->payload, 0)) > 0) {
    }
    CHECK(length == 0 || errno == ECONNRESET);
    mock_break(mock);
}

void mock_break(struct mock *mock)
{
    EQUAL(close(mock->socket), 0);
}
