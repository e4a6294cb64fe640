/*
 * Matches messages with receives, in place of libfabric's util_srx.c. That crashes on some mixes of receives, keeps
 * messages without a bound, and tells nobody whose message a receive is waiting for.
 */
#include <stdlib.h>

#include "efa.h"

static struct efa_endpoint *endpoint_of(struct rx_context *receives)
{
    return OWNER(receives->owner, struct efa_endpoint, calls);
}

/* Each layout has the context of receives first or third, and the two links of the other are zero in ours. */
static struct rx_entry *fields_of(void *entry)
{
    return *(void **)entry ? entry : (void *)((void **)entry + 2);
}

static bool agree(const struct message *message, fi_addr_t source, uint64_t tag, uint64_t ignore)
{
    return ((message->entry.tag ^ tag) & ~ignore) == 0 && (source == FI_ADDR_UNSPEC || source == message->entry.source);
}

static bool is_too_long(const struct message *message, const struct receive *receive)
{
    return (receive->flags & OFI4J_POST_KEEP_LONGER) && message->length > receive->capacity;
}

static bool is_for(const struct message *message, const struct receive *receive)
{
    return agree(message, receive->source, receive->tag, receive->ignore) &&
           !(message->was_too_long && is_too_long(message, receive));
}

static struct ofi4j_record summary(const struct message *message, int64_t token)
{
    return (struct ofi4j_record){
        .token = token,
        .length = (int64_t)message->length,
        .tag = (int64_t)message->entry.tag,
        .flags = message->entry.flags & FI_REMOTE_CQ_DATA ? OFI4J_RECORD_DATA : 0,
        .data = (int32_t)message->entry.data,
        .source = -1,
    };
}

void matching_unpost(struct efa_endpoint *endpoint, struct receive *receive)
{
    list_remove(&receive->link);
    hash_index_remove(&endpoint->exact_by_tag, &receive->by_tag);
    hash_index_remove(&endpoint->posted_by_token, &receive->by_token);
}

static struct receive *oldest_receive_for(const struct message *message)
{
    struct efa_endpoint *endpoint = message->endpoint;
    struct receive *exact = NULL;
    if (message->tagged) {
        struct list *bucket = hash_index_bucket(&endpoint->exact_by_tag, message->entry.tag);
        for (struct list *link = bucket->next; link != bucket && !exact; link = link->next) {
            struct receive *receive = OWNER(link, struct receive, by_tag.link);
            exact = is_for(message, receive) ? receive : NULL;
        }
    }
    EACH(link, &endpoint->posted[message->tagged ? RECEIVE_MASKED : RECEIVE_UNTAGGED]) {
        struct receive *receive = OWNER(link, struct receive, link);
        if (exact && exact->serial < receive->serial) {
            break;
        }
        if (is_for(message, receive)) {
            return receive;
        }
    }
    return exact;
}

static enum receive_kind kind_of(bool tagged, uint64_t ignore)
{
    return !tagged ? RECEIVE_UNTAGGED : ignore ? RECEIVE_MASKED : RECEIVE_EXACT;
}

/* The waiting messages that such a receive may take, oldest first. Use waiting_message on its links. */
static struct list *waiting_for(struct efa_endpoint *endpoint, enum receive_kind kind, uint64_t tag)
{
    return kind == RECEIVE_EXACT ? hash_index_bucket(&endpoint->waiting_by_tag, tag)
                                 : &endpoint->waiting[kind == RECEIVE_MASKED];
}

static struct message *waiting_message(struct list *link, enum receive_kind kind)
{
    return kind == RECEIVE_EXACT ? OWNER(link, struct message, by_tag.link) : OWNER(link, struct message, link);
}

static void fail_as_too_short(struct receive *receive, struct message *message)
{
    struct efa_endpoint *endpoint = message->endpoint;
    struct ofi4j_record record = summary(message, receive->token);
    record.error = FI_ETRUNC;
    record.provider_error = -FI_ETRUNC;
    record.overflow = (int64_t)(message->length - receive->capacity);
    report(endpoint->base->receives, &record);
    count_end(endpoint->base->counters[OFI4J_RECEIVE], record.error);
    message->was_too_long = true;
    matching_unpost(endpoint, receive);
    receive_end(endpoint->domain, receive);
}

