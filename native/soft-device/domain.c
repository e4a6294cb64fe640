/* Protection domains, a test's controls over them, and their address handles. */
#include "ofi4j_soft.h"
#include "transport.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct ibv_pd *last_allocated;

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    struct domain *domain = calloc(1, sizeof *domain);
    if (!domain) {
        return NULL;
    }
    domain->verbs.context = context;
    device_enter();
    domain->behaviour = device.defaults;
    list_append(&device.domains, &domain->in_device);
    device_leave();
    startup_domain_allocated();
    return last_allocated = &domain->verbs;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
    struct domain *domain = domain_of(pd);
    device_enter();
    int error = domain->users ? EBUSY : 0;
    if (!error) {
        last_allocated = last_allocated == pd ? NULL : last_allocated;
        list_remove(&domain->in_device);
        free(domain);
    }
    device_leave();
    return error;
}

void *ofi4j_soft_last_pd(void)
{
    return last_allocated;
}

static struct domain *live_domain(const void *pd)
{
    if (!pd) {
        return NULL;
    }
    EACH(node, &device.domains) {
        struct domain *domain = OWNER(node, struct domain, in_device);
        if (&domain->verbs == pd) {
            return domain;
        }
    }
    return NULL;
}

void ofi4j_soft_configure(void *pd, int reorder, uint64_t seed)
{
    device_enter();
    struct domain *domain = live_domain(pd);
    if (domain) {
        domain->behaviour.reorder = reorder;
        domain->behaviour.random = seed;
    }
    device_leave();
}

void ofi4j_soft_hold(void *pd, int held)
{
    device_enter();
    struct domain *domain = live_domain(pd);
    if (domain && domain->held != !!held) {
        /* Work whose doorbell has rung starts before the hold, whether or not anybody has polled since. */
        peers_transmit(false);
        domain->held = held;
        domain->held_since = device.now;
        peers_wake_all();
    }
    device_leave();
}

void ofi4j_soft_closing(const uint8_t gid[16], uint16_t number)
{
    device_enter();
    struct queue_pair *queue_pair = table_get(&device.queue_pairs, number);
    if (queue_pair && memcmp(gid, &device.gid, sizeof device.gid) == 0) {
        queue_pair->closing = queue_pair->domain->held;
        queue_pair->gives_up_at = device.now + 1000 * MILLISECOND;
        timer_at(device.now);
    }
    device_leave();
}

void ofi4j_soft_kill(void *pd)
{
    device_enter();
    struct domain *domain = live_domain(pd);
    if (domain) {
        domain->killed = true;
        /* The program may reuse a buffer as soon as its work has ended. */
        connections_copy_output();
        for (uint32_t number = 0; number < TABLE_SIZE; number++) {
            struct queue_pair *queue_pair = table_get(&device.queue_pairs, number);
            if (queue_pair && queue_pair->domain == domain) {
                EACH(node, &queue_pair->flows) {
                    flow_fail(OWNER(node, struct flow, in_queue_pair), STATUS_FLUSHED);
                }
            }
        }
    }
    device_leave();
}

void ofi4j_soft_timeout(void *pd, int64_t milliseconds)
{
    device_enter();
    struct domain *domain = live_domain(pd);
    if (domain) {
        milliseconds = milliseconds < 1 ? 1 : milliseconds > TIMEOUT_MAX_MS ? TIMEOUT_MAX_MS : milliseconds;
        domain->behaviour.timeout = milliseconds * MILLISECOND;
        timer_at(device.now);
    }
    device_leave();
}

static bool can_dial(const struct gid *gid)
{
    if (!gid_valid(gid)) {
        complain("the address is not that of a soft or Java device");
        return false;
    }
    if (gid_loopback(&device.gid) && !gid_loopback(gid)) {
        complain("a device bound to loopback cannot reach %d.%d.%d.%d: bind it to an address of this host "
                 "(bind= or OFI4J_SOFT_BIND)",
                 gid->host[0], gid->host[1], gid->host[2], gid->host[3]);
        return false;
    }
    return true;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes)
{
    struct gid gid;
    memcpy(&gid, &attributes->grh.dgid, sizeof gid);
    if (!can_dial(&gid)) {
        return fail_with(EINVAL);
    }
    struct handle *handle = calloc(1, sizeof *handle);
    if (!handle) {
        return NULL;
    }
    device_enter();
    handle->peer = peer_for(&gid);
    int number = handle->peer ? table_add(&device.handles, handle) : -1;
    if (number >= 0) {
        handle->verbs = (struct ibv_ah){.context = pd->context, .pd = pd, .handle = number};
        list_append(&handle->peer->handles, &handle->in_peer);
        domain_of(pd)->users++;
    }
    device_leave();
    if (number < 0) {
        free(handle);
        return fail_with(ENOMEM);
    }
    return &handle->verbs;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
    struct handle *handle = OWNER(ah, struct handle, verbs);
    device_enter();
    device.handles.slots[ah->handle] = NULL;
    list_remove(&handle->in_peer);
    domain_of(ah->pd)->users--;
    device_leave();
    free(handle);
    return 0;
}

int efadv_query_ah(struct ibv_ah *ah, struct efadv_ah_attr *attributes, uint32_t size)
{
    if (size < offsetof(struct efadv_ah_attr, reserved)) {
        return EINVAL;
    }
    memset(attributes, 0, size);
    attributes->ahn = ah->handle;
    return 0;
}
