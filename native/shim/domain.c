/* A domain with its fabric and event queue, and what it can do. */
#include <rdma/fi_atomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define EVENT_QUEUE_SIZE 256
#define PROBE_DEPTH 16

static int64_t capped(size_t size)
{
    return size > INT64_MAX ? INT64_MAX : (int64_t)size;
}

static int64_t segments(size_t limit)
{
    return limit > MAX_SEGMENTS ? MAX_SEGMENTS : (int64_t)limit;
}

static void learn_from_info(struct domain *domain)
{
    const struct fi_info *info = domain->info;
    int64_t *facts = domain->facts;
    bool rma = info->caps & FI_RMA;
    facts[OFI4J_HAS_TAGGED] = !!(info->caps & FI_TAGGED);
    facts[OFI4J_HAS_DIRECTED_RECEIVE] = !!(info->caps & FI_DIRECTED_RECV);
    facts[OFI4J_HAS_MULTI_RECEIVE] = !!(info->caps & FI_MULTI_RECV);
    facts[OFI4J_HAS_SOURCE] = !!(info->caps & FI_SOURCE);
    facts[OFI4J_HAS_RMA] = rma;
    facts[OFI4J_HAS_ATOMICS] = (info->caps & FI_ATOMIC) && (domain->options & OFI4J_ATOMICS);
    facts[OFI4J_HAS_ORDERED_SENDS] = !!(info->tx_attr->msg_order & FI_ORDER_SAS);
    facts[OFI4J_HAS_ORDERED_ATOMICS] = facts[OFI4J_HAS_ATOMICS] && (info->tx_attr->msg_order & FI_ORDER_ATOMIC_WAW);
    /* efa has buffers of its own for a device that needs a receive. */
    facts[OFI4J_HAS_UNSOLICITED_WRITES] = rma && !(domain->kind == OFI4J_EFA_DIRECT && (info->mode & FI_RX_CQ_DATA));
    facts[OFI4J_HAS_VIRTUAL_ADDRESSES] = !!(info->domain_attr->mr_mode & FI_MR_VIRT_ADDR);
    facts[OFI4J_MESSAGE_SIZE] = capped(info->ep_attr->max_msg_size);
    facts[OFI4J_RMA_SIZE] = rma ? facts[OFI4J_MESSAGE_SIZE] : 0;
    facts[OFI4J_INJECT_SIZE] = capped(info->tx_attr->inject_size);
    facts[OFI4J_INJECT_RMA_SIZE] = rma ? facts[OFI4J_INJECT_SIZE] : 0;
    facts[OFI4J_SEND_SEGMENTS] = segments(info->tx_attr->iov_limit);
    facts[OFI4J_RECEIVE_SEGMENTS] = segments(info->rx_attr->iov_limit) - spills(domain);
    facts[OFI4J_TRANSMIT_DEPTH] = capped(info->tx_attr->size) / (domain->options & OFI4J_SPLITS_DATA ? 2 : 1);
    facts[OFI4J_RECEIVE_DEPTH] = capped(info->rx_attr->size);
}

static void read_size(struct fid_ep *endpoint, int option, int64_t *fact)
{
    size_t value, length = sizeof value;
    if (fi_getopt(&endpoint->fid, FI_OPT_ENDPOINT, option, &value, &length) == 0) {
        *fact = capped(value);
    }
}

static bool is_done_by_device(struct fid_ep *endpoint, int emulated_option)
{
    bool emulated;
    size_t length = sizeof emulated;
    return fi_getopt(&endpoint->fid, FI_OPT_ENDPOINT, emulated_option, &emulated, &length) == 0 && !emulated;
}

/* EFA tells its true limits, and what it emulates, only through an endpoint's options. */
static int learn_from_endpoint(struct domain *domain)
{
    int64_t *facts = domain->facts;
    struct fid_ep *probe;
    int error = endpoint_create(domain, PROBE_DEPTH, PROBE_DEPTH, false, &probe);
    if (error) {
        return error;
    }
    read_size(probe, OPTION_MAX_MESSAGE_SIZE, &facts[OFI4J_MESSAGE_SIZE]);
    read_size(probe, OPTION_INJECT_MESSAGE_SIZE, &facts[OFI4J_INJECT_SIZE]);
    if (facts[OFI4J_HAS_RMA]) {
        read_size(probe, OPTION_MAX_RMA_SIZE, &facts[OFI4J_RMA_SIZE]);
        read_size(probe, OPTION_INJECT_RMA_SIZE, &facts[OFI4J_INJECT_RMA_SIZE]);
        facts[OFI4J_HAS_DEVICE_READ] = is_done_by_device(probe, OPTION_EMULATED_READ);
        facts[OFI4J_HAS_DEVICE_WRITE] = is_done_by_device(probe, OPTION_EMULATED_WRITE);
    }
    error = fi_close(&probe->fid);
    return error ? fail_call(domain->library, error, "fi_close") : 0;
}

/* The provider itself if it serves reliable datagrams, and otherwise the first layering, such as tcp;ofi_rxm. */
static const struct fi_info *best_of(const struct fi_info *list)
{
    for (const struct fi_info *info = list; info; info = info->next) {
        if (!strchr(info->fabric_attr->prov_name, ';')) {
            return info;
        }
    }
    return list;
}

