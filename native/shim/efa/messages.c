/* One message, from its match with a receive to its record. */
#include <stdlib.h>
#include <string.h>

#include "../soft.h"
#include "efa.h"

/* A message that has been arriving for so long makes the bridge ask whether its sender lives, and then again. */
#define PATIENCE_MS 300
#define PROBE_PERIOD_MS 1000

struct message *message_new(struct efa_endpoint *endpoint, const struct rx_header *header, bool tagged)
{
    struct message *message = slot_take(endpoint->domain, true);
    if (!message) {
        return NULL;
    }
    memset(&message->link, 0, offsetof(struct message, segments) - offsetof(struct message, link));
    list_init(&message->link);
    list_init(&message->by_tag.link);
    message->endpoint = endpoint;
    message->length = header->length;
    message->tagged = tagged;
    message->entry = (struct rx_entry){
        .context_of_receives = endpoint->context_of_receives,
        .source = header->source,
        .length = header->length,
        .tag = tagged ? header->tag : 0,
        .flags = FI_RECV | (tagged ? FI_TAGGED : FI_MSG),
        .name = slot_name(&message->slot),
        .descriptors = message->descriptors,
        .owner = endpoint,
        .segments = message->segments,
    };
    return message;
}

void *message_entry(struct message *message)
{
    return (char *)&message->entry - message->endpoint->domain->entry_prefix_bytes;
}

/*
 * libfabric never answers the sender of a long message that does not fit, and before 2.5 it crashes. So each message
 * gets room for all its bytes, and the record tells what did not fit.
 */
static void add_room(struct message *message)
{
    size_t excess = message->length - message->capacity;
    size_t last = message->entry.segment_count;
    if (last < MAX_SEGMENTS) {
        struct iovec room = spill_room();
        message->segments[last] = (struct iovec){room.iov_base, excess < room.iov_len ? excess : room.iov_len};
        message->descriptors[last] = NULL;
        message->entry.segment_count++;
    } else if ((message->overflow = calloc(1, message->segments[last - 1].iov_len + excess))) {
        message->segments[last - 1] = (struct iovec){message->overflow, message->segments[last - 1].iov_len + excess};
        message->descriptors[last - 1] = NULL;
    }
}

static void note_match(struct message *message, struct list *list)
{
    if (message->length > message->capacity) {
        add_room(message);
    } else if (message->entry.segment_count == 0) { /* libfabric reads the first descriptor whatever the count. */
        message->segments[0] = (struct iovec){&message->endpoint->domain->spare_byte, 0};
        message->descriptors[0] = fi_mr_desc(message->endpoint->domain->spare);
        message->entry.segment_count = 1;
    }
    message->entry.flags |= FI_COMPLETION;
    message->is_matched = true;
    message->matched_ms = atomic_load_explicit(&message->endpoint->domain->now_ms, memory_order_relaxed);
    list_append(list, &message->link);
}

void message_bind(struct message *message, struct receive *receive)
{
    struct efa_endpoint *endpoint = message->endpoint;
    for (size_t i = 0; i < receive->segment_count; i++) {
        message->segments[i] = receive->segments[i];
        message->descriptors[i] = receive->descriptors[i];
    }
    message->entry.segment_count = receive->segment_count;
    message->capacity = receive->capacity;
    message->receive = receive;
    receive->is_full = true;
    receive->slices++;
    if (receive->flags & OFI4J_POST_MULTI_RECEIVE) {
        size_t left = receive->capacity - receive->used;
        message->offset = receive->used;
        message->capacity = message->length < left ? message->length : left;
        message->segments[0] = (struct iovec){(char *)receive->segments[0].iov_base + receive->used, message->capacity};
        receive->used += message->capacity;
        receive->is_full = receive->capacity - receive->used < endpoint->multi_receive_minimum;
    }
    if (receive->is_full) {
        matching_unpost(endpoint, receive);
    }
    note_match(message, &endpoint->arriving);
    if (message->failure.error) {
        ask_for_review(endpoint, false);
    }
}

static void note_report(struct message *message)
{
    struct peer *peer = message->peer;
    message->is_reported = true;
    if (peer && --peer->messages == 0 && peer->failure.error) {
        peer_needs_work(peer);
    }
}

/* It is received into the spare room, so that its send ends, and has no record. */
void message_sink(struct message *message)
{
    note_report(message);
    note_match(message, &message->endpoint->reported);
}

void message_start(struct message *message)
{
    soft_hint_for(message->endpoint->domain->base, OFI4J_SOFT_POSTING);
    message->endpoint->context_of_receives->provider->start[message->tagged](message_entry(message));
}

