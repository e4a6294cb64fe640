/* What the shim's files share. */
#ifndef OFI4J_SHIM_INTERNAL_H
#define OFI4J_SHIM_INTERNAL_H

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/uio.h>

#include "../soft-device/list.h"
#include "ofi4j_shim.h"

#define HANDLE(pointer) ((int64_t)(intptr_t)(pointer))
#define POINTER(handle) ((void *)(intptr_t)(handle))

/* Numbers that the headers of 1.17 lack. They are part of libfabric's binary interface. */
#define EFA_OPTION(number) (-(0xefa << 16) + (number))
enum {
    OPTION_MAX_MESSAGE_SIZE = 12,
    OPTION_MAX_RMA_SIZE = 14,
    OPTION_INJECT_MESSAGE_SIZE = 16,
    OPTION_INJECT_RMA_SIZE = 18,
    OPTION_RNR_RETRY = EFA_OPTION(0),
    OPTION_EMULATED_READ = EFA_OPTION(1),
    OPTION_EMULATED_WRITE = EFA_OPTION(2),
    OPTION_HOMOGENEOUS_PEERS = EFA_OPTION(7),
    OPTION_UNSOLICITED_WRITE_RECEIVE = EFA_OPTION(8)
};
#define FLAG_DMABUF (1ULL << 40)
#define FLAG_HIGH_PPS (1ULL << 60)
#define PROGRESS_CONTROL_UNIFIED ((enum fi_progress)3)

#define MAX_SEGMENTS 4
#define SLOTS (1 << 22) /* Request.SLOT_BITS */
#define SLOTS_IN_CHUNK 256
#define MAX_INJECTED 256

/* All else in libfabric is reached through the objects that these give. */
struct library {
    uint32_t version;
    int (*getinfo)(uint32_t, const char *, const char *, uint64_t, const struct fi_info *, struct fi_info **);
    struct fi_info *(*dupinfo)(const struct fi_info *);
    void (*freeinfo)(struct fi_info *);
    int (*fabric)(struct fi_fabric_attr *, struct fid_fabric **, void *);
    const char *(*strerror)(int);
    char release[64];
    int options; /* enum ofi4j_library_option */
};

/* An operation's context. It outlives the operation, so a provider's late or second entry finds valid memory. */
struct context {
    struct fi_context2 provider;
    int64_t token;
    uintptr_t start; /* of the first segment */
    int16_t kind;
    bool multi_receive;
    bool by_token, ended; /* see context_name() */
    /* See spill.c. */
    bool spills;
    bool hides_entry; /* the next one is that of a claim which the program did not ask for */
    size_t capacity;
    struct fid_cntr *counter; /* set if the shim counts it, and not libfabric */
    bool is_probe;
    /* See efa/transmits.c. */
    struct list link;
    struct peer *peer;
    uint64_t post;
    uint32_t id;
    uint16_t further_packets;
    bool has_parts, has_steps; /* it takes several packets; that, or an answer */
};

/*
 * What the provider gets as an operation's context. efa can report a receive a second time, when its last packet to the
 * sender fails. The context may serve another operation by then, so efa gets the token itself, marked by an odd value.
 */
static inline void *context_name(struct context *context)
{
    return context->by_token ? (void *)((uintptr_t)context->token << 1 | 1) : context;
}

struct domain {
    const struct library *library;
    enum ofi4j_fabric kind;
    int options;         /* enum ofi4j_domain_option */
    bool names_by_token; /* see context_name() */
    bool injects;        /* see may_inject() */
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_eq *events;
    struct fid_domain *domain;
    int64_t facts[OFI4J_FACTS];
    struct context unreported;     /* see write_then_data() */
    struct endpoint *endpoints;    /* those that are open */
    struct work_lists *work_lists; /* see work_lists.c */
    struct efa_domain *efa;        /* with OFI4J_SERVES_PEERS */
    struct context *_Atomic contexts[SLOTS / SLOTS_IN_CHUNK];
};

struct queue {
    struct domain *domain;
    struct fid_cq *queue;
    bool direct; /* efa-direct has no tagged format, and lets a write with data use a receive */

    /* The tokens of the sends that ended in their post. A read gives them before libfabric's entries. */
    int64_t injected[MAX_INJECTED];
    uint32_t injected_given, injected_added;
    /* The last read left nothing in libfabric's queue. Otherwise nothing is injected, or those entries could starve. */
    bool drained;
    /* See efa/progress.c. */
    struct ofi4j_record *own;
    size_t own_start, own_end, own_room;
    atomic_bool has_own, has_lost_records, has_reader, needs_review;
};

