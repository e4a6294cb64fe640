#include "ring_driver.h"

#include <endian.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_DRIVERS = 64, RECEIVE_FIRST = 0x40 };

#define DOORBELL_ARM (UINT32_C(1) << 31)

/* Each test is a process of its own, so these are never given back. */
static struct queue_driver queues[MAX_DRIVERS];
static struct work_driver works[MAX_DRIVERS];
static int queue_count, work_count;
bool driver_is_followed = true;

void driver_take_queue(struct party *party)
{
    CHECK(queue_count < MAX_DRIVERS);
    party->queue_driver = &queues[queue_count++];
    struct completion_ring_attributes *ring = &party->queue_driver->ring;
    EQUAL(query_completion_ring(ibv_cq_ex_to_cq(party->cq), ring, sizeof *ring), 0);
    party->queue_driver->reader.entries = ring->entries;
    party->queue_driver->reader.doorbell = (void *)ring->doorbell;
    if (driver_is_followed) {
        ofi4j_soft_follow_reader(&party->queue_driver->reader, sizeof party->queue_driver->reader);
    }
}

void driver_take_queue_pair(struct party *party)
{
    CHECK(work_count < MAX_DRIVERS);
    struct work_driver *driver = party->work_driver = &works[work_count++];
    driver->number = party->qp->qp_num;
    EQUAL(query_work_rings(party->qp, &driver->sends, &driver->receives, sizeof driver->sends), 0);
}

void driver_ring(void *doorbell, uint32_t value)
{
    atomic_store_explicit((_Atomic uint32_t *)doorbell, value, memory_order_release);
}

static uint8_t *blank_entry(const struct work_ring_attributes *ring, uint32_t position)
{
    return memset(ring->entries + (size_t)(position % ring->count) * ring->entry_bytes, 0, ring->entry_bytes);
}

static void write_segment(uint8_t *bytes, uint64_t address, uint32_t length, uint32_t key)
{
    field_set(bytes, SEGMENT_ADDRESS_AT, 8, address);
    field_set(bytes, SEGMENT_LENGTH_AT, 4, length);
    field_set(bytes, SEGMENT_KEY_AT, 4, key);
}

uint8_t *driver_write_send(const struct party *party, struct operation operation)
{
    struct work_driver *driver = party->work_driver;
    uint8_t *entry = blank_entry(&driver->sends, driver->send_position), *body = entry + SEND_BODY_AT;
    enum ring_operation kind = operation.type == SEND ? RING_SEND : operation.type == READ ? RING_READ : RING_WRITE;
    field_set(entry, SEND_ID_AT, 2, operation.id);
    entry[SEND_KIND_AT] = KIND_REQUIRED | kind | (operation.data ? KIND_HAS_DATA : 0);
    entry[SEND_CONTROL_AT] = CONTROL_REQUIRED | (driver->send_position / driver->sends.count & CONTROL_PHASE);
    field_set(entry, SEND_DESTINATION_AT, 2, party->destination);
    field_set(entry, SEND_COUNT_AT, 2, 1);
    field_set(entry, SEND_DATA_AT, 4, be32toh(operation.data));
    field_set(entry, SEND_HANDLE_AT, 2, party->ah->handle);
    field_set(entry, SEND_QKEY_AT, 4, party->qkey);
    if (kind != RING_SEND) {
        write_segment(body, operation.address, operation.local.length, operation.key);
        body += SEGMENT_BYTES;
    }
    write_segment(body, operation.local.addr, operation.local.length, operation.local.lkey);
    driver->send_position++;
    driver->unread_sends++;
    return entry;
}

int driver_post(const struct party *party, struct operation operation)
{
    struct work_driver *driver = party->work_driver;
    if (driver->unread_sends == driver->sends.count) {
        return ENOMEM;
    }
    driver_write_send(party, operation);
    driver_ring(driver->sends.doorbell, (uint16_t)driver->send_position);
    return 0;
}

