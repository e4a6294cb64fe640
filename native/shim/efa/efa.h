/*
 * What makes libfabric's fabric efa safe for a server whose peers stall and die. docs/bridge.md gives the design.
 *
 * libfabric's own lock of the domain guards all of this, because a thread that blocks in a read runs beside the others.
 * libfabric holds it when it calls matching.c, and takes it in each post and each change of addresses.
 */
#ifndef OFI4J_SHIM_EFA_H
#define OFI4J_SHIM_EFA_H

#include <pthread.h>
#include <rdma/fi_tagged.h>

#include "../internal.h"
#include "hash_index.h"

/* Empty messages with these tags are notices between two bridges, or to the Java provider. No program sees them. */
#define TAG_PAUSE 0x6f6669346a2f7061ULL
#define TAG_RESUME 0x6f6669346a2f7265ULL
#define TAG_GIVEN_UP 0x6f6669346a2f6775ULL

/* A message up to the first size fits one packet. Above the second, it waits at its sender for a receive. */
#define PACKET_PAYLOAD_BYTES 8500
#define MEDIUM_MESSAGE_BYTES 65536

/* From efa_errno.h. */
enum {
    STATUS_GONE = 9,
    STATUS_NOT_READY = 10,
    STATUS_BAD_ANSWER = 12,
    STATUS_UNRESPONSIVE = 13,
    STATUS_UNREACHABLE = 15,
    STATUS_ESTABLISHED_UNRESPONSIVE = 4124,
    STATUS_UNESTABLISHED_UNRESPONSIVE = 4126
};

struct failure {
    int error, status;
};

static inline bool is_silence(int status)
{
    return status == STATUS_BAD_ANSWER || status == STATUS_UNRESPONSIVE || status == STATUS_UNREACHABLE ||
           status == STATUS_ESTABLISHED_UNRESPONSIVE || status == STATUS_UNESTABLISHED_UNRESPONSIVE;
}

static inline bool is_notice(uint64_t tag, size_t length)
{
    return length == 0 && (tag == TAG_PAUSE || tag == TAG_RESUME || tag == TAG_GIVEN_UP);
}

static inline size_t packets_of(size_t length)
{
    return length > MEDIUM_MESSAGE_BYTES ? 1 : 1 + length / PACKET_PAYLOAD_BYTES;
}

/* The interface between efa and the owner of its receives, from fi_peer.h, which the headers of 1.17 have otherwise. */
struct rx_entry {
    struct rx_context *context_of_receives;
    fi_addr_t source;
    size_t length;
    uint64_t tag, data, flags;
    void *name;
    size_t segment_count;
    void **descriptors;
    void *provider, *owner;
    struct iovec *segments;
};

struct rx_header {
    fi_addr_t source;
    size_t length;
    uint64_t tag;
};

/* Their entries are untyped, since two links come before struct rx_entry in some releases. */
struct rx_owner_calls {
    size_t size;
    int (*match_untagged)(struct rx_context *, struct rx_header *, void **entry);
    int (*match_tagged)(struct rx_context *, struct rx_header *, void **entry);
    int (*keep_untagged)(void *entry);
    int (*keep_tagged)(void *entry);
    void (*name_senders)(struct rx_context *, fi_addr_t (*source_of)(void *entry));
    void (*release)(void *entry);
};

struct rx_provider_calls {
    size_t size;
    int (*start[2])(void *entry); /* untagged, tagged */
    int (*discard[2])(void *entry);
};

struct rx_context {
    struct fid_ep endpoint;
    struct rx_owner_calls *owner;
    struct rx_provider_calls *provider;
};

struct efa_address {
    uint8_t gid[16];
    uint16_t queue_pair, padding;
    uint32_t qkey;
    uint64_t reserved;
};

struct peer {
    struct efa_endpoint *endpoint;
    struct efa_address address;
    fi_addr_t index;
    bool has_address, has_handle, awaits_removal;
    struct list in_busy, in_silent;
    /* Other endpoints that have had its queue pair's number, in the order of their insertion. */
    struct peer *older, *newer;

    struct list transmits; /* of contexts, oldest first */
    struct list held;      /* sends that wait until the lost ids are filled, or for packets */
    uint64_t posts;
    size_t further_packets; /* what its sends may take beyond one packet each */
    bool is_crowded;        /* a send was refused for them at this time */
    int64_t crowded_ms;
    uint32_t next_id;

