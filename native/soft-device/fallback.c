/*
 * What happens in a verb that this device has never heard of. It binds to the real libibverbs, which calls through a
 * private table of the context. A table made by that same library for a driver with no operations refuses every verb,
 * each in the way of its own type.
 */
#include "device.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

/* How each of rdma-core's drivers gets its context: see libibverbs/driver.h. It is never freed. */
typedef struct verbs_context *context_maker(struct ibv_device *device, int command_fd, size_t size, void *offset,
                                            uint32_t driver);

enum { MAX_CONTEXT_BYTES = 4096 };

static const struct verbs_context *make_driverless_context(void)
{
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    context_maker *make = library ? (context_maker *)dlsym(library, "_verbs_init_and_alloc_context") : NULL;
    struct ibv_device *any = &device.adapters[0].verbs;
    struct verbs_context *made = make ? make(any, -1, MAX_CONTEXT_BYTES, NULL, 0) : NULL;
    /* Its structure may be longer or shorter than that of our headers, but ends in the same members. */
    for (struct ibv_device **word = (void *)made; made && (char *)word < (char *)made + MAX_CONTEXT_BYTES; word++) {
        if (*word == any) {
            return OWNER(word, struct verbs_context, context.device);
        }
    }
    return NULL;
}

static int refuse_poll(struct ibv_cq *cq, int count, struct ibv_wc *entries)
{
    (void)cq;
    (void)count;
    (void)entries;
    return -EOPNOTSUPP;
}

static int refuse_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad)
{
    (void)qp;
    *bad = request;
    return EOPNOTSUPP;
}

void fallback_install(struct verbs_context *context)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const struct verbs_context *driverless;
    pthread_mutex_lock(&lock);
    driverless = driverless ? driverless : make_driverless_context();
    context->priv = driverless ? driverless->priv : NULL;
    pthread_mutex_unlock(&lock);
    /* verbs.h calls these without a check. */
    context->context.ops.poll_cq = refuse_poll;
    context->context.ops.post_send = refuse_send;
}
