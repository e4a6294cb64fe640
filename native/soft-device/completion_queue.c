/* Completion queues, and the channels that announce their entries. */
#include "transport.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A new entry may change places with one of this many unread ones. */
enum { SWAP_DEPTH = 3 };
/* Unlike an adapter, the peer's device needs a processor, and may be waiting for that of a thread that spins. */
enum { EMPTY_POLLS_BEFORE_YIELD = 256 };

/* The descriptor is an eventfd in semaphore mode, with one count for each queue in `announced`. */
struct channel {
    struct ibv_comp_channel verbs;
    struct list announced;
};

static struct channel *channel_of(struct ibv_comp_channel *verbs)
{
    return OWNER(verbs, struct channel, verbs);
}

static struct completion_queue *queue_of(struct ibv_cq_ex *cq)
{
    return OWNER(cq, struct completion_queue, verbs);
}

static bool is_receive(const struct entry *entry)
{
    return entry->opcode & IBV_WC_RECV;
}

void completion_add(struct entry *entry)
{
    const struct ibv_qp *qp = &entry->queue_pair->verbs.qp_base;
    struct completion_queue *queue = completion_queue_of(is_receive(entry) ? qp->recv_cq : qp->send_cq);
    struct behaviour *behaviour = &entry->queue_pair->group->behaviour;
    struct list *other = &queue->entries;
    uint32_t depth = behaviour->reorder ? random_below(&behaviour->random, SWAP_DEPTH + 1) : 0;
    for (; depth > 0 && other->previous != &queue->entries; depth--) {
        other = other->previous;
    }
    list_insert_before(other, &entry->link);
    if (other != &queue->entries) {
        list_remove(other);
        list_append(&queue->entries, other);
    }
    queue->unsolicited += entry->unsolicited;

    if (queue->armed && !list_linked(&queue->in_channel)) {
        list_append(&channel_of(queue->verbs.channel)->announced, &queue->in_channel);
        eventfd_write(queue->verbs.channel->fd, 1);
    }
    queue->armed = false;
}

/* An operation keeps its place in its queue pair until its entry is read, which is what bounds a completion queue. */
static void release(struct completion_queue *queue, struct entry *entry)
{
    if (entry->unsolicited) {
        queue->unsolicited--;
    } else if (is_receive(entry)) {
        entry->queue_pair->receives--;
    } else {
        entry->queue_pair->sends--;
    }
    list_remove(&entry->link);
    free(entry);
}

void completions_purge(struct ibv_cq *cq, const struct queue_pair *queue_pair)
{
    struct completion_queue *queue = completion_queue_of(cq);
    EACH(node, &queue->entries) {
        struct entry *entry = OWNER(node, struct entry, link);
        if (entry->queue_pair == queue_pair) {
            release(queue, entry);
        }
    }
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
    if (list_empty(&queue->entries)) {
        return ENOENT;
    }
    struct entry *entry = OWNER(queue->entries.next, struct entry, link);
    queue->current = *entry;
    queue->current_qp = entry->queue_pair->verbs.qp_base.qp_num;
    queue->verbs.wr_id = entry->id;
    queue->verbs.status = verbs_status(entry->status);
    release(queue, entry);
    return 0;
}

static int start_poll(struct ibv_cq_ex *cq, struct ibv_poll_cq_attr *attributes)
{
    (void)attributes;
    struct completion_queue *queue = queue_of(cq);
    device_enter();
    if (list_empty(&queue->entries)) {
        /* libfabric polls once more between arming a queue and sleeping on it. */
        progress_poll(queue->armed);
    } else {
        peers_transmit(false);
    }
    int result = take_entry(queue);
    queue->empty_polls = result ? queue->empty_polls + 1 : 0;
    bool yield = result && queue->empty_polls % EMPTY_POLLS_BEFORE_YIELD == 0;
    device_leave();
    if (yield) {
        sched_yield();
    }
    return result;
}

static int next_poll(struct ibv_cq_ex *cq)
{
    device_enter();
    int result = take_entry(queue_of(cq));
    device_leave();
    return result;
}

static void end_poll(struct ibv_cq_ex *cq)
{
    (void)cq;
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.opcode;
}

static uint32_t read_vendor_error(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.status;
}

static uint32_t read_length(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.length;
}

static __be32 read_data(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.data;
}

static uint32_t read_qp(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current_qp;
}

static uint32_t read_source_qp(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.source_qp;
}

static unsigned read_flags(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.has_data ? IBV_WC_WITH_IMM : 0;
}

static uint32_t read_source_handle(struct ibv_cq_ex *cq)
{
    return queue_of(cq)->current.source_handle;
}

