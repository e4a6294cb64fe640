/*
 * Sees the senders that libfabric adds by itself, and shuts out those that the bridge has removed. No call tells of
 * either. But efa_av_insert_one begins by printing the address with inet_ntop, and gives up if that fails.
 */
#include <arpa/inet.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>

#include "efa.h"

#define MAX_STRANGERS 4096
/* After 2.6, senders are inserted by a function of their own, right beside that for the program's addresses. */
#define MAX_SITE_DISTANCE_BYTES 6144

_Thread_local struct efa_domain *efa_polling;
static _Thread_local struct efa_domain *seeker;

static bool is_same(const struct efa_address *one, const struct efa_address *other)
{
    return one->qkey == other->qkey && one->queue_pair == other->queue_pair &&
           memcmp(one->gid, other->gid, sizeof one->gid) == 0;
}

void addresses_add(struct addresses *addresses, const struct efa_address *address, size_t most)
{
    if (!addresses->ring && (addresses->ring = malloc(most * sizeof *address))) {
        addresses->room = most;
    }
    if (addresses->ring) {
        addresses->ring[(addresses->oldest + addresses->count) % most] = *address;
        addresses->oldest = (addresses->oldest + (addresses->count == most)) % most;
        addresses->count += addresses->count < most;
    }
}

bool addresses_contain(const struct addresses *addresses, const struct efa_address *address)
{
    for (size_t i = 0, at = addresses->oldest; i < addresses->count; i++, at = at + 1 == addresses->room ? 0 : at + 1) {
        if (is_same(&addresses->ring[at], address)) {
            return true;
        }
    }
    return false;
}

bool addresses_take_newest(struct addresses *addresses, struct efa_address *address)
{
    if (addresses->count == 0) {
        return false;
    }
    *address = addresses->ring[(addresses->oldest + --addresses->count) % addresses->room];
    return true;
}

/* Its late packets would name operations that libfabric has freed. A close makes all peers look like strangers. */
static bool is_removed(const struct efa_domain *domain, const struct efa_address *address)
{
    const struct efa_endpoint *closing = domain->closing;
    for (size_t i = 0; closing && i < closing->peer_room; i++) {
        if (closing->peers[i] && is_same(&closing->peers[i]->address, address)) {
            return true;
        }
    }
    return addresses_contain(&domain->gone, address) || addresses_contain(&domain->forgotten, address);
}

__attribute__((noinline)) static const char *print_address(int family, const void *bytes, char *text, socklen_t room)
{
    const void *caller = __builtin_return_address(0);
    if (seeker) {
        seeker->insertion_site = caller;
        return NULL;
    }
    struct efa_domain *domain = efa_polling;
    if (domain && labs((intptr_t)caller - (intptr_t)domain->insertion_site) <= MAX_SITE_DISTANCE_BYTES) {
        struct efa_address address = {0};
        memcpy(&address, bytes, offsetof(struct efa_address, reserved));
        address.padding = 0;
        if (is_removed(domain, &address)) {
            return NULL;
        }
        addresses_add(&domain->strangers, &address, MAX_STRANGERS);
        domain->has_work = true;
    }
    return inet_ntop(family, bytes, text, room);
}

/* An insertion that is made to fail shows which of libfabric's calls is that one. It does not hold the lock. */
void strangers_watch(struct efa_endpoint *endpoint)
{
    struct efa_domain *domain = endpoint->domain;
    void *original = NULL;
    struct efa_address own;
    fi_addr_t index;
    import_replace(domain->base->library->getinfo, "inet_ntop", print_address, &original);
    if (!domain->insertion_site && fi_getname(&endpoint->base->endpoint->fid, &own, &(size_t){sizeof own}) == 0) {
        seeker = domain;
        fi_av_insert(endpoint->base->addresses, &own, 1, &index, 0, NULL);
        seeker = NULL;
        domain->sees_strangers = domain->insertion_site != NULL;
    }
}
