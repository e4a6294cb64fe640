#include "fixture.h"
#include "ring_driver.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void check_equal(int64_t actual, int64_t expected, const char *what, const char *file, int line)
{
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s is %" PRId64 ", not %" PRId64 "\n", file, line, what, actual, expected);
        exit(1);
    }
}

int run_test(const char *name, void (*test)(void))
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(3 * PATIENCE_MS / 1000);
        test();
        exit(0);
    }
    int status;
    bool passed = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    printf("%s %s\n", passed ? "ok    " : "FAILED", name);
    return !passed;
}

int run_misuse(const char *name, void (*misuse)(void), const char *complaint)
{
    int ends[2];
    EQUAL(pipe(ends), 0);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(3 * PATIENCE_MS / 1000);
        prctl(PR_SET_DUMPABLE, 0);
        dup2(ends[1], STDERR_FILENO);
        misuse();
        exit(0);
    }
    close(ends[1]);
    char said[4096] = "";
    FILE *errors = fdopen(ends[0], "r");
    size_t length = fread(said, 1, sizeof said - 1, errors);
    fclose(errors);
    int status;
    bool passed = child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
                  WTERMSIG(status) == SIGABRT && length > 0 && strstr(said, complaint);
    printf("%s %s\n%s", passed ? "ok    " : "FAILED", name, passed ? "" : said);
    return !passed;
}

int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct ibv_context *context(void)
{
    static struct ibv_context *opened;
    if (!opened) {
        struct ibv_device **devices = ibv_get_device_list(NULL);
        CHECK(devices && devices[0]);
        opened = ibv_open_device(devices[0]);
        ibv_free_device_list(devices);
    }
    return opened;
}

struct gid own_gid(void)
{
    union ibv_gid verbs;
    struct gid gid;
    EQUAL(ibv_query_gid(context(), 1, 0, &verbs), 0);
    memcpy(&gid, &verbs, sizeof gid);
    return gid;
}

void party_add_queue_pair(struct party *party, struct options options)
{
    struct ibv_qp_init_attr_ex attributes = {
        .qp_type = IBV_QPT_DRIVER,
        .comp_mask = IBV_QP_INIT_ATTR_PD,
        .pd = party->pd,
        .send_cq = ibv_cq_ex_to_cq(party->cq),
        .recv_cq = ibv_cq_ex_to_cq(party->cq),
        .sq_sig_all = true,
        .cap = {DEPTH, DEPTH, 2, 3, 32},
    };
    struct efadv_qp_init_attr efa = {.flags = options.unsolicited ? EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV : 0};
    party->qp = efadv_create_qp_ex(context(), &attributes, &efa, sizeof efa);
    CHECK(party->qp);
    struct ibv_qp_attr ready = {.qp_state = IBV_QPS_RTS, .qkey = QKEY, .rnr_retry = options.rnr_retry};
    EQUAL(ibv_modify_qp(party->qp, &ready, IBV_QP_STATE | IBV_QP_QKEY | IBV_QP_RNR_RETRY), 0);
    if (party->queue_driver) {
        driver_take_queue_pair(party);
    }
}

void party_destroy_queue_pair(struct party *party)
{
    EQUAL(ibv_destroy_qp(party->qp), 0);
    if (party->work_driver) {
        party->work_driver->sends.entries = NULL;
    }
}

struct party party_open(struct options options)
{
    struct party party = {.pd = ibv_alloc_pd(context()), .channel = ibv_create_comp_channel(context()), .qkey = QKEY};
    CHECK(party.pd && party.channel && ofi4j_soft_last_pd() == party.pd);
    ofi4j_soft_configure(party.pd, options.reorder, 1);
    party.cq = efadv_create_cq(
        context(),
        &(struct ibv_cq_init_attr_ex){.cqe = options.entries ? options.entries : 8 * DEPTH, .channel = party.channel},
        &(struct efadv_cq_init_attr){0}, sizeof(struct efadv_cq_init_attr));
    if (options.rings || getenv("SOFT_TEST_RINGS")) {
        driver_take_queue(&party);
    }
    party_add_queue_pair(&party, options);
    return party;
}

void aim(struct party *party, struct gid gid, uint32_t queue_pair)
{
    struct ibv_ah_attr attributes = {0};
    memcpy(&attributes.grh.dgid, &gid, sizeof gid);
    party->ah = ibv_create_ah(party->pd, &attributes);
    party->destination = queue_pair;
    CHECK(party->ah);
}

void pair_open(struct party *a, struct party *b, struct options options)
{
    *a = party_open(options);
    *b = party_open(options);
    aim(a, own_gid(), b->qp->qp_num);
    aim(b, own_gid(), a->qp->qp_num);
}

void fill(void *bytes, size_t length, unsigned seed)
{
    for (size_t i = 0; i < length; i++) {
        seed = seed * 1664525 + 1013904223;
        ((uint8_t *)bytes)[i] = seed >> 24;
    }
}

