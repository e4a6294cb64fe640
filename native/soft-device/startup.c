/* The device's life: its settings, its start and the process's exit. */
#include "ofi4j_soft.h"
#include "transport.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define EXIT_PATIENCE (200 * MILLISECOND)
#define DEFAULT_TIMEOUT_MS 10000

struct device device;

/* What is fixed for the process. A null member is the default. */
struct settings {
    const char *bind, *rdma, *data_path, *limits;
    uint64_t adapters;
};

static const char *const rdma_names[] = {
    [RDMA_NONE] = "none", [RDMA_READ] = "read", [RDMA_WRITE] = "write", [RDMA_ALL] = "all", NULL};
static const char *const data_path_names[] = {[false] = "verbs", [true] = "direct", NULL};
static const char *const limits_names[] = {[false] = "adapter", [true] = "raised", NULL};
static _Atomic pid_t owner; /* 0 until the device's thread has started */
static bool settles_itself;

__attribute__((format(printf, 1, 2))) static const char *cause(const char *format, ...)
{
    static _Thread_local char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

/* Starts as many further adapters as it takes, and makes them the ones that the next libfabric finds. */
static const char *list_adapters(int count, const char *bind, uint32_t host)
{
    while (device.started < count) {
        int error = adapter_start(host);
        if (error) {
            return cause("cannot listen on %s: %s", bind, strerror(error));
        }
    }
    if (count != device.listed) {
        sysfs_remove();
    }
    device.listed = count;
    int error = sysfs_create();
    device.listed = error ? 0 : count;
    return error ? cause("cannot make a folder in TMPDIR or /tmp: %s", strerror(error)) : NULL;
}

static const char *launch(void)
{
    if (getentropy(&device.random, sizeof device.random) != 0) {
        return cause("cannot draw random numbers: %s", strerror(errno));
    }
    int error = connections_start();
    error = error ? error : progress_start();
    if (error) {
        return cause("cannot start the device's thread: %s", strerror(error));
    }
    owner = getpid();
    return NULL;
}

/* The index of a value among its names, or -1. */
static int choose(const char *value, const char *const *names, int by_default)
{
    for (int i = 0; value && names[i]; i++) {
        if (strcmp(value, names[i]) == 0) {
            return i;
        }
    }
    return value ? -1 : by_default;
}

static const char *start(struct settings settings, struct behaviour defaults)
{
    const char *bind = settings.bind ? settings.bind : "127.0.0.1";
    struct in_addr address;
    if (inet_pton(AF_INET, bind, &address) != 1 || address.s_addr == INADDR_ANY) {
        return cause("bind is '%.40s', but must be one IPv4 address of this host, such as 127.0.0.1", bind);
    }
    int generation = choose(settings.rdma, rdma_names, RDMA_ALL);
    if (generation < 0) {
        return cause("rdma is '%.40s', but must be all, write, read or none", settings.rdma);
    }
    int direct = choose(settings.data_path, data_path_names, true);
    if (direct < 0) {
        return cause("datapath is '%.40s', but must be direct or verbs", settings.data_path);
    }
    int raised = choose(settings.limits, limits_names, false);
    if (raised < 0) {
        return cause("limits is '%.40s', but must be adapter or raised", settings.limits);
    }
    if (settings.adapters < 1 || settings.adapters > MAX_ADAPTERS) {
        return cause("devices must be a number from 1 to %d", MAX_ADAPTERS);
    }
    const struct gid *first = &device.adapters[0].gid;
    if (!device.started) {
        device.rdma = generation;
        device.offers_rings = direct;
        device.limits_raised = raised;
        device.defaults = defaults;
    } else if (ntohl(address.s_addr) != gid_host(first) || generation != (int)device.rdma ||
               direct != device.offers_rings || raised != device.limits_raised) {
        const uint8_t *host = first->host;
        return cause("a process has one soft device, and this one runs with bind=%d.%d.%d.%d,rdma=%s,datapath=%s,"
                     "limits=%s",
                     host[0], host[1], host[2], host[3], rdma_names[device.rdma], data_path_names[device.offers_rings],
                     limits_names[device.limits_raised]);
    }
    const char *failure = owner ? NULL : launch();
    return failure ? failure : list_adapters((int)settings.adapters, bind, ntohl(address.s_addr));
}

const char *ofi4j_soft_start_adapters(int count, const char *bind_ipv4, const char *rdma, const char *data_path,
                                      const char *limits)
{
    device_enter();
    const char *failure = start((struct settings){bind_ipv4, rdma, data_path, limits, (uint64_t)count},
                                (struct behaviour){.reorder = true, .timeout = DEFAULT_TIMEOUT_MS * MILLISECOND});
    device_leave();
    return failure;
}

const char *ofi4j_soft_start(const char *bind_ipv4, const char *rdma, const char *data_path, const char *limits)
{
    return ofi4j_soft_start_adapters(1, bind_ipv4, rdma, data_path, limits);
}

int ofi4j_soft_uses_rings(void)
{
    return device.rings_taken;
}

static bool read_number(const char *variable, uint64_t *number)
{
    const char *text = getenv(variable);
    if (!text) {
        return true;
    }
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static const char *start_from_environment(void)
{
    const char *reorder = getenv("OFI4J_SOFT_REORDER");
    if (reorder && strcmp(reorder, "on") != 0 && strcmp(reorder, "off") != 0) {
        return cause("OFI4J_SOFT_REORDER is '%.40s', but must be on or off", reorder);
    }
    struct behaviour defaults = {.reorder = !reorder || strcmp(reorder, "on") == 0};
    if (!read_number("OFI4J_SOFT_SEED", &defaults.random)) {
        return "OFI4J_SOFT_SEED must be an unsigned 64-bit number";
    }
    uint64_t timeout = DEFAULT_TIMEOUT_MS;
    if (!read_number("OFI4J_SOFT_TIMEOUT_MS", &timeout) || timeout == 0 || timeout > TIMEOUT_MAX_MS) {
        return "OFI4J_SOFT_TIMEOUT_MS must be a number from 1 to 1000000000";
    }
    defaults.timeout = (int64_t)timeout * MILLISECOND;
    struct settings settings = {getenv("OFI4J_SOFT_BIND"), getenv("OFI4J_SOFT_RDMA"), getenv("OFI4J_SOFT_DATAPATH"),
                                getenv("OFI4J_SOFT_LIMITS"), 1};
    if (!read_number("OFI4J_SOFT_DEVICES", &settings.adapters)) {
        return cause("OFI4J_SOFT_DEVICES must be a number from 1 to %d", MAX_ADAPTERS);
    }
    const char *failure = start(settings, defaults);
    settles_itself = !failure;
    return failure;
}

bool startup_from_environment(void)
{
    device_enter();
    const char *failure = device.listed ? NULL : start_from_environment();
    device_leave();
    if (failure) {
        complain("%s", failure);
    }
    return !failure;
}

void ofi4j_soft_settle(void)
{
    device_enter();
    sysfs_remove();
    device_leave();
}

/*
 * libfabric has read the tree by its first completion queue, though 2.1 has not by its first protection domain.
 * Removing it now leaves nothing behind if the program is killed.
 */
void startup_queue_created(void)
{
    if (settles_itself) {
        ofi4j_soft_settle();
    }
}

/* A forked child shares the sockets and the tree but owns neither. A signal handler may exit with the lock held. */
__attribute__((destructor)) static void finish(void)
{
    if (owner == getpid() && device_enter_within(EXIT_PATIENCE)) {
        progress_drain(EXIT_PATIENCE);
        sysfs_remove();
        device_leave();
    }
}
