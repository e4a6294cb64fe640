/*
 * A completion queue's ring. Entries wait in the queue's list while the lock is held, where they may still change
 * places, and go to the ring as it is released. All that the device learns of the reader is in the doorbell.
 */
#include "ring_layout.h"
#include "ring_queries.h"
#include "rings.h"

#include <endian.h>
#include <errno.h>

enum {
    /* The doorbell counts in 16 bits, so it could go round unseen if the ring held more. The rest waits in the list. */
    MAX_PUBLISHED = 1 << 15,
    /* The doorbell rings only at the end of a poll. libfabric reads 50 entries in one, and the bridge asks for 64. */
    MAX_UNREPORTED_READS = 64,
};

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static uint32_t unread(const struct completion_queue *queue)
{
    return queue->ring.position - queue->reader.position;
}

static void follow_reader(struct completion_queue *queue)
{
    uint16_t count = ring_doorbell(&queue->ring), step = count - queue->reader.count;
    if (step > 0) {
        queue->reader.count = count;
        queue->reader.position += smaller(step, unread(queue));
        rings_stir();
    }
}

uint32_t completion_ring_surely_unread(struct completion_queue *queue)
{
    follow_reader(queue);
    return unread(queue) - smaller(unread(queue), MAX_UNREPORTED_READS);
}

static uint8_t flags_of(const struct entry *entry)
{
    bool write = entry->opcode == IBV_WC_RDMA_WRITE || entry->opcode == IBV_WC_RECV_RDMA_WITH_IMM;
    enum ring_operation operation = write ? RING_WRITE : entry->opcode == IBV_WC_RDMA_READ ? RING_READ : RING_SEND;
    return (is_receive(entry) ? COMPLETION_OF_RECEIVE : COMPLETION_OF_TRANSMIT) |
           (entry->has_data ? COMPLETION_HAS_DATA : 0) | operation << COMPLETION_OPERATION_SHIFT |
           (entry->unsolicited ? COMPLETION_UNSOLICITED : 0);
}

static void write_entry(struct ring *ring, const struct entry *entry)
{
    uint8_t *bytes = ring_entry(ring, ring->position);
    field_set(bytes, COMPLETION_ID_AT, 2, entry->id);
    bytes[COMPLETION_STATUS_AT] = entry->status;
    field_set(bytes, COMPLETION_QP_AT, 2, entry->queue_pair->verbs.qp_base.qp_num);
    field_set(bytes, COMPLETION_LENGTH_AT, 2, entry->length);
    field_set(bytes, COMPLETION_HANDLE_AT, 2, entry->source_handle);
    field_set(bytes, COMPLETION_SOURCE_QP_AT, 2, entry->source_qp);
    field_set(bytes, COMPLETION_DATA_AT, 4, be32toh(entry->data));
    if (entry->opcode == IBV_WC_RECV_RDMA_WITH_IMM) {
        field_set(bytes, COMPLETION_LENGTH_HIGH_AT, 2, entry->length >> 16);
    } else if (entry->source_handle == UNKNOWN_SENDER) {
        memcpy(bytes + COMPLETION_SOURCE_AT, &entry->source, sizeof entry->source);
    }
    /* The phase hands the entry over, so it comes last. */
    uint8_t phase = ring_lap_is_odd(ring, ring->position++) ? 0 : COMPLETION_PHASE;
    atomic_store_explicit((_Atomic uint8_t *)&bytes[COMPLETION_FLAGS_AT], flags_of(entry) | phase,
                          memory_order_release);
}

/*
 * An adapter sees each store to the doorbell, but here the end of a poll may overwrite the bit that arms the queue
 * before anybody has looked. So a queue counts as armed once its doorbell shows that all its events were read.
 */
static void announce(struct completion_queue *queue)
{
    struct reader *reader = &queue->reader;
    uint32_t events_read = ring_doorbell(&queue->ring) >> DOORBELL_EVENTS_SHIFT;
    bool armed = ((events_read ^ queue->events_given) & DOORBELL_EVENTS_MASK) == 0;
    bool changed = queue->ring.position != reader->written_at_event || reader->position != reader->position_at_event;
    if (armed && changed && unread(queue) > 0 && channel_write_event(queue)) {
        queue->events_given++;
        reader->written_at_event = queue->ring.position;
        reader->position_at_event = reader->position;
    }
}

void completion_ring_publish(struct completion_queue *queue)
{
    follow_reader(queue);
    while (!list_empty(&queue->entries) && unread(queue) < smaller(queue->ring.count, MAX_PUBLISHED)) {
        struct entry *entry = OWNER(queue->entries.next, struct entry, link);
        write_entry(&queue->ring, entry);
        completion_release(queue, entry);
        rings_stir();
    }
    if (queue->verbs.channel) {
        announce(queue);
    }
}

/*
 * A destroyed queue pair's entries stay in the ring. libfabric skips them at once, but does not count them in the
 * doorbell, so they would seem unread for ever.
 */
void completion_ring_abandon(struct completion_queue *queue, const struct queue_pair *queue_pair)
{
    follow_reader(queue);
    uint32_t skipped = 0;
    for (uint32_t position = queue->reader.position; position != queue->ring.position; position++) {
        skipped +=
            field_get(ring_entry(&queue->ring, position), COMPLETION_QP_AT, 2) == queue_pair->verbs.qp_base.qp_num;
    }
    queue->reader.position += skipped;
}

void completion_ring_close(struct completion_queue *queue)
{
    list_remove(&queue->in_rings);
    ring_unmap(&queue->ring);
}

int query_completion_ring(struct ibv_cq *cq, void *attributes, uint32_t size)
{
    /* A reader that knows of no doorbell would never say what it has read. libfabric then keeps to the verbs. */
    if (!device.offers_rings || size < sizeof(struct completion_ring_attributes)) {
        return EOPNOTSUPP;
    }
    struct completion_queue *queue = completion_queue_of(cq);
    struct ring *ring = &queue->ring;
    device_enter();
    if (!ring->entries && ring_map(ring, queue->verbs.cqe, COMPLETION_ENTRY_BYTES)) {
        rings_watch_queue(queue);
    }
    struct completion_ring_attributes own = {0, ring->entries, ring->entry_bytes, ring->count, ring->doorbell};
    device_leave();
    memset(attributes, 0, size);
    memcpy(attributes, &own, sizeof own);
    return own.entries ? 0 : ENOMEM;
}
