/* A queue pair's send and receive rings, whose entries become work requests and receives. */
#include "ring_layout.h"
#include "ring_queries.h"
#include "rings.h"
#include "transport.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>

/* How many entries the program has announced and the device has not taken. */
static uint32_t announced(const struct ring *ring, const char *doorbell)
{
    uint16_t count = ring_doorbell(ring) - ring->position;
    if (count > ring->count) {
        misuse(doorbell, "it announces more entries than its ring holds");
    }
    return count;
}

static struct ibv_sge segment_at(const uint8_t *bytes)
{
    return (struct ibv_sge){
        .addr = field_get(bytes, SEGMENT_ADDRESS_AT, 8),
        .length = field_get(bytes, SEGMENT_LENGTH_AT, 4),
        .lkey = field_get(bytes, SEGMENT_KEY_AT, 4),
    };
}

/* Returns what is wrong with the entry, or NULL. */
static const char *read_body(struct work *work, const uint8_t *entry)
{
    const uint8_t *body = entry + SEND_BODY_AT;
    uint32_t count = field_get(entry, SEND_COUNT_AT, 2);
    if (work->is_inline) {
        if (work->type != SEND || count > INLINE_MAX) {
            return "an entry has inline bytes that do not fit it";
        }
        memcpy(work->inline_bytes, body, count);
        work->length = count;
        return NULL;
    }
    if (count > (work->type == SEND ? SEND_SEGMENTS_MAX : 1)) {
        return "an entry has more segments than fit it";
    }
    const uint8_t *local = work->type == SEND ? body : body + SEGMENT_BYTES;
    work->segment_count = count;
    for (uint32_t i = 0; i < count; i++) {
        work->segments[i] = segment_at(local + i * SEGMENT_BYTES);
        work->length += work->segments[i].length;
    }
    if (work->type == SEND) {
        return NULL;
    }
    struct ibv_sge remote = segment_at(body);
    work->key = remote.lkey;
    work->address = remote.addr;
    return remote.length == work->length ? NULL : "an entry's local and remote lengths differ";
}

static const char *read_work(struct work *work, struct queue_pair *queue_pair)
{
    static const enum frame_type types[] = {[RING_SEND] = SEND, [RING_READ] = READ, [RING_WRITE] = WRITE};
    const struct ring *ring = &queue_pair->send_ring;
    const uint8_t *entry = ring_entry(ring, ring->position);
    uint8_t kind = entry[SEND_KIND_AT], control = entry[SEND_CONTROL_AT];
    if (!(kind & KIND_REQUIRED) || (control & CONTROL_REQUIRED) != CONTROL_REQUIRED ||
        (control & CONTROL_PHASE) != ring_lap_is_odd(ring, ring->position)) {
        return "it announces an entry that was not written on this lap";
    }
    if ((kind & KIND_OPERATION) > RING_WRITE) {
        return "an entry has an unknown operation";
    }
    *work = (struct work){
        .entry = {.queue_pair = queue_pair, .id = field_get(entry, SEND_ID_AT, 2)},
        .type = types[kind & KIND_OPERATION],
        .has_data = kind & KIND_HAS_DATA && (kind & KIND_OPERATION) != RING_READ,
        .is_inline = kind & KIND_INLINE,
        .handle = field_get(entry, SEND_HANDLE_AT, 2),
        .destination_qp = field_get(entry, SEND_DESTINATION_AT, 2),
        .qkey = field_get(entry, SEND_QKEY_AT, 4),
        /* The verbs, and so the wire, have it in network order. */
        .data = htobe32(field_get(entry, SEND_DATA_AT, 4)),
    };
    list_init(&work->entry.link);
    return read_body(work, entry);
}

/* Without memory, an entry stays in its ring until the next look. */
bool send_ring_take(struct queue_pair *queue_pair)
{
    static const char doorbell[] = "a send doorbell";
    uint32_t count = announced(&queue_pair->send_ring, doorbell);
    for (uint32_t i = 0; i < count; i++) {
        struct work *work = malloc(sizeof *work);
        if (!work) {
            break;
        }
        const char *fault = queue_pair->verbs.qp_base.state == IBV_QPS_RTS ? read_work(work, queue_pair)
                                                                           : "its queue pair is not ready to send";
        if (fault) {
            misuse(doorbell, fault);
        }
        if (!work_prepare(work)) {
            free(work);
            break;
        }
        queue_pair->send_ring.position++;
        queue_pair->sends++;
        work_submit(work);
    }
    return count > 0;
}

