/*
 * An endpoint's peers: each sender and each address of the program's, from its insertion until it is known to have
 * failed. One that lives must stay, since both sides go on numbering their messages.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "efa.h"

/* The peers without a handle are probed whenever they have grown by their own number, within these bounds. */
#define MIN_SWEEP_STEP 64
#define MAX_SWEEP_STEP 512
/* A silent peer may return, so this many are kept. A later one takes the place of the oldest. */
#define MAX_SILENT 256
/* How many removed addresses are shut out. Only what is in flight can come from one that is gone. */
#define MAX_GONE 256
#define MAX_FORGOTTEN 16384

static int compare_queue_pairs(const void *one, const void *other)
{
    return memcmp(&((const struct peer *)one)->address, &((const struct peer *)other)->address,
                  offsetof(struct efa_address, padding));
}

static void set_address(struct peer *peer, const struct efa_address *address)
{
    peer->address = *address;
    peer->has_address = true;
    struct peer **newest = tsearch(peer, &peer->endpoint->newest_by_queue_pair, compare_queue_pairs);
    if (newest && *newest != peer) {
        peer->older = *newest;
        peer->older->newer = peer;
        *newest = peer;
    }
}

static void unlist_address(struct peer *peer)
{
    void **tree = &peer->endpoint->newest_by_queue_pair;
    if (peer->older) {
        peer->older->newer = peer->newer;
    }
    if (peer->newer) {
        peer->newer->older = peer->older;
    } else if (peer->older) {
        *(struct peer **)tfind(peer, tree, compare_queue_pairs) = peer->older;
    } else if (peer->has_address) {
        tdelete(peer, tree, compare_queue_pairs);
    }
}

void peer_needs_work(struct peer *peer)
{
    if (!list_linked(&peer->in_busy)) {
        list_append(&peer->endpoint->busy, &peer->in_busy);
    }
    ask_for_work(peer->endpoint);
}

static bool grow(struct efa_endpoint *endpoint, fi_addr_t index)
{
    size_t room = 2 * (size_t)index + 16;
    struct peer **peers = realloc(endpoint->peers, room * sizeof *peers);
    if (peers) {
        memset(peers + endpoint->peer_room, 0, (room - endpoint->peer_room) * sizeof *peers);
        endpoint->peers = peers;
        endpoint->peer_room = room;
    }
    return peers;
}

/* The peer at an index of the address vector, which is new if libfabric has inserted it. It is NULL without memory. */
struct peer *peer_at(struct efa_endpoint *endpoint, fi_addr_t index)
{
    if (index >= endpoint->peer_room && !grow(endpoint, index)) {
        return NULL;
    }
    struct peer *peer = endpoint->peers[index];
    if (!peer && (peer = endpoint->peers[index] = calloc(1, sizeof *peer))) {
        peer->endpoint = endpoint;
        peer->index = index;
        list_init(&peer->in_busy);
        list_init(&peer->in_silent);
        list_init(&peer->transmits);
        list_init(&peer->held);
        endpoint->peers_without_handle++;
        peer_needs_work(peer);
    }
    return peer;
}

static void leave_silent(struct peer *peer)
{
    peer->endpoint->silent_count -= list_linked(&peer->in_silent);
    list_remove(&peer->in_silent);
}

void peer_note_alive(struct peer *peer)
{
    if (peer->failure.status != STATUS_GONE && !peer->cannot_recover && !peer->failed_post) {
        peer->failure = (struct failure){0};
        peer->attempts = 0;
        peer->is_wanted |= peer->lost_count > 0;
        leave_silent(peer);
        peer_needs_work(peer);
    }
}

/* It does not hold the lock, and returns the peer with it held; or NULL. */
static struct peer *insert(struct efa_endpoint *endpoint, const struct efa_address *address, int *error)
{
    fi_addr_t index = FI_ADDR_NOTAVAIL;
    int count = fi_av_insert(endpoint->base->addresses, address, 1, &index, 0, NULL);
    efa_lock(endpoint->domain);
    struct peer *peer = count == 1 && index <= INT32_MAX ? peer_at(endpoint, index) : NULL;
    if (peer && !peer->has_address) {
        set_address(peer, address);
    }
    matching_place_nameless(endpoint, false);
    *error = count < 0 ? count : -FI_EADDRNOTAVAIL;
    return peer;
}