    struct failure failure; /* the last one, until a transmit succeeds again */
    uint64_t failed_post;   /* older transmits are to be ended; 0 if that is done */
    uint32_t *lost_ids;
    size_t lost_count, lost_room;
    unsigned attempts;
    int64_t attempt_ms;
    bool is_wanted, cannot_recover, owes_given_up;
    void **in_provider;  /* libfabric's own struct, once internals_find_peer() has seen it */
    struct copy *copies; /* see internals_detach() */

    struct own_transmit *own; /* the bridge's transmit that is under way */
    int64_t probe_token, probe_ms;
    bool wants_probe;

    size_t messages, long_waiting, waiting_bytes;
    bool has_paused_us, should_pause;
    int told_to_pause; /* 0, 1, or -1 if that is not known */
};

/* What a context that libfabric reports stands for, other than an operation of the program's. It is never freed. */
struct slot {
    uint32_t index, generation;
    struct slot *next_free;
    bool is_message;
};

enum own_kind { OWN_PROBE, OWN_FILLER, OWN_NOTICE };

struct own_transmit {
    struct slot slot;
    struct peer *peer;
    enum own_kind kind;
    uint32_t id;
    uint64_t post, tag;
};

enum receive_kind { RECEIVE_UNTAGGED, RECEIVE_MASKED, RECEIVE_EXACT, RECEIVE_KINDS };

struct receive {
    struct list link;
    struct hash_entry by_tag, by_token;
    uint64_t serial; /* its place among its endpoint's receives */
    int64_t token;
    fi_addr_t source;
    uint64_t tag, ignore;
    int32_t flags;
    size_t segment_count, capacity;
    struct iovec segments[MAX_SEGMENTS];
    void *descriptors[MAX_SEGMENTS];
    /* Of a multi-receive. */
    size_t used, slices;
    bool is_full, is_cancelled;
};

struct message {
    struct slot slot;
    struct list link; /* in one of its endpoint's lists of messages */
    struct hash_entry by_tag;
    struct efa_endpoint *endpoint;
    struct peer *peer;
    struct receive *receive; /* from its match until it is reported */
    size_t length, capacity, offset;
    int64_t claim_token, matched_ms;
    struct failure failure; /* why its rest will not come */
    bool tagged, is_waiting, is_matched, is_reported, is_released, has_failed, was_too_long, was_delivered;
    void *overflow; /* stands in for the last of four segments */
    struct iovec segments[MAX_SEGMENTS];
    void *descriptors[MAX_SEGMENTS];
    void *links[2];
    struct rx_entry entry;
};

struct efa_endpoint {
    struct endpoint *base;
    struct efa_domain *domain;
    struct list in_domain;
    struct rx_context *context_of_receives;
    struct rx_owner_calls calls, provider_calls;
    size_t multi_receive_minimum;

    struct list posted[RECEIVE_KINDS];
    struct hash_index exact_by_tag, posted_by_token, waiting_by_tag;
    uint64_t next_serial;
    bool has_cancelled; /* posted_by_token is kept only from then on */

    struct list waiting[2]; /* messages without a receive: untagged, tagged */
    struct list nameless;   /* messages from the first one on whose sender is not in the address vector */
    struct list claimed, arriving;
    struct list reported; /* messages that libfabric still has */
    size_t waiting_bytes, waiting_senders;
    bool has_paused_some, named_some;

    struct peer **peers;
    size_t peer_room, peers_without_handle, sweep_at;
    void *newest_by_queue_pair;
    struct list busy, silent;
    size_t silent_count, own_transmits;
    size_t packets, further_packets;
    bool reviews_transmits, reviews_receives;
};

/* The newest addresses of some kind. */
struct addresses {
    struct efa_address *ring;
    size_t count, oldest, room;
};

struct efa_domain {
    struct domain *base;
    pthread_mutex_t *lock;
    size_t entry_prefix_bytes;
    const void *insertion_site;
    bool sees_strangers;
    struct fid_mr *spare;
    char spare_byte;
    struct list endpoints, spare_receives;
    struct efa_endpoint *closing;
    struct slot **slots, *free_slots;
    size_t slot_count;
    struct addresses strangers, gone, forgotten;
    atomic_bool has_work;
    _Atomic int64_t now_ms;
    int64_t tick_ms;
    size_t operation_lists[2]; /* see internals.c */
};

