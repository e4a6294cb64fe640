/* What each read of a queue does besides: it turns entries into records, adds the bridge's own, and looks after peers.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "efa.h"

#define TICK_MS 20

void wake_reader(struct queue *queue)
{
    if (queue->has_reader) {
        fi_cq_signal(queue->queue);
    }
}

/* Each belongs to an operation of the program's, or to a message in one, which bounds them. */
void report(struct queue *queue, const struct ofi4j_record *record)
{
    if (queue->own_end == queue->own_room) {
        size_t count = queue->own_end - queue->own_start;
        size_t room = 2 * count + OFI4J_BATCH;
        struct ofi4j_record *records = malloc(room * sizeof *records);
        if (!records) {
            queue->has_lost_records = queue->has_own = true;
            return;
        }
        if (count > 0) {
            memcpy(records, queue->own + queue->own_start, count * sizeof *records);
        }
        free(queue->own);
        queue->own = records;
        queue->own_start = 0;
        queue->own_end = count;
        queue->own_room = room;
    }
    queue->own[queue->own_end++] = *record;
    queue->has_own = true;
    wake_reader(queue);
}

void report_failure(struct queue *queue, int64_t token, struct failure failure)
{
    report(queue, &(struct ofi4j_record){
                      .token = token, .source = -1, .error = failure.error, .provider_error = failure.status});
}

void ask_for_work(struct efa_endpoint *endpoint)
{
    if (!atomic_exchange(&endpoint->domain->has_work, true)) {
        wake_reader(endpoint->base->transmits);
        wake_reader(endpoint->base->receives);
    }
}

void ask_for_review(struct efa_endpoint *endpoint, bool transmits)
{
    struct queue *queue = transmits ? endpoint->base->transmits : endpoint->base->receives;
    *(transmits ? &endpoint->reviews_transmits : &endpoint->reviews_receives) = true;
    queue->needs_review = true;
    wake_reader(queue);
}

static bool describe_locked(struct efa_domain *domain, uintptr_t name, struct ofi4j_record *record)
{
    struct failure failure = {record->error, record->provider_error};
    if (name & 1) {
        struct context *context = context_of(domain->base, (int64_t)(name >> 1));
        if (context->token != (int64_t)(name >> 1) || context->ended || !context->peer) {
            return false;
        }
        context->ended = true;
        record->token = context->token;
        count_end(context->counter, record->error);
        transmit_ended(context, failure);
        return true;
    }
    struct slot *slot = domain->slots[(uint32_t)name >> 2];
    if (slot->generation != name >> 32) {
        return false;
    }
    if (slot->is_message) {
        return message_describe((struct message *)slot, record);
    }
    own_ended((struct own_transmit *)slot, failure);
    return false;
}

bool efa_describe(struct efa_domain *domain, uintptr_t name, struct ofi4j_record *record)
{
    efa_lock(domain);
    bool is_reported = describe_locked(domain, name, record);
    efa_unlock(domain);
    return is_reported;
}

/* A peer's filler for a message that did arrive gives the first. The program's operations tell of a failed peer. */
bool efa_is_routine(int error, int status)
{
    return error == FI_EALREADY || status == STATUS_GONE || is_silence(status);
}

int32_t efa_take_records(struct queue *queue, struct ofi4j_record *records, int32_t limit)
{
    struct efa_domain *domain = queue->domain->efa;
    int32_t count = 0;
    efa_lock(domain);
    while (count < limit && queue->own_start < queue->own_end) {
        records[count++] = queue->own[queue->own_start++];
    }
    if (queue->own_start == queue->own_end) {
        queue->own_start = queue->own_end = 0;
        queue->has_own = queue->has_lost_records;
    }
    efa_unlock(domain);
    return count == 0 && queue->has_lost_records ? -FI_ENOMEM : count;
}

static void look_after_peers(struct efa_endpoint *endpoint)
{
    struct efa_domain *domain = endpoint->domain;
    efa_lock(domain);
    peers_sweep(endpoint);
    size_t count = 0;
    EACH(link, &endpoint->busy) {
        count++;
    }
    /* A peer that needs more work goes to the end again, also while this thread does not hold the lock. */
    for (; count > 0 && !list_empty(&endpoint->busy); count--) {
        struct peer *peer = OWNER(endpoint->busy.next, struct peer, in_busy);
        list_remove(&peer->in_busy);
        efa_unlock(domain);
        bool stays = !peer_forget_if_due(peer) && (peer->awaits_removal || recovery_step(peer));
        efa_lock(domain);
        if (stays && !list_linked(&peer->in_busy)) {
            list_append(&endpoint->busy, &peer->in_busy);
        }
    }
    efa_unlock(domain);
}

static void review(struct queue *queue)
{
    struct efa_domain *domain = queue->domain->efa;
    efa_lock(domain);
    queue->needs_review = false;
    EACH(link, &domain->endpoints) {
        struct efa_endpoint *endpoint = OWNER(link, struct efa_endpoint, in_domain);
        if (endpoint->reviews_transmits && endpoint->base->transmits == queue) {
            endpoint->reviews_transmits = false;
            transmits_review(endpoint);
        }
        if (endpoint->reviews_receives && endpoint->base->receives == queue) {
            endpoint->reviews_receives = false;
            messages_review(endpoint);
        }
    }
    efa_unlock(domain);
}

bool efa_after_read(struct queue *queue, bool is_empty)
{
    struct efa_domain *domain = queue->domain->efa;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    int64_t now_ms = time.tv_sec * 1000 + time.tv_nsec / 1000000;
    bool ticks = now_ms >= domain->tick_ms;
    bool reviews = is_empty && queue->needs_review;
    atomic_store_explicit(&domain->now_ms, now_ms, memory_order_relaxed);
    if (reviews) {
        review(queue);
    }
    if (!ticks && !domain->has_work) {
        return reviews;
    }
    domain->has_work = false;
    domain->tick_ms = ticks ? now_ms + TICK_MS : domain->tick_ms;
    EACH(link, &domain->endpoints) {
        struct efa_endpoint *endpoint = OWNER(link, struct efa_endpoint, in_domain);
        peers_adopt_strangers(endpoint);
        if (ticks) {
            efa_lock(domain);
            messages_watch(endpoint);
            efa_unlock(domain);
        }
        look_after_peers(endpoint);
    }
    return true;
}
