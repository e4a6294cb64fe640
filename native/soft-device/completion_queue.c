/* Completion queues: their life, and the entries that wait in them. */
#include "rings.h"
#include "transport.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* A new entry may change places with one of this many unread ones. */
enum { SWAP_DEPTH = 3 };

static uint32_t unread_entries(struct completion_queue *queue)
{
    return queue->waiting + (queue->ring.entries ? completion_ring_surely_unread(queue) : 0);
}

/* A JVM that stands still cannot take its peers' writes, and must not die of that. See ofi4j_soft_group_open. */
bool completion_admits_unsolicited(const struct queue_pair *queue_pair)
{
    struct completion_queue *queue = completion_queue_of(queue_pair->verbs.qp_base.recv_cq);
    bool admitted = true;
    if (device.limits_raised) {
        admitted = queue->unsolicited < UNSOLICITED_MAX;
    } else if (queue_pair->group->made_by_program) {
        admitted = unread_entries(queue) < (uint32_t)queue->verbs.cqe;
        if (!admitted && !queue->complained) {
            queue->complained = true;
            complain("writes with data have filled a queue of %d entries. They wait, but an adapter would lose entries",
                     queue->verbs.cqe);
        }
    }
    queue->excuses_unsolicited |= device.limits_raised || queue_pair->group->made_by_program;
    return admitted;
}

/* An adapter never asks whether a queue has room: it writes over an unread entry. */
static void check_room(struct completion_queue *queue, const struct entry *entry)
{
    /* The ring may be full of writes that do not count. */
    uint32_t unread = queue->excuses_unsolicited ? queue->waiting - queue->unsolicited : unread_entries(queue);
    if (unread > (uint32_t)queue->verbs.cqe) {
        char reason[160];
        snprintf(reason, sizeof reason, "its queue of %d entries overflows, where an adapter would lose entries",
                 queue->verbs.cqe);
        misuse(entry->unsolicited  ? "an arriving write with data"
               : is_receive(entry) ? "a receive's completion"
                                   : "a transmit's completion",
               reason);
    }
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
    queue->waiting++;
    queue->unsolicited += entry->unsolicited;
    check_room(queue, entry);
    channel_announce(queue);
}

/* An operation keeps its place in its queue pair until its entry is read. */
void completion_release(struct completion_queue *queue, struct entry *entry)
{
    queue->waiting--;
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
            completion_release(queue, entry);
        }
    }
    queue->reader.skips = true;
}

struct ibv_cq_ex *completion_queue_create(struct ibv_context *context, struct ibv_cq_init_attr_ex *attributes)
{
    if (attributes->cqe < 1 || attributes->cqe > MAX_COMPLETION_DEPTH) {
        return fail_with(EINVAL);
    }
    struct completion_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return NULL;
    }
    queue->verbs = (struct ibv_cq_ex){
        .context = context,
        .channel = attributes->channel,
        .cq_context = attributes->cq_context,
        .cqe = power_of_two_from(attributes->cqe),
    };
    poll_install(queue);
    list_init(&queue->entries);
    list_init(&queue->in_channel);
    list_init(&queue->in_rings);
    device_enter();
    bool room = quota_take(&adapter_of(context)->completion_queues);
    if (room && attributes->channel) {
        attributes->channel->refcnt++;
    }
    device_leave();
    if (!room) {
        free(queue);
        return refuse_more(adapter_of(context)->completion_queues.limit, "completion queues");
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
    if (efa->wc_flags & EFADV_WC_EX_WITH_IS_UNSOLICITED && device.rdma != RDMA_ALL) {
        return fail_with(EOPNOTSUPP);
    }
    return completion_queue_create(context, attributes);
}

struct efadv_cq *efadv_cq_from_ibv_cq_ex(struct ibv_cq_ex *cq)
{
    return &OWNER(cq, struct completion_queue, verbs)->efa;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
    struct completion_queue *queue = completion_queue_of(cq);
    device_enter();
    int error = queue->users ? EBUSY : 0;
    if (!error) {
        /* The reader of a ring takes its events from the descriptor, unseen. */
        if (!queue->ring.entries && queue->events_acknowledged != queue->events_given) {
            misuse("ibv_destroy_cq", "it waits for ever, since not exactly the queue's events are acknowledged");
        }
        if (queue->verbs.channel) {
            queue->verbs.channel->refcnt--;
        }
        adapter_of(cq->context)->completion_queues.used--;
        list_remove(&queue->in_channel);
        completion_ring_close(queue);
        free(queue);
    }
    device_leave();
    return error;
}
