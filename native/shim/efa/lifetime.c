/* Opens and closes what the files of this folder keep for a domain and for an endpoint. None of it holds the lock. */
#include <stdlib.h>

#include "efa.h"

#define MAX_SLOTS ((size_t)1 << 30)

/* This and the next need the lock. A name that libfabric reports late has an old generation. */
void *slot_take(struct efa_domain *domain, bool is_message)
{
    struct slot *slot = domain->free_slots;
    if (slot) {
        domain->free_slots = slot->next_free;
    } else {
        size_t count = domain->slot_count;
        bool is_full = (count & (count - 1)) == 0;
        struct slot **slots = is_full ? realloc(domain->slots, (count ? 2 * count : 1) * sizeof *slots) : domain->slots;
        domain->slots = slots ? slots : domain->slots;
        _Static_assert(sizeof(struct message) >= sizeof(struct own_transmit), "a slot serves as either");
        if (!slots || count == MAX_SLOTS || !(slot = calloc(1, sizeof(struct message)))) {
            return NULL;
        }
        slot->index = (uint32_t)domain->slot_count++;
        slots[slot->index] = slot;
    }
    slot->is_message = is_message;
    return slot;
}

void slot_give(struct efa_domain *domain, struct slot *slot)
{
    slot->generation++;
    slot->next_free = domain->free_slots;
    domain->free_slots = slot;
}

int efa_domain_open(struct domain *base)
{
    struct efa_domain *domain = base->efa = calloc(1, sizeof *domain);
    if (!domain) {
        return fail(-FI_ENOMEM, "no memory");
    }
    domain->base = base;
    list_init(&domain->endpoints);
    list_init(&domain->spare_receives);
    int64_t spare = ofi4j_region_open(HANDLE(base), HANDLE(&domain->spare_byte), 1, OFI4J_LOCAL_WRITE, 0);
    domain->spare = spare < 0 ? NULL : POINTER(spare);
    return spare < 0 ? (int)spare : 0;
}

void efa_domain_close(struct efa_domain *domain)
{
    if (domain->spare) {
        fi_close(&domain->spare->fid);
    }
    for (size_t i = 0; i < domain->slot_count; i++) {
        free(domain->slots[i]);
    }
    EACH(link, &domain->spare_receives) {
        free(OWNER(link, struct receive, link));
    }
    free(domain->slots);
    free(domain->strangers.ring);
    free(domain->gone.ring);
    free(domain->forgotten.ring);
    domain->base->efa = NULL;
    free(domain);
}

int efa_endpoint_open(struct endpoint *base, size_t multi_receive_minimum)
{
    struct efa_endpoint *endpoint = calloc(1, sizeof *endpoint);
    if (!endpoint) {
        return fail(-FI_ENOMEM, "no memory");
    }
    endpoint->base = base;
    endpoint->domain = base->domain->efa;
    endpoint->multi_receive_minimum = multi_receive_minimum;
    endpoint->packets = base->transmit_size;
    struct list *lists[] = {&endpoint->waiting[0], &endpoint->waiting[1], &endpoint->nameless, &endpoint->claimed,
                            &endpoint->arriving,   &endpoint->reported,   &endpoint->busy,     &endpoint->silent};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        list_init(lists[i]);
    }
    for (size_t kind = 0; kind < RECEIVE_KINDS; kind++) {
        list_init(&endpoint->posted[kind]);
    }
    hash_index_init(&endpoint->exact_by_tag);
    hash_index_init(&endpoint->posted_by_token);
    hash_index_init(&endpoint->waiting_by_tag);
    int error = internals_find_receives(endpoint);
    if (error) {
        free(endpoint);
        return error;
    }
    matching_take_over(endpoint);
    strangers_watch(endpoint);
    list_append(&endpoint->domain->endpoints, &endpoint->in_domain);
    base->efa = endpoint;
    return 0;
}

int32_t efa_owes(struct efa_endpoint *endpoint)
{
    bool owes = false;
    efa_lock(endpoint->domain);
    EACH(link, &endpoint->reported) {
        const struct message *message = OWNER(link, struct message, link);
        owes |= message->was_delivered && !message->has_failed;
    }
    efa_unlock(endpoint->domain);
    return owes;
}

/*
 * libfabric's close sends what it owes again and again, until a peer that may never poll has taken it. With wrong Q
 * keys, the next try of each packet fails instead.
 */
void efa_endpoint_prepare_close(struct efa_endpoint *endpoint)
{
    efa_lock(endpoint->domain);
    matching_discard_all(endpoint);
    internals_toggle_addresses(endpoint);
    efa_unlock(endpoint->domain);
    endpoint->domain->closing = endpoint;
    efa_polling = endpoint->domain;
}

void efa_endpoint_closed(struct efa_endpoint *endpoint)
{
    internals_toggle_addresses(endpoint);
    efa_polling = NULL;
    endpoint->domain->closing = NULL;
    struct list *messages[] = {&endpoint->arriving, &endpoint->reported};
    for (size_t i = 0; i < 2; i++) {
        EACH(link, messages[i]) {
            struct message *message = OWNER(link, struct message, link);
            struct receive *receive = message->receive;
            if (receive && --receive->slices == 0 && !list_linked(&receive->link)) {
                free(receive);
            }
            message_free(message);
        }
    }
    for (size_t kind = 0; kind < RECEIVE_KINDS; kind++) {
        EACH(link, &endpoint->posted[kind]) {
            free(OWNER(link, struct receive, link));
        }
    }
    hash_index_free(&endpoint->exact_by_tag);
    hash_index_free(&endpoint->posted_by_token);
    hash_index_free(&endpoint->waiting_by_tag);
    peers_free(endpoint);
    list_remove(&endpoint->in_domain);
    free(endpoint);
}
