/* An endpoint and its address vector. */
#include <rdma/fi_cm.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "internal.h"

#define ENDLESS_RNR_RETRY 7

int endpoint_create(struct domain *domain, int transmit_size, int receive_size, bool solicited, struct fid_ep **made)
{
    int error = shared_pages_check(domain);
    if (error) {
        return error;
    }
    struct fi_info *info = domain->library->dupinfo(domain->info);
    if (!info) {
        return fail(-FI_ENOMEM, "no memory");
    }
    info->tx_attr->size = (size_t)transmit_size;
    info->rx_attr->size = (size_t)receive_size;
    if (solicited) {
        info->mode |= FI_RX_CQ_DATA;
        info->rx_attr->mode |= FI_RX_CQ_DATA;
    }
    handlers_save();
    error = fi_endpoint(domain->domain, info, made, NULL);
    handlers_restore();
    domain->library->freeinfo(info);
    if (error) {
        *made = NULL;
        return fail_call(domain->library, error, "fi_endpoint");
    }
    return 0;
}

static atomic_uint serial;

/* Each class loader has its own copy of this library, and their numbers must not meet. */
__attribute__((constructor)) static void start_serial_at_random(void)
{
    unsigned first;
    if (getrandom(&first, sizeof first, 0) == sizeof first) {
        serial = first;
    }
}

/* The name that shm would choose, but with a number that all copies of libfabric in this process count together. */
static int name_uniquely(struct endpoint *endpoint)
{
    char name[64];
    int length = snprintf(name, sizeof name, "fi_shm://%d:%u:%u", getpid(), getuid(), atomic_fetch_add(&serial, 1));
    int error = fi_setname(&endpoint->endpoint->fid, name, (size_t)length + 1);
    return error ? fail_call(endpoint->domain->library, error, "fi_setname") : 0;
}

static int bind_to(struct endpoint *endpoint, struct fid *object, uint64_t flags)
{
    int error = fi_ep_bind(endpoint->endpoint, object, flags);
    return error ? fail_call(endpoint->domain->library, error, "fi_ep_bind") : 0;
}

static int bind_all(struct endpoint *endpoint, struct queue *transmits, struct queue *receives)
{
    int error = bind_to(endpoint, &endpoint->addresses->fid, 0);
    /* Without an event queue, EFA calls abort() for an error that belongs to no operation. */
    error = error ? error : bind_to(endpoint, &endpoint->domain->events->fid, 0);
    if (transmits == receives) {
        return error ? error : bind_to(endpoint, &transmits->queue->fid, FI_TRANSMIT | FI_RECV);
    }
    error = error ? error : bind_to(endpoint, &transmits->queue->fid, FI_TRANSMIT);
    return error ? error : bind_to(endpoint, &receives->queue->fid, FI_RECV);
}

int64_t ofi4j_endpoint_open(int64_t handle, int64_t transmit_queue, int64_t receive_queue, int32_t transmit_size,
                            int32_t receive_size, int32_t solicited_writes)
{
    struct domain *domain = POINTER(handle);
    struct endpoint *endpoint = calloc(1, sizeof *endpoint);
    if (!endpoint) {
        return fail(-FI_ENOMEM, "no memory");
    }
    endpoint->domain = domain;
    endpoint->transmits = POINTER(transmit_queue);
    endpoint->receives = POINTER(receive_queue);
    endpoint->transmit_size = (size_t)transmit_size;
    endpoint->solicited_writes = solicited_writes;
    struct fi_av_attr attributes = {.type = FI_AV_TABLE};
    int error = fi_av_open(domain->domain, &attributes, &endpoint->addresses, NULL);
    if (error) {
        free(endpoint);
        return fail_call(domain->library, error, "fi_av_open");
    }
    endpoint->next = domain->endpoints;
    domain->endpoints = endpoint;
    error = endpoint_create(domain, transmit_size, receive_size, solicited_writes, &endpoint->endpoint);
    error = error || domain->kind != OFI4J_SHM ? error : name_uniquely(endpoint);
    error = error ? error : bind_all(endpoint, POINTER(transmit_queue), POINTER(receive_queue));
    if (error) {
        ofi4j_endpoint_close(HANDLE(endpoint));
        return error;
    }
    return HANDLE(endpoint);
}

int32_t ofi4j_endpoint_count(int64_t endpoint, int64_t counter, int32_t kind)
{
    static const uint64_t flags[] = {FI_SEND, FI_RECV, FI_WRITE, FI_READ};
    struct endpoint *counted = POINTER(endpoint);
    counted->counts_writes |= kind == OFI4J_WRITE;
    /* libfabric would count what spills as a success, and the bridge's own transmits and probes as the program's. */
    const struct domain *domain = counted->domain;
    if (domain->efa || (domain->options & OFI4J_SUBDOMAIN) || (kind == OFI4J_RECEIVE && spills(domain)) ||
        (kind == OFI4J_READ && domain->kind == OFI4J_EFA_DIRECT)) {
        counted->counters[kind] = POINTER(counter);
        return 1;
    }
    return bind_to(counted, &((struct fid_cntr *)POINTER(counter))->fid, flags[kind]);
}

static int set_option(struct endpoint *endpoint, int option, const void *value, size_t size, const char *name)
{
    int error = fi_setopt(&endpoint->endpoint->fid, FI_OPT_ENDPOINT, option, value, size);
    return error ? fail_call(endpoint->domain->library, error, name) : 0;
}

static int set_minimum(struct endpoint *endpoint, int32_t bytes)
{
    size_t minimum = (size_t)bytes;
    return set_option(endpoint, FI_OPT_MIN_MULTI_RECV, &minimum, sizeof minimum, "the multi-receive minimum");
}

