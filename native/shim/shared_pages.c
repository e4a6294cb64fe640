/* libfabric's shm maps a sparse file. Were /dev/shm full at the first use of a page, the process would die of SIGBUS.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/fi_cm.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "internal.h"

#define FOLDER "/dev/shm"
#define NO_ROOM FOLDER " has no room for another endpoint; free some, or make it larger"

/* A little more than a file of libfabric 2.6 has. */
enum { FILE_BYTES = 14 << 20, NAME_BYTES = 256 };

struct efa_address {
    uint8_t gid[16];
    uint16_t queue_pair, padding;
    uint32_t qkey;
};

static bool has_file(const struct domain *domain)
{
    return domain->kind == OFI4J_SHM ||
           (domain->kind == OFI4J_EFA && (domain->library->options & OFI4J_SAME_HOST_PEER));
}

/*
 * fi_enable touches the file before it can be given its pages. And efa asks for shm anew for each endpoint: if there is
 * no room for a file on each processor (smr_shm_space_check), it gets none, and crashes in fi_ep_bind.
 */
int shared_pages_check(const struct domain *domain)
{
    struct statvfs space;
    if (!has_file(domain) || statvfs(FOLDER, &space) != 0) {
        return 0;
    }
    uint64_t files = domain->kind == OFI4J_EFA ? (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) : 1;
    /* A tmpfs without a limit reports no blocks at all. */
    bool full = space.f_blocks > 0 && space.f_bavail * space.f_bsize < files * FILE_BYTES;
    return full ? fail(-FI_ENOSPC, NO_ROOM) : 0;
}

/* For efa, as in efa_shm_ep_name_construct(). */
static bool find_path(const struct endpoint *endpoint, char *path, size_t room)
{
    char name[NAME_BYTES] = {0};
    size_t length = sizeof name - 1;
    if (fi_getname(&endpoint->endpoint->fid, name, &length) != 0) {
        return false;
    }
    if (endpoint->domain->kind == OFI4J_SHM) {
        const char *scheme = strstr(name, "://");
        return snprintf(path, room, FOLDER "/%s", scheme ? scheme + strlen("://") : name) < (int)room;
    }
    struct efa_address address;
    char gid[INET6_ADDRSTRLEN];
    memcpy(&address, name, sizeof address);
    return inet_ntop(AF_INET6, address.gid, gid, sizeof gid) &&
           snprintf(path, room, FOLDER "/%s_%04x_%08x_%04x", gid, address.queue_pair, address.qkey, getuid()) > 0;
}

int shared_pages_reserve(const struct endpoint *endpoint)
{
    char path[2 * NAME_BYTES];
    bool named = has_file(endpoint->domain) && find_path(endpoint, path, sizeof path);
    /* efa has none if it has chosen to do without shm. */
    int file = named ? open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW) : -1;
    if (file < 0) {
        return 0;
    }
    struct stat status;
    int error = fstat(file, &status) == 0 ? EINTR : 0;
    while (error == EINTR) {
        error = fallocate(file, 0, 0, status.st_size) == 0 ? 0 : errno;
    }
    close(file);
    return error == ENOSPC ? fail(-FI_ENOSPC, NO_ROOM) : 0;
}
