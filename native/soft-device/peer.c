/* The records of other devices: when to dial one, what to write to it next, and when to give up on it. */
#include "transport.h"

#include <stdlib.h>

/* Bounds one peer's turn, and so the time for which a poll holds the lock. */
enum { BATCHES_MAX = 4 };

static struct list peers = LIST_OF(peers);
/* Peers that may have something to write, an owed acknowledgement included. */
static struct list busy = LIST_OF(busy);

static bool is_idle(const struct peer *peer)
{
    EACH(node, &peer->flows) {
        if (!list_empty(&OWNER(node, struct flow, in_peer)->works)) {
            return false;
        }
    }
    return !peer->connection && list_empty(&peer->handles);
}

/* An idle peer keeps only what tells its repeated requests from new ones. */
static void shrink(struct peer *peer)
{
    EACH(node, &peer->flows) {
        flow_destroy(OWNER(node, struct flow, in_peer));
    }
    free(peer->requests);
    peer->requests = NULL;
}

static bool forget_one(struct adapter *adapter)
{
    struct peer *oldest = NULL;
    EACH(node, &peers) {
        struct peer *peer = OWNER(node, struct peer, in_device);
        if (peer->adapter == adapter && is_idle(peer) && (!oldest || peer->used_at < oldest->used_at)) {
            oldest = peer;
        }
    }
    if (!oldest) {
        return false;
    }
    shrink(oldest);
    list_remove(&oldest->in_device);
    list_remove(&oldest->in_busy);
    free(oldest);
    adapter->peers.used--;
    return true;
}

static struct peer *find_or_add(struct adapter *adapter, const struct gid *gid)
{
    EACH(node, &peers) {
        struct peer *peer = OWNER(node, struct peer, in_device);
        if (peer->adapter == adapter && gid_compare(&peer->gid, gid) == 0) {
            return peer;
        }
        if (peer->requests && peer->answered == peer->issued && is_idle(peer)) {
            shrink(peer);
        }
    }
    bool room = adapter->peers.used < adapter->peers.limit || forget_one(adapter);
    struct peer *peer = room ? calloc(1, sizeof *peer) : NULL;
    if (peer) {
        peer->adapter = adapter;
        peer->gid = *gid;
        peer->waiting_since = NEVER;
        peer->used_at = device.now;
        peer->answered = peer->sent = peer->issued = requester_total();
        list_init(&peer->in_busy);
        list_init(&peer->handles);
        list_init(&peer->flows);
        list_init(&peer->turns);
        list_append(&peers, &peer->in_device);
        adapter->peers.used++;
    }
    return peer;
}

struct peer *peer_for(struct adapter *adapter, const struct gid *gid)
{
    struct peer *peer = find_or_add(adapter, gid);
    if (peer && !peer->requests) {
        peer->requests = calloc(WINDOW, sizeof *peer->requests);
    }
    return peer && peer->requests ? peer : NULL;
}

struct handle *peer_handle(const struct peer *peer, const struct domain *domain)
{
    EACH(node, &peer->handles) {
        struct handle *handle = OWNER(node, struct handle, in_peer);
        if (handle->verbs.pd == &domain->verbs) {
            return handle;
        }
    }
    return NULL;
}

void peer_wake(struct peer *peer)
{
    if (!list_linked(&peer->in_busy)) {
        list_append(&busy, &peer->in_busy);
    }
}

void peers_wake_all(void)
{
    EACH(node, &peers) {
        peer_wake(OWNER(node, struct peer, in_device));
    }
    timer_at(device.now);
}

bool peers_busy(void)
{
    return !list_empty(&busy);
}

void peer_fail(struct peer *peer, uint8_t status)
{
    if (peer->connection) {
        connection_close(peer->connection);
    }
    requester_abandon(peer);
    EACH(flow, &peer->flows) {
        flow_fail(OWNER(flow, struct flow, in_peer), status);
    }
    peer->waiting_since = NEVER;
    peer->dial_at = 0;
}

void peer_give_up(struct peer *peer)
{
    peer_fail(peer, peer->met ? STATUS_UNRESPONSIVE : STATUS_UNREACHABLE);
}

/* Groups share a peer but have their own timeouts: the shortest among those with work applies. */
static int64_t deadline(const struct peer *peer)
{
    int64_t timeout = NEVER;
    EACH(node, &peer->flows) {
        const struct flow *flow = OWNER(node, struct flow, in_peer);
        int64_t own = flow->queue_pair->group->behaviour.timeout;
        if (!list_empty(&flow->works) && own < timeout) {
            timeout = own;
        }
    }
    return peer->waiting_since + (timeout == NEVER ? device.defaults.timeout : timeout);
}

static bool update_waiting(struct peer *peer)
{
    bool waiting = peer->answered < peer->issued || work_is_ready(peer);
    if (!waiting) {
        peer->waiting_since = NEVER;
    } else if (peer->waiting_since == NEVER) {
        peer->waiting_since = device.now;
        timer_at(deadline(peer));
    }
    return waiting;
}

/* Returns whether the peer needs another turn without any event from its socket. */
static bool write_frames(struct connection *connection, bool force_ack)
{
    struct output *output = &connection->output;
    for (int batches = 0; batches < BATCHES_MAX; batches++) {
        while (output_has_room(output) && (responder_emit(connection) || requester_emit(connection))) {
        }
        bool full = !output_has_room(output);
        if (output_empty(output)) {
            if (!responder_owes_ack(connection) || !(force_ack || responder_ack_due(connection))) {
                return responder_owes_ack(connection);
            }
            output_frame(output, (struct header){.type = ACK, .ack = responder_take_ack(connection)}, NULL, 0);
        }
        if (!connection_write(connection)) {
            return connection->state == CLOSED;
        }
        if (!full) {
            return responder_owes_ack(connection);
        }
    }
    return true;
}

static bool transmit(struct peer *peer, bool force_ack)
{
    if (update_waiting(peer) && !peer->connection && timer_due(peer->dial_at)) {
        connection_dial(peer);
    }
    struct connection *connection = peer->connection;
    if (!connection || connection->state != OPEN || connection->blocked) {
        return false;
    }
    /* On the loop no reply could carry the acknowledgement any sooner. */
    bool again = write_frames(connection, force_ack || connection->read_fd != connection->write_fd);
    update_waiting(peer);
    return again;
}

void peers_transmit(bool force_acks)
{
    EACH(node, &busy) {
        if (!transmit(OWNER(node, struct peer, in_busy), force_acks)) {
            list_remove(node);
        }
    }
}

void peers_timers(void)
{
    EACH(node, &peers) {
        struct peer *peer = OWNER(node, struct peer, in_device);
        EACH(flow, &peer->turns) {
            flow_hold_timer(OWNER(flow, struct flow, in_turns));
        }
        if (!update_waiting(peer)) {
            continue;
        }
        if (timer_due(deadline(peer))) {
            peer_give_up(peer);
        } else if (!peer->connection && timer_due(peer->dial_at)) {
            peer_wake(peer);
        }
    }
}
