/* Making, enabling and destroying queue pairs. */
#include "rings.h"
#include "transport.h"

#include <errno.h>
#include <stdlib.h>

/* One doorbell may announce all of a send ring but one entry. */
enum { MIN_SEND_DEPTH = 2 };

static bool is_acceptable(const struct ibv_qp_init_attr_ex *attributes)
{
    const struct ibv_qp_cap *limits = &attributes->cap;
    return attributes->comp_mask & IBV_QP_INIT_ATTR_PD && attributes->send_cq && attributes->recv_cq &&
           !attributes->srq && limits->max_send_wr <= SEND_QUEUE_MAX &&
           (uint64_t)limits->max_recv_wr * limits->max_recv_sge <= RECEIVE_QUEUE_MAX && limits->max_recv_sge > 0 &&
           limits->max_send_sge <= SEND_SEGMENTS_MAX && limits->max_recv_sge <= RECEIVE_SEGMENTS_MAX &&
           limits->max_inline_data <= INLINE_MAX;
}

static bool has_operations(const struct ibv_qp_init_attr_ex *attributes)
{
    enum rdma rdma = attributes->qp_type == IBV_QPT_UD ? RDMA_NONE : device.rdma;
    uint64_t offered = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM |
                       (rdma >= RDMA_READ ? IBV_QP_EX_WITH_RDMA_READ : 0) |
                       (rdma >= RDMA_WRITE ? IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM : 0);
    return !(attributes->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS && attributes->send_ops_flags & ~offered);
}

/* As in rdma-core, each ring is a power of two, and a receive takes a place for each segment that it may have. */
static void round_depths(struct ibv_qp_cap *limits)
{
    limits->max_send_wr =
        power_of_two_from(limits->max_send_wr < MIN_SEND_DEPTH ? MIN_SEND_DEPTH : limits->max_send_wr);
    limits->max_recv_wr = power_of_two_from(limits->max_recv_wr * limits->max_recv_sge) / limits->max_recv_sge;
}

static struct ibv_qp *create(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes,
                             bool takes_unsolicited)
{
    if (!is_acceptable(attributes)) {
        return fail_with(EINVAL);
    }
    if (!has_operations(attributes)) {
        return fail_with(EOPNOTSUPP);
    }
    round_depths(&attributes->cap);
    struct queue_pair *queue_pair = calloc(1, sizeof *queue_pair);
    if (!queue_pair) {
        return NULL;
    }
    struct ibv_qp *qp = &queue_pair->verbs.qp_base;
    *qp = (struct ibv_qp){
        .context = context,
        .qp_context = attributes->qp_context,
        .pd = attributes->pd,
        .send_cq = attributes->send_cq,
        .recv_cq = attributes->recv_cq,
        .state = IBV_QPS_RESET,
        .qp_type = attributes->qp_type,
    };
    queue_pair->domain = domain_of(qp->pd);
    queue_pair->group = &queue_pair->domain->group;
    queue_pair->limits = attributes->cap;
    queue_pair->rnr_retry = is_datagram(queue_pair) ? 0 : RNR_FOR_EVER;
    queue_pair->takes_unsolicited = takes_unsolicited;
    queue_pair->signals_all = attributes->sq_sig_all;
    list_init(&queue_pair->posted_receives);
    list_init(&queue_pair->flows);
    list_init(&queue_pair->in_rings);
    list_init(&queue_pair->batch);
    post_install(queue_pair);

    device_enter();
    int number = table_add(&adapter_of(context)->queue_pairs, queue_pair);
    if (number >= 0) {
        qp->qp_num = number;
        queue_pair->domain->users++;
        completion_queue_of(qp->send_cq)->users++;
        completion_queue_of(qp->recv_cq)->users++;
    }
    device_leave();
    if (number < 0) {
        free(queue_pair);
        return refuse_more(adapter_of(context)->queue_pairs.size, "queue pairs");
    }
    return qp;
}

struct ibv_qp *queue_pair_create_datagram(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes)
{
    return attributes->qp_type == IBV_QPT_UD ? create(context, attributes, false) : fail_with(EOPNOTSUPP);
}

struct ibv_qp *efadv_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attributes,
                                  struct efadv_qp_init_attr *efa, uint32_t size)
{
    if (size < offsetof(struct efadv_qp_init_attr, flags) + sizeof efa->flags) {
        return fail_with(EINVAL);
    }
    unsigned offered = device.rdma == RDMA_ALL ? EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV : 0;
    if (attributes->qp_type != IBV_QPT_DRIVER || efa->driver_qp_type != EFADV_QP_DRIVER_TYPE_SRD ||
        efa->flags & ~offered) {
        return fail_with(EOPNOTSUPP);
    }
    return create(context, attributes, efa->flags & EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV);
}

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
    return &queue_pair_of(qp)->verbs;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask)
{
    if (mask & IBV_QP_RNR_RETRY && attributes->rnr_retry > RNR_FOR_EVER) {
        return EINVAL;
    }
    device_enter();
    if (mask & IBV_QP_STATE) {
        qp->state = attributes->qp_state;
    }
    if (mask & IBV_QP_QKEY) {
        queue_pair_of(qp)->qkey = attributes->qkey;
    }
    if (mask & IBV_QP_RNR_RETRY) {
        queue_pair_of(qp)->rnr_retry = attributes->rnr_retry;
    }
    device_leave();
    return 0;
}

/* The device promises no order among the bytes of a message. */
int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode operation, uint32_t flags)
{
    (void)qp;
    (void)operation;
    (void)flags;
    return 0;
}

static void await_end_of_poll(struct ibv_cq *cq)
{
    struct spin *polling = &completion_queue_of(cq)->polling;
    spin_take(polling, "ibv_destroy_qp", "a poll of its completion queue is open, and holds the lock that this needs");
    spin_release(polling);
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
    struct queue_pair *queue_pair = queue_pair_of(qp);
    if (spin_is_held(&queue_pair->posting)) {
        misuse("ibv_destroy_qp", "its batch is open: ibv_wr_complete or ibv_wr_abort must come first");
    }
    device_enter();
    /* An adapter would have started what was posted, and acknowledged what was received, long before a close. */
    peers_transmit(true);
    connections_copy_output();
    queue_pair->domain->adapter->queue_pairs.slots[qp->qp_num] = NULL;
    EACH(node, &queue_pair->flows) {
        flow_destroy(OWNER(node, struct flow, in_queue_pair));
    }
    EACH(node, &queue_pair->posted_receives) {
        free(OWNER(node, struct receive, entry.link));
    }
    completions_purge(qp->send_cq, queue_pair);
    if (qp->recv_cq != qp->send_cq) {
        completions_purge(qp->recv_cq, queue_pair);
    }
    work_rings_close(queue_pair);
    device_leave();
    /* An open poll may still point to the queue pair, though no later one can. */
    await_end_of_poll(qp->recv_cq);
    await_end_of_poll(qp->send_cq);
    device_enter();
    completion_queue_of(qp->send_cq)->users--;
    completion_queue_of(qp->recv_cq)->users--;
    queue_pair->domain->users--;
    device_leave();
    free(queue_pair);
    return 0;
}
