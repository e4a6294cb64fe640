/*
 * Bounds the messages that wait for a receive. libfabric takes whatever comes, and cannot refuse one sender's packets
 * alone. So the senders that have more than their share here are asked to pause.
 */
#include "efa.h"

#define MAX_WAITING_BYTES ((size_t)64 << 20)
/* libfabric copies each packet into a buffer of the largest size, and adds a record of its own. */
#define PACKET_COST_BYTES 10240

static void set_pause(struct peer *peer, bool pause)
{
    if (peer->should_pause != pause) {
        peer->should_pause = pause;
        peer->endpoint->has_paused_some |= pause;
        peer_needs_work(peer);
    }
}

void backlog_add(struct message *message)
{
    struct efa_endpoint *endpoint = message->endpoint;
    struct peer *peer = message->peer;
    list_append(&endpoint->waiting[message->tagged], &message->link);
    if (message->tagged) {
        hash_index_add(&endpoint->waiting_by_tag, &message->by_tag, message->entry.tag);
    }
    if (!peer) {
        return;
    }
    size_t cost = packets_of(message->length) * PACKET_COST_BYTES;
    message->is_waiting = true;
    endpoint->waiting_senders += peer->waiting_bytes == 0;
    endpoint->waiting_bytes += cost;
    peer->waiting_bytes += cost;
    peer->long_waiting += message->length > MEDIUM_MESSAGE_BYTES;
    if (endpoint->waiting_bytes > MAX_WAITING_BYTES &&
        peer->waiting_bytes > MAX_WAITING_BYTES / endpoint->waiting_senders) {
        /* A sender forgets the pause when it loses touch with this endpoint, so one that goes on is asked again. */
        if (peer->should_pause && peer->waiting_bytes % (MAX_WAITING_BYTES / 2) < cost) {
            peer->told_to_pause = -1;
            peer_needs_work(peer);
        }
        set_pause(peer, true);
    }
}

void backlog_remove(struct message *message)
{
    struct efa_endpoint *endpoint = message->endpoint;
    struct peer *peer = message->peer;
    list_remove(&message->link);
    hash_index_remove(&endpoint->waiting_by_tag, &message->by_tag);
    if (!message->is_waiting) {
        return;
    }
    size_t cost = packets_of(message->length) * PACKET_COST_BYTES;
    message->is_waiting = false;
    peer->waiting_bytes -= cost;
    peer->long_waiting -= message->length > MEDIUM_MESSAGE_BYTES;
    endpoint->waiting_bytes -= cost;
    if (peer->should_pause && peer->waiting_bytes <= MAX_WAITING_BYTES / endpoint->waiting_senders / 2) {
        set_pause(peer, false);
    }
    endpoint->waiting_senders -= peer->waiting_bytes == 0;
    if (endpoint->has_paused_some && endpoint->waiting_bytes <= MAX_WAITING_BYTES / 2) {
        endpoint->has_paused_some = false;
        for (size_t i = 0; i < endpoint->peer_room; i++) {
            if (endpoint->peers[i]) {
                set_pause(endpoint->peers[i], false);
            }
        }
    }
}
