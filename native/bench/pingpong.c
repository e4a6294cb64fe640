/*
 * The peer of "ofi4j bench pingpong": the same exchange between two processes, straight on libfabric, with its fastest
 * settings (no locks, no wait object, the smallest completion format, inject where the message fits).
 *
 *     ofi4j-pingpong tcp|shm|efa|efa-direct
 *
 * It prints "ready". Then each input line "SIZE TRIPS" gives the line "MEDIAN P99 MEAN", in one-way nanoseconds.
 */
#include <poll.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SIZE_MAXIMUM = 1 << 30, TRIPS_MAXIMUM = 1 << 24, BATCH = 8, POLLS_BETWEEN_CLOCK_READS = 1 << 14 };

#define SECOND INT64_C(1000000000)
#define PATIENCE (20 * SECOND)

struct trial {
    size_t size, trips;
};

static int control;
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
static size_t capacity, size, sent, received, posted;
static struct fi_context2 send_context, receive_contexts[2];

static _Noreturn void die(const char *what, const char *why)
{
    fprintf(stderr, "ofi4j-pingpong: %s: %s\n", what, why);
    exit(1);
}

static void check(ssize_t result, const char *what)
{
    if (result < 0) {
        die(what, fi_strerror(-result));
    }
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void tell(const void *bytes, size_t length)
{
    if (send(control, bytes, length, MSG_NOSIGNAL) < 0) {
        die("the other process", "it has gone");
    }
}

static void hear(void *bytes, size_t length)
{
    if (recv(control, bytes, length, 0) <= 0) {
        die("the other process", "it has gone");
    }
}

static void choose_provider(const char *name)
{
    bool efa = strncmp(name, "efa", 3) == 0, tcp = strcmp(name, "tcp") == 0;
    struct fi_info *hints = fi_allocinfo();
    if (!hints) {
        die("fi_allocinfo", "out of memory");
    }
    hints->caps = FI_MSG;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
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

static void open_endpoint(void)
{
    check(fi_fabric(info->fabric_attr, &fabric, NULL), "fi_fabric");
    check(fi_domain(fabric, info, &domain, NULL), "fi_domain");
    check(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL), "fi_av_open");
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_CONTEXT, .wait_obj = FI_WAIT_NONE};
    check(fi_cq_open(domain, &attributes, &queue, NULL), "fi_cq_open");
    check(fi_endpoint(domain, info, &endpoint, NULL), "fi_endpoint");
    check(fi_ep_bind(endpoint, &addresses->fid, 0), "fi_ep_bind");
    check(fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    check(fi_enable(endpoint), "fi_enable");

    char name[256] = {0};
    check(fi_getname(&endpoint->fid, name, &(size_t){sizeof name}), "fi_getname");
    tell(name, sizeof name);
    hear(name, sizeof name);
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

static void close_endpoint(void)
{
    check(fi_close(&endpoint->fid), "fi_close");
    free_buffers();
    check(fi_close(&queue->fid), "fi_close");
    check(fi_close(&addresses->fid), "fi_close");
    check(fi_close(&domain->fid), "fi_close");
    check(fi_close(&fabric->fid), "fi_close");
    fi_freeinfo(info);
}

static void allocate_buffers(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    free_buffers();
    capacity = (size / page + 1) * page;
    outgoing = aligned_alloc(page, 2 * capacity);
    if (!outgoing) {
        die("the buffers", "out of memory");
    }
    memset(outgoing, 0, 2 * capacity);
    incoming = outgoing + capacity;
    check(fi_mr_reg(domain, outgoing, 2 * capacity, FI_SEND | FI_RECV, 0, 1, 0, &region, NULL), "fi_mr_reg");
    descriptor = fi_mr_desc(region);
}

static void progress(void)
{
    static uint64_t idle_polls;
    static int64_t idle_since;
    struct fi_cq_entry entries[BATCH];
    ssize_t count = fi_cq_read(queue, entries, BATCH);
    if (count == -FI_EAGAIN) {
        if (++idle_polls == POLLS_BETWEEN_CLOCK_READS) {
            idle_since = now();
        } else if (idle_polls % POLLS_BETWEEN_CLOCK_READS == 0 && now() - idle_since > PATIENCE) {
            die("the other process", "it has not answered for 20 seconds");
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
        ++*(entries[i].op_context == &send_context ? &sent : &received);
    }
}

static void post_send(void)
{
    bool inject = size <= info->tx_attr->inject_size;
    ssize_t result;
    while ((result = inject ? fi_inject(endpoint, outgoing, size, peer)
                            : fi_send(endpoint, outgoing, size, descriptor, peer, &send_context)) == -FI_EAGAIN) {
        progress();
    }
    check(result, "sending");
    sent += inject;
}

static void post_receive(void)
{
    void *context = &receive_contexts[posted++ % 2];
    ssize_t result;
    while ((result = fi_recv(endpoint, incoming, size, descriptor, FI_ADDR_UNSPEC, context)) == -FI_EAGAIN) {
        progress();
    }
    check(result, "fi_recv");
}

static void await(size_t sends, size_t receives)
{
    while (sent < sends || received < receives) {
        progress();
    }
}

/* It polls meanwhile, since the other's last send may need that to end. */
static void meet(void)
{
    char token = 0;
    tell(&token, 1);
    while (poll(&(struct pollfd){.fd = control, .events = POLLIN}, 1, 0) == 0) {
        progress();
    }
    hear(&token, 1);
}

static void begin(struct trial trial)
{
    size = trial.size;
    if (size >= capacity) {
        allocate_buffers();
    }
    sent = received = 0;
    post_receive();
    meet();
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void ping(struct trial trial)
{
    int64_t *times = malloc(trial.trips * sizeof *times);
    if (!times) {
        die("the samples", "out of memory");
    }
    /* Page faults would otherwise fall inside the trial. */
    memset(times, 0xff, trial.trips * sizeof *times);
    begin(trial);
    int64_t first = now(), start = first;
    for (size_t trip = 1; trip <= trial.trips; trip++) {
        post_send();
        if (trip < trial.trips) {
            post_receive();
        }
        await(trip, trip);
        int64_t end = now();
        times[trip - 1] = end - start;
        start = end;
    }
    meet();
    qsort(times, trial.trips, sizeof *times, compare_times);
    printf("%.1f %.1f %.1f\n", times[(trial.trips - 1) / 2] / 2.0, times[(trial.trips * 99 - 1) / 100] / 2.0,
           (start - first) / 2.0 / trial.trips);
    free(times);
}

static void pong(struct trial trial)
{
    begin(trial);
    for (size_t trip = 1; trip <= trial.trips; trip++) {
        if (trip < trial.trips) {
            post_receive();
        }
        await(trip - 1, trip);
        post_send();
    }
    await(trial.trips, trial.trips);
    meet();
}

static void lead(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    struct trial trial;
    for (int fields; (fields = scanf("%zu %zu", &trial.size, &trial.trips)) != EOF;) {
        if (fields != 2 || trial.size > SIZE_MAXIMUM || trial.trips == 0 || trial.trips > TRIPS_MAXIMUM) {
            die("the input", "a line must be SIZE (up to 2^30) and TRIPS (1 to 2^24)");
        }
        tell(&trial, sizeof trial);
        ping(trial);
    }
    tell(&(struct trial){0}, sizeof trial);
}

static void follow(void)
{
    struct trial trial;
    for (hear(&trial, sizeof trial); trial.trips > 0; hear(&trial, sizeof trial)) {
        pong(trial);
    }
}

int main(int count, char **arguments)
{
    if (count != 2) {
        fputs("usage: ofi4j-pingpong tcp|shm|efa|efa-direct\n", stderr);
        return 2;
    }
    int sockets[2];
    pid_t child;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0 || (child = fork()) < 0) {
        die("starting the other process", strerror(errno));
    }
    control = sockets[child == 0];
    close(sockets[child != 0]);
    choose_provider(arguments[1]);
    open_endpoint();
    if (child) {
        lead();
    } else {
        follow();
    }
    close_endpoint();
    int status = 0;
    return child && (waitpid(child, &status, 0) < 0 || status != 0);
}