struct ibv_mr *region_open(const struct party *party, size_t length, unsigned seed)
{
    void *bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(bytes != MAP_FAILED);
    fill(bytes, seed ? length : 0, seed);
    struct efadv_device_attr device;
    EQUAL(efadv_query_device(context(), &device, sizeof device), 0);
    unsigned rights = IBV_ACCESS_LOCAL_WRITE |
                      (device.device_caps & EFADV_DEVICE_ATTR_CAPS_RDMA_READ ? IBV_ACCESS_REMOTE_READ : 0) |
                      (device.device_caps & EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0);
    struct ibv_mr *region = ibv_reg_mr(party->pd, bytes, length, rights);
    CHECK(region);
    return region;
}

void region_close(struct ibv_mr *region)
{
    struct ibv_mr closed = *region;
    EQUAL(ibv_dereg_mr(region), 0);
    EQUAL(mprotect(closed.addr, closed.length, PROT_NONE), 0);
}

struct ibv_sge part(const struct ibv_mr *region, size_t offset, size_t length)
{
    return (struct ibv_sge){.addr = (uintptr_t)region->addr + offset, .length = length, .lkey = region->lkey};
}

struct ibv_sge whole(const struct ibv_mr *region)
{
    return part(region, 0, region->length);
}

int try_post(const struct party *party, struct operation operation)
{
    if (party->work_driver) {
        return driver_post(party, operation);
    }
    struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(party->qp);
    ibv_wr_start(qp);
    qp->wr_id = operation.id;
    if (operation.type == READ) {
        ibv_wr_rdma_read(qp, operation.key, operation.address);
    } else if (operation.type == WRITE && operation.data) {
        ibv_wr_rdma_write_imm(qp, operation.key, operation.address, operation.data);
    } else if (operation.type == WRITE) {
        ibv_wr_rdma_write(qp, operation.key, operation.address);
    } else if (operation.data) {
        ibv_wr_send_imm(qp, operation.data);
    } else {
        ibv_wr_send(qp);
    }
    ibv_wr_set_sge_list(qp, 1, &operation.local);
    ibv_wr_set_ud_addr(qp, party->ah, party->destination, party->qkey);
    return ibv_wr_complete(qp);
}

void post(const struct party *party, struct operation operation)
{
    EQUAL(try_post(party, operation), 0);
}

void post_send(const struct party *party, uint64_t id, struct ibv_sge local)
{
    post(party, (struct operation){.type = SEND, .id = id, .local = local});
}

void post_rma(const struct party *party, enum frame_type type, const struct ibv_mr *local, const struct ibv_mr *remote)
{
    post(party, (struct operation){
                    .type = type, .local = whole(local), .key = remote->rkey, .address = (uintptr_t)remote->addr});
}

void post_receive(const struct party *party, uint64_t id, struct ibv_sge local)
{
    if (party->work_driver) {
        driver_post_receive(party, id, &local, 1);
        return;
    }
    struct ibv_recv_wr request = {.wr_id = id, .sg_list = &local, .num_sge = 1}, *bad;
    EQUAL(ibv_post_recv(party->qp, &request, &bad), 0);
}

bool try_poll(const struct party *party, struct completion *completion)
{
    if (party->queue_driver) {
        return driver_poll(party, completion);
    }
    struct ibv_cq_ex *cq = party->cq;
    int result = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0});
    if (result == ENOENT) {
        return false;
    }
    EQUAL(result, 0);
    *completion = (struct completion){
        .id = cq->wr_id,
        .opcode = ibv_wc_read_opcode(cq),
        .status = ibv_wc_read_vendor_err(cq),
        .length = ibv_wc_read_byte_len(cq),
        .data = ibv_wc_read_wc_flags(cq) & IBV_WC_WITH_IMM ? ibv_wc_read_imm_data(cq) : 0,
        .source_handle = ibv_wc_read_slid(cq),
        .source_qp = ibv_wc_read_src_qp(cq),
        .unsolicited = efadv_wc_is_unsolicited(efadv_cq_from_ibv_cq_ex(cq)),
    };
    efadv_wc_read_sgid(efadv_cq_from_ibv_cq_ex(cq), &completion->source);
    EQUAL(cq->status == IBV_WC_SUCCESS, completion->status == STATUS_OK);
    ibv_end_poll(cq);
    return true;
}

void arm(const struct party *party)
{
    if (party->queue_driver) {
        driver_arm(party);
    } else {
        EQUAL(ibv_req_notify_cq(ibv_cq_ex_to_cq(party->cq), 0), 0);
    }
}

static void read_event(const struct party *party)
{
    if (party->queue_driver) {
        driver_read_event(party);
        return;
    }
    struct ibv_cq *cq;
    void *unused;
    EQUAL(ibv_get_cq_event(party->channel, &cq, &unused), 0);
    CHECK(cq == ibv_cq_ex_to_cq(party->cq));
    ibv_ack_cq_events(cq, 1);
}

struct completion next(const struct party *party)
{
    struct completion completion;
    while (!try_poll(party, &completion)) {
        arm(party);
        if (try_poll(party, &completion)) {
            break;
        }
        EQUAL(poll(&(struct pollfd){.fd = party->channel->fd, .events = POLLIN}, 1, PATIENCE_MS), 1);
        read_event(party);
    }
    return completion;
}

bool is_quiet(const struct party *party)
{
    /* An empty poll through the verbs gives the device a turn, and so must this. */
    ofi4j_soft_hint(OFI4J_SOFT_FOUND_NONE);
    struct completion completion;
    return !try_poll(party, &completion);
}