static int open_parts(struct domain *domain)
{
    const struct library *library = domain->library;
    int error = library->fabric(domain->info->fabric_attr, &domain->fabric, NULL);
    if (error) {
        domain->fabric = NULL;
        return fail_call(library, error, "fi_fabric");
    }
    struct fi_eq_attr attributes = {.size = EVENT_QUEUE_SIZE, .wait_obj = FI_WAIT_NONE};
    error = fi_eq_open(domain->fabric, &attributes, &domain->events, NULL);
    if (error) {
        domain->events = NULL;
        return fail_call(library, error, "fi_eq_open");
    }
    error = fi_domain(domain->fabric, domain->info, &domain->domain, NULL);
    if (error) {
        domain->domain = NULL;
        return fail_call(library, error, "fi_domain");
    }
    return 0;
}

int64_t ofi4j_domain_open(int64_t handle, int32_t fabric, const char *device, const char *bind, int32_t options)
{
    const struct library *library = POINTER(handle);
    struct fi_info *list;
    int error = info_find(library, fabric, device, bind, options, &list);
    if (error) {
        return error;
    }
    struct domain *domain = calloc(1, sizeof *domain);
    struct fi_info *info = domain ? library->dupinfo(best_of(list)) : NULL;
    library->freeinfo(list);
    if (!info) {
        free(domain);
        return fail(-FI_ENOMEM, "no memory");
    }
    domain->library = library;
    domain->kind = fabric;
    domain->info = info;
    domain->options = options;
    domain->injects = fabric == OFI4J_SHM && (options & OFI4J_NEVER_BLOCKS) && !(options & OFI4J_EARLY_SHM);
    domain->names_by_token = fabric == OFI4J_EFA && !(info->mode & (FI_CONTEXT | FI_CONTEXT2));
    if (domain->injects) {
        /* This drops the last lock of a read, on the queue's list of endpoints. fi_getinfo ignores it as a hint. */
        info->domain_attr->control_progress = PROGRESS_CONTROL_UNIFIED;
    }
    if (fabric == OFI4J_SHM) {
        stale_files_remove();
    }
    learn_from_info(domain);
    handlers_save();
    error = open_parts(domain);
    handlers_restore();
    error = error ? error : soft_domain_opened(domain);
    if (!error && fabric == OFI4J_EFA && (library->options & OFI4J_UNLINK_AT_CLOSE)) {
        error = work_lists_find(domain);
    }
    if (!error && is_efa(fabric)) {
        error = learn_from_endpoint(domain);
    }
    if (!error && (options & OFI4J_SERVES_PEERS)) {
        error = efa_domain_open(domain);
    }
    if (error) {
        ofi4j_domain_close(HANDLE(domain));
        return error;
    }
    return HANDLE(domain);
}

int64_t ofi4j_domain_fact(int64_t domain, int32_t fact)
{
    return ((struct domain *)POINTER(domain))->facts[fact];
}

const char *ofi4j_domain_device(int64_t domain)
{
    return ((struct domain *)POINTER(domain))->info->domain_attr->name;
}

const char *ofi4j_domain_provider(int64_t domain)
{
    return ((struct domain *)POINTER(domain))->info->fabric_attr->prov_name;
}

int32_t ofi4j_domain_atomic_limit(int64_t handle, int32_t operation, int32_t type)
{
    struct domain *domain = POINTER(handle);
    struct fi_atomic_attr attributes = {0};
    uint64_t flags = operation >= FI_CSWAP ? FI_COMPARE_ATOMIC : FI_FETCH_ATOMIC;
    if (fi_query_atomic(domain->domain, (enum fi_datatype)type, (enum fi_op)operation, &attributes, flags)) {
        return 0;
    }
    return attributes.count > INT32_MAX ? INT32_MAX : (int32_t)attributes.count;
}

const char *ofi4j_domain_event(int64_t handle)
{
    static _Thread_local char words[160];
    struct domain *domain = POINTER(handle);
    uint32_t event;
    char entry[256];
    ssize_t result;
    struct fi_eq_err_entry failure;
    bool has_failure;
    do {
        result = fi_eq_read(domain->events, &event, entry, sizeof entry, 0);
        failure = (struct fi_eq_err_entry){0};
        has_failure = result == -FI_EAVAIL && fi_eq_readerr(domain->events, &failure, 0) > 0;
    } while (has_failure && domain->efa && efa_is_routine(abs(failure.err), failure.prov_errno));
    if (has_failure) {
        snprintf(words, sizeof words, "%s (%d/%d)", domain->library->strerror(abs(failure.err)), failure.err,
                 failure.prov_errno);
        return words;
    }
    if (result > 0) {
        snprintf(words, sizeof words, "event %u", event);
        return words;
    }
    return NULL;
}

struct context *context_add(struct domain *domain, uint32_t slot)
{
    struct context *chunk = calloc(SLOTS_IN_CHUNK, sizeof *chunk);
    struct context *known = NULL;
    /* Posts on two queues may run side by side. */
    if (chunk && !atomic_compare_exchange_strong(&domain->contexts[slot / SLOTS_IN_CHUNK], &known, chunk)) {
        free(chunk);
        chunk = known;
    }
    return chunk ? chunk + slot % SLOTS_IN_CHUNK : NULL;
}

int32_t ofi4j_domain_close(int64_t handle)
{
    struct domain *domain = POINTER(handle);
    if (domain->efa) {
        efa_domain_close(domain->efa);
    }
    soft_domain_closed(domain);
    int error = domain->domain ? fi_close(&domain->domain->fid) : 0;
    if (error) {
        return error; /* The provider may still use the contexts, so all of it stays. */
    }
    error = domain->events ? fi_close(&domain->events->fid) : 0;
    if (!error && domain->fabric) {
        error = fi_close(&domain->fabric->fid);
    }
    for (size_t i = 0; i < SLOTS / SLOTS_IN_CHUNK; i++) {
        free(domain->contexts[i]);
    }
    domain->library->freeinfo(domain->info);
    free(domain);
    return error;
}
