/*
 * The device and its verbs objects. One mutex guards all of it: an exported function takes it with device_enter, and
 * every function declared here expects it to be held unless its comment says otherwise. Times are monotonic
 * nanoseconds.
 */
#ifndef SOFT_DEVICE_H
#define SOFT_DEVICE_H

#include "list.h"
#include "wire.h"

#include <infiniband/efadv.h>
#include <infiniband/verbs.h>
#include <stdatomic.h>
#include <sys/uio.h>

enum {
    MAX_ADAPTERS = 32,
    SEND_QUEUE_MAX = 4096,
    RECEIVE_QUEUE_MAX = 32768,
    SEND_SEGMENTS_MAX = 2,
    RECEIVE_SEGMENTS_MAX = 3,
    INLINE_MAX = 32,
    /* The ep_cnt, cq_cnt and mr_cnt in published listings of fi_info for the part 0xefa1. */
    MAX_QUEUE_PAIRS = 256,
    MAX_COMPLETION_QUEUES = 512,
    MAX_REGIONS = 1 << 18,
    /* No source gives these two. Each domain that does any work has a queue pair. */
    MAX_DOMAINS = MAX_QUEUE_PAIRS,
    MAX_COMPLETION_DEPTH = 1 << 20,
    /* Queue pairs and address handles have numbers of 16 bits, of which 0xffff is the unknown sender's. */
    MAX_NUMBERS = 0xffff,
    UNKNOWN_SENDER = 0xffff,
    /* The adapter's descriptors have room for these bits of a local key. */
    LOCAL_KEY_MASK = 0xffffff,
    /* With raised limits, a completion queue holds this many unsolicited writes besides its depth. */
    UNSOLICITED_MAX = 1 << 20,
    RNR_FOR_EVER = 7,
};

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define NEVER INT64_MAX
#define TIMEOUT_MAX_MS INT64_C(1000000000)
#define REGION_MAX (UINT64_C(1) << 40)

/* The generations, oldest first. The last adds unsolicited write receives. */
enum rdma { RDMA_NONE, RDMA_READ, RDMA_WRITE, RDMA_ALL };

struct table {
    void **slots;
    uint32_t size, cursor;
};

struct quota {
    uint32_t used, limit;
};

/* A spin lock of rdma-core's EFA driver. The call that releases it may come from another thread. */
struct spin {
    const void *_Atomic holder;
};

/* The device's defaults, and each group's own copy. */
struct behaviour {
    bool reorder;
    uint64_t random;
    int64_t timeout;
};

/* What the verbs call a device. Adapters share the lock, the thread and the settings, and nothing else. */
struct adapter {
    struct gid gid;
    struct table regions, queue_pairs, handles;
    uint8_t *key_generations; /* one for each place among the regions */
    struct quota domains, completion_queues, peers;
    struct ibv_device verbs;
    /* A real libefa looks for its driver's mark behind the device, and refuses a call if there is none. */
    uint8_t no_driver[256];
};

struct device {
    enum rdma rdma;
    bool offers_rings, limits_raised;
    atomic_bool rings_taken; /* read without the lock */
    struct behaviour defaults;
    uint64_t random;
    int64_t now;         /* read when the lock was taken */
    int started, listed; /* so many of the adapters run, and so many are in the next ibv_get_device_list */
    struct adapter adapters[MAX_ADAPTERS];
};

extern struct device device;

/* What the controls of ofi4j_soft.h act on. */
struct group {
    struct list in_device;
    const void *name; /* its protection domain, or what the program chose */
    struct behaviour behaviour;
    bool made_by_program, held, killed;
    int64_t held_since;
};

struct domain {
    struct ibv_pd verbs;
    struct adapter *adapter;
    struct group group;
    uint32_t users;
};

struct region {
    struct ibv_mr verbs;
    uint64_t base; /* the address by which work requests and peers name the first byte */
    uint8_t *bytes;
    unsigned access;
    struct iovec mapping; /* of a dmabuf, which only the device knows */
};

struct handle {
    struct ibv_ah verbs;
    struct list in_peer;
    struct peer *peer;
    uint32_t users;
};

/* See rings.h. `entries` is NULL unless the program has taken the ring. */
struct ring {
    uint8_t *entries;
    _Atomic uint32_t *doorbell;
    uint32_t count, entry_bytes; /* the count is a power of two */
    uint32_t position;           /* how many entries the device has taken from it, or written to it */
};

/* What the device knows of the program that reads a completion ring. */
struct reader {
    const uint16_t *taken; /* its own count of entries, or NULL: see ofi4j_soft_follow_reader */
    bool skips;            /* the ring may have held entries of a destroyed queue pair, which no doorbell counts */
    uint16_t taken_at_event;
    uint32_t written_at_event;
};

struct queue_pair {
    struct ibv_qp_ex verbs;
    struct domain *domain;
    struct group *group;
    struct ibv_qp_cap limits;
    uint32_t qkey;
    uint8_t rnr_retry;
    bool takes_unsolicited, signals_all, closing;
    uint32_t sends, receives; /* posted, and not yet read from a completion queue */
    struct list posted_receives, flows, in_rings;
    struct ring send_ring, receive_ring;
    /* Held from wr_start to wr_complete. It guards the batch, in place of the device's lock. */
    struct spin posting;
    struct list batch;
    uint32_t batch_size;
    int batch_error;
};

