/* The responder's role: executing a peer's requests once each, and answering them in order. */
#include "rings.h"
#include "transport.h"

#include <stdlib.h>

enum {
    ACK_AFTER_REQUESTS = 64,
    ACK_AFTER_BYTES = 256 * 1024,
    /* A datagram's receive starts with room for a routing header. */
    DATAGRAM_PREFIX = 40,
};

#define ACK_DELAY (20 * MICROSECOND)

static struct queue_pair *destination(const struct peer *peer, const struct header *request)
{
    struct queue_pair *queue_pair = table_get(&peer->adapter->queue_pairs, request->destination_qp);
    bool enabled =
        queue_pair && queue_pair->verbs.qp_base.state >= IBV_QPS_RTR && queue_pair->verbs.qp_base.state < IBV_QPS_ERR;
    return enabled && !queue_pair->group->killed && queue_pair->qkey == request->qkey ? queue_pair : NULL;
}

/* Checks 1 and 5, which a close can change while a payload arrives. */
static uint8_t locate(const struct peer *peer, const struct header *request, uint8_t **bytes)
{
    const struct queue_pair *queue_pair = destination(peer, request);
    if (!queue_pair) {
        return STATUS_NO_QUEUE_PAIR;
    }
    bool read = request->type == READ;
    *bytes = region_bytes(queue_pair->domain, request->key, request->address, read ? request->total : request->length,
                          read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE);
    return *bytes ? STATUS_OK : STATUS_BAD_REMOTE_KEY;
}

/* Checks 1 to 5. */
static uint8_t admit(const struct peer *peer, const struct header *request, uint8_t **bytes)
{
    const struct queue_pair *queue_pair = destination(peer, request);
    if (!queue_pair) {
        return STATUS_NO_QUEUE_PAIR;
    }
    if (is_datagram(queue_pair) || device.rdma < (request->type == READ ? RDMA_READ : RDMA_WRITE)) {
        return STATUS_FEATURE_MISMATCH;
    }
    if (!peer_handle(peer, queue_pair->domain)) {
        return STATUS_UNKNOWN_PEER;
    }
    if (request->type == WRITE && request->flags & FLAG_DATA &&
        !!(request->flags & FLAG_UNSOLICITED) != queue_pair->takes_unsolicited) {
        return STATUS_FEATURE_MISMATCH;
    }
    return locate(peer, request, bytes);
}

static void report(struct entry *entry, const struct peer *peer, const struct header *request)
{
    const struct handle *handle = peer_handle(peer, entry->queue_pair->domain);
    entry->source = peer->gid;
    entry->source_handle = handle ? handle->verbs.handle : UNKNOWN_SENDER;
    entry->source_qp = request->source_qp;
    entry->has_data = request->flags & FLAG_DATA;
    entry->data = entry->has_data ? request->data : 0;
    completion_add(entry);
}

static struct receive *take_receive(struct queue_pair *queue_pair)
{
    if (queue_pair->receive_ring.entries) {
        return receive_ring_take(queue_pair);
    }
    if (list_empty(&queue_pair->posted_receives)) {
        return NULL;
    }
    struct receive *receive = OWNER(queue_pair->posted_receives.next, struct receive, entry.link);
    list_remove(&receive->entry.link);
    return receive;
}

static uint8_t execute_send(const struct peer *peer, const struct header *request, const uint8_t *message)
{
    struct queue_pair *queue_pair = destination(peer, request);
    if (!queue_pair) {
        return STATUS_NO_QUEUE_PAIR;
    }
    struct receive *receive = take_receive(queue_pair);
    if (!receive) {
        return STATUS_NOT_READY;
    }
    uint32_t prefix = is_datagram(queue_pair) ? DATAGRAM_PREFIX : 0;
    uint64_t capacity = 0;
    for (int i = 0; i < receive->segment_count; i++) {
        capacity += receive->segments[i].length;
    }
    struct iovec parts[RECEIVE_SEGMENTS_MAX];
    int count = segments_resolve(queue_pair->domain, receive->segments, receive->segment_count, IBV_ACCESS_LOCAL_WRITE,
                                 prefix, request->length, parts);
    uint8_t outcome = STATUS_OK;
    if (capacity < prefix + request->length) {
        receive->entry.status = STATUS_TOO_LONG;
        outcome = STATUS_REMOTE_TOO_LONG;
    } else if (count < 0) {
        receive->entry.status = STATUS_BAD_LOCAL_KEY;
        outcome = STATUS_REMOTE_ABORT;
    } else {
        receive->entry.length = prefix + vector_fill(parts, count, message, request->length);
    }
    report(&receive->entry, peer, request);
    return outcome;
}