static void obey(struct peer *peer, uint64_t tag)
{
    if (tag == TAG_GIVEN_UP) {
        matching_give_up(peer, (struct failure){FI_ECONNABORTED, STATUS_ESTABLISHED_UNRESPONSIVE}, true);
    } else {
        peer->has_paused_us = tag == TAG_PAUSE;
    }
}

/* Gives a message that has just come to the oldest receive that it is for, if there is one. */
static bool place(struct message *message)
{
    struct efa_endpoint *endpoint = message->endpoint;
    struct peer *peer = message->entry.source == FI_ADDR_UNSPEC ? NULL : peer_at(endpoint, message->entry.source);
    if (peer) {
        message->peer = peer;
        peer->messages++;
        if (peer->failure.error || peer->lost_count > 0) { /* It may have returned. */
            peer->is_wanted = peer->wants_probe = true;
            peer_needs_work(peer);
        }
    }
    if (message->tagged && is_notice(message->entry.tag, message->length)) {
        if (peer) {
            obey(peer, message->entry.tag);
        }
        message_sink(message);
        return true;
    }
    for (struct receive *receive; (receive = oldest_receive_for(message));) {
        if (!is_too_long(message, receive)) {
            message_bind(message, receive);
            return true;
        }
        fail_as_too_short(receive, message);
    }
    return false;
}

static bool must_wait_for_names(const struct message *message)
{
    return message->entry.source == FI_ADDR_UNSPEC || !list_empty(&message->endpoint->nameless);
}

static int match(struct rx_context *receives, struct rx_header *header, void **entry, bool tagged)
{
    struct message *message = message_new(endpoint_of(receives), header, tagged);
    if (!message) {
        return -FI_ENOMEM;
    }
    message->links[0] = message->links[1] = NULL;
    *entry = message_entry(message);
    return !must_wait_for_names(message) && place(message) ? 0 : -FI_ENOENT;
}

static int match_untagged(struct rx_context *receives, struct rx_header *header, void **entry)
{
    return match(receives, header, entry, false);
}

static int match_tagged(struct rx_context *receives, struct rx_header *header, void **entry)
{
    return match(receives, header, entry, true);
}

static int keep(void *entry)
{
    struct message *message = OWNER(fields_of(entry), struct message, entry);
    if (must_wait_for_names(message)) {
        list_append(&message->endpoint->nameless, &message->link);
        ask_for_work(message->endpoint);
    } else {
        backlog_add(message);
    }
    return 0;
}

/* libfabric calls it when it has moved a sender into the address vector. */
static void name_senders(struct rx_context *receives, fi_addr_t (*source_of)(void *entry))
{
    struct efa_endpoint *endpoint = endpoint_of(receives);
    struct list *lists[] = {&endpoint->nameless, &endpoint->waiting[0], &endpoint->waiting[1]};
    endpoint->named_some = true;
    for (size_t i = 0; i < (endpoint->domain->sees_strangers ? 1 : 3); i++) {
        EACH(link, lists[i]) {
            struct message *message = OWNER(link, struct message, link);
            if (message->entry.source == FI_ADDR_UNSPEC) {
                message->entry.source = source_of(message_entry(message));
            }
        }
    }
}

void matching_place_nameless(struct efa_endpoint *endpoint, bool all)
{
    while (!list_empty(&endpoint->nameless)) {
        struct message *message = OWNER(endpoint->nameless.next, struct message, link);
        if (message->entry.source == FI_ADDR_UNSPEC && !all) {
            return;
        }
        list_remove(&message->link);
        if (place(message)) {
            message_start(message);
        } else {
            backlog_add(message);
        }
    }
}

static void release(void *entry)
{
    message_release(OWNER(fields_of(entry), struct message, entry));
}

static _Thread_local struct efa_endpoint *closing;

/* What arrives during a close is libfabric's own again, so that it discards those messages itself. */
static void release_while_closing(void *entry)
{
    const struct rx_entry *fields = (const void *)((char *)entry + closing->domain->entry_prefix_bytes);
    (fields->owner == closing ? release : closing->provider_calls.release)(entry);
}

void matching_take_over(struct efa_endpoint *endpoint)
{
    endpoint->provider_calls = *endpoint->context_of_receives->owner;
    endpoint->calls = (struct rx_owner_calls){
        sizeof endpoint->calls, match_untagged, match_tagged, keep, keep, name_senders, release,
    };
    endpoint->context_of_receives->owner = &endpoint->calls;
}

