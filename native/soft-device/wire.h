/* The layouts and numbers of docs/wire.md. */
#ifndef SOFT_WIRE_H
#define SOFT_WIRE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    WIRE_VERSION = 1,
    GREETING_SIZE = 32,
    GREETING_OFFER = 6,
    HELLO_MIN = 32,
    HELLO_MAX = 256,
    MESSAGE_MAX = 8928,
    FRAGMENT_MAX = 65536,
    RDMA_MAX = 1 << 30,
    WINDOW = 256,
};

enum frame_type { HELLO = 1, ACK, SEND, WRITE, READ, VOID, NAK, READ_DATA };

enum { FLAG_DATA = 1, FLAG_UNSOLICITED = 2 };

enum status {
    STATUS_OK = 0,
    STATUS_FLUSHED = 1,
    STATUS_UNSUPPORTED = 3,
    STATUS_BAD_HANDLE = 4,
    STATUS_BAD_LOCAL_KEY = 5,
    STATUS_TOO_LONG = 6,
    STATUS_BAD_REMOTE_KEY = 7,
    STATUS_REMOTE_ABORT = 8,
    STATUS_NO_QUEUE_PAIR = 9,
    STATUS_NOT_READY = 10,
    STATUS_REMOTE_TOO_LONG = 11,
    STATUS_BAD_FRAME = 12,
    STATUS_UNRESPONSIVE = 13,
    STATUS_UNKNOWN_PEER = 14,
    STATUS_UNREACHABLE = 15,
    STATUS_FEATURE_MISMATCH = 18,
};

struct gid {
    uint8_t prefix[2];
    uint8_t host[4];
    uint8_t port[2];
    uint8_t incarnation[8];
};

struct header {
    uint8_t version, type, flags, status;
    uint32_t length;
    uint64_t sequence, ack;
    uint16_t source_qp, destination_qp;
    uint32_t qkey, data, key;
    uint64_t address;
    uint32_t total;
    uint8_t reserved[12];
};

struct hello {
    struct gid sender, receiver;
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "struct header is the wire's layout on little-endian hosts");
_Static_assert(sizeof(struct header) == 64 && sizeof(struct hello) == HELLO_MIN, "the layouts have no padding");

/* A greeting that makes no offer. */
extern const uint8_t wire_greeting[GREETING_SIZE];

bool wire_greeting_valid(const uint8_t *greeting);

/* False for a header that is bad whatever came before it. */
bool wire_header_valid(const struct header *header);

/* Hosts and ports are in host order. */
struct gid gid_make(uint32_t host, uint16_t port, const uint8_t incarnation[8]);
uint32_t gid_host(const struct gid *gid);
uint16_t gid_port(const struct gid *gid);
bool gid_valid(const struct gid *gid);
bool gid_loopback(const struct gid *gid);
int gid_compare(const struct gid *a, const struct gid *b);

#endif
