/* Posting: a batch of work requests is built without the lock, and its doorbell hands it to the device. */
#include "transport.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct queue_pair *owner_of(struct ibv_qp_ex *qp)
{
    return OWNER(qp, struct queue_pair, verbs);
}

static void require_batch(const struct queue_pair *queue_pair, const char *call)
{
    if (!spin_is_held(&queue_pair->posting)) {
        misuse(call, "no batch is open: ibv_wr_start must come first");
    }
}

/* The work request being built, or NULL once the batch has failed. */
static struct work *newest(struct queue_pair *queue_pair, const char *call)
{
    require_batch(queue_pair, call);
    if (!queue_pair->batch_error && list_empty(&queue_pair->batch)) {
        misuse(call, "the batch has no work request to describe");
    }
    return queue_pair->batch_error ? NULL : OWNER(queue_pair->batch.previous, struct work, entry.link);
}

static void open_batch(struct ibv_qp_ex *qp)
{
    forbid_if_ring_taken(qp->qp_base.send_cq, "ibv_wr_start");
    spin_take(&owner_of(qp)->posting, "ibv_wr_start", "a batch is open already, and holds the lock that this needs");
}

static void close_batch(struct ibv_qp_ex *qp)
{
    struct queue_pair *queue_pair = owner_of(qp);
    require_batch(queue_pair, "ibv_wr_abort");
    EACH(node, &queue_pair->batch) {
        struct work *work = OWNER(node, struct work, entry.link);
        free(work->order);
        free(work);
    }
    list_init(&queue_pair->batch);
    queue_pair->batch_size = 0;
    queue_pair->batch_error = 0;
    spin_release(&queue_pair->posting);
}

static void add(struct ibv_qp_ex *qp, const char *call, struct work description)
{
    struct queue_pair *queue_pair = owner_of(qp);
    require_batch(queue_pair, call);
    /* The adapter reports every work request. */
    if (!queue_pair->batch_error && !queue_pair->signals_all && !(qp->wr_flags & IBV_SEND_SIGNALED)) {
        queue_pair->batch_error = EINVAL;
    }
    if (queue_pair->batch_error) {
        return;
    }
    struct work *work = queue_pair->batch_size < queue_pair->limits.max_send_wr ? malloc(sizeof *work) : NULL;
    if (!work) {
        queue_pair->batch_error = ENOMEM;
        return;
    }
    *work = description;
    work->entry.queue_pair = queue_pair;
    work->entry.id = qp->wr_id;
    list_append(&queue_pair->batch, &work->entry.link);
    queue_pair->batch_size++;
}

static void add_send(struct ibv_qp_ex *qp)
{
    add(qp, "ibv_wr_send", (struct work){.type = SEND});
}

static void add_send_with_data(struct ibv_qp_ex *qp, __be32 data)
{
    add(qp, "ibv_wr_send_imm", (struct work){.type = SEND, .has_data = true, .data = data});
}

static void add_read(struct ibv_qp_ex *qp, uint32_t key, uint64_t address)
{
    add(qp, "ibv_wr_rdma_read", (struct work){.type = READ, .key = key, .address = address});
}

static void add_write(struct ibv_qp_ex *qp, uint32_t key, uint64_t address)
{
    add(qp, "ibv_wr_rdma_write", (struct work){.type = WRITE, .key = key, .address = address});
}

static void add_write_with_data(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, __be32 data)
{
    add(qp, "ibv_wr_rdma_write_imm",
        (struct work){.type = WRITE, .key = key, .address = address, .has_data = true, .data = data});
}

static void set_segments(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *segments)
{
    struct work *work = newest(owner_of(qp), "ibv_wr_set_sge_list");
    if (!work) {
        return;
    }
    if (count > (work->type == SEND ? owner_of(qp)->limits.max_send_sge : 1) || work->is_inline) {
        owner_of(qp)->batch_error = EINVAL;
        return;
    }
    work->segment_count = count;
    work->length = 0;
    for (size_t i = 0; i < count; i++) {
        work->segments[i] = segments[i];
        work->length += segments[i].length;
    }
}

static void set_segment(struct ibv_qp_ex *qp, uint32_t key, uint64_t address, uint32_t length)
{
    set_segments(qp, 1, &(struct ibv_sge){.addr = address, .length = length, .lkey = key});
}