void matching_discard_all(struct efa_endpoint *endpoint)
{
    struct list *lists[] = {&endpoint->nameless, &endpoint->waiting[0], &endpoint->waiting[1], &endpoint->claimed};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        EACH(link, lists[i]) {
            message_discard(OWNER(link, struct message, link));
        }
    }
    closing = endpoint;
    endpoint->calls = endpoint->provider_calls;
    endpoint->calls.release = release_while_closing;
}

/* Drops a sender's waiting messages whose bytes are still with it. */
void matching_drop_long(struct peer *peer)
{
    for (int tagged = 0; tagged < 2 && peer->long_waiting > 0; tagged++) {
        EACH(link, &peer->endpoint->waiting[tagged]) {
            struct message *message = OWNER(link, struct message, link);
            if (message->peer == peer && message->length > MEDIUM_MESSAGE_BYTES) {
                message_discard(message);
            }
        }
    }
}

/* The rest of a sender's messages will not come. Those that are whole are not affected. */
void matching_give_up(struct peer *peer, struct failure failure, bool waiting_too)
{
    struct efa_endpoint *endpoint = peer->endpoint;
    struct list *lists[] = {&endpoint->arriving, &endpoint->waiting[0], &endpoint->waiting[1], &endpoint->claimed};
    if (waiting_too) {
        matching_drop_long(peer);
    }
    for (size_t i = 0; i < (waiting_too ? sizeof lists / sizeof *lists : 1) && peer->messages > 0; i++) {
        EACH(link, lists[i]) {
            struct message *message = OWNER(link, struct message, link);
            if (message->peer == peer && message->length >= PACKET_PAYLOAD_BYTES) {
                message->failure = failure;
                ask_for_review(endpoint, false);
            }
        }
    }
}

static struct message *take_claimed(struct efa_endpoint *endpoint, int64_t token)
{
    EACH(link, &endpoint->claimed) {
        struct message *message = OWNER(link, struct message, link);
        if (message->claim_token == token) {
            list_remove(link);
            return message;
        }
    }
    return NULL;
}

static void report_and_sink(struct message *message, int64_t token)
{
    struct ofi4j_record record = summary(message, token);
    report(message->endpoint->base->receives, &record);
    message_sink(message);
    message_start(message);
}

static void peek(struct efa_endpoint *endpoint, int32_t flags, int64_t token, const struct fi_msg_tagged *wanted)
{
    enum receive_kind kind = kind_of(true, wanted->ignore);
    struct list *candidates = waiting_for(endpoint, kind, wanted->tag);
    EACH(link, candidates) {
        struct message *message = waiting_message(link, kind);
        if (!agree(message, wanted->addr, wanted->tag, wanted->ignore)) {
            continue;
        }
        if (flags & (OFI4J_POST_CLAIM | OFI4J_POST_DISCARD)) {
            backlog_remove(message);
        }
        if (flags & OFI4J_POST_DISCARD) {
            report_and_sink(message, token);
            return;
        }
        if (flags & OFI4J_POST_CLAIM) {
            message->claim_token = token;
            list_append(&endpoint->claimed, &message->link);
        }
        struct ofi4j_record record = summary(message, token);
        report(endpoint->base->receives, &record);
        return;
    }
    struct ofi4j_record miss = {
        .token = token, .tag = (int64_t)wanted->tag, .source = -1, .error = FI_ENOMSG, .provider_error = -FI_ENOMSG};
    report(endpoint->base->receives, &miss);
}

static struct receive *receive_new(struct efa_domain *domain, int32_t flags, int64_t token,
                                   const struct fi_msg_tagged *wanted)
{
    struct list *spare = domain->spare_receives.next;
    struct receive *receive;
    if (list_empty(&domain->spare_receives)) {
        if (!(receive = malloc(sizeof *receive))) {
            return NULL;
        }
    } else {
        list_remove(spare);
        receive = OWNER(spare, struct receive, link);
    }
    bool tagged = flags & OFI4J_POST_TAGGED;
    list_init(&receive->link);
    list_init(&receive->by_tag.link);
    list_init(&receive->by_token.link);
    receive->token = token;
    receive->flags = flags;
    receive->source = wanted->addr;
    receive->tag = tagged ? wanted->tag : 0;
    receive->ignore = wanted->ignore;
    receive->segment_count = wanted->iov_count;
    receive->capacity = receive->used = receive->slices = 0;
    receive->is_full = receive->is_cancelled = false;
    for (size_t i = 0; i < wanted->iov_count; i++) {
        receive->segments[i] = wanted->msg_iov[i];
        receive->descriptors[i] = wanted->desc ? wanted->desc[i] : NULL;
        receive->capacity += wanted->msg_iov[i].iov_len;
    }
    return receive;
}