/* A completion. It is the start of the allocation that it reports on, so ending an operation cannot fail. */
struct entry {
    struct list link;
    struct queue_pair *queue_pair;
    uint64_t id;
    enum ibv_wc_opcode opcode;
    uint8_t status;
    bool has_data, unsolicited;
    uint16_t source_qp, source_handle;
    uint32_t length, data;
    struct gid source;
};

struct receive {
    struct entry entry;
    int segment_count;
    struct ibv_sge segments[RECEIVE_SEGMENTS_MAX];
};

struct completion_queue {
    struct ibv_cq_ex verbs;
    struct efadv_cq efa;
    struct list entries, in_channel, in_rings;
    struct ring ring;
    struct reader reader;
    uint32_t waiting, unsolicited; /* how many are in `entries`: all, and those of unsolicited writes */
    uint32_t users, events_given, events_acknowledged;
    bool armed, excuses_unsolicited, complained;
    /* Held from a successful start_poll to end_poll. It guards the rest, in place of the device's lock. */
    struct spin polling;
    struct entry current;
    bool has_current;
    uint32_t current_qp;
};

static inline struct adapter *adapter_of(const struct ibv_context *context)
{
    return OWNER(context->device, struct adapter, verbs);
}

static inline struct domain *domain_of(struct ibv_pd *pd)
{
    return OWNER(pd, struct domain, verbs);
}

static inline struct completion_queue *completion_queue_of(struct ibv_cq *cq)
{
    return (struct completion_queue *)cq;
}

static inline struct queue_pair *queue_pair_of(struct ibv_qp *qp)
{
    return OWNER(qp, struct queue_pair, verbs.qp_base);
}

static inline bool is_datagram(const struct queue_pair *queue_pair)
{
    return queue_pair->verbs.qp_base.qp_type == IBV_QPT_UD;
}

static inline bool is_receive(const struct entry *entry)
{
    return entry->opcode & IBV_WC_RECV;
}

static inline bool quota_take(struct quota *quota)
{
    return quota->used < quota->limit && ++quota->used;
}

/* misuse.c; these need no lock. */
_Noreturn void misuse(const char *call, const char *reason);
/* rdma-core and the user of a ring would each keep a position of their own in it. */
void forbid_if_ring_taken(const struct ibv_cq *cq, const char *call);
/* Waits for another thread, but it is a misuse if this one holds it, or if the other does for 10 s. */
void spin_take(struct spin *spin, const char *call, const char *reason);

static inline bool spin_is_held(const struct spin *spin)
{
    return atomic_load_explicit(&spin->holder, memory_order_acquire) != NULL;
}

static inline void spin_release(struct spin *spin)
{
    atomic_store_explicit(&spin->holder, NULL, memory_order_release);
}

/* support.c; these need no lock of their own. */
int64_t clock_now(void);
uint32_t random_below(uint64_t *state, uint32_t bound);
uint32_t power_of_two_from(uint32_t least);
void *fail_with(int error);
void *refuse_more(uint32_t limit, const char *objects); /* explains the limit, and fails with ENOMEM */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
int table_add(struct table *table, void *object); /* the object's number, or -1 */
void *table_get(const struct table *table, uint32_t number);
size_t vector_fill(const struct iovec *parts, int count, const void *bytes, size_t length);

/* startup.c; called without the lock. */
bool startup_from_environment(void);
void startup_queue_created(void);

/* adapter.c */
int adapter_start(uint32_t host);              /* starts the next one; 0, or an errno */
struct adapter *adapter_with(const void *gid); /* or NULL */

/* group.c */
void group_start(struct group *group, const void *name);
void group_end(struct group *group);

/* fallback.c; it needs no lock. */
void fallback_install(struct verbs_context *context);

/* sysfs.c */
int sysfs_create(void); /* for the listed adapters; 0, or an errno */
void sysfs_remove(void);

/* progress.c */
void device_enter(void);
bool device_enter_within(int64_t patience);
void device_leave(void);
int progress_start(void); /* 0, or an errno */
void progress_poll(bool about_to_sleep);
void progress_hand_over(void);
void progress_yield_if_spinning(bool found); /* called without the lock, after each poll */
void progress_drain(int64_t patience);
void timer_at(int64_t deadline);
bool timer_due(int64_t deadline); /* if it is not, the timers run again when it is */

/* mapping.c; it needs no lock. */
bool mapping_allows(void *bytes, size_t length, bool writing);

/* memory.c */
void *region_bytes(const struct domain *domain, uint32_t key, uint64_t address, uint64_t length, unsigned access);
int segments_resolve(const struct domain *domain, const struct ibv_sge *segments, int count, unsigned access,
                     uint64_t offset, uint64_t length, struct iovec *parts);

/* completion_queue.c */
bool completion_admits_unsolicited(const struct queue_pair *queue_pair);
void completion_add(struct entry *entry);
void completion_release(struct completion_queue *queue, struct entry *entry);
void completions_purge(struct ibv_cq *cq, const struct queue_pair *queue_pair);
struct ibv_cq_ex *completion_queue_create(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes);

/* poll.c; it needs no lock. */
void poll_install(struct completion_queue *queue);

/* channel.c */
bool channel_write_event(struct completion_queue *queue);
void channel_announce(struct completion_queue *queue);  /* if it is armed */
int channel_arm(struct ibv_cq *cq, int solicited_only); /* an entry point, called without the lock */

/* queue_pair.c and post.c; entry points, called without the lock. */
struct ibv_qp *queue_pair_create_datagram(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes);
void post_install(struct queue_pair *queue_pair);
int post_receives(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);

#endif