/* It has no receive, and its sender is told nothing. */
void message_discard(struct message *message)
{
    message->endpoint->context_of_receives->provider->discard[message->tagged](message_entry(message));
    message_release(message);
}

void message_free(struct message *message)
{
    list_remove(&message->link);
    if (message->length > message->capacity && message->is_matched) {
        spill_forget(message->length - message->capacity);
        free(message->overflow);
    } else if (message->has_failed) {
        spill_forget(message->length);
    }
    slot_give(message->endpoint->domain, &message->slot);
}

/* libfabric has let go of it. */
void message_release(struct message *message)
{
    message->is_released = true;
    if (!message->is_matched) {
        backlog_remove(message);
        note_report(message);
    }
    if (message->is_reported) {
        message_free(message);
    }
}

void receive_end(struct efa_domain *domain, struct receive *receive)
{
    list_insert_before(domain->spare_receives.next, &receive->link);
}

void receive_report_cancel(struct efa_endpoint *endpoint, struct receive *receive)
{
    struct ofi4j_record record = {
        .token = receive->token,
        .tag = (int64_t)receive->tag,
        .flags = receive->flags & OFI4J_POST_MULTI_RECEIVE ? OFI4J_RECORD_RELEASED | OFI4J_RECORD_NO_MESSAGE : 0,
        .source = -1,
        .error = FI_ECANCELED,
        .provider_error = -FI_ECANCELED,
    };
    report(endpoint->base->receives, &record);
    receive_end(endpoint->domain, receive);
}

static void describe_truncation(const struct message *message, struct ofi4j_record *record)
{
    if (message->overflow) {
        const struct iovec *last = &message->receive->segments[MAX_SEGMENTS - 1];
        memcpy(last->iov_base, message->overflow, last->iov_len);
    }
    record->error = FI_ETRUNC;
    record->provider_error = -FI_ETRUNC;
    record->overflow = (int64_t)(message->length - message->capacity);
}

static bool detach(struct message *message)
{
    message->has_failed = !message->is_released && internals_detach(NULL, message->endpoint, message->entry.name,
                                                                    message->segments[0].iov_base, false);
    return message->has_failed;
}

/* Completes the record of its receive. It returns false for an entry that is not to be reported. */
bool message_describe(struct message *message, struct ofi4j_record *record)
{
    if (record->error && !message->has_failed) {
        detach(message);
    }
    if (message->is_reported) {
        return false;
    }
    struct efa_endpoint *endpoint = message->endpoint;
    struct receive *receive = message->receive;
    if (!record->error && message->length > message->capacity) {
        describe_truncation(message, record);
    }
    record->token = receive->token;
    record->offset = (int64_t)message->offset;
    /* An index without a handle may soon be another peer's. */
    record->source = !record->error && message->peer && message->peer->has_handle ? (int32_t)message->peer->index : -1;
    count_end(endpoint->base->counters[OFI4J_RECEIVE], record->error);
    if (--receive->slices == 0 && receive->is_cancelled) {
        receive_report_cancel(endpoint, receive);
    } else if (receive->slices == 0 && receive->is_full) {
        record->flags |= receive->flags & OFI4J_POST_MULTI_RECEIVE ? OFI4J_RECORD_RELEASED : 0;
        receive_end(endpoint->domain, receive);
    }
    message->receive = NULL;
    message->was_delivered = true;
    note_report(message);
    if (message->is_released) {
        message_free(message);
    } else {
        list_remove(&message->link);
        list_append(&endpoint->reported, &message->link);
    }
    return true;
}

/* Fails the receives whose message will not become whole. The queue has been read, so none of them has an entry. */
void messages_review(struct efa_endpoint *endpoint)
{
    EACH(link, &endpoint->arriving) {
        struct message *message = OWNER(link, struct message, link);
        if (message->failure.error && detach(message)) {
            struct ofi4j_record record = {
                .tag = (int64_t)message->entry.tag,
                .error = message->failure.error,
                .provider_error = message->failure.status,
            };
            message_describe(message, &record);
            report(endpoint->base->receives, &record);
        }
    }
}

void messages_watch(struct efa_endpoint *endpoint)
{
    int64_t now_ms = endpoint->domain->now_ms;
    EACH(link, &endpoint->arriving) {
        struct message *message = OWNER(link, struct message, link);
        struct peer *peer = message->peer;
        if (peer && !message->is_released && now_ms - message->matched_ms >= PATIENCE_MS &&
            now_ms - peer->probe_ms >= PROBE_PERIOD_MS) {
            peer->wants_probe = true;
            peer_needs_work(peer);
        }
    }
}
