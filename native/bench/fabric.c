/*
 * One endpoint straight on libfabric, with its fastest settings: no locks, no wait object, the smallest completion
 * format, and inject where the message fits.
 */
#include "peer.h"

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH = 64, CONTEXTS = 2 * WINDOW_MAXIMUM, POLLS_BETWEEN_CLOCK_READS = 1 << 14 };

#define TIMEOUT_NANOS INT64_C(30000000000)

struct context {
    struct fi_context2 for_provider;
    size_t *count;
};

size_t transmitted, received;

static bool efa;
static struct fi_info *info;
static struct fid_fabric *fabric;
static struct fid_domain *domain;
static struct fid_av *addresses;
static struct fid_cq *queue;
static struct fid_ep *endpoint;
static fi_addr_t peer;

static struct fid_mr *region;
static void *descriptor;
static char *outgoing, *incoming;
static size_t capacity;
static struct {
    uint64_t address, key;
} remote;

static struct context contexts[CONTEXTS], *free_contexts[CONTEXTS];
static size_t free_count;

static void check(ssize_t result, const char *what)
{
    if (result < 0) {
        die(what, fi_strerror(-result));
    }
}

static void choose_provider(const char *name, bool rma)
{
    efa = strncmp(name, "efa", 3) == 0;
    bool tcp = strcmp(name, "tcp") == 0;
    struct fi_info *hints = fi_allocinfo();
    if (!hints) {
        die("fi_allocinfo", "out of memory");
    }
    hints->caps = FI_MSG | (rma ? FI_RMA : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | (rma ? FI_RX_CQ_DATA : 0);
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = efa ? FI_PROGRESS_UNSPEC : FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    hints->fabric_attr->prov_name = strdup(efa ? "efa" : name);
    hints->fabric_attr->name = efa ? strdup(name) : NULL;
    /* From 1.18 on, EFA uses the device's RDMA by default. From 1.20 on, error entries outgrow older headers. */
    uint32_t version = fi_version() < FI_VERSION(1, 18) ? fi_version() : FI_VERSION(1, 18);
    check(fi_getinfo(version, tcp ? "127.0.0.1" : NULL, NULL, tcp ? FI_SOURCE : 0, hints, &info), "fi_getinfo");
    fi_freeinfo(hints);
}

void fabric_open(const char *provider, bool rma)
{
    choose_provider(provider, rma);
    for (; free_count < CONTEXTS; free_count++) {
        free_contexts[free_count] = &contexts[free_count];
    }
    check(fi_fabric(info->fabric_attr, &fabric, NULL), "fi_fabric");
    check(fi_domain(fabric, info, &domain, NULL), "fi_domain");
    check(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL), "fi_av_open");
    struct fi_cq_attr attributes = {.size = CONTEXTS, .format = FI_CQ_FORMAT_CONTEXT, .wait_obj = FI_WAIT_NONE};
    check(fi_cq_open(domain, &attributes, &queue, NULL), "fi_cq_open");
    check(fi_endpoint(domain, info, &endpoint, NULL), "fi_endpoint");
    check(fi_ep_bind(endpoint, &addresses->fid, 0), "fi_ep_bind");
    check(fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    check(fi_enable(endpoint), "fi_enable");

    char name[256] = {0};
    check(fi_getname(&endpoint->fid, name, &(size_t){sizeof name}), "fi_getname");
    swap(name, sizeof name);
    if (fi_av_insert(addresses, name, 1, &peer, 0, NULL) != 1) {
        die("fi_av_insert", "the other process's address was refused");
    }
}

static void free_buffers(void)
{
    if (region) {
        check(fi_close(&region->fid), "fi_close");
    }
    free(outgoing);
}

void fabric_close(void)
{
    check(fi_close(&endpoint->fid), "fi_close");
    free_buffers();
    check(fi_close(&queue->fid), "fi_close");
    check(fi_close(&addresses->fid), "fi_close");
    check(fi_close(&domain->fid), "fi_close");
    check(fi_close(&fabric->fid), "fi_close");
    fi_freeinfo(info);
}

static void allocate_buffers(size_t size)
{
    size_t page = sysconf(_SC_PAGESIZE);
    free_buffers();
    capacity = (size / page + 1) * page;
    outgoing = aligned_alloc(page, 2 * capacity);
    if (!outgoing) {
        die("the buffers", "out of memory");
    }
    memset(outgoing, 1, 2 * capacity);
    incoming = outgoing + capacity;
    uint64_t rma = info->caps & FI_RMA ? FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE : 0;
    check(fi_mr_reg(domain, outgoing, 2 * capacity, FI_SEND | FI_RECV | rma, 0, 1, 0, &region, NULL), "fi_mr_reg");
    descriptor = fi_mr_desc(region);
    remote.address = info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)incoming : capacity;
    remote.key = fi_mr_key(region);
    swap(&remote, sizeof remote);
}

