/* Protection domains and their address handles. */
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
    struct adapter *adapter = adapter_of(context);
    domain->verbs.context = context;
    domain->adapter = adapter;
    device_enter();
    bool room = quota_take(&adapter->domains);
    if (room) {
        group_start(&domain->group, &domain->verbs);
    }
    device_leave();
    if (!room) {
        free(domain);
        return refuse_more(adapter->domains.limit, "protection domains");
    }
    return last_allocated = &domain->verbs;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
    struct domain *domain = domain_of(pd);
    device_enter();
    int error = domain->users ? EBUSY : 0;
    if (!error) {
        last_allocated = last_allocated == pd ? NULL : last_allocated;
        domain->adapter->domains.used--;
        group_end(&domain->group);
        free(domain);
    }
    device_leave();
    return error;
}

void *ofi4j_soft_last_pd(void)
{
    return last_allocated;
}

static bool can_dial(const struct adapter *adapter, const struct gid *gid)
{
    if (!gid_valid(gid)) {
        complain("the address is not that of a soft or Java device");
        return false;
    }
    if (gid_loopback(&adapter->gid) && !gid_loopback(gid)) {
        complain("a device bound to loopback cannot reach %d.%d.%d.%d: bind it to an address of this host "
                 "(bind= or OFI4J_SOFT_BIND)",
                 gid->host[0], gid->host[1], gid->host[2], gid->host[3]);
        return false;
    }
    return true;
}

static struct handle *add_handle(struct ibv_pd *pd, struct peer *peer)
{
    struct handle *handle = calloc(1, sizeof *handle);
    int number = handle ? table_add(&peer->adapter->handles, handle) : -1;
    if (number < 0) {
        free(handle);
        return NULL;
    }
    handle->verbs = (struct ibv_ah){.context = pd->context, .pd = pd, .handle = number};
    handle->peer = peer;
    list_append(&peer->handles, &handle->in_peer);
    domain_of(pd)->users++;
    return handle;
}

/*
 * A domain has one handle for each GID, since a completion names its sender by one number. libfabric 2.1 relies on
 * that: each of its address vectors makes a handle of its own, and looks senders up by that handle's number.
 */
struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes)
{
    struct gid gid;
    memcpy(&gid, &attributes->grh.dgid, sizeof gid);
    struct adapter *adapter = domain_of(pd)->adapter;
    if (!can_dial(adapter, &gid)) {
        return fail_with(EINVAL);
    }
    device_enter();
    struct peer *peer = peer_for(adapter, &gid);
    struct handle *handle = peer ? peer_handle(peer, domain_of(pd)) : NULL;
    if (peer && !handle) {
        handle = add_handle(pd, peer);
    }
    if (handle) {
        handle->users++;
    }
    device_leave();
    return handle ? &handle->verbs : fail_with(ENOMEM);
}

/* The adapter knows one handle, so it aborts the work of those who made it again (libfabric's commit faf13301a). */
static void abort_work_through(const struct handle *handle)
{
    EACH(node, &handle->peer->flows) {
        struct flow *flow = OWNER(node, struct flow, in_peer);
        if (flow->queue_pair->domain == domain_of(handle->verbs.pd)) {
            flow_fail(flow, STATUS_BAD_HANDLE);
        }
    }
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
    struct handle *handle = OWNER(ah, struct handle, verbs);
    device_enter();
    if (--handle->users == 0) {
        handle->peer->adapter->handles.slots[ah->handle] = NULL;
        list_remove(&handle->in_peer);
        domain_of(ah->pd)->users--;
        free(handle);
    } else {
        abort_work_through(handle);
    }
    device_leave();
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
