/* Another device on loopback, whose every frame the test writes and reads itself. */
#ifndef SOFT_TEST_MOCK_PEER_H
#define SOFT_TEST_MOCK_PEER_H

#include "fixture.h"

enum { MOCK_QP = 77 };

struct mock {
    struct gid gid;
    int listener, socket;
    uint8_t payload[FRAGMENT_MAX]; /* of the frame read last */
};

/* Opens a mock and aims the party at it. */
void mock_open(struct mock *mock, struct party *party);
/* The same, on another address of 127.0.0.0/8. */
void mock_open_at(struct mock *mock, struct party *party, uint32_t host);
/* Dials are refused from now on. The mock keeps its port, so they reach nobody else. */
void mock_stop_listening(struct mock *mock);

/* Accepts the device's dial and reads its greeting and HELLO, which it returns. */
struct header mock_accept(struct mock *mock);
/* Dials the device and greets it. */
void mock_dial(struct mock *mock, bool offer);
void mock_hello(struct mock *mock, uint8_t status, struct gid receiver);
/* Whole handshakes. The second returns the device's `executed`. */
void mock_answer_dial(struct mock *mock);
uint64_t mock_connect(struct mock *mock);

void mock_write_bytes(struct mock *mock, const void *bytes, size_t length);
/* Without a payload it writes the header alone, whatever its length says. */
void mock_write(struct mock *mock, struct header header, const void *payload);
void mock_read_bytes(struct mock *mock, void *bytes, size_t length);
struct header mock_read(struct mock *mock);
/* Reads up to the answer to a request, and returns its status. */
uint8_t mock_outcome(struct mock *mock, uint64_t sequence);
/* Reads until the device closes the connection. */
void mock_await_close(struct mock *mock);
void mock_break(struct mock *mock);

#endif
