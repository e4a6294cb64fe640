/* The program's transmits: which may start, and which must be ended because their peer has failed. */
#include <stdlib.h>
#include <string.h>

#include "efa.h"

/* A long message goes in windows of so many packets, unless it has this size and the receiver's device reads it. */
#define WINDOW_PACKETS 32
#define MIN_READ_BYTES (1 << 20)

struct held_send {
    struct list link;
    struct context *context;
    bool tagged;
    uint64_t flags;
    struct fi_msg_tagged message;
    struct iovec segments[MAX_SEGMENTS];
    void *descriptors[MAX_SEGMENTS];
    char injected[];
};

static bool is_numbered(const struct context *context)
{
    return context->kind == OFI4J_SEND || context->kind == OFI4J_ATOMIC;
}

static bool is_recovering(const struct peer *peer)
{
    return peer->lost_count > 0;
}

static void begin(struct context *context, struct peer *peer)
{
    context->peer = peer;
    context->post = ++peer->posts;
    context->id = is_numbered(context) ? peer->next_id++ : 0;
    peer->further_packets += context->further_packets;
    peer->endpoint->further_packets += context->further_packets;
    list_append(&peer->transmits, &context->link);
}

static void end(struct context *context)
{
    struct peer *peer = context->peer;
    peer->further_packets -= context->further_packets;
    peer->endpoint->further_packets -= context->further_packets;
    list_remove(&context->link);
    context->peer = NULL;
}

int32_t efa_settle_post(struct context *context, ssize_t error)
{
    if (error) {
        struct peer *peer = context->peer;
        efa_lock(peer->endpoint->domain);
        peer->next_id -= is_numbered(context);
        end(context);
        efa_unlock(peer->endpoint->domain);
    }
    return (int32_t)error;
}

static void fail_unstarted(struct peer *peer, struct context *context, struct failure failure)
{
    context->ended = true;
    count_end(context->counter, failure.error);
    report_failure(peer->endpoint->base->transmits, context->token, failure);
}

static bool fails_at_once(const struct peer *peer, const struct context *context)
{
    return peer->failure.status == STATUS_GONE || (peer->cannot_recover && is_numbered(context));
}

/* All peers share the endpoint's packets. Sends to one may take half of the spare ones that the others leave. */
static bool has_room(struct peer *peer, size_t further_packets)
{
    const struct efa_endpoint *endpoint = peer->endpoint;
    size_t others = endpoint->further_packets - peer->further_packets;
    size_t wanted = peer->further_packets + further_packets;
    if (further_packets == 0 || peer->further_packets == 0 || 2 * wanted + others <= endpoint->packets / 2) {
        return true;
    }
    if (!peer->is_crowded) {
        peer->is_crowded = true;
        peer->crowded_ms = endpoint->domain->now_ms;
        peer_needs_work(peer);
    }
    return false;
}

/* A send that waits for its receive holds no packet, and a program may need many such sends. */
bool transmits_recount(struct peer *peer)
{
    if (!peer->is_crowded || peer->crowded_ms == peer->endpoint->domain->now_ms) {
        return peer->is_crowded;
    }
    peer->is_crowded = false;
    if (!list_empty(&peer->transmits)) {
        internals_find_peer(peer, context_name(OWNER(peer->transmits.previous, struct context, link)));
    }
    if (peer->in_provider && !internals_has_packets(peer) && !internals_backs_off(peer)) {
        EACH(link, &peer->transmits) {
            OWNER(link, struct context, link)->further_packets = 0;
        }
        peer->endpoint->further_packets -= peer->further_packets;
        peer->further_packets = 0;
    }
    return false;
}

static int32_t start_send(struct context *context, const struct fi_msg_tagged *message, bool tagged, uint64_t flags)
{
    struct fid_ep *endpoint = context->peer->endpoint->base->endpoint;
    struct fi_msg untagged = {
        message->msg_iov, message->desc, message->iov_count, message->addr, message->context, message->data,
    };
    return efa_settle_post(context,
                           tagged ? fi_tsendmsg(endpoint, message, flags) : fi_sendmsg(endpoint, &untagged, flags));
}

static int32_t hold(struct peer *peer, struct context *context, const struct fi_msg_tagged *message, bool tagged,
                    uint64_t flags, size_t length)
{
    struct held_send *held = calloc(1, sizeof *held + (flags & FI_INJECT ? length : 0));
    if (!held) {
        return -FI_ENOMEM;
    }
    *held = (struct held_send){.context = context, .tagged = tagged, .flags = flags, .message = *message};
    held->message.msg_iov = held->segments;
    held->message.desc = message->desc ? held->descriptors : NULL;
    for (size_t i = 0, at = 0; i < message->iov_count; at += message->msg_iov[i++].iov_len) {
        held->segments[i] = message->msg_iov[i];
        held->descriptors[i] = message->desc ? message->desc[i] : NULL;
        if ((flags & FI_INJECT) && length > 0) {
            held->segments[i].iov_base =
                memcpy(held->injected + at, held->segments[i].iov_base, held->segments[i].iov_len);
            held->descriptors[i] = fi_mr_desc(peer->endpoint->domain->spare);
        }
    }
    list_append(&peer->held, &held->link);
    peer->is_wanted = true;
    peer_needs_work(peer);
    return 0;
}

static size_t packets_at_once(const struct efa_endpoint *endpoint, size_t length)
{
    size_t packets = 1 + length / PACKET_PAYLOAD_BYTES;
    if (length >= MIN_READ_BYTES && endpoint->domain->base->facts[OFI4J_HAS_DEVICE_READ]) {
        return 1;
    }
    return packets < WINDOW_PACKETS ? packets : WINDOW_PACKETS;
}

