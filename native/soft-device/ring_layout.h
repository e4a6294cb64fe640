/*
 * The entries of an adapter's rings, as offsets in bytes. Numbers are little-endian. libfabric's efa_io_defs.h and
 * efa_io_regs_defs.h are the source; the tests run the provider itself against these.
 */
#ifndef SOFT_RING_LAYOUT_H
#define SOFT_RING_LAYOUT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum ring_operation { RING_SEND, RING_READ, RING_WRITE };

enum {
    SEND_ENTRY_BYTES = 64,
    SEND_ID_AT = 0,          /* 2 bytes */
    SEND_KIND_AT = 2,        /* 1 */
    SEND_CONTROL_AT = 3,     /* 1 */
    SEND_DESTINATION_AT = 4, /* 2: the queue pair */
    SEND_COUNT_AT = 6,       /* 2: of inline bytes, or of segments */
    SEND_DATA_AT = 8,        /* 4 */
    SEND_HANDLE_AT = 12,     /* 2 */
    SEND_QKEY_AT = 16,       /* 4 */
    /* Inline bytes or segments. A write or read has the remote segment first, and then the local one. */
    SEND_BODY_AT = 32,

    KIND_OPERATION = 0x0f,
    KIND_HAS_DATA = 0x10,
    KIND_INLINE = 0x20,
    KIND_REQUIRED = 0x80,
    CONTROL_PHASE = 0x01,    /* 0 on the first lap */
    CONTROL_REQUIRED = 0x1c, /* first, last, and wants a completion */

    SEGMENT_BYTES = 16,
    SEGMENT_LENGTH_AT = 0,  /* 4 */
    SEGMENT_KEY_AT = 4,     /* 4 */
    SEGMENT_ADDRESS_AT = 8, /* 8 */
};

/* A receive takes one entry for each segment. */
enum {
    RECEIVE_ENTRY_BYTES = 16,
    RECEIVE_ADDRESS_AT = 0,  /* 8 */
    RECEIVE_ID_AT = 8,       /* 2 */
    RECEIVE_LENGTH_AT = 10,  /* 2 */
    RECEIVE_KEY_AT = 12,     /* 3 */
    RECEIVE_CONTROL_AT = 15, /* 1 */

    /* The bit for the first segment is of no use: libfabric sets it on every one. */
    RECEIVE_LAST = 0x80,
};

enum {
    COMPLETION_ENTRY_BYTES = 32,
    COMPLETION_ID_AT = 0,           /* 2 */
    COMPLETION_STATUS_AT = 2,       /* 1 */
    COMPLETION_FLAGS_AT = 3,        /* 1 */
    COMPLETION_QP_AT = 4,           /* 2; a transmit's entry ends here */
    COMPLETION_LENGTH_AT = 6,       /* 2: the lower half */
    COMPLETION_HANDLE_AT = 8,       /* 2 */
    COMPLETION_SOURCE_QP_AT = 10,   /* 2 */
    COMPLETION_DATA_AT = 12,        /* 4 */
    COMPLETION_LENGTH_HIGH_AT = 16, /* 2, for a write */
    COMPLETION_SOURCE_AT = 16,      /* 16, for a message from a sender without a handle */

    COMPLETION_PHASE = 0x01, /* 1 on the first lap */
    COMPLETION_OF_TRANSMIT = 0x02,
    COMPLETION_OF_RECEIVE = 0x04,
    COMPLETION_HAS_DATA = 0x08,
    COMPLETION_OPERATION_SHIFT = 4,
    COMPLETION_UNSOLICITED = 0x80,
};

/* Every doorbell has a count of entries in its lower 16 bits. A completion queue's also counts the events read. */
enum { DOORBELL_EVENTS_SHIFT = 29, DOORBELL_EVENTS_MASK = 3 };

static inline uint64_t field_get(const uint8_t *entry, size_t at, size_t bytes)
{
    uint64_t value = 0;
    memcpy(&value, entry + at, bytes);
    return value;
}

static inline void field_set(uint8_t *entry, size_t at, size_t bytes, uint64_t value)
{
    memcpy(entry + at, &value, bytes);
}

#endif
