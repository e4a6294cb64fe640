/*
 * Stands between an old libfabric and rdma-core, for faults that no call of libfabric's own can avoid. The hooks use
 * only rdma-core's binary interface, so the shim builds without its headers.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { VERBS_LOCAL_WRITE = 1, VERBS_REMOTE_WRITE = 1 << 1 };
enum { RDMA_CORE, SOFT_DEVICE, IMPLEMENTATIONS };
#define GID_BYTES 16

static struct verbs {
    void *(*reg_mr)(void *pd, void *address, size_t length, int access);
    void *(*reg_mr_iova2)(void *pd, void *address, size_t length, uint64_t iova, unsigned access);
    void *(*reg_dmabuf_mr)(void *pd, uint64_t offset, size_t length, uint64_t iova, int fd, int access);
    void *(*create_ah)(void *pd, void *attributes);
    int (*destroy_ah)(void *handle);
    int (*destroy_qp)(void *queue_pair);
} originals[IMPLEMENTATIONS];

static _Thread_local struct {
    int withheld;
    bool seen;
} narrowing;

void verbs_narrow_begin(int32_t access)
{
    narrowing.withheld =
        (access & OFI4J_LOCAL_WRITE ? 0 : VERBS_LOCAL_WRITE) | (access & OFI4J_REMOTE_WRITE ? 0 : VERBS_REMOTE_WRITE);
    narrowing.seen = false;
}

bool verbs_narrow_end(void)
{
    narrowing.withheld = 0;
    return narrowing.seen;
}

static int narrow(int access)
{
    narrowing.seen = true;
    return access & ~narrowing.withheld;
}

/* An address handle, which all users of one protection domain and host share. */
struct shared_handle {
    struct shared_handle *next;
    void *pd, *handle;
    uint8_t gid[GID_BYTES];
    size_t users;
};

static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_handle *handles;

/* The attributes begin with the GID. */
static void *take_handle(const struct verbs *verbs, void *pd, void *attributes)
{
    pthread_mutex_lock(&handles_lock);
    struct shared_handle *shared = handles;
    while (shared && (shared->pd != pd || memcmp(shared->gid, attributes, GID_BYTES) != 0)) {
        shared = shared->next;
    }
    if (!shared && (shared = malloc(sizeof *shared))) {
        *shared = (struct shared_handle){.next = handles, .pd = pd, .handle = verbs->create_ah(pd, attributes)};
        memcpy(shared->gid, attributes, GID_BYTES);
        handles = shared->handle ? shared : handles;
    }
    int error = errno;
    void *handle = shared ? shared->handle : NULL;
    if (handle) {
        shared->users++;
    } else {
        free(shared);
    }
    pthread_mutex_unlock(&handles_lock);
    errno = error;
    return handle;
}

static int give_handle_back(const struct verbs *verbs, void *handle)
{
    pthread_mutex_lock(&handles_lock);
    struct shared_handle **link = &handles;
    while (*link && (*link)->handle != handle) {
        link = &(*link)->next;
    }
    struct shared_handle *shared = *link;
    int error = 0;
    if (!shared || --shared->users == 0) {
        error = verbs->destroy_ah(handle);
        *link = shared ? shared->next : NULL;
        free(shared);
    }
    pthread_mutex_unlock(&handles_lock);
    return error;
}

/* A hook has no argument that tells whose verbs it stands before, so each implementation has its own. */
#define HOOKS(of) \
    static void *reg_mr_##of(void *pd, void *address, size_t length, int access) \
    { \
        return originals[of].reg_mr(pd, address, length, narrow(access)); \
    } \
    static void *reg_mr_iova2_##of(void *pd, void *address, size_t length, uint64_t iova, unsigned access) \
    { \
        return originals[of].reg_mr_iova2(pd, address, length, iova, (unsigned)narrow((int)access)); \
    } \
    static void *reg_dmabuf_mr_##of(void *pd, uint64_t offset, size_t length, uint64_t iova, int fd, int access) \
    { \
        return originals[of].reg_dmabuf_mr(pd, offset, length, iova, fd, narrow(access)); \
    } \
    static void *create_ah_##of(void *pd, void *attributes) \
    { \
        return take_handle(&originals[of], pd, attributes); \
    } \
    static int destroy_ah_##of(void *handle) \
    { \
        return give_handle_back(&originals[of], handle); \
    } \
    static int destroy_qp_##of(void *queue_pair) \
    { \
        work_lists_unlink(); \
        return originals[of].destroy_qp(queue_pair); \
    } \
    static const struct verbs hooks_##of = {reg_mr_##of,    reg_mr_iova2_##of, reg_dmabuf_mr_##of, \
                                            create_ah_##of, destroy_ah_##of,   destroy_qp_##of};

HOOKS(RDMA_CORE)
HOOKS(SOFT_DEVICE)

void verbs_hooks_install(const struct library *library)
{
    bool soft = library->options & OFI4J_ON_SOFT_DEVICE;
    const struct verbs *hooks = soft ? &hooks_SOFT_DEVICE : &hooks_RDMA_CORE;
    struct verbs *verbs = &originals[soft ? SOFT_DEVICE : RDMA_CORE];
#define HOOK(verb) import_replace(library->getinfo, "ibv_" #verb, hooks->verb, (void **)&verbs->verb)
    if (library->options & OFI4J_NARROW_ACCESS) {
        HOOK(reg_mr);
        HOOK(reg_mr_iova2);
        HOOK(reg_dmabuf_mr);
    }
    if (library->options & OFI4J_SHARE_ADDRESS_HANDLES) {
        HOOK(destroy_ah);
        HOOK(create_ah);
    }
    if (library->options & OFI4J_UNLINK_AT_CLOSE) {
        HOOK(destroy_qp);
    }
}