void fabric_prepare(size_t size)
{
    if (size >= capacity) {
        allocate_buffers(size);
    }
    transmitted = received = 0;
}

void progress(void)
{
    static uint64_t idle_polls;
    static int64_t idle_since;
    struct fi_cq_entry entries[BATCH];
    ssize_t count = fi_cq_read(queue, entries, BATCH);
    if (count == -FI_EAGAIN) {
        if (++idle_polls == POLLS_BETWEEN_CLOCK_READS) {
            idle_since = now();
        } else if (idle_polls % POLLS_BETWEEN_CLOCK_READS == 0 && now() - idle_since > TIMEOUT_NANOS) {
            die("the other process", "it has not answered for 30 seconds");
        }
        return;
    }
    if (count == -FI_EAVAIL) {
        struct fi_cq_err_entry error = {0};
        check(fi_cq_readerr(queue, &error, 0), "fi_cq_readerr");
        die("an operation failed", fi_strerror(error.err));
    }
    check(count, "fi_cq_read");
    idle_polls = 0;
    for (ssize_t i = 0; i < count; i++) {
        struct context *context = entries[i].op_context;
        ++*context->count;
        free_contexts[free_count++] = context;
    }
}

static struct context *take_context(size_t *count)
{
    struct context *context = free_contexts[--free_count];
    context->count = count;
    return context;
}

static bool is_refused(ssize_t result, const char *what)
{
    if (result == -FI_EAGAIN) {
        progress();
        return true;
    }
    check(result, what);
    return false;
}

void post_send(size_t size, bool more)
{
    /* Only EFA has a use for FI_MORE, so the others are better off injecting. */
    more = more && efa;
    if (!more && size <= info->tx_attr->inject_size) {
        while (is_refused(fi_inject(endpoint, outgoing, size, peer), "fi_inject")) {
        }
        transmitted++;
        return;
    }
    struct iovec bytes = {outgoing, size};
    struct fi_msg message = {
        .msg_iov = &bytes, .desc = &descriptor, .iov_count = 1, .addr = peer, .context = take_context(&transmitted)};
    while (is_refused(more ? fi_sendmsg(endpoint, &message, FI_MORE | FI_COMPLETION)
                           : fi_send(endpoint, outgoing, size, descriptor, peer, message.context),
                      "sending")) {
    }
}

void post_receive(size_t size)
{
    struct context *context = take_context(&received);
    while (is_refused(fi_recv(endpoint, incoming, size, descriptor, FI_ADDR_UNSPEC, context), "fi_recv")) {
    }
}

void post_rma(size_t size, bool write)
{
    struct context *context = take_context(&transmitted);
    while (is_refused(write ? fi_write(endpoint, outgoing, size, descriptor, peer, remote.address, remote.key, context)
                            : fi_read(endpoint, outgoing, size, descriptor, peer, remote.address, remote.key, context),
                      "a write or read")) {
    }
}
