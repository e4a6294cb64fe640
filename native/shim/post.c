/* Starts operations. Each ends with one record, an injected one too. */
#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include "internal.h"
#include "soft.h"

enum { OPERANDS, RESULTS, COMPARANDS };

static inline uint64_t flags_of(const struct endpoint *endpoint, int32_t kind, int32_t flags)
{
    if (flags == 0 && kind <= OFI4J_ATOMIC) {
        return FI_COMPLETION;
    }
    /* With both, efa's emulated write of the largest injected size is a long transfer, which reads the bytes later. */
    if ((flags & OFI4J_POST_INJECT) && endpoint->domain->kind == OFI4J_EFA) {
        flags &= ~OFI4J_POST_DELIVERY_COMPLETE;
    }
    return FI_COMPLETION | (flags & OFI4J_POST_DATA ? FI_REMOTE_CQ_DATA : 0) |
           (flags & OFI4J_POST_INJECT ? FI_INJECT : 0) | (flags & OFI4J_POST_MORE ? FI_MORE : 0) |
           (flags & OFI4J_POST_HIGH_PPS ? FLAG_HIGH_PPS : 0) |
           (flags & OFI4J_POST_DELIVERY_COMPLETE ? FI_DELIVERY_COMPLETE : 0) |
           (flags & OFI4J_POST_MULTI_RECEIVE ? FI_MULTI_RECV : 0) |
           (flags & (OFI4J_POST_CLAIM | OFI4J_POST_CLAIMED) ? FI_CLAIM : 0) |
           ((flags & OFI4J_POST_DISCARD) || kind == OFI4J_DISCARD ? FI_DISCARD : 0) |
           (kind == OFI4J_PEEK ? FI_PEEK : 0);
}

/* For a null descriptor in an array, efa hands its same-host peer an uninitialised one. */
static void **descriptors_of(struct endpoint *endpoint)
{
    return endpoint->descriptors[0] ? endpoint->descriptors : NULL;
}

void ofi4j_post_segment(int64_t handle, int32_t index, int64_t address, int64_t length, int64_t descriptor)
{
    struct endpoint *endpoint = POINTER(handle);
    endpoint->segments[index] = (struct iovec){POINTER(address), (size_t)length};
    endpoint->descriptors[index] = POINTER(descriptor);
}

/* It leaves the provider's part of the context alone, because a claim lives there between two posts. */
static inline struct context *begin(struct endpoint *endpoint, int32_t kind, int32_t flags, int64_t token,
                                    int64_t address, int64_t length, int64_t descriptor)
{
    soft_hint_for(endpoint->domain, OFI4J_SOFT_POSTING);
    endpoint->segments[0] = (struct iovec){POINTER(address), (size_t)length};
    endpoint->descriptors[0] = POINTER(descriptor);
    struct context *context = context_of(endpoint->domain, token);
    if (context) {
        context->token = token;
        context->start = (uintptr_t)address;
        context->kind = (int16_t)kind;
        context->multi_receive = flags & OFI4J_POST_MULTI_RECEIVE;
        context->by_token = endpoint->domain->names_by_token && kind != OFI4J_PEEK && !(flags & OFI4J_POST_CLAIMED);
        context->ended = false;
        context->spills = false;
        context->hides_entry = false;
        context->is_probe = flags & OFI4J_POST_PROBE;
        context->counter = kind <= OFI4J_READ && !context->is_probe ? endpoint->counters[kind] : NULL;
    }
    return context;
}

/*
 * shm ends a short send inside the post, and cannot fail it later. So fi_inject does the same work, and noting the
 * token is cheaper than libfabric's entry.
 */
static inline bool may_inject(const struct endpoint *endpoint, int32_t flags, int32_t segments, int64_t length)
{
    const struct queue *queue = endpoint->transmits;
    return endpoint->domain->injects && !(flags & (OFI4J_POST_DATA | OFI4J_POST_DELIVERY_COMPLETE)) && segments == 1 &&
           length <= endpoint->domain->facts[OFI4J_INJECT_SIZE] && queue->drained &&
           queue->injected_added - queue->injected_given < MAX_INJECTED;
}

static inline int32_t inject(struct endpoint *endpoint, int32_t flags, int64_t token, fi_addr_t peer, const void *bytes,
                             size_t length, uint64_t tag)
{
    ssize_t error = flags & OFI4J_POST_TAGGED ? fi_tinject(endpoint->endpoint, bytes, length, peer, tag)
                                              : fi_inject(endpoint->endpoint, bytes, length, peer);
    if (!error) {
        struct queue *queue = endpoint->transmits;
        queue->injected[queue->injected_added++ % MAX_INJECTED] = token;
    }
    return (int32_t)error;
}

/* Peeks and claims. It returns 1 if it has found a message, which util_srx.c then keeps in the context. */
static int32_t claim(struct endpoint *endpoint, struct context *context, const struct fi_msg_tagged *message)
{
    context->provider.internal[0] = NULL;
    int32_t error = (int32_t)fi_trecvmsg(endpoint->endpoint, message, FI_COMPLETION | FI_PEEK | FI_CLAIM);
    return error ? error : context->provider.internal[0] != NULL;
}

