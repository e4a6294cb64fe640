/* Reading a completion queue through the verbs, with the locks that rdma-core's EFA driver holds meanwhile. */
#include "transport.h"

#include <errno.h>
#include <string.h>

static struct completion_queue *queue_of(struct ibv_cq_ex *cq)
{
    return OWNER(cq, struct completion_queue, verbs);
}

static enum ibv_wc_status verbs_status(uint8_t status)
{
    switch (status) {
    case STATUS_OK:
        return IBV_WC_SUCCESS;
    case STATUS_FLUSHED:
        return IBV_WC_WR_FLUSH_ERR;
    case STATUS_UNSUPPORTED:
    case STATUS_BAD_HANDLE:
        return IBV_WC_LOC_QP_OP_ERR;
    case STATUS_BAD_LOCAL_KEY:
        return IBV_WC_LOC_PROT_ERR;
    case STATUS_TOO_LONG:
        return IBV_WC_LOC_LEN_ERR;
    case STATUS_BAD_REMOTE_KEY:
        return IBV_WC_REM_ACCESS_ERR;
    case STATUS_REMOTE_ABORT:
        return IBV_WC_REM_ABORT_ERR;
    case STATUS_NOT_READY:
        return IBV_WC_RNR_RETRY_EXC_ERR;
    case STATUS_REMOTE_TOO_LONG:
        return IBV_WC_REM_INV_REQ_ERR;
    case STATUS_UNRESPONSIVE:
    case STATUS_UNREACHABLE:
        return IBV_WC_RESP_TIMEOUT_ERR;
    default:
        return IBV_WC_GENERAL_ERR;
    }
}

const char *ibv_wc_status_str(enum ibv_wc_status status)
{
    return status == IBV_WC_SUCCESS ? "success" : "failure; the vendor error has the cause";
}

static int take_entry(struct completion_queue *queue)
{
    queue->has_current = !list_empty(&queue->entries);
    if (!queue->has_current) {
        return ENOENT;
    }
    struct entry *entry = OWNER(queue->entries.next, struct entry, link);
    queue->current = *entry;
    queue->current_qp = entry->queue_pair->verbs.qp_base.qp_num;
    queue->verbs.wr_id = entry->id;
    queue->verbs.status = verbs_status(entry->status);
    completion_release(queue, entry);
    return 0;
}

static const struct entry *current(const struct completion_queue *queue, const char *call)
{
    if (!queue->has_current) {
        misuse(call, "the last poll gave no entry");
    }
    return &queue->current;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes)
{
    if (attributes->comp_mask) {
        return EINVAL;
    }
    struct completion_queue *queue = queue_of(cq);
    forbid_if_ring_taken(ibv_cq_ex_to_cq(cq), "ibv_start_poll");
    spin_take(&queue->polling, "ibv_start_poll", "a poll of this queue is open, and holds the lock that this needs");
    device_enter();
    if (list_empty(&queue->entries)) {
        /* libfabric polls once more between arming a queue and sleeping on it. */
        progress_poll(queue->armed);
    } else {
        peers_transmit(false);
    }
    int result = take_entry(queue);
    device_leave();
    if (result) {
        spin_release(&queue->polling);
    }
    progress_yield_if_spinning(result == 0);
    return result;
}

/* The driver gives a transmit's place back under the lock of its send queue. */
static void leave_entry(struct completion_queue *queue, const char *call)
{
    if (!spin_is_held(&queue->polling)) {
        misuse(call, "no poll is open: ibv_start_poll has not succeeded");
    }
    if (queue->has_current && !is_receive(&queue->current)) {
        struct spin *posting = &queue->current.queue_pair->posting;
        spin_take(posting, call, "the entry's queue pair has an open batch, which holds the lock that this needs");
        spin_release(posting);
    }
}

static int next_poll(struct ibv_cq_ex *cq)
{
    struct completion_queue *queue = queue_of(cq);
    leave_entry(queue, "ibv_next_poll");
    current(queue, "ibv_next_poll");
    device_enter();
    int result = take_entry(queue);
    device_leave();
    return result;
}

static void end_poll(struct ibv_cq_ex *cq)
{
    leave_entry(queue_of(cq), "ibv_end_poll");
    spin_release(&queue_of(cq)->polling);
}

/* rdma-core's EFA driver reports a read as a send. */
static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *cq)
{
    enum ibv_wc_opcode opcode = current(queue_of(cq), "ibv_wc_read_opcode")->opcode;
    return opcode == IBV_WC_RDMA_READ ? IBV_WC_SEND : opcode;
}

static uint32_t read_vendor_error(struct ibv_cq_ex *cq)
{
    return current(queue_of(cq), "ibv_wc_read_vendor_err")->status;
}

static uint32_t read_length(struct ibv_cq_ex *cq)
{
    return current(queue_of(cq), "ibv_wc_read_byte_len")->length;
}

static __be32 read_data(struct ibv_cq_ex *cq)
{
    return current(queue_of(cq), "ibv_wc_read_imm_data")->data;
}

static uint32_t read_qp(struct ibv_cq_ex *cq)
{
    current(queue_of(cq), "ibv_wc_read_qp_num");
    return queue_of(cq)->current_qp;
}

static uint32_t read_source_qp(struct ibv_cq_ex *cq)
{
    return current(queue_of(cq), "ibv_wc_read_src_qp")->source_qp;
}

static unsigned read_flags(struct ibv_cq_ex *cq)
{
    return current(queue_of(cq), "ibv_wc_read_wc_flags")->has_data ? IBV_WC_WITH_IMM : 0;
}

static uint32_t read_source_handle(struct ibv_cq_ex *cq)
{
    return current(queue_of(cq), "ibv_wc_read_slid")->source_handle;
}

static uint8_t read_zero(struct ibv_cq_ex *cq)
{
    (void)cq;
    return 0;
}

/* As on an adapter, the GID is there only for a sender that has no address handle. */
static int read_source_gid(struct efadv_cq *efa, union ibv_gid *gid)
{
    const struct entry *entry = current(OWNER(efa, struct completion_queue, efa), "efadv_wc_read_sgid");
    if (entry->source_handle != UNKNOWN_SENDER) {
        return -ENOENT;
    }
    memcpy(gid, &entry->source, sizeof *gid);
    return 0;
}

static bool read_unsolicited(struct efadv_cq *efa)
{
    return current(OWNER(efa, struct completion_queue, efa), "efadv_wc_is_unsolicited")->unsolicited;
}

void poll_install(struct completion_queue *queue)
{
    struct ibv_cq_ex *cq = &queue->verbs;
    cq->start_poll = start_poll;
    cq->next_poll = next_poll;
    cq->end_poll = end_poll;
    cq->read_opcode = read_opcode;
    cq->read_vendor_err = read_vendor_error;
    cq->read_byte_len = read_length;
    cq->read_imm_data = read_data;
    cq->read_qp_num = read_qp;
    cq->read_src_qp = read_source_qp;
    cq->read_wc_flags = read_flags;
    cq->read_slid = read_source_handle;
    cq->read_sl = read_zero;
    cq->read_dlid_path_bits = read_zero;
    queue->efa = (struct efadv_cq){.wc_read_sgid = read_source_gid, .wc_is_unsolicited = read_unsolicited};
}