void driver_post_receive(const struct party *party, uint64_t id, const struct ibv_sge *segments, int count)
{
    struct work_driver *driver = party->work_driver;
    for (int i = 0; i < count; i++) {
        uint8_t *entry = blank_entry(&driver->receives, driver->receive_position++);
        field_set(entry, RECEIVE_ADDRESS_AT, 8, segments[i].addr);
        field_set(entry, RECEIVE_ID_AT, 2, id);
        field_set(entry, RECEIVE_LENGTH_AT, 2, segments[i].length < UINT16_MAX ? segments[i].length : UINT16_MAX);
        field_set(entry, RECEIVE_KEY_AT, 3, segments[i].lkey);
        entry[RECEIVE_CONTROL_AT] = RECEIVE_FIRST | (i == count - 1 ? RECEIVE_LAST : 0);
    }
    driver_ring(driver->receives.doorbell, (uint16_t)driver->receive_position);
}

static void ring_queue(const struct queue_driver *driver, uint32_t arm)
{
    uint32_t events = (driver->events & DOORBELL_EVENTS_MASK) << DOORBELL_EVENTS_SHIFT;
    driver_ring(driver->ring.doorbell, driver->counted | events | arm);
}

static struct completion read_entry(const uint8_t *entry, uint8_t flags)
{
    bool write = (flags >> COMPLETION_OPERATION_SHIFT & 7) == RING_WRITE;
    struct completion completion = {
        .id = field_get(entry, COMPLETION_ID_AT, 2),
        .opcode = write ? IBV_WC_RDMA_WRITE : IBV_WC_SEND,
        .status = entry[COMPLETION_STATUS_AT],
    };
    if (flags & COMPLETION_OF_RECEIVE) {
        completion.opcode = write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
        completion.length = field_get(entry, COMPLETION_LENGTH_AT, 2) |
                            (write ? field_get(entry, COMPLETION_LENGTH_HIGH_AT, 2) << 16 : 0);
        completion.data = flags & COMPLETION_HAS_DATA ? htobe32(field_get(entry, COMPLETION_DATA_AT, 4)) : 0;
        completion.source_handle = field_get(entry, COMPLETION_HANDLE_AT, 2);
        completion.source_qp = field_get(entry, COMPLETION_SOURCE_QP_AT, 2);
        completion.unsolicited = flags & COMPLETION_UNSOLICITED;
        if (completion.source_handle == 0xffff) {
            memcpy(&completion.source, entry + COMPLETION_SOURCE_AT, sizeof completion.source);
        }
    }
    return completion;
}

static struct work_driver *live_driver(uint32_t number)
{
    for (int i = work_count - 1; i >= 0; i--) {
        if (works[i].number == number) {
            return works[i].sends.entries ? &works[i] : NULL;
        }
    }
    return NULL;
}

bool driver_poll(const struct party *party, struct completion *completion)
{
    struct queue_driver *driver = party->queue_driver;
    for (;;) {
        uint8_t *entry =
            driver->ring.entries + (size_t)(driver->position % driver->ring.count) * COMPLETION_ENTRY_BYTES;
        uint8_t flags = atomic_load_explicit((_Atomic uint8_t *)&entry[COMPLETION_FLAGS_AT], memory_order_acquire);
        if ((flags & COMPLETION_PHASE) == (driver->position / driver->ring.count & 1)) {
            return false;
        }
        __atomic_store_n(&driver->reader.position, ++driver->position, __ATOMIC_RELEASE);
        struct work_driver *owner = live_driver(field_get(entry, COMPLETION_QP_AT, 2));
        if (owner) {
            *completion = read_entry(entry, flags);
            owner->unread_sends -= !!(flags & COMPLETION_OF_TRANSMIT);
            driver->counted++;
            if (!driver->silent) {
                ring_queue(driver, 0);
            }
            return true;
        }
    }
}

void driver_arm(const struct party *party)
{
    ring_queue(party->queue_driver, DOORBELL_ARM);
}

void driver_read_event(const struct party *party)
{
    uint64_t event;
    EQUAL(read(party->channel->fd, &event, sizeof event), sizeof event);
    CHECK(event == (uintptr_t)ibv_cq_ex_to_cq(party->cq));
    party->queue_driver->events++;
}