/* Discards a message by receiving it, for the reason that spill.c gives. */
static int32_t discard_by_spilling(struct endpoint *endpoint, struct context *context, struct fi_msg_tagged *message)
{
    if (context->kind == OFI4J_PEEK) {
        int32_t found = claim(endpoint, context, message);
        if (found != 1) {
            return found;
        }
        context->hides_entry = true;
    }
    message->iov_count = spill_append(endpoint, context, 0);
    return (int32_t)fi_trecvmsg(endpoint->endpoint, message, FI_COMPLETION | FI_CLAIM);
}

static int32_t post_through_efa(struct endpoint *endpoint, int32_t kind, int32_t flags, int64_t token,
                                struct fi_msg_tagged *message)
{
    if (kind != OFI4J_SEND) {
        return efa_receive(endpoint->efa, kind, flags, token, message);
    }
    const struct iovec *first = &endpoint->segments[0];
    struct context *context = begin(endpoint, kind, flags, token, HANDLE(first->iov_base), (int64_t)first->iov_len,
                                    HANDLE(endpoint->descriptors[0]));
    if (!context) {
        return -FI_ENOMEM;
    }
    message->context = context_name(context);
    message->iov_count += message->iov_count == 0;
    return efa_send(endpoint->efa, context, message, flags & OFI4J_POST_TAGGED, flags_of(endpoint, kind, flags));
}

int32_t ofi4j_post_message(int64_t handle, int32_t kind, int32_t flags, int64_t token, int32_t peer, int32_t segments,
                           int64_t address, int64_t length, int64_t descriptor, int64_t tag, int64_t ignore,
                           int32_t data)
{
    struct endpoint *endpoint = POINTER(handle);
    if (kind == OFI4J_SEND && may_inject(endpoint, flags, segments, length)) {
        return inject(endpoint, flags, token, (fi_addr_t)peer, POINTER(address), (size_t)length, (uint64_t)tag);
    }
    fi_addr_t other = peer < 0 ? FI_ADDR_UNSPEC : (fi_addr_t)peer;
    if (endpoint->efa) {
        ofi4j_post_segment(handle, 0, address, length, descriptor);
        struct fi_msg_tagged message = {
            .msg_iov = endpoint->segments,
            .desc = descriptors_of(endpoint),
            .iov_count = (size_t)segments,
            .addr = other,
            .tag = (uint64_t)tag,
            .ignore = (uint64_t)ignore,
            .data = (uint32_t)data,
        };
        return post_through_efa(endpoint, kind, flags, token, &message);
    }
    struct context *context = begin(endpoint, kind, flags, token, address, length, descriptor);
    if (!context) {
        return -FI_ENOMEM;
    }
    uint64_t native = flags_of(endpoint, kind, flags);
    /* efa reads the first descriptor whatever the count, so no bytes are one empty segment. */
    size_t count = segments == 0 ? 1 : (size_t)segments;
    if (kind == OFI4J_RECEIVE && spills(endpoint->domain)) {
        count = spill_append(endpoint, context, count);
    }
    if (flags & OFI4J_POST_TAGGED) {
        struct fi_msg_tagged message = {
            .msg_iov = endpoint->segments,
            .desc = descriptors_of(endpoint),
            .iov_count = count,
            .addr = other,
            .tag = (uint64_t)tag,
            /* tcp matches a claim by its tag too, which the API does not repeat. */
            .ignore = flags & OFI4J_POST_CLAIMED ? UINT64_MAX : (uint64_t)ignore,
            .context = context_name(context),
            .data = (uint32_t)data,
        };
        if ((flags & OFI4J_POST_CLAIM) && (endpoint->domain->kind == OFI4J_EFA || spills(endpoint->domain))) {
            return claim(endpoint, context, &message);
        }
        if ((native & FI_DISCARD) && spills(endpoint->domain) && endpoint->domain->kind == OFI4J_SHM) {
            return discard_by_spilling(endpoint, context, &message);
        }
        return (int32_t)(kind == OFI4J_SEND ? fi_tsendmsg : fi_trecvmsg)(endpoint->endpoint, &message, native);
    }
    struct fi_msg message = {
        .msg_iov = endpoint->segments,
        .desc = descriptors_of(endpoint),
        .iov_count = count,
        .addr = other,
        .context = context_name(context),
        .data = (uint32_t)data,
    };
    return (int32_t)(kind == OFI4J_SEND ? fi_sendmsg : fi_recvmsg)(endpoint->endpoint, &message, native);
}

/*
 * The tcp of 1.17 crashes if a connection ends inside an arriving write with data (rxm_handle_comp_error). So the data
 * follows in an empty write on the same connection, whose entry tells of both. The depth leaves room for it.
 */