static void post(struct efa_endpoint *endpoint, struct receive *receive)
{
    enum receive_kind kind = kind_of(receive->flags & OFI4J_POST_TAGGED, receive->ignore);
    receive->serial = endpoint->next_serial++;
    list_append(&endpoint->posted[kind], &receive->link);
    if (kind == RECEIVE_EXACT) {
        hash_index_add(&endpoint->exact_by_tag, &receive->by_tag, receive->tag);
    }
    if (endpoint->has_cancelled) {
        hash_index_add(&endpoint->posted_by_token, &receive->by_token, (uint64_t)receive->token);
    }
    struct list *candidates = waiting_for(endpoint, kind, receive->tag);
    EACH(link, candidates) {
        struct message *message = waiting_message(link, kind);
        if (!is_for(message, receive)) {
            continue;
        }
        if (is_too_long(message, receive)) {
            fail_as_too_short(receive, message);
            return;
        }
        backlog_remove(message);
        message_bind(message, receive);
        message_start(message);
        if (receive->is_full) {
            return;
        }
    }
}

static int32_t receive_locked(struct efa_endpoint *endpoint, int32_t kind, int32_t flags, int64_t token,
                              const struct fi_msg_tagged *wanted)
{
    if (kind == OFI4J_PEEK) {
        peek(endpoint, flags, token, wanted);
        return 0;
    }
    struct receive *receive = kind == OFI4J_RECEIVE ? receive_new(endpoint->domain, flags, token, wanted) : NULL;
    if (kind == OFI4J_RECEIVE && !receive) {
        return -FI_ENOMEM;
    }
    if (!(flags & OFI4J_POST_CLAIMED)) {
        post(endpoint, receive);
        return 0;
    }
    struct message *message = take_claimed(endpoint, token);
    if (!message) {
        free(receive);
        return -FI_ENOMSG;
    }
    if (receive) {
        message_bind(message, receive);
        message_start(message);
    } else {
        report_and_sink(message, token);
    }
    return 0;
}

int32_t efa_receive(struct efa_endpoint *endpoint, int32_t kind, int32_t flags, int64_t token,
                    const struct fi_msg_tagged *wanted)
{
    efa_lock(endpoint->domain);
    int32_t error = receive_locked(endpoint, kind, flags, token, wanted);
    efa_unlock(endpoint->domain);
    return error;
}

static int32_t cancel(struct efa_endpoint *endpoint, struct receive *receive)
{
    EACH(link, &endpoint->arriving) {
        struct message *message = OWNER(link, struct message, link);
        if (message->receive == receive && !message->is_released) {
            return -FI_EAGAIN;
        }
    }
    matching_unpost(endpoint, receive);
    receive->is_cancelled = true;
    if (receive->slices == 0) { /* Otherwise this follows the record of its last message. */
        receive_report_cancel(endpoint, receive);
    }
    return 0;
}

static void index_tokens(struct efa_endpoint *endpoint)
{
    for (size_t kind = 0; kind < RECEIVE_KINDS; kind++) {
        EACH(link, &endpoint->posted[kind]) {
            struct receive *receive = OWNER(link, struct receive, link);
            hash_index_add(&endpoint->posted_by_token, &receive->by_token, (uint64_t)receive->token);
        }
    }
}

int32_t efa_cancel(struct efa_endpoint *endpoint, int64_t token)
{
    int32_t result = -FI_ENOENT;
    efa_lock(endpoint->domain);
    if (!endpoint->has_cancelled) {
        endpoint->has_cancelled = true;
        index_tokens(endpoint);
    }
    struct list *bucket = hash_index_bucket(&endpoint->posted_by_token, (uint64_t)token);
    EACH(link, bucket) {
        struct receive *receive = OWNER(link, struct receive, by_token.link);
        if (receive->token == token) {
            result = cancel(endpoint, receive);
            break;
        }
    }
    efa_unlock(endpoint->domain);
    return result;
}