int32_t efa_insert(struct efa_endpoint *endpoint, const void *bytes)
{
    struct efa_address address;
    memcpy(&address, bytes, sizeof address);
    if (addresses_contain(&endpoint->domain->forgotten, &address)) {
        return fail(-FI_ENOTCONN, "that endpoint was silent for so long that it has been forgotten. If it lives, it "
                                  "must open a new endpoint");
    }
    int error;
    struct peer *peer = insert(endpoint, &address, &error);
    if (peer && !peer->has_handle) {
        peer->has_handle = true;
        endpoint->peers_without_handle--;
        leave_silent(peer);
    }
    efa_unlock(endpoint->domain);
    return peer ? (int32_t)peer->index : fail_call(endpoint->domain->base->library, error, "fi_av_insert");
}

void efa_remove(struct efa_endpoint *endpoint, fi_addr_t index)
{
    efa_lock(endpoint->domain);
    endpoint->peers[index]->has_handle = false;
    endpoint->peers_without_handle++;
    peer_needs_work(endpoint->peers[index]);
    efa_unlock(endpoint->domain);
}

/*
 * Nothing tells which endpoint a stranger has written to. One that has a nameless message tries the newest strangers
 * until it has none. A wrong guess only adds a peer.
 */
void peers_adopt_strangers(struct efa_endpoint *endpoint)
{
    struct efa_domain *domain = endpoint->domain;
    struct addresses others = {0};
    struct efa_address address;
    int error;
    efa_lock(domain);
    bool is_alone = domain->endpoints.next == domain->endpoints.previous;
    matching_place_nameless(endpoint, false);
    while ((is_alone || !list_empty(&endpoint->nameless)) && addresses_take_newest(&domain->strangers, &address)) {
        endpoint->named_some = false;
        efa_unlock(domain);
        insert(endpoint, &address, &error);
        if (!endpoint->named_some && !is_alone) {
            addresses_add(&others, &address, domain->strangers.room);
        }
    }
    while (addresses_take_newest(&others, &address)) {
        addresses_add(&domain->strangers, &address, domain->strangers.room);
    }
    free(others.ring);
    if (!list_empty(&endpoint->nameless)) {
        domain->sees_strangers = false;
        matching_place_nameless(endpoint, true);
    }
    efa_unlock(domain);
}

static size_t next_sweep(const struct efa_endpoint *endpoint)
{
    size_t count = endpoint->peers_without_handle;
    return count + (count < MIN_SWEEP_STEP ? MIN_SWEEP_STEP : count < MAX_SWEEP_STEP ? count : MAX_SWEEP_STEP);
}

void peers_sweep(struct efa_endpoint *endpoint)
{
    if (endpoint->sweep_at == 0 || next_sweep(endpoint) < endpoint->sweep_at) {
        endpoint->sweep_at = next_sweep(endpoint);
    }
    if (endpoint->peers_without_handle < endpoint->sweep_at) {
        return;
    }
    endpoint->sweep_at = next_sweep(endpoint);
    for (size_t i = 0; i < endpoint->peer_room; i++) {
        struct peer *peer = endpoint->peers[i];
        if (peer && !peer->has_handle) {
            peer->wants_probe = true;
            peer_needs_work(peer);
        }
    }
}

static bool has_failed(const struct peer *peer)
{
    return peer->failure.status == STATUS_GONE || is_silence(peer->failure.status);
}

static bool is_unused(const struct peer *peer)
{
    return !peer->has_handle && !peer->own && !peer->wants_probe && list_empty(&peer->transmits) &&
           list_empty(&peer->held) && peer->messages == peer->long_waiting;
}

/*
 * libfabric finds the senders of one queue pair's number through the newest. Before 2.6, removing an older one takes
 * that entry instead of its own (efa_av_reverse_av_remove).
 */
