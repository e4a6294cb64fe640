/*
 * The bridge's own transmits to a peer, one at a time: probes, notices, and fillers for lost messages.
 *
 * efa numbers the messages to a peer, which delivers none behind a number that has not come. An atomic on no memory
 * takes a number and does nothing else, on any release. So it serves as a probe, and under a lost number as a filler.
 * If that number did arrive, the peer drops the filler.
 */
#include <rdma/fi_atomic.h>
#include <stdlib.h>

#include "../soft.h"
#include "efa.h"

/* Each failed attempt stays in libfabric until the peer is removed, so the pause between two doubles. */
#define FIRST_PAUSE_MS 25
#define MAX_WANTED_PAUSE_MS 1000
#define MAX_DOUBLINGS 11

void recovery_note_lost(struct peer *peer, uint32_t id)
{
    if (peer->lost_count == peer->lost_room) {
        size_t room = peer->lost_room ? 2 * peer->lost_room : 4;
        uint32_t *ids = realloc(peer->lost_ids, room * sizeof *ids);
        if (!ids) {
            peer->cannot_recover = true;
            return;
        }
        peer->lost_ids = ids;
        peer->lost_room = room;
    }
    peer->lost_ids[peer->lost_count++] = id;
}

static void answer_probe(struct peer *peer, struct failure failure)
{
    peer->wants_probe = false;
    peer->probe_ms = peer->endpoint->domain->now_ms;
    if (peer->probe_token) {
        report_failure(peer->endpoint->base->transmits, peer->probe_token, failure);
        peer->probe_token = 0;
    }
}

void recovery_note_failure(struct peer *peer, struct failure failure, uint64_t post, void *name)
{
    bool is_gone = failure.status == STATUS_GONE;
    if (peer->failure.status != STATUS_GONE) {
        peer->failure = failure;
    }
    if (is_gone || is_silence(failure.status)) {
        post = is_gone ? peer->posts + 1 : post; /* Later ones may wait for its handshake. */
        peer->failed_post = post > peer->failed_post ? post : peer->failed_post;
        peer->has_paused_us = false;
        ask_for_review(peer->endpoint, true);
        matching_give_up(peer, failure, is_gone);
        answer_probe(peer, failure);
        peer->wants_probe = !is_gone && peer->lost_count == 0; /* It must not stay taken for dead if it returns. */
    }
    internals_find_peer(peer, name);
    peer_needs_work(peer);
}

static size_t oldest_lost(const struct peer *peer)
{
    size_t oldest = 0;
    for (size_t i = 1; i < peer->lost_count; i++) {
        oldest = (int32_t)(peer->lost_ids[i] - peer->lost_ids[oldest]) < 0 ? i : oldest;
    }
    return oldest;
}

static void note_filled(struct peer *peer, uint32_t id)
{
    for (size_t i = 0; i < peer->lost_count; i++) {
        if (peer->lost_ids[i] == id) {
            peer->lost_ids[i] = peer->lost_ids[--peer->lost_count];
            return;
        }
    }
}

static void free_own(struct own_transmit *own)
{
    own->peer->own = NULL;
    own->peer->endpoint->own_transmits--;
    slot_give(own->peer->endpoint->domain, &own->slot);
}

static void undo_notice(const struct own_transmit *own)
{
    if (own->kind == OWN_NOTICE && own->tag == TAG_GIVEN_UP) {
        own->peer->owes_given_up = true;
    } else if (own->kind == OWN_NOTICE) {
        own->peer->told_to_pause = -1;
    }
}

void own_ended(struct own_transmit *own, struct failure failure)
{
    struct peer *peer = own->peer;
    if (failure.error) {
        if (own->kind != OWN_FILLER) {
            recovery_note_lost(peer, own->id);
        }
        undo_notice(own);
        recovery_note_failure(peer, failure, own->post, slot_name(&own->slot));
        transmits_fail_held(peer, failure);
        peer->attempts += peer->attempts < MAX_DOUBLINGS;
        peer->is_wanted = false;
    } else {
        if (own->kind == OWN_FILLER) {
            note_filled(peer, own->id);
        }
        peer_note_alive(peer);
    }
    answer_probe(peer, failure.status == STATUS_NOT_READY ? (struct failure){0} : failure);
    peer_needs_work(peer);
    free_own(own);
}

static ssize_t post_own(struct own_transmit *own, void *name)
{
    struct peer *peer = own->peer;
    struct efa_domain *domain = peer->endpoint->domain;
    struct fid_ep *endpoint = peer->endpoint->base->endpoint;
    void *descriptor = fi_mr_desc(domain->spare);
    soft_hint_for(domain->base, OFI4J_SOFT_POSTING);
    if (own->kind == OWN_NOTICE) {
        struct iovec nothing = {&domain->spare_byte, 0};
        return fi_tsendmsg(endpoint,
                           &(struct fi_msg_tagged){&nothing, &descriptor, 1, peer->index, own->tag, 0, name, 0},
                           FI_COMPLETION);
    }
    struct fi_msg_atomic empty = {
        .msg_iov = &(struct fi_ioc){&domain->spare_byte, 0},
        .desc = &descriptor,
        .iov_count = 1,
        .addr = peer->index,
        .rma_iov = &(struct fi_rma_ioc){0},
        .datatype = FI_UINT8,
        .op = FI_ATOMIC_WRITE,
        .context = name,
    };
    return fi_atomicmsg(endpoint, &empty, FI_COMPLETION);
}