/* A receive stays in its ring until a message needs it, so nobody has to watch this doorbell. */
struct receive *receive_ring_take(struct queue_pair *queue_pair)
{
    static const char doorbell[] = "a receive doorbell";
    struct ring *ring = &queue_pair->receive_ring;
    uint32_t count = announced(ring, doorbell);
    struct receive *receive = count > 0 ? calloc(1, sizeof *receive) : NULL;
    if (!receive) {
        return NULL;
    }
    const uint8_t *entry;
    do {
        if (count-- == 0 || receive->segment_count == RECEIVE_SEGMENTS_MAX) {
            misuse(doorbell, "it announces a receive that has no last segment");
        }
        entry = ring_entry(ring, ring->position++);
        receive->segments[receive->segment_count++] = (struct ibv_sge){
            .addr = field_get(entry, RECEIVE_ADDRESS_AT, 8),
            .length = field_get(entry, RECEIVE_LENGTH_AT, 2),
            .lkey = field_get(entry, RECEIVE_KEY_AT, 3),
        };
    } while (!(entry[RECEIVE_CONTROL_AT] & RECEIVE_LAST));
    receive->entry =
        (struct entry){.queue_pair = queue_pair, .id = field_get(entry, RECEIVE_ID_AT, 2), .opcode = IBV_WC_RECV};
    queue_pair->receives++;
    return receive;
}

void work_rings_close(struct queue_pair *queue_pair)
{
    list_remove(&queue_pair->in_rings);
    ring_unmap(&queue_pair->send_ring);
    ring_unmap(&queue_pair->receive_ring);
}

static int open_rings(struct queue_pair *queue_pair)
{
    const struct ibv_qp *qp = &queue_pair->verbs.qp_base;
    const struct ibv_qp_cap *limits = &queue_pair->limits;
    if (!completion_queue_of(qp->send_cq)->ring.entries || !completion_queue_of(qp->recv_cq)->ring.entries) {
        complain("efadv_query_qp_wqs: take the rings of its completion queues first");
        return EOPNOTSUPP;
    }
    if (!ring_map(&queue_pair->send_ring, limits->max_send_wr, SEND_ENTRY_BYTES) ||
        !ring_map(&queue_pair->receive_ring, power_of_two_from(limits->max_recv_wr * limits->max_recv_sge),
                  RECEIVE_ENTRY_BYTES)) {
        work_rings_close(queue_pair);
        return ENOMEM;
    }
    rings_watch_queue_pair(queue_pair);
    return 0;
}

static void describe(const struct ring *ring, uint32_t max_batch, void *attributes, uint32_t size)
{
    struct work_ring_attributes own = {0, ring->entries, ring->entry_bytes, ring->count, ring->doorbell, max_batch};
    memset(attributes, 0, size);
    memcpy(attributes, &own, offsetof(struct work_ring_attributes, max_batch) + sizeof own.max_batch);
}

int query_work_rings(struct ibv_qp *qp, void *sends, void *receives, uint32_t size)
{
    if (!device.offers_rings) {
        return EOPNOTSUPP;
    }
    if (size < offsetof(struct work_ring_attributes, max_batch) + sizeof(uint32_t)) {
        return EINVAL;
    }
    struct queue_pair *queue_pair = queue_pair_of(qp);
    device_enter();
    int error = queue_pair->send_ring.entries ? 0 : open_rings(queue_pair);
    if (!error) {
        /* As rdma-core says, an adapter cannot take a doorbell for a whole send ring at once. */
        describe(&queue_pair->send_ring, queue_pair->send_ring.count - 1, sends, size);
        describe(&queue_pair->receive_ring, queue_pair->receive_ring.count, receives, size);
    }
    device_leave();
    return error;
}
