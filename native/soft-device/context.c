/* The verbs that find the device and describe it. */
#include "device.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port

enum { AMAZON = 0x1d0f, OLDEST_PART = 0xefa0, WIDTH_4X = 2, SPEED_25_GBPS = 32, LINK_UP = 5 };

struct ibv_device **ibv_get_device_list(int *count)
{
    struct ibv_device **list = calloc(MAX_ADAPTERS + 1, sizeof *list);
    int listed = 0;
    if (list && startup_from_environment()) {
        device_enter();
        for (; listed < device.listed; listed++) {
            list[listed] = &device.adapters[listed].verbs;
        }
        device_leave();
    }
    if (count) {
        *count = listed;
    }
    return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    free(list);
}

const char *ibv_get_device_name(struct ibv_device *verbs)
{
    return verbs->name;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attributes, size_t size)
{
    (void)context;
    if (port != 1) {
        return EINVAL;
    }
    struct ibv_port_attr own = {
        .state = IBV_PORT_ACTIVE,
        .max_mtu = IBV_MTU_4096,
        .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 1,
        .pkey_tbl_len = 1,
        .max_msg_sz = MESSAGE_MAX,
        .active_width = WIDTH_4X,
        .active_speed = SPEED_25_GBPS,
        .phys_state = LINK_UP,
    };
    memset(attributes, 0, size);
    memcpy(attributes, &own, size < sizeof own ? size : sizeof own);
    return 0;
}

/* The exported form fills the structure as it was before `flags` was added. */
int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attributes)
{
    return query_port(context, port, (struct ibv_port_attr *)attributes, offsetof(struct ibv_port_attr, flags));
}

struct context {
    /* rdma-core adds members at the front, so a newer one than our headers' finds its own to be null. */
    void *newer_members[64];
    struct verbs_context extended;
};

struct ibv_context *ibv_open_device(struct ibv_device *verbs)
{
    struct context *context = calloc(1, sizeof *context);
    if (!context) {
        return NULL;
    }
    struct verbs_context *extended = &context->extended;
    extended->sz = sizeof *extended;
    extended->query_port = query_port;
    extended->create_cq_ex = completion_queue_create;
    extended->create_qp_ex = queue_pair_create_datagram;
    extended->context = (struct ibv_context){
        .device = verbs,
        .ops = {.post_recv = post_receives, .req_notify_cq = channel_arm},
        .cmd_fd = -1,
        .async_fd = -1,
        .num_comp_vectors = 2,
        .abi_compat = __VERBS_ABI_IS_EXTENDED,
    };
    fallback_install(extended);
    return &extended->context;
}

int ibv_close_device(struct ibv_context *context)
{
    free(OWNER(context, struct context, extended.context));
    return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
    const struct adapter *adapter = adapter_of(context);
    *attributes = (struct ibv_device_attr){
        .fw_ver = "0.0.0.0",
        .vendor_id = AMAZON,
        /* The provider aborts if a part lacks the RDMA of its generation. */
        .vendor_part_id = OLDEST_PART + (device.rdma < RDMA_WRITE ? device.rdma : RDMA_WRITE),
        .max_mr_size = REGION_MAX,
        .page_size_cap = 4096,
        /* The provider indexes a table of this size, as a power of two, by queue pair number. */
        .max_qp = adapter->queue_pairs.size,
        .max_qp_wr = SEND_QUEUE_MAX,
        .max_sge = SEND_SEGMENTS_MAX,
        .max_sge_rd = 1,
        .max_cq = adapter->completion_queues.limit,
        .max_cqe = MAX_COMPLETION_DEPTH,
        .max_mr = adapter->regions.size,
        .max_pd = adapter->domains.limit,
        .max_ah = adapter->handles.size,
        .max_pkeys = 1,
        .phys_port_cnt = 1,
    };
    return 0;
}

int efadv_query_device(struct ibv_context *context, struct efadv_device_attr *attributes, uint32_t size)
{
    (void)context;
    struct efadv_device_attr own = {
        .max_sq_wr = SEND_QUEUE_MAX,
        .max_rq_wr = RECEIVE_QUEUE_MAX,
        .max_sq_sge = SEND_SEGMENTS_MAX,
        .max_rq_sge = RECEIVE_SEGMENTS_MAX,
        .inline_buf_size = INLINE_MAX,
        .device_caps = EFADV_DEVICE_ATTR_CAPS_RNR_RETRY | EFADV_DEVICE_ATTR_CAPS_CQ_WITH_SGID,
    };
    if (device.rdma >= RDMA_READ) {
        own.device_caps |= EFADV_DEVICE_ATTR_CAPS_RDMA_READ;
        own.max_rdma_size = RDMA_MAX;
    }
    if (device.rdma >= RDMA_WRITE) {
        own.device_caps |= EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE;
    }
    if (device.rdma == RDMA_ALL) {
        own.device_caps |= EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV;
    }
    memset(attributes, 0, size);
    memcpy(attributes, &own, size < sizeof own ? size : sizeof own);
    return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
    if (port != 1 || index != 0) {
        errno = EINVAL;
        return -1;
    }
    memcpy(gid, &adapter_of(context)->gid, sizeof *gid);
    return 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *key)
{
    (void)context;
    if (port != 1 || index != 0) {
        errno = EINVAL;
        return -1;
    }
    *key = 0xffff;
    return 0;
}

/* Nothing is pinned, so a fork cannot move pages from under the device. */
int ibv_fork_init(void)
{
    return 0;
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
    return IBV_FORK_UNNEEDED;
}