int32_t efa_send(struct efa_endpoint *endpoint, struct context *context, const struct fi_msg_tagged *message,
                 bool tagged, uint64_t flags)
{
    size_t length = 0;
    for (size_t i = 0; i < message->iov_count; i++) {
        length += message->msg_iov[i].iov_len;
    }
    if (tagged && is_notice(message->tag, length)) {
        return -FI_EINVAL;
    }
    context->further_packets = (uint16_t)(packets_at_once(endpoint, length) - 1);
    context->has_parts = length >= PACKET_PAYLOAD_BYTES;
    context->has_steps = context->has_parts || (flags & FI_DELIVERY_COMPLETE);
    int32_t result = 0;
    bool starts = false;
    efa_lock(endpoint->domain);
    struct peer *peer = endpoint->peers[message->addr];
    if (fails_at_once(peer, context)) {
        fail_unstarted(peer, context, peer->failure);
    } else if (peer->has_paused_us) {
        result = -FI_EAGAIN;
    } else if (is_recovering(peer) || !list_empty(&peer->held)) {
        result = hold(peer, context, message, tagged, flags, length);
    } else if (has_room(peer, context->further_packets)) {
        begin(context, peer);
        starts = true;
    } else if (length > MEDIUM_MESSAGE_BYTES) { /* A program can count on the whole depth for these. */
        result = hold(peer, context, message, tagged, flags, length);
    } else {
        result = -FI_EAGAIN;
    }
    efa_unlock(endpoint->domain);
    return starts ? start_send(context, message, tagged, flags) : result;
}

int32_t efa_begin_access(struct efa_endpoint *endpoint, struct context *context, fi_addr_t index)
{
    int32_t result = EFA_MAY_START;
    context->further_packets = 0;
    context->has_parts = context->has_steps = false;
    efa_lock(endpoint->domain);
    struct peer *peer = endpoint->peers[index];
    if (fails_at_once(peer, context)) {
        fail_unstarted(peer, context, peer->failure);
        result = 0;
    } else if (is_numbered(context) && (is_recovering(peer) || !list_empty(&peer->held))) {
        peer->is_wanted = true;
        peer_needs_work(peer);
        result = -FI_EAGAIN;
    } else {
        begin(context, peer);
    }
    efa_unlock(endpoint->domain);
    return result;
}

void transmits_start_held(struct peer *peer)
{
    struct efa_domain *domain = peer->endpoint->domain;
    for (int32_t error = 0; error != -FI_EAGAIN;) {
        efa_lock(domain);
        struct held_send *held = OWNER(peer->held.next, struct held_send, link);
        if (list_empty(&peer->held) || is_recovering(peer) || !has_room(peer, held->context->further_packets)) {
            efa_unlock(domain);
            return;
        }
        list_remove(&held->link);
        begin(held->context, peer);
        efa_unlock(domain);
        error = start_send(held->context, &held->message, held->tagged, held->flags);
        efa_lock(domain);
        if (error == -FI_EAGAIN) {
            list_insert_before(peer->held.next, &held->link);
        } else {
            if (error) {
                fail_unstarted(peer, held->context, (struct failure){-error, error});
            }
            free(held);
        }
        efa_unlock(domain);
    }
}

void transmits_fail_held(struct peer *peer, struct failure failure)
{
    EACH(link, &peer->held) {
        struct held_send *held = OWNER(link, struct held_send, link);
        fail_unstarted(peer, held->context, failure);
        free(held);
    }
    list_init(&peer->held);
}

static bool detach(struct context *context)
{
    struct peer *peer = context->peer;
    return internals_detach(peer, peer->endpoint, context_name(context), (void *)context->start, true);
}

/* Its receiver must not wait for its number, nor for the rest of its bytes. */
static void note_loss(const struct context *context)
{
    if (is_numbered(context)) {
        recovery_note_lost(context->peer, context->id);
        context->peer->owes_given_up |= context->has_parts;
    }
}

void transmit_ended(struct context *context, struct failure failure)
{
    struct peer *peer = context->peer;
    bool peer_failed = failure.status == STATUS_GONE || is_silence(failure.status);
    if (!failure.error) {
        if (peer->failure.error) {
            peer_note_alive(peer);
        }
    } else if (peer_failed || is_numbered(context)) {
        if (context->has_steps || context->kind != OFI4J_SEND) {
            detach(context);
        }
        note_loss(context);
        recovery_note_failure(peer, failure, context->post, context_name(context));
    }
    end(context);
}

/*
 * libfabric fails only what the device fails. This ends what waits for a failed peer's program instead: whatever is
 * older than a transmit that has failed, and each send that takes several steps.
 */
static void end_waiting(struct peer *peer)
{
    EACH(link, &peer->transmits) {
        struct context *context = OWNER(link, struct context, link);
        if ((context->post < peer->failed_post || context->has_steps) && detach(context)) {
            note_loss(context);
            end(context);
            fail_unstarted(peer, context, peer->failure);
        }
    }
}

void transmits_review(struct efa_endpoint *endpoint)
{
    EACH(link, &endpoint->busy) {
        struct peer *peer = OWNER(link, struct peer, in_busy);
        if (peer->failed_post) {
            end_waiting(peer);
            peer->failed_post = 0;
            ask_for_work(endpoint);
        }
    }
}

bool transmits_have_parts(const struct peer *peer)
{
    EACH(link, &peer->transmits) {
        if (OWNER(link, struct context, link)->has_parts) {
            return true;
        }
    }
    return false;
}

void transmits_discard(struct peer *peer)
{
    EACH(link, &peer->held) {
        free(OWNER(link, struct held_send, link));
    }
    EACH(link, &peer->transmits) {
        struct context *context = OWNER(link, struct context, link);
        context->ended = true;
        end(context);
    }
}
