/* The life of a work request: its turn, its fragments, its retries and its end. */
#include "transport.h"

#include <stdlib.h>

enum { REORDER_DEPTH = 8, RNR_DOUBLINGS_MAX = 8 };

#define RNR_FIRST_DELAY (100 * MICROSECOND)

/* Work that met RNR. Each length of delay has a list, which is therefore in the order of the times to try again. */
static struct list retries[RNR_DOUBLINGS_MAX + 1];
static uint64_t serials;

__attribute__((constructor)) static void init_retries(void)
{
    for (int i = 0; i <= RNR_DOUBLINGS_MAX; i++) {
        list_init(&retries[i]);
    }
}

static struct work *work_at(struct list *node)
{
    return OWNER(node, struct work, entry.link);
}

static struct flow *flow_for(struct queue_pair *queue_pair, struct peer *peer)
{
    EACH(node, &queue_pair->flows) {
        struct flow *flow = OWNER(node, struct flow, in_queue_pair);
        if (flow->peer == peer) {
            return flow;
        }
    }
    struct flow *flow = calloc(1, sizeof *flow);
    if (flow) {
        flow->queue_pair = queue_pair;
        flow->peer = peer;
        list_init(&flow->in_turns);
        list_init(&flow->works);
        list_init(&flow->ready);
        list_append(&queue_pair->flows, &flow->in_queue_pair);
        list_append(&peer->flows, &flow->in_peer);
    }
    return flow;
}

static bool shuffle_fragments(struct work *work, uint64_t *random)
{
    work->order = malloc(work->fragments * sizeof *work->order);
    for (uint32_t i = 0; work->order && i < work->fragments; i++) {
        uint32_t other = random_below(random, i + 1);
        work->order[i] = other == i ? i : work->order[other];
        work->order[other] = i;
    }
    return work->order != NULL;
}

/* Allocates all that the work will need, so that a batch is accepted whole or not at all. */
bool work_prepare(struct work *work)
{
    struct queue_pair *queue_pair = work->entry.queue_pair;
    struct behaviour *behaviour = &queue_pair->group->behaviour;
    work->entry.opcode = work->type == SEND ? IBV_WC_SEND : work->type == WRITE ? IBV_WC_RDMA_WRITE : IBV_WC_RDMA_READ;
    const struct handle *handle = table_get(&queue_pair->domain->adapter->handles, work->handle);
    if (queue_pair->group->killed) {
        work->entry.status = STATUS_FLUSHED;
    } else if (!handle || handle->verbs.pd != &queue_pair->domain->verbs) {
        work->entry.status = STATUS_BAD_HANDLE;
    } else if (work->type != SEND &&
               (is_datagram(queue_pair) || device.rdma < (work->type == READ ? RDMA_READ : RDMA_WRITE))) {
        work->entry.status = STATUS_UNSUPPORTED;
    } else if (work->length > (work->type == SEND ? MESSAGE_MAX : RDMA_MAX)) {
        work->entry.status = STATUS_TOO_LONG;
    } else {
        work->fragments = work->length ? (work->length + FRAGMENT_MAX - 1) / FRAGMENT_MAX : 1;
        work->flow = flow_for(queue_pair, handle->peer);
        return work->flow &&
               (work->fragments == 1 || !behaviour->reorder || shuffle_fragments(work, &behaviour->random));
    }
    return true;
}

static int64_t hold_limit(const struct queue_pair *queue_pair)
{
    return queue_pair->closing ? 0 : queue_pair->group->behaviour.timeout;
}

/* The ready list is in the order of the serials, so the last fragment of a write with data keeps its write's place. */
static void make_ready(struct work *work)
{
    struct flow *flow = work->flow;
    struct list *position = &flow->ready;
    if (!list_empty(position) && work_at(position->previous)->serial > work->serial) {
        for (position = position->next; work_at(position)->serial < work->serial; position = position->next) {
        }
    }
    list_insert_before(position, &work->entry.link);
    if (!list_linked(&flow->in_turns)) {
        list_append(&flow->peer->turns, &flow->in_turns);
    }
    work->ready_at = device.now;
    timer_at(device.now + hold_limit(flow->queue_pair));
    peer_wake(flow->peer);
}

static void make_unready(struct work *work)
{
    list_remove(&work->entry.link);
    if (list_empty(&work->flow->ready)) {
        list_remove(&work->flow->in_turns);
    }
}

void work_submit(struct work *work)
{
    if (work->entry.status) {
        completion_add(&work->entry);
        return;
    }
    work->serial = serials++;
    list_append(&work->flow->works, &work->in_flow);
    make_ready(work);
}

static struct flow *next_turn(const struct peer *peer)
{
    EACH(node, &peer->turns) {
        struct flow *flow = OWNER(node, struct flow, in_turns);
        if (!flow->queue_pair->group->held) {
            return flow;
        }
    }
    return NULL;
}