static struct entry *unsolicited_entry(struct queue_pair *queue_pair)
{
    bool room = completion_admits_unsolicited(queue_pair);
    struct entry *entry = room ? calloc(1, sizeof *entry) : NULL;
    if (entry) {
        entry->queue_pair = queue_pair;
        entry->unsolicited = true;
    }
    return entry;
}

static uint8_t announce_write(const struct peer *peer, const struct header *request)
{
    struct queue_pair *queue_pair = destination(peer, request);
    if (!queue_pair) {
        return STATUS_NO_QUEUE_PAIR;
    }
    struct entry *entry =
        queue_pair->takes_unsolicited ? unsolicited_entry(queue_pair) : (struct entry *)take_receive(queue_pair);
    if (!entry) {
        return STATUS_NOT_READY;
    }
    entry->opcode = IBV_WC_RECV_RDMA_WITH_IMM;
    entry->length = request->total;
    report(entry, peer, request);
    return STATUS_OK;
}

/* False for a number that breaks the order or the window. */
bool responder_begin(struct connection *connection)
{
    struct input *input = &connection->input;
    struct answers *answers = &connection->answers;
    const struct peer *peer = connection->peer;
    uint64_t sequence = input->header.sequence;
    if (sequence == 0 || (sequence <= peer->executed && peer->executed - sequence >= WINDOW)) {
        return false;
    }
    if (answers->arrived && (sequence != answers->arrived + 1 || sequence - answers->reported > WINDOW)) {
        return false;
    }
    uint8_t *bytes;
    input->duplicate = sequence <= peer->executed;
    input->status = input->header.type == WRITE && !input->duplicate ? admit(peer, &input->header, &bytes) : STATUS_OK;
    return true;
}

/* Where the rest of a WRITE goes. */
int responder_sink(struct connection *connection, struct iovec *parts)
{
    struct input *input = &connection->input;
    uint8_t *bytes = NULL;
    if (input->duplicate || input->status || (input->status = locate(connection->peer, &input->header, &bytes))) {
        return 0;
    }
    parts[0] = (struct iovec){bytes + input->taken, input->header.length - input->taken};
    return 1;
}

static uint8_t execute(const struct connection *connection, const uint8_t *message)
{
    const struct header *request = &connection->input.header;
    switch (request->type) {
    case SEND:
        return execute_send(connection->peer, request, message);
    case WRITE:
        return connection->input.status || !(request->flags & FLAG_DATA) ? connection->input.status
                                                                         : announce_write(connection->peer, request);
    case VOID:
        return STATUS_BAD_LOCAL_KEY;
    default:
        return STATUS_OK;
    }
}

void responder_finish(struct connection *connection, const uint8_t *message)
{
    struct peer *peer = connection->peer;
    struct answers *answers = &connection->answers;
    const struct header *request = &connection->input.header;
    uint8_t *outcome = &peer->outcomes[request->sequence % WINDOW];
    if (!connection->input.duplicate) {
        *outcome = execute(connection, message);
        peer->executed = request->sequence;
    }
    if (*outcome || request->type == READ) {
        struct header *answer = &answers->queue[(answers->first + answers->count++) % WINDOW];
        *answer = *request;
        answer->status = *outcome;
    }
    if (!answers->arrived) {
        answers->arrived = answers->reported = request->sequence - 1;
    }
    if (!responder_owes_ack(connection)) {
        answers->owed_since = device.now;
        answers->unreported_bytes = 0;
    }
    answers->arrived = request->sequence;
    answers->unreported_bytes += request->length;
}

/* Adds the oldest queued NAK or READ_DATA to the output. */
bool responder_emit(struct connection *connection)
{
    struct answers *answers = &connection->answers;
    if (answers->count == 0) {
        return false;
    }
    const struct header *request = &answers->queue[answers->first];
    answers->first = (answers->first + 1) % WINDOW;
    answers->count--;
    answers->reported = request->sequence;

    uint8_t *bytes = NULL;
    uint8_t status = request->type == READ ? admit(connection->peer, request, &bytes) : request->status;
    struct header answer = {
        .type = status ? NAK : READ_DATA,
        .status = status,
        .sequence = request->sequence,
        .ack = request->sequence - 1,
    };
    output_frame(&connection->output, answer, &(struct iovec){bytes, request->total}, status ? 0 : 1);
    return true;
}

bool responder_owes_ack(const struct connection *connection)
{
    return connection->answers.arrived != connection->answers.reported;
}

bool responder_ack_due(const struct connection *connection)
{
    const struct answers *answers = &connection->answers;
    return answers->arrived - answers->reported >= ACK_AFTER_REQUESTS || answers->unreported_bytes >= ACK_AFTER_BYTES ||
           device.now - answers->owed_since >= ACK_DELAY;
}

/* The `ack` of a frame that is no answer. Answers go first, so none is queued when such a frame is made. */
uint64_t responder_take_ack(struct connection *connection)
{
    return connection->answers.reported = connection->answers.arrived;
}
