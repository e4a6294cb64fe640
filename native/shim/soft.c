/* Calls the soft device, which is loaded at run time so that the shim works without it. */
#include <dlfcn.h>
#include <malloc.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>

#include "internal.h"
#include "soft.h"

static struct {
    const char *(*start)(int, const char *, const char *, const char *, const char *);
    int (*uses_rings)(void);
    void (*settle)(void);
    int (*group_open)(void *);
    void (*group_add)(void *, const uint8_t *, uint16_t);
    void (*group_close)(void *);
    void (*configure)(void *, int, uint64_t);
    void (*hold)(void *, int);
    void (*_Atomic closing)(const uint8_t *, uint16_t); /* read by closes on hardware too, from any thread */
    void (*_Atomic hint)(enum ofi4j_soft_hint);         /* as is this, by posts and polls */
    void (*_Atomic follow_reader)(const void *, size_t);
    void (*kill)(void *pd);
    void (*timeout)(void *, int64_t);
} soft;

struct efa_address {
    uint8_t gid[16];
    uint16_t queue_pair;
    uint8_t rest[14];
};

int32_t ofi4j_soft_device_start(const char *path, int32_t adapters, const char *bind, const char *rdma,
                                const char *data_path, const char *limits)
{
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        return fail(-FI_ENODATA, dlerror());
    }
    soft.start = dlsym(handle, "ofi4j_soft_start_adapters");
    soft.uses_rings = dlsym(handle, "ofi4j_soft_uses_rings");
    soft.settle = dlsym(handle, "ofi4j_soft_settle");
    soft.group_open = dlsym(handle, "ofi4j_soft_group_open");
    soft.group_add = dlsym(handle, "ofi4j_soft_group_add");
    soft.group_close = dlsym(handle, "ofi4j_soft_group_close");
    soft.configure = dlsym(handle, "ofi4j_soft_configure");
    soft.hold = dlsym(handle, "ofi4j_soft_hold");
    soft.closing = dlsym(handle, "ofi4j_soft_closing");
    soft.hint = dlsym(handle, "ofi4j_soft_hint");
    soft.follow_reader = dlsym(handle, "ofi4j_soft_follow_reader");
    soft.kill = dlsym(handle, "ofi4j_soft_kill");
    soft.timeout = dlsym(handle, "ofi4j_soft_timeout");
    if (!soft.start || !soft.uses_rings || !soft.settle || !soft.group_open || !soft.group_add || !soft.group_close ||
        !soft.configure || !soft.hold || !soft.closing || !soft.kill || !soft.timeout || !soft.hint ||
        !soft.follow_reader) {
        return fail(-FI_ENODATA, "its library is of another version: build native/ again");
    }
    const char *cause = soft.start(adapters, bind, rdma, data_path, limits);
    return cause ? fail(-FI_ENODATA, cause) : 0;
}

int32_t ofi4j_soft_device_uses_rings(void)
{
    return soft.uses_rings();
}

const char *ofi4j_soft_device_sysfs(void)
{
    return getenv("SYSFS_PATH");
}

void ofi4j_soft_device_settle(void)
{
    soft.settle();
}

static bool is_soft(const struct domain *domain)
{
    return domain->library->options & OFI4J_ON_SOFT_DEVICE;
}

int soft_domain_opened(struct domain *domain)
{
    return is_soft(domain) && soft.group_open(domain) ? fail(-FI_ENOMEM, "no memory") : 0;
}

void soft_endpoint_enabled(struct endpoint *endpoint)
{
    struct efa_address address;
    if (is_soft(endpoint->domain) && fi_getname(&endpoint->endpoint->fid, &address, &(size_t){sizeof address}) == 0) {
        soft.group_add(endpoint->domain, address.gid, address.queue_pair);
    }
}

void soft_domain_closed(struct domain *domain)
{
    if (is_soft(domain)) {
        soft.group_close(domain);
    }
}

void ofi4j_soft_device_configure(int64_t protection_domain, int32_t reorder, int64_t seed)
{
    soft.configure(POINTER(protection_domain), reorder, (uint64_t)seed);
}

void ofi4j_soft_device_hold(int64_t protection_domain, int32_t held)
{
    soft.hold(POINTER(protection_domain), held);
}

void soft_follow_reader(struct fid_cq *queue)
{
    /* EFA's queue is one allocation, which begins with this public part. */
    if (soft.follow_reader) {
        soft.follow_reader(queue, malloc_usable_size(queue));
    }
}

void soft_hint(enum ofi4j_soft_hint hint)
{
    if (soft.hint) {
        soft.hint(hint);
    }
}

void soft_announce_close(struct fid_ep *endpoint)
{
    struct efa_address address;
    if (soft.closing && fi_getname(&endpoint->fid, &address, &(size_t){sizeof address}) == 0) {
        soft.closing(address.gid, address.queue_pair);
    }
}

void ofi4j_soft_device_kill(int64_t protection_domain)
{
    soft.kill(POINTER(protection_domain));
}

void ofi4j_soft_device_timeout(int64_t protection_domain, int64_t milliseconds)
{
    soft.timeout(POINTER(protection_domain), milliseconds);
}