struct endpoint {
    struct domain *domain;
    struct endpoint *next;
    struct fid_ep *endpoint;
    struct fid_av *addresses;
    struct queue *transmits, *receives;
    size_t transmit_size;
    struct efa_endpoint *efa;
    struct fid_cntr *counters[OFI4J_READ + 1]; /* those that the shim raises as it reads the entries, by kind */
    bool solicited_writes, counts_writes;
    struct iovec segments[MAX_SEGMENTS];
    void *descriptors[MAX_SEGMENTS];
};

static inline bool is_efa(enum ofi4j_fabric fabric)
{
    return fabric == OFI4J_EFA || fabric == OFI4J_EFA_DIRECT;
}

/* Both set ofi4j_cause() and return the error. */
int fail(int error, const char *words);
int fail_call(const struct library *library, int error, const char *call);

/* Between these two, libfabric may install signal handlers; the second puts the JVM's back. They do not nest. */
void handlers_save(void);
void handlers_restore(void);

/* They bracket a blocking call, so that the process's exit does not run libfabric's destructor under it. */
void blocking_begin(void);
void blocking_end(void);

/* Anonymous memory at a multiple of the alignment, which is a multiple of a page; or NULL. */
void *map_aligned(size_t bytes, size_t alignment, int protection);

/* All that a library offers for a fabric. The caller frees the list. */
int info_find(const struct library *library, enum ofi4j_fabric fabric, const char *device, const char *bind,
              int options, struct fi_info **list);

/* An endpoint that is not bound to anything yet. */
int endpoint_create(struct domain *domain, int transmit_size, int receive_size, bool solicited, struct fid_ep **made);

/* On the soft device, these make a domain's queue pairs a group, which has the domain's handle as its name. */
int soft_domain_opened(struct domain *domain);
void soft_endpoint_enabled(struct endpoint *endpoint);
void soft_domain_closed(struct domain *domain);

/* Tells the soft device, if it is loaded, that an efa endpoint is about to close. */
void soft_announce_close(struct fid_ep *endpoint);

/* Makes a tcp endpoint safe to close. */
void listener_stop(struct endpoint *endpoint);

/* Whether the domain's receives need spill.c. */
static inline bool spills(const struct domain *domain)
{
    return domain->options & OFI4J_SPILLS;
}

/* Address space for bytes that nobody wants. The second call gives back the pages of so many that have landed. */
struct iovec spill_room(void);
void spill_forget(size_t bytes);
/* Puts room for any message behind the endpoint's segments, and returns their new count. */
size_t spill_append(struct endpoint *endpoint, struct context *context, size_t segments);

/* Corrects the record of a receive that libfabric takes for a success, and counts each one but a cancelled one. */
void spill_settle(const struct context *context, struct ofi4j_record *record);

/* Allocates the chunk of contexts that holds a slot. */
struct context *context_add(struct domain *domain, uint32_t slot);

/* The context of a token, or NULL if there is no memory for it. */
static inline struct context *context_of(struct domain *domain, int64_t token)
{
    uint32_t slot = (uint32_t)token % SLOTS;
    struct context *chunk = domain->contexts[slot / SLOTS_IN_CHUNK];
    return chunk ? chunk + slot % SLOTS_IN_CHUNK : context_add(domain, slot);
}

/* Before fi_endpoint and after fi_enable, they make sure of the pages of an endpoint's file in /dev/shm, if it has one.
 */
int shared_pages_check(const struct domain *domain);
int shared_pages_reserve(const struct endpoint *endpoint);
void stale_files_remove(void);

/*
 * Makes the library that holds an address call a replacement in place of a function that it imports. The address of
 * that function is stored first.
 */
void import_replace(const void *inside_library, const char *name, void *replacement, void **original);

/* Installs the hooks that the library's options ask for. */
void verbs_hooks_install(const struct library *library);

/* Between these two, this thread's registrations get no right beyond access. The second tells whether one was seen. */
void verbs_narrow_begin(int32_t access);
bool verbs_narrow_end(void);

/* Finds the lists of a domain that has just opened. It returns 0 or an error. */
int work_lists_find(struct domain *domain);

/* Closes an endpoint of such a domain. */
int work_lists_close_endpoint(struct domain *domain, struct fid_ep *endpoint);

/* The hook of ibv_destroy_qp calls it. */
void work_lists_unlink(void);
/* Takes a link out of the domain's lists if it is in one, and makes a further removal harmless. */
void work_lists_remove(struct domain *domain, void *link);

static inline void count_end(struct fid_cntr *counter, int error)
{
    if (counter) {
        (error ? fi_cntr_adderr : fi_cntr_add)(counter, 1);
    }
}

#include "efa/calls.h"

#endif
