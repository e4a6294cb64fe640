/*
 * A completion queue's ring. Entries wait in the queue's list while the lock is held, where they may still change
 * places, and go to the ring as it is released.
 *
 * The doorbell does not tell how far the reader has come: libfabric rings it only when it arms the queue, or fills a
 * whole batch. So the device writes on regardless, as an adapter does, unless it has been shown the reader's own count.
 */
#include "ring_layout.h"
#include "ring_queries.h"
#include "rings.h"

#include <endian.h>
#include <errno.h>

enum {
    /* The reader counts in 16 bits, so it could go round unseen if the ring held more. The rest waits in the list. */
    MAX_PUBLISHED = 1 << 15,
    /* Places in libfabric's struct efa_data_path_direct_cq, in words from the address of the entries. */
    READER_COUNT_WORD = 6,
    READER_DOORBELL_WORD = 7,
};

static uint16_t entries_taken(const struct completion_queue *queue)
{
    return queue->reader.taken ? __atomic_load_n(queue->reader.taken, __ATOMIC_ACQUIRE) : ring_doorbell(&queue->ring);
}

static uint16_t unread(const struct completion_queue *queue)
{
    return queue->ring.position - entries_taken(queue);
}

uint32_t completion_ring_surely_unread(const struct completion_queue *queue)
{
    return queue->reader.taken ? unread(queue) : 0;
}

/* The reader counts an entry before it has read it, so one place stays free. */
static bool has_room(const struct completion_queue *queue)
{
    uint32_t room = queue->ring.count > 1 ? queue->ring.count - 1 : 1;
    return completion_ring_surely_unread(queue) < (room < MAX_PUBLISHED ? room : MAX_PUBLISHED);
}

void completion_ring_find_reader(struct completion_queue *queue, const uintptr_t *words, size_t count)
{
    for (size_t i = 0; i + READER_DOORBELL_WORD < count; i++) {
        if (words[i] == (uintptr_t)queue->ring.entries &&
            words[i + READER_DOORBELL_WORD] == (uintptr_t)queue->ring.doorbell) {
            queue->reader.taken = (const uint16_t *)&words[i + READER_COUNT_WORD];
        }
    }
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
    uint16_t taken = entries_taken(queue);
    bool changed = queue->ring.position != reader->written_at_event || taken != reader->taken_at_event;
    if (armed && changed && (unread(queue) > 0 || (reader->skips && !reader->taken)) && channel_write_event(queue)) {
        queue->events_given++;
        reader->written_at_event = queue->ring.position;
        reader->taken_at_event = taken;
    }
}

void completion_ring_publish(struct completion_queue *queue)
{
    while (!list_empty(&queue->entries) && has_room(queue)) {
        struct entry *entry = OWNER(queue->entries.next, struct entry, link);
        write_entry(&queue->ring, entry);
        completion_release(queue, entry);
        rings_stir();
    }
    if (queue->verbs.channel) {
        announce(queue);
    }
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