static int32_t write_then_data(struct endpoint *endpoint, struct fi_msg_rma *message, uint64_t flags)
{
    struct fi_msg_rma bytes = *message;
    bytes.context = &endpoint->domain->unreported;
    ssize_t error = fi_writemsg(endpoint->endpoint, &bytes, FI_COMPLETION);
    if (error) {
        return (int32_t)error;
    }
    struct fi_rma_iov nothing = {.addr = message->rma_iov->addr, .key = message->rma_iov->key};
    endpoint->segments[0].iov_len = 0;
    message->rma_iov = &nothing;
    error = fi_writemsg(endpoint->endpoint, message, flags);
    return error == -FI_EAGAIN ? -FI_EIO : (int32_t)error;
}

static inline int32_t begin_access(struct endpoint *endpoint, struct context *context, int32_t peer)
{
    return !context        ? -FI_ENOMEM
           : endpoint->efa ? efa_begin_access(endpoint->efa, context, (fi_addr_t)peer)
                           : EFA_MAY_START;
}

static inline int32_t settle_access(const struct endpoint *endpoint, struct context *context, ssize_t error)
{
    return endpoint->efa ? efa_settle_post(context, error) : (int32_t)error;
}

int32_t ofi4j_post_rma(int64_t handle, int32_t kind, int32_t flags, int64_t token, int32_t peer, int64_t address,
                       int64_t length, int64_t descriptor, int64_t key, int64_t remote_address, int32_t data)
{
    struct endpoint *endpoint = POINTER(handle);
    if (endpoint->efa && (flags & OFI4J_POST_PROBE)) {
        return efa_probe(endpoint->efa, token, (fi_addr_t)peer);
    }
    struct context *context = begin(endpoint, kind, flags, token, address, length, descriptor);
    int32_t result = begin_access(endpoint, context, peer);
    if (result != EFA_MAY_START) {
        return result;
    }
    struct fi_rma_iov remote = {.addr = (uint64_t)remote_address, .len = (size_t)length, .key = (uint64_t)key};
    struct fi_msg_rma message = {
        .msg_iov = endpoint->segments,
        .desc = descriptors_of(endpoint),
        .iov_count = 1,
        .addr = (fi_addr_t)peer,
        .rma_iov = &remote,
        .rma_iov_count = 1,
        .context = context_name(context),
        .data = (uint32_t)data,
    };
    uint64_t native = flags_of(endpoint, kind, flags);
    bool splits = (endpoint->domain->options & OFI4J_SPLITS_DATA) && !endpoint->counts_writes && length > 0;
    if (splits && (flags & (OFI4J_POST_DATA | OFI4J_POST_INJECT)) == OFI4J_POST_DATA) {
        return write_then_data(endpoint, &message, native);
    }
    return settle_access(endpoint, context,
                         (kind == OFI4J_WRITE ? fi_writemsg : fi_readmsg)(endpoint->endpoint, &message, native));
}

int32_t ofi4j_post_atomic(int64_t handle, int32_t flags, int64_t token, int32_t peer, int32_t segments, int64_t address,
                          int32_t count, int64_t descriptor, int64_t key, int64_t remote_address, int32_t operation,
                          int32_t type)
{
    struct endpoint *endpoint = POINTER(handle);
    struct context *context = begin(endpoint, OFI4J_ATOMIC, flags, token, address, 0, descriptor);
    if (context) {
        context->counter = endpoint->counters[segments > RESULTS ? OFI4J_READ : OFI4J_WRITE];
    }
    int32_t result = begin_access(endpoint, context, peer);
    if (result != EFA_MAY_START) {
        return result;
    }
    struct fi_ioc local[COMPARANDS + 1];
    for (int i = 0; i <= COMPARANDS; i++) {
        local[i] = (struct fi_ioc){endpoint->segments[i].iov_base, (size_t)count};
    }
    void **descriptors = endpoint->descriptors;
    struct fi_rma_ioc remote = {.addr = (uint64_t)remote_address, .count = (size_t)count, .key = (uint64_t)key};
    struct fi_msg_atomic message = {
        .msg_iov = &local[OPERANDS],
        .desc = &descriptors[OPERANDS],
        .iov_count = 1,
        .addr = (fi_addr_t)peer,
        .rma_iov = &remote,
        .rma_iov_count = 1,
        .datatype = (enum fi_datatype)type,
        .op = (enum fi_op)operation,
        .context = context_name(context),
    };
    /*
     * A fetch ends only with its answer anyway. With the flag, efa up to 2.4 would queue it for the handshake, and read
     * the descriptors later, when they are another post's (efa_rdm_atomic.c).
     */
    uint64_t native =
        flags_of(endpoint, OFI4J_ATOMIC, segments > RESULTS ? flags & ~OFI4J_POST_DELIVERY_COMPLETE : flags);
    ssize_t error;
    if (segments > COMPARANDS) {
        error = fi_compare_atomicmsg(endpoint->endpoint, &message, &local[COMPARANDS], &descriptors[COMPARANDS], 1,
                                     &local[RESULTS], &descriptors[RESULTS], 1, native);
    } else if (segments > RESULTS) {
        error = fi_fetch_atomicmsg(endpoint->endpoint, &message, &local[RESULTS], &descriptors[RESULTS], 1, native);
    } else {
        error = fi_atomicmsg(endpoint->endpoint, &message, native);
    }
    return settle_access(endpoint, context, error);
}