static uint8_t read_zero(struct ibv_cq_ex *cq)
{
    (void)cq;
    return 0;
}

/* As on an adapter, the GID is there only for a sender that has no address handle. */
static int read_source_gid(struct efadv_cq *efa, union ibv_gid *gid)
{
    const struct entry *entry = &OWNER(efa, struct completion_queue, efa)->current;
    if (entry->source_handle != UNKNOWN_SENDER) {
        return -ENOENT;
    }
    memcpy(gid, &entry->source, sizeof *gid);
    return 0;
}

static bool read_unsolicited(struct efadv_cq *efa)
{
    return OWNER(efa, struct completion_queue, efa)->current.unsolicited;
}

struct ibv_cq_ex *completion_queue_create(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes)
{
    struct completion_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return NULL;
    }
    queue->verbs = (struct ibv_cq_ex){
        .context = context,
        .channel = attributes->channel,
        .cq_context = attributes->cq_context,
        .cqe = attributes->cqe,
        .start_poll = start_poll,
        .next_poll = next_poll,
        .end_poll = end_poll,
        .read_opcode = read_opcode,
        .read_vendor_err = read_vendor_error,
        .read_byte_len = read_length,
        .read_imm_data = read_data,
        .read_qp_num = read_qp,
        .read_src_qp = read_source_qp,
        .read_wc_flags = read_flags,
        .read_slid = read_source_handle,
        .read_sl = read_zero,
        .read_dlid_path_bits = read_zero,
    };
    queue->efa = (struct efadv_cq){.wc_read_sgid = read_source_gid, .wc_is_unsolicited = read_unsolicited};
    list_init(&queue->entries);
    list_init(&queue->in_channel);
    if (attributes->channel) {
        device_enter();
        attributes->channel->refcnt++;
        device_leave();
    }
    startup_queue_created();
    return &queue->verbs;
}

struct ibv_cq_ex *efadv_create_cq(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes,
                                  struct efadv_cq_init_attr *efa, uint32_t size)
{
    /* Whatever follows wc_flags asks for a queue in the caller's memory. */
    for (size_t i = offsetof(struct efadv_cq_init_attr, wc_flags) + sizeof efa->wc_flags; i < size; i++) {
        if (((const uint8_t *)efa)[i]) {
            return fail_with(EOPNOTSUPP);
        }
    }
    return completion_queue_create(context, attributes);
}

struct efadv_cq *efadv_cq_from_ibv_cq_ex(struct ibv_cq_ex *cq)
{
    return &queue_of(cq)->efa;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
    struct completion_queue *queue = completion_queue_of(cq);
    device_enter();
    int error = queue->users ? EBUSY : 0;
    if (!error) {
        if (queue->verbs.channel) {
            queue->verbs.channel->refcnt--;
        }
        list_remove(&queue->in_channel);
        free(queue);
    }
    device_leave();
    return error;
}

int completion_queue_arm(struct ibv_cq *cq, int solicited_only)
{
    (void)solicited_only;
    struct completion_queue *queue = completion_queue_of(cq);
    device_enter();
    queue->armed = queue->verbs.channel != NULL;
    progress_hand_over();
    device_leave();
    return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel) {
        return NULL;
    }
    channel->verbs = (struct ibv_comp_channel){.context = context, .fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE)};
    if (channel->verbs.fd < 0) {
        int error = errno;
        free(channel);
        return fail_with(error);
    }
    list_init(&channel->announced);
    return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *verbs)
{
    device_enter();
    bool used = verbs->refcnt > 0;
    device_leave();
    if (used) {
        return EBUSY;
    }
    close(verbs->fd);
    free(channel_of(verbs));
    return 0;
}

/* A destroyed queue leaves its count behind, hence the loop. */
int ibv_get_cq_event(struct ibv_comp_channel *verbs, struct ibv_cq **cq, void **context)
{
    struct list *announced = &channel_of(verbs)->announced;
    struct completion_queue *queue = NULL;
    while (!queue) {
        eventfd_t one;
        if (eventfd_read(verbs->fd, &one) != 0) {
            return -1;
        }
        device_enter();
        if (!list_empty(announced)) {
            queue = OWNER(announced->next, struct completion_queue, in_channel);
            list_remove(&queue->in_channel);
            *cq = ibv_cq_ex_to_cq(&queue->verbs);
            *context = queue->verbs.cq_context;
        }
        device_leave();
    }
    return 0;
}

/* Destroying a queue does not wait for its events, so there is nothing to count. */
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count)
{
    (void)cq;
    (void)count;
}