int32_t ofi4j_endpoint_enable(int64_t handle, int32_t rnr_retry, int32_t multi_receive_minimum, int32_t homogeneous)
{
    struct endpoint *endpoint = POINTER(handle);
    const struct domain *domain = endpoint->domain;
    /* A packet that the device retries for ever would hold up a close. libfabric retries it too. */
    bool retries_itself = domain->efa && (domain->options & OFI4J_RESOURCE_MANAGEMENT);
    const size_t retry = (size_t)(retries_itself && rnr_retry == ENDLESS_RNR_RETRY ? rnr_retry - 1 : rnr_retry);
    const bool yes = true, no = false;
    int error = 0;
    /* The shm of 1.x keeps the minimum in a receive context that only fi_enable makes, and crashes before. */
    bool minimum_last = domain->options & OFI4J_EARLY_SHM;
    if (domain->facts[OFI4J_HAS_MULTI_RECEIVE] && !minimum_last) {
        error = set_minimum(endpoint, multi_receive_minimum);
    }
    if (!error && is_efa(domain->kind) && rnr_retry >= 0) {
        error = set_option(endpoint, OPTION_RNR_RETRY, &retry, sizeof retry, "the RNR retry count");
    }
    if (!error && is_efa(domain->kind) && homogeneous) {
        error = set_option(endpoint, OPTION_HOMOGENEOUS_PEERS, &yes, sizeof yes, "homogeneous peers");
    }
    /* On efa a write with data then takes one of libfabric's buffers, so no peer can overflow the device's queue. */
    bool solicited = endpoint->solicited_writes || domain->kind == OFI4J_EFA;
    if (!error && solicited && !(domain->options & OFI4J_NO_SOLICITED_OPTION)) {
        error = set_option(endpoint, OPTION_UNSOLICITED_WRITE_RECEIVE, &no, sizeof no, "solicited writes");
    }
    if (error) {
        return error;
    }
    error = fi_enable(endpoint->endpoint);
    if (error) {
        return fail_call(domain->library, error, "fi_enable");
    }
    soft_endpoint_enabled(endpoint);
    error = domain->efa ? efa_endpoint_open(endpoint, (size_t)multi_receive_minimum) : shared_pages_reserve(endpoint);
    return !error && minimum_last ? set_minimum(endpoint, multi_receive_minimum) : error;
}

int32_t ofi4j_endpoint_address(int64_t handle, void *bytes, int32_t room)
{
    struct endpoint *endpoint = POINTER(handle);
    size_t length = (size_t)room;
    int error = fi_getname(&endpoint->endpoint->fid, bytes, &length);
    return error ? fail_call(endpoint->domain->library, error, "fi_getname") : (int32_t)length;
}

int32_t ofi4j_endpoint_insert(int64_t handle, const void *bytes)
{
    struct endpoint *endpoint = POINTER(handle);
    if (endpoint->efa) {
        return efa_insert(endpoint->efa, bytes);
    }
    fi_addr_t index = FI_ADDR_NOTAVAIL;
    int count = fi_av_insert(endpoint->addresses, bytes, 1, &index, 0, NULL);
    if (count == 1 && index <= INT32_MAX) {
        return (int32_t)index;
    }
    return fail_call(endpoint->domain->library, count < 0 ? count : -FI_EADDRNOTAVAIL, "fi_av_insert");
}

int32_t ofi4j_endpoint_remove(int64_t handle, int32_t index)
{
    struct endpoint *endpoint = POINTER(handle);
    fi_addr_t address = (fi_addr_t)index;
    if (endpoint->efa) {
        efa_remove(endpoint->efa, address);
        return 0;
    }
    int error = fi_av_remove(endpoint->addresses, &address, 1, 0);
    return error ? fail_call(endpoint->domain->library, error, "fi_av_remove") : 0;
}

int32_t ofi4j_endpoint_cancel(int64_t handle, int64_t token)
{
    struct endpoint *endpoint = POINTER(handle);
    if (endpoint->efa) {
        return efa_cancel(endpoint->efa, token);
    }
    return (int32_t)fi_cancel(&endpoint->endpoint->fid, context_name(context_of(endpoint->domain, token)));
}

int32_t ofi4j_endpoint_owes(int64_t handle)
{
    struct endpoint *endpoint = POINTER(handle);
    if (!endpoint->efa || !efa_owes(endpoint->efa)) {
        return 0;
    }
    soft_announce_close(endpoint->endpoint);
    return 1;
}

int32_t ofi4j_endpoint_close(int64_t handle)
{
    struct endpoint *endpoint = POINTER(handle);
    if (endpoint->endpoint && endpoint->domain->kind == OFI4J_EFA) {
        soft_announce_close(endpoint->endpoint);
    }
    if (endpoint->endpoint && endpoint->transmits && endpoint->domain->kind == OFI4J_TCP) {
        listener_stop(endpoint);
    }
    if (endpoint->efa) {
        efa_endpoint_prepare_close(endpoint->efa);
    }
    int error = 0;
    if (endpoint->endpoint) {
        error = endpoint->domain->work_lists ? work_lists_close_endpoint(endpoint->domain, endpoint->endpoint)
                                             : fi_close(&endpoint->endpoint->fid);
    }
    if (endpoint->efa) {
        efa_endpoint_closed(endpoint->efa);
    }
    /* EFA would free an address vector that is still bound. */
    error = error ? error : fi_close(&endpoint->addresses->fid);
    struct endpoint **link = &endpoint->domain->endpoints;
    while (*link != endpoint) {
        link = &(*link)->next;
    }
    *link = endpoint->next;
    free(endpoint);
    return error;
}
