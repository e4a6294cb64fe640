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
#include <sys/uio.h>

enum {
    SEND_QUEUE_MAX = 4096,
    RECEIVE_QUEUE_MAX = 32768,
    SEND_SEGMENTS_MAX = 2,
    RECEIVE_SEGMENTS_MAX = 3,
    INLINE_MAX = 32,
    /* Regions, queue pairs and address handles each have this many numbers. 0xffff is the unknown sender's. */
    TABLE_SIZE = 65535,
    UNKNOWN_SENDER = 0xffff,
    /* Unsolicited writes use no posted receive, so nothing else bounds their unread entries. */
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

/* The device's defaults, and each group's own copy. */
struct behaviour {
    bool reorder;
    uint64_t random;
    int64_t timeout;
};

struct device {
    struct gid gid;
    enum rdma rdma;
    bool offers_rings, rings_taken, limits_raised;
    struct behaviour defaults;
    uint64_t random;
    int64_t now; /* read when the lock was taken */
    struct table regions, queue_pairs, handles;
    struct ibv_device verbs;
    /* A real libefa looks for its driver's mark behind the device, and refuses a call if there is none. */
    uint8_t no_driver[256];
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
    struct group group;
    uint32_t users;
};

struct region {
    struct ibv_mr verbs;
    uint64_t base; /* the address by which work requests and peers name the first byte */
    unsigned access;
};

struct handle {
    struct ibv_ah verbs;
    struct list in_peer;
    struct peer *peer;
    uint32_t users;
};

struct queue_pair {
    struct ibv_qp_ex verbs;
    struct domain *domain;
    struct group *group;
    struct ibv_qp_cap limits;
    uint32_t qkey;
    uint8_t rnr_retry;
    bool takes_unsolicited, closing;
    int64_t gives_up_at;      /* once its close is announced: when a peer that is not ready counts as unresponsive */
    uint32_t sends, receives; /* posted, and not yet read from a completion queue */
    struct list posted_receives, flows;
    /* Between wr_start and wr_complete. The caller serialises those calls, so the lock does not guard these. */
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
    struct list entries, in_channel;
    struct entry current; /* a copy, since the lock is free between start_poll and end_poll */
    uint32_t current_qp, unsolicited, users, empty_polls;
    bool armed;
};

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

/* support.c; these need no lock of their own. */
int64_t clock_now(void);
uint32_t random_below(uint64_t *state, uint32_t bound);
void *fail_with(int error);
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
int table_add(struct table *table, void *object); /* the object's number, or -1 */
void *table_get(const struct table *table, uint32_t number);
size_t vector_fill(const struct iovec *parts, int count, const void *bytes, size_t length);

/* startup.c; called without the lock. */
bool startup_from_environment(void);
void startup_queue_created(void);

/* group.c */
void group_start(struct group *group, const void *name);
void group_end(struct group *group);

/* fallback.c; it needs no lock. */
void fallback_install(struct verbs_context *context);

/* sysfs.c */
int sysfs_create(char *device_path, size_t size); /* 0, or an errno */
void sysfs_remove(void);

/* progress.c */
void device_enter(void);
bool device_enter_within(int64_t patience);
void device_leave(void);
int progress_start(void); /* 0, or an errno */
void progress_poll(bool about_to_sleep);
void progress_hand_over(void);
void progress_drain(int64_t patience);
void timer_at(int64_t deadline);
bool timer_due(int64_t deadline); /* if it is not, the timers run again when it is */

/* memory.c */
void *region_bytes(const struct domain *domain, uint32_t key, uint64_t address, uint64_t length, unsigned access);
int segments_resolve(const struct domain *domain, const struct ibv_sge *segments, int count, unsigned access,
                     uint64_t offset, uint64_t length, struct iovec *parts);

/* completion_queue.c */
void completion_add(struct entry *entry);
void completions_purge(struct ibv_cq *cq, const struct queue_pair *queue_pair);
struct ibv_cq_ex *completion_queue_create(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes);
int completion_queue_arm(struct ibv_cq *cq, int solicited_only);

/* queue_pair.c and post.c; entry points, called without the lock. */
struct ibv_qp *queue_pair_create_datagram(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes);
void post_install(struct queue_pair *queue_pair);
void post_discard_batch(struct ibv_qp_ex *qp);
int post_receives(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad);

#endif
