/* The requester's role: numbering fragments as requests, resending them, and matching the answers. */
#include "transport.h"

static uint64_t total;

uint64_t requester_total(void)
{
    return total;
}

static struct request *request_at(struct peer *peer, uint64_t sequence)
{
    return &peer->requests[sequence % WINDOW];
}

/* A fragment's local bytes from `skip` on. Returns the number of parts, or -1 if a key or range is bad. */
static int local_bytes(const struct request *request, uint32_t skip, struct iovec *parts)
{
    struct work *work = request->work;
    if (work->is_inline) {
        parts[0] = (struct iovec){work->inline_bytes, work->length};
        return 1;
    }
    return segments_resolve(work->entry.queue_pair->domain, work->segments, work->segment_count,
                            work->type == READ ? IBV_ACCESS_LOCAL_WRITE : 0,
                            (uint64_t)request->fragment * FRAGMENT_MAX + skip, request->length - skip, parts);
}

static struct header describe(const struct request *request)
{
    const struct work *work = request->work;
    const struct queue_pair *queue_pair = work->entry.queue_pair;
    struct header header = {
        .type = work->type,
        .source_qp = queue_pair->verbs.qp_base.qp_num,
        .destination_qp = work->destination_qp,
        .qkey = work->qkey,
    };
    if (work->type != SEND) {
        header.key = work->key;
        header.address = work->address + (uint64_t)request->fragment * FRAGMENT_MAX;
    }
    if (work->type == READ) {
        header.total = request->length;
    }
    /* The last fragment of a write with data is in flight alone, so this holds for a resend too. */
    if (work->has_data && work->started == work->fragments) {
        header.flags = FLAG_DATA;
        header.data = work->data;
        if (work->type == WRITE) {
            header.flags |= queue_pair->takes_unsolicited ? FLAG_UNSOLICITED : 0;
            header.total = work->length;
        }
    }
    return header;
}

/* Numbers the next fragment whose local key holds. Returns the number of parts, or -1 if there is no such fragment. */
static int issue(struct peer *peer, struct iovec *parts)
{
    for (struct work *work; peer->issued - peer->answered < WINDOW && (work = work_next(peer));) {
        struct request request = {.work = work, .fragment = work_start_fragment(work)};
        uint64_t left = work->length - (uint64_t)request.fragment * FRAGMENT_MAX;
        request.length = left < FRAGMENT_MAX ? left : FRAGMENT_MAX;
        int count = local_bytes(&request, 0, parts);
        if (count >= 0) {
            total++;
            *request_at(peer, ++peer->issued) = request;
            return count;
        }
        work_answered(work, STATUS_BAD_LOCAL_KEY);
    }
    return -1;
}

bool requester_emit(struct connection *connection)
{
    struct peer *peer = connection->peer;
    struct request *request = request_at(peer, peer->sent + 1);
    struct iovec parts[SEND_SEGMENTS_MAX];
    int count;
    if (peer->sent < peer->issued) {
        count = request->work ? local_bytes(request, 0, parts) : -1;
    } else if ((count = issue(peer, parts)) < 0) {
        return false;
    }
    struct header header = count < 0 ? (struct header){.type = VOID} : describe(request);
    /* The remembered outcome of a read may be success, but its data never came. */
    if (count < 0 && request->work && request->work->type == READ) {
        work_fail(request->work, STATUS_BAD_LOCAL_KEY);
    }
    request->type = header.type;
    header.sequence = ++peer->sent;
    header.ack = responder_take_ack(connection);
    output_frame(&connection->output, header, parts, header.type == SEND || header.type == WRITE ? count : 0);
    return true;
}

void requester_answer(struct peer *peer, uint8_t status)
{
    struct request *request = request_at(peer, ++peer->answered);
    peer->waiting_since = device.now;
    if (request->work) {
        work_answered(request->work, status);
    }
}

bool requester_acknowledge(struct peer *peer, uint64_t ack)
{
    if (ack > peer->sent) {
        return false;
    }
    for (uint64_t sequence = peer->answered; sequence < ack; sequence++) {
        if (request_at(peer, sequence + 1)->type == READ) {
            return false;
        }
    }
    while (peer->answered < ack) {
        requester_answer(peer, STATUS_OK);
    }
    return true;
}

bool requester_expects(const struct peer *peer, const struct header *answer)
{
    const struct request *request = &peer->requests[answer->sequence % WINDOW];
    return answer->sequence == peer->answered + 1 && answer->sequence <= peer->sent &&
           (answer->type == NAK || (request->type == READ && request->length == answer->length));
}

/* Where the rest of the oldest request's READ_DATA goes. */
int requester_sink(struct peer *peer, uint32_t taken, struct iovec *parts)
{
    const struct request *request = request_at(peer, peer->answered + 1);
    if (!request->work) {
        return 0;
    }
    int count = local_bytes(request, taken, parts);
    if (count < 0) {
        work_fail(request->work, STATUS_BAD_LOCAL_KEY);
        return 0;
    }
    return count;
}

void requester_forget(struct peer *peer, const struct queue_pair *queue_pair)
{
    for (uint64_t sequence = peer->answered + 1; sequence <= peer->issued; sequence++) {
        struct request *request = request_at(peer, sequence);
        if (request->work && request->work->entry.queue_pair == queue_pair) {
            request->work = NULL;
        }
    }
}

/* The unanswered requests are never resent, and their numbers are not used again. */
void requester_abandon(struct peer *peer)
{
    peer->answered = peer->sent = peer->issued;
}