static void set_inline_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_data_buf *buffers)
{
    struct work *work = newest(owner_of(qp), "ibv_wr_set_inline_data_list");
    if (!work) {
        return;
    }
    work->is_inline = true;
    work->length = 0;
    for (size_t i = 0; i < count; i++) {
        if (work->type != SEND || buffers[i].length > owner_of(qp)->limits.max_inline_data - work->length) {
            owner_of(qp)->batch_error = EINVAL;
            return;
        }
        if (buffers[i].length > 0) {
            memcpy(work->inline_bytes + work->length, buffers[i].addr, buffers[i].length);
            work->length += buffers[i].length;
        }
    }
}

static void set_inline(struct ibv_qp_ex *qp, void *bytes, size_t length)
{
    set_inline_list(qp, 1, &(struct ibv_data_buf){bytes, length});
}

/* The handle is kept by number, since it may be destroyed before the doorbell. */
static void set_destination(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t number, uint32_t qkey)
{
    struct work *work = newest(owner_of(qp), "ibv_wr_set_ud_addr");
    if (work) {
        work->addressed = true;
        work->handle = ah->handle;
        work->destination_qp = number;
        work->qkey = qkey;
    }
}

static int prepare_batch(struct queue_pair *queue_pair)
{
    if (queue_pair->verbs.qp_base.state != IBV_QPS_RTS) {
        return EINVAL;
    }
    if (queue_pair->sends + queue_pair->batch_size > queue_pair->limits.max_send_wr) {
        return ENOMEM;
    }
    EACH(node, &queue_pair->batch) {
        struct work *work = OWNER(node, struct work, entry.link);
        if (!work->addressed) {
            return EINVAL;
        }
        if (!work_prepare(work)) {
            return ENOMEM;
        }
    }
    return 0;
}

/* As in rdma-core, a batch that fails is dropped whole. */
static int complete_batch(struct ibv_qp_ex *qp)
{
    struct queue_pair *queue_pair = owner_of(qp);
    require_batch(queue_pair, "ibv_wr_complete");
    device_enter();
    int error = queue_pair->batch_error ? queue_pair->batch_error : prepare_batch(queue_pair);
    if (!error) {
        queue_pair->sends += queue_pair->batch_size;
        EACH(node, &queue_pair->batch) {
            list_remove(node);
            work_submit(OWNER(node, struct work, entry.link));
        }
        /* With reordering the work waits for the next poll, so that there is something to shuffle it with. */
        if (!queue_pair->group->behaviour.reorder) {
            peers_transmit(false);
        }
    }
    device_leave();
    close_batch(qp);
    return error;
}

void post_install(struct queue_pair *queue_pair)
{
    struct ibv_qp_ex *qp = &queue_pair->verbs;
    qp->wr_start = open_batch;
    qp->wr_abort = close_batch;
    qp->wr_complete = complete_batch;
    qp->wr_send = add_send;
    qp->wr_send_imm = add_send_with_data;
    qp->wr_rdma_read = add_read;
    qp->wr_rdma_write = add_write;
    qp->wr_rdma_write_imm = add_write_with_data;
    qp->wr_set_sge = set_segment;
    qp->wr_set_sge_list = set_segments;
    qp->wr_set_inline_data = set_inline;
    qp->wr_set_inline_data_list = set_inline_list;
    qp->wr_set_ud_addr = set_destination;
}

static int post_receive(struct queue_pair *queue_pair, const struct ibv_recv_wr *request)
{
    if (queue_pair->verbs.qp_base.state == IBV_QPS_RESET ||
        (uint32_t)request->num_sge > queue_pair->limits.max_recv_sge) {
        return EINVAL;
    }
    if (request->num_sge == 0) {
        misuse("ibv_post_recv", "a receive without segments takes no entry of the ring, so an adapter never gets it");
    }
    struct receive *receive = queue_pair->receives < queue_pair->limits.max_recv_wr ? malloc(sizeof *receive) : NULL;
    if (!receive) {
        return ENOMEM;
    }
    receive->entry = (struct entry){.queue_pair = queue_pair, .id = request->wr_id, .opcode = IBV_WC_RECV};
    receive->segment_count = request->num_sge;
    for (int i = 0; i < request->num_sge; i++) {
        receive->segments[i] = request->sg_list[i];
    }
    list_append(&queue_pair->posted_receives, &receive->entry.link);
    queue_pair->receives++;
    return 0;
}

int post_receives(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad)
{
    forbid_if_ring_taken(qp->recv_cq, "ibv_post_recv");
    int error = 0;
    device_enter();
    while (request && !(error = post_receive(queue_pair_of(qp), request))) {
        request = request->next;
    }
    device_leave();
    if (error) {
        *bad = request;
    }
    return error;
}