static inline void efa_lock(struct efa_domain *domain)
{
    pthread_mutex_lock(domain->lock);
}

static inline void efa_unlock(struct efa_domain *domain)
{
    pthread_mutex_unlock(domain->lock);
}

static inline void *slot_name(const struct slot *slot)
{
    return (void *)((uintptr_t)slot->generation << 32 | (uintptr_t)slot->index << 2 | 2);
}

/* lifetime.c. The calls that follow need the lock, unless they say otherwise. */
void *slot_take(struct efa_domain *domain, bool is_message);
void slot_give(struct efa_domain *domain, struct slot *slot);

/* progress.c */
void report(struct queue *queue, const struct ofi4j_record *record);
void report_failure(struct queue *queue, int64_t token, struct failure failure);
void wake_reader(struct queue *queue);
void ask_for_work(struct efa_endpoint *endpoint);
void ask_for_review(struct efa_endpoint *endpoint, bool transmits);

/* matching.c */
void matching_take_over(struct efa_endpoint *endpoint);
void matching_place_nameless(struct efa_endpoint *endpoint, bool all);
void matching_discard_all(struct efa_endpoint *endpoint);
void matching_unpost(struct efa_endpoint *endpoint, struct receive *receive);
void matching_drop_long(struct peer *peer);
void matching_give_up(struct peer *peer, struct failure failure, bool waiting_too);

/* messages.c */
struct message *message_new(struct efa_endpoint *endpoint, const struct rx_header *header, bool tagged);
void *message_entry(struct message *message);
void message_bind(struct message *message, struct receive *receive);
void message_sink(struct message *message);
void message_start(struct message *message);
void message_discard(struct message *message);
void message_release(struct message *message);
void message_free(struct message *message);
bool message_describe(struct message *message, struct ofi4j_record *record);
void messages_review(struct efa_endpoint *endpoint);
void messages_watch(struct efa_endpoint *endpoint);
void receive_end(struct efa_domain *domain, struct receive *receive);
void receive_report_cancel(struct efa_endpoint *endpoint, struct receive *receive);

/* backlog.c */
void backlog_add(struct message *message);
void backlog_remove(struct message *message);

/* peers.c */
struct peer *peer_at(struct efa_endpoint *endpoint, fi_addr_t index);
void peer_needs_work(struct peer *peer);
void peers_sweep(struct efa_endpoint *endpoint);
void peer_note_alive(struct peer *peer);
/* These do not hold the lock. The second returns whether the peer is freed. */
void peers_adopt_strangers(struct efa_endpoint *endpoint);
bool peer_forget_if_due(struct peer *peer);
void peers_free(struct efa_endpoint *endpoint);

/* strangers.c */
void strangers_watch(struct efa_endpoint *endpoint);
void addresses_add(struct addresses *addresses, const struct efa_address *address, size_t most);
bool addresses_contain(const struct addresses *addresses, const struct efa_address *address);
bool addresses_take_newest(struct addresses *addresses, struct efa_address *address);

/* transmits.c */
void transmit_ended(struct context *context, struct failure failure);
void transmits_review(struct efa_endpoint *endpoint);
void transmits_fail_held(struct peer *peer, struct failure failure);
/* It returns whether it needs another call later. */
bool transmits_recount(struct peer *peer);
bool transmits_have_parts(const struct peer *peer);
void transmits_discard(struct peer *peer);
/* It does not hold the lock. */
void transmits_start_held(struct peer *peer);

/* recovery.c */
void recovery_note_lost(struct peer *peer, uint32_t id);
void recovery_note_failure(struct peer *peer, struct failure failure, uint64_t post, void *name);
void own_ended(struct own_transmit *own, struct failure failure);
/* It does not hold the lock, and returns whether the peer needs another look later. */
bool recovery_step(struct peer *peer);

/* internals.c. Only the first does not hold the lock. */
int internals_find_receives(struct efa_endpoint *endpoint);
bool internals_detach(struct peer *peer, struct efa_endpoint *endpoint, void *name, void *start, bool transmit);
void internals_find_peer(struct peer *peer, void *name);
uint32_t *internals_next_id(const struct peer *peer);
bool internals_has_packets(const struct peer *peer);
bool internals_backs_off(const struct peer *peer);
void internals_toggle_addresses(struct efa_endpoint *endpoint);
void internals_unlink_operations(struct peer *peer);
void internals_free_copies(struct peer *peer);

#endif