/* It gives up the lock for the post. Only the thread that may post changes libfabric's count. */
static void start_own(struct peer *peer, enum own_kind kind, uint64_t tag)
{
    struct efa_domain *domain = peer->endpoint->domain;
    struct own_transmit *own = slot_take(domain, false);
    if (!own) {
        return;
    }
    uint32_t *count = kind == OWN_FILLER ? internals_next_id(peer) : NULL;
    *own = (struct own_transmit){own->slot, peer, kind, 0, ++peer->posts, tag};
    own->id = count ? (*count = peer->lost_ids[oldest_lost(peer)]) : peer->next_id++;
    void *name = slot_name(&own->slot);
    peer->own = own;
    peer->endpoint->own_transmits++;
    efa_unlock(domain);
    ssize_t error = post_own(own, name);
    efa_lock(domain);
    if (count) {
        *count = peer->next_id;
    }
    if (error) {
        peer->next_id -= !count;
        undo_notice(own);
        free_own(own);
        ask_for_work(peer->endpoint);
        return;
    }
    peer->attempt_ms = domain->now_ms;
    if (peer->lost_count > 0 && !count && peer->own) {
        internals_find_peer(peer, name);
        peer->cannot_recover = !internals_next_id(peer);
    }
}

static bool is_attempt_due(const struct peer *peer)
{
    int64_t pause_ms = peer->attempts == 0 ? 0 : (int64_t)FIRST_PAUSE_MS << peer->attempts;
    if (peer->is_wanted || peer->wants_probe) {
        pause_ms = peer->failure.status == STATUS_NOT_READY ? 0
                   : pause_ms < MAX_WANTED_PAUSE_MS         ? pause_ms
                                                            : MAX_WANTED_PAUSE_MS;
    }
    return peer->endpoint->domain->now_ms - peer->attempt_ms >= pause_ms;
}

/* Probes that nobody waits for leave most of the endpoint's packets to the program. */
static bool may_probe(const struct peer *peer)
{
    return peer->probe_token || peer->messages > 0 || peer->endpoint->own_transmits < peer->endpoint->packets / 16;
}

/* A message that has succeeded may wait behind a lost one, so the attempts go on for as long as the peer matters. */
static bool keeps_trying(const struct peer *peer)
{
    return peer->has_handle || peer->is_wanted || peer->wants_probe || peer->attempts < MAX_DOUBLINGS;
}

static bool choose_and_start(struct peer *peer)
{
    if (peer->failure.status == STATUS_GONE || peer->cannot_recover) {
        bool was_asked = peer->wants_probe;
        transmits_fail_held(peer, peer->failure);
        answer_probe(peer, peer->failure);
        return was_asked; /* It may be due for removal now. */
    }
    if (peer->own || peer->failed_post) {
        return false;
    }
    if (peer->lost_count > 0) {
        if (keeps_trying(peer) && is_attempt_due(peer) && (peer->is_wanted || may_probe(peer))) {
            start_own(peer, internals_next_id(peer) ? OWN_FILLER : OWN_PROBE, 0);
        }
        return keeps_trying(peer);
    }
    if (peer->owes_given_up && !transmits_have_parts(peer)) { /* It would end the receives of live sends too. */
        peer->owes_given_up = false;
        start_own(peer, OWN_NOTICE, TAG_GIVEN_UP);
    } else if (peer->told_to_pause != peer->should_pause) {
        peer->told_to_pause = peer->should_pause;
        start_own(peer, OWN_NOTICE, peer->should_pause ? TAG_PAUSE : TAG_RESUME);
    } else if (!peer->wants_probe) {
        return peer->owes_given_up;
    } else if (may_probe(peer)) {
        start_own(peer, OWN_PROBE, 0);
    }
    return true;
}

bool recovery_step(struct peer *peer)
{
    struct efa_domain *domain = peer->endpoint->domain;
    efa_lock(domain);
    bool again = choose_and_start(peer);
    again |= transmits_recount(peer);
    efa_unlock(domain);
    transmits_start_held(peer);
    efa_lock(domain);
    if (!list_empty(&peer->held) && peer->lost_count == 0) {
        ask_for_work(peer->endpoint);
    }
    again |= peer->failed_post || !list_empty(&peer->held);
    efa_unlock(domain);
    return again;
}

int32_t efa_probe(struct efa_endpoint *endpoint, int64_t token, fi_addr_t index)
{
    efa_lock(endpoint->domain);
    struct peer *peer = endpoint->peers[index];
    bool is_free = !peer->probe_token;
    if (is_free) {
        peer->probe_token = token;
        peer->wants_probe = true;
        peer_needs_work(peer);
    }
    efa_unlock(endpoint->domain);
    return is_free ? 0 : -FI_EAGAIN;
}