bool work_is_ready(const struct peer *peer)
{
    return next_turn(peer) != NULL;
}

/* Picks the work whose fragment goes next, and sends its queue pair to the back of the line. */
struct work *work_next(struct peer *peer)
{
    struct flow *flow = next_turn(peer);
    if (!flow) {
        return NULL;
    }
    list_remove(&flow->in_turns);
    list_append(&peer->turns, &flow->in_turns);

    struct behaviour *behaviour = &flow->queue_pair->group->behaviour;
    struct list *candidates[REORDER_DEPTH] = {flow->ready.next};
    uint32_t count = 1;
    for (; behaviour->reorder && count < REORDER_DEPTH && candidates[count - 1]->next != &flow->ready; count++) {
        candidates[count] = candidates[count - 1]->next;
    }
    return work_at(candidates[count > 1 ? random_below(&behaviour->random, count) : 0]);
}

/* The fragment that carries a write's data waits until all the others have succeeded. */
static bool can_start(const struct work *work)
{
    uint32_t left = work->fragments - work->started;
    return left > 1 || (left == 1 && (!work->has_data || work->unanswered == 0));
}

uint16_t work_start_fragment(struct work *work)
{
    uint16_t fragment = work->order ? work->order[work->started] : work->started;
    work->started++;
    work->unanswered++;
    if (!can_start(work)) {
        make_unready(work);
    }
    return fragment;
}

static void detach(struct work *work)
{
    make_unready(work);
    list_remove(&work->in_flow);
    free(work->order);
}

static void finish(struct work *work)
{
    detach(work);
    /* A datagram's sender learns nothing about its fate. */
    if (is_datagram(work->entry.queue_pair) && work->entry.status >= STATUS_BAD_REMOTE_KEY) {
        work->entry.status = STATUS_OK;
    }
    completion_add(&work->entry);
}

void work_fail(struct work *work, uint8_t status)
{
    if (!work->entry.status) {
        work->entry.status = status;
    }
    make_unready(work);
    if (work->unanswered == 0) {
        finish(work);
    }
}

/* Only the last fragment can need a receive, so a retry steps back by one. */
static bool retry_later(struct work *work)
{
    uint8_t allowed = work->entry.queue_pair->rnr_retry;
    if (work->started < work->fragments || work->unanswered > 0 ||
        (allowed != RNR_FOR_EVER && work->retries >= allowed)) {
        return false;
    }
    work->started--;
    work->ready_at = device.now + (RNR_FIRST_DELAY << work->retries);
    list_append(&retries[work->retries], &work->entry.link);
    work->retries += work->retries < RNR_DOUBLINGS_MAX;
    timer_at(work->ready_at);
    return true;
}

void work_answered(struct work *work, uint8_t status)
{
    work->unanswered--;
    if (status == STATUS_NOT_READY && !work->entry.status && retry_later(work)) {
        return;
    }
    if (status || work->entry.status) {
        work_fail(work, status);
    } else if (work->started == work->fragments && work->unanswered == 0) {
        finish(work);
    } else if (!list_linked(&work->entry.link) && can_start(work)) {
        make_ready(work);
    }
}

/* A retry goes behind the work that is ready. Otherwise more retries than the device can serve would starve that. */
void work_retry_timers(void)
{
    for (struct list *waiting = retries; waiting <= &retries[RNR_DOUBLINGS_MAX]; waiting++) {
        while (!list_empty(waiting) && timer_due(work_at(waiting->next)->ready_at)) {
            struct work *work = work_at(waiting->next);
            list_remove(&work->entry.link);
            work->serial = serials++;
            make_ready(work);
        }
    }
}

void flow_hold_timer(struct flow *flow)
{
    const struct group *group = flow->queue_pair->group;
    if (!group->held) {
        return;
    }
    EACH(node, &flow->ready) {
        struct work *work = work_at(node);
        int64_t since = work->ready_at > group->held_since ? work->ready_at : group->held_since;
        if (timer_due(since + hold_limit(flow->queue_pair))) {
            work_fail(work, STATUS_UNRESPONSIVE);
        }
    }
}

/* Ends its work at once. Answers that are still to come will find no work. */
void flow_fail(struct flow *flow, uint8_t status)
{
    requester_forget(flow->peer, flow->queue_pair);
    EACH(node, &flow->works) {
        struct work *work = OWNER(node, struct work, in_flow);
        work->unanswered = 0;
        work_fail(work, status);
    }
}

/* Its work vanishes without entries. */
void flow_destroy(struct flow *flow)
{
    requester_forget(flow->peer, flow->queue_pair);
    EACH(node, &flow->works) {
        struct work *work = OWNER(node, struct work, in_flow);
        detach(work);
        free(work);
    }
    list_remove(&flow->in_queue_pair);
    list_remove(&flow->in_peer);
    free(flow);
}