static bool spares_others(const struct peer *peer)
{
    if (peer->newer) {
        return !(peer->endpoint->domain->base->options & OFI4J_REMOVES_NEWEST_FIRST);
    }
    for (const struct peer *older = peer->older; older; older = older->older) {
        if (!has_failed(older)) {
            return false;
        }
    }
    return true;
}

static void free_peer(struct peer *peer)
{
    transmits_discard(peer);
    if (peer->own) {
        slot_give(peer->endpoint->domain, &peer->own->slot);
    }
    unlist_address(peer);
    leave_silent(peer);
    list_remove(&peer->in_busy);
    peer->endpoint->peers[peer->index] = NULL;
    peer->endpoint->peers_without_handle -= !peer->has_handle;
    internals_free_copies(peer);
    free(peer->lost_ids);
    free(peer);
}

/* It gives up the lock for libfabric, which frees all that it has of the peer. */
static void forget(struct peer *peer)
{
    struct efa_domain *domain = peer->endpoint->domain;
    if (peer->failure.status == STATUS_GONE) {
        addresses_add(&domain->gone, &peer->address, MAX_GONE);
    } else {
        addresses_add(&domain->forgotten, &peer->address, MAX_FORGOTTEN);
    }
    if (peer->older) {
        peer_needs_work(peer->older);
    }
    matching_drop_long(peer);
    if (domain->base->work_lists) {
        internals_unlink_operations(peer);
    }
    efa_unlock(domain);
    fi_av_remove(peer->endpoint->base->addresses, &peer->index, 1, 0);
    efa_lock(domain);
    /* A thread that blocks in a read may have taken a last packet meanwhile. */
    EACH(link, &peer->endpoint->arriving) {
        struct message *message = OWNER(link, struct message, link);
        message->peer = message->peer == peer ? NULL : message->peer;
    }
    free_peer(peer);
}

static void keep_as_silent(struct peer *peer)
{
    struct efa_endpoint *endpoint = peer->endpoint;
    if (!list_linked(&peer->in_silent)) {
        list_append(&endpoint->silent, &peer->in_silent);
        endpoint->silent_count++;
    }
    if (endpoint->silent_count > MAX_SILENT && endpoint->silent.next != &peer->in_silent) {
        peer_needs_work(OWNER(endpoint->silent.next, struct peer, in_silent));
    }
}

bool peer_forget_if_due(struct peer *peer)
{
    struct efa_endpoint *endpoint = peer->endpoint;
    struct efa_address address;
    bool is_new = !peer->has_address &&
                  fi_av_lookup(endpoint->base->addresses, peer->index, &address, &(size_t){sizeof address}) == 0;
    bool is_due = false;
    efa_lock(endpoint->domain);
    if (is_new) {
        set_address(peer, &address);
    }
    peer->awaits_removal = false;
    bool is_oldest = endpoint->silent.next == &peer->in_silent && endpoint->silent_count > MAX_SILENT;
    if (has_failed(peer) && endpoint->domain->sees_strangers && is_unused(peer) && spares_others(peer)) {
        /* One whose number another has taken is gone too. */
        is_due = peer->failure.status == STATUS_GONE || peer->newer || is_oldest;
        if (is_due && (!peer->in_provider || internals_has_packets(peer))) {
            is_due = false;
            peer->awaits_removal = peer->in_provider != NULL;
        } else if (is_due) {
            forget(peer);
        } else {
            keep_as_silent(peer);
        }
    } else if (is_oldest) { /* It comes back when it is unused again. */
        leave_silent(peer);
    }
    if (is_oldest && endpoint->silent_count > MAX_SILENT && (is_due || !list_linked(&peer->in_silent))) {
        peer_needs_work(OWNER(endpoint->silent.next, struct peer, in_silent));
    }
    efa_unlock(endpoint->domain);
    return is_due;
}

void peers_free(struct efa_endpoint *endpoint)
{
    for (size_t i = 0; i < endpoint->peer_room; i++) {
        if (endpoint->peers[i]) {
            free_peer(endpoint->peers[i]);
        }
    }
    free(endpoint->peers);
}
