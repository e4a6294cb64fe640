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

static const char *const rdma_names[] = {[RDMA_NONE] = "none", [RDMA_READ] = "read", [RDMA_ALL] = "all"};
static _Atomic pid_t owner; /* 0 until the device has started */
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

static const char *launch(const char *bind, uint32_t host)
{
    uint8_t incarnation[8];
    if (getentropy(incarnation, sizeof incarnation) != 0 || getentropy(&device.random, sizeof device.random) != 0) {
        return cause("cannot draw random numbers: %s", strerror(errno));
    }
    uint16_t port;
    int error = connections_listen(host, &port);
    if (error) {
        return cause("cannot listen on %s: %s", bind, strerror(error));
    }
    device.gid = gid_make(host, port, incarnation);
    list_init(&device.domains);
    device.verbs.node_type = IBV_NODE_UNSPECIFIED;
    device.verbs.transport_type = IBV_TRANSPORT_UNSPECIFIED;
    strcpy(device.verbs.name, "soft_0");
    error = sysfs_create(device.verbs.ibdev_path, sizeof device.verbs.ibdev_path);
    if (error) {
        connections_unlisten();
        return cause("cannot make a folder in TMPDIR or /tmp: %s", strerror(error));
    }
    error = progress_start();
    if (error) {
        sysfs_remove();
        connections_unlisten();
        return cause("cannot start the device's thread: %s", strerror(error));
    }
    owner = getpid();
    return NULL;
}

static const char *start(const char *bind, const char *rdma, struct behaviour defaults)
{
    bind = bind ? bind : "127.0.0.1";
    rdma = rdma ? rdma : "all";
    struct in_addr address;
    if (inet_pton(AF_INET, bind, &address) != 1 || address.s_addr == INADDR_ANY) {
        return cause("bind is '%.40s', but must be one IPv4 address of this host, such as 127.0.0.1", bind);
    }
    enum rdma generation = RDMA_NONE;
    while (strcmp(rdma, rdma_names[generation]) != 0) {
        if (generation++ == RDMA_ALL) {
            return cause("rdma is '%.40s', but must be all, read or none", rdma);
        }
    }
    if (!owner) {
        device.rdma = generation;
        device.defaults = defaults;
        return launch(bind, ntohl(address.s_addr));
    }
    if (ntohl(address.s_addr) != gid_host(&device.gid) || generation != device.rdma) {
        const uint8_t *host = device.gid.host;
        return cause("a process has one soft device, and this one runs with bind=%d.%d.%d.%d,rdma=%s", host[0], host[1],
                     host[2], host[3], rdma_names[device.rdma]);
    }
    int error = sysfs_create(device.verbs.ibdev_path, sizeof device.verbs.ibdev_path);
    return error ? cause("cannot make a folder in TMPDIR or /tmp: %s", strerror(error)) : NULL;
}

const char *ofi4j_soft_start(const char *bind_ipv4, const char *rdma)
{
    device_enter();
    const char *failure =
        start(bind_ipv4, rdma, (struct behaviour){.reorder = true, .timeout = DEFAULT_TIMEOUT_MS * MILLISECOND});
    device_leave();
    return failure;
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
    const char *failure = start(getenv("OFI4J_SOFT_BIND"), getenv("OFI4J_SOFT_RDMA"), defaults);
    settles_itself = !failure;
    return failure;
}

bool startup_from_environment(void)
{
    device_enter();
    const char *failure = owner ? NULL : start_from_environment();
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

/* libfabric has read the tree by its first domain. Removing it now leaves nothing behind if the program is killed. */
void startup_domain_allocated(void)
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
