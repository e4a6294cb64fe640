/*
 * tcp frees a closing endpoint's listener although connections that it has accepted, and whose request has not come
 * yet, still point to it (xnet_pep.c). The next read of any queue then crashes. So these connections are ended first.
 */
#include <dirent.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

/* Each pass serves a batch of sockets, so this is enough for thousands. */
#define MAX_PASSES 64

static bool is_bound_to(int descriptor, const struct sockaddr_storage *name, size_t length)
{
    struct sockaddr_storage own = {0};
    socklen_t own_length = sizeof own;
    return getsockname(descriptor, (struct sockaddr *)&own, &own_length) == 0 && own_length == length &&
           memcmp(&own, name, length) == 0;
}

/* The listener is such a socket too. */
static bool has_sent_nothing(int descriptor)
{
    struct tcp_info info = {0};
    socklen_t length = sizeof info;
    return getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &length) == 0 && info.tcpi_data_segs_out == 0;
}

/* Shuts the silent sockets of this name down, and returns their count. Only the caller's own reads could close them. */
static int shut_silent_sockets(const struct sockaddr_storage *name, size_t length)
{
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) {
        return 0;
    }
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int descriptor = entry->d_name[0] == '.' ? -1 : atoi(entry->d_name);
        if (is_bound_to(descriptor, name, length) && has_sent_nothing(descriptor)) {
            shutdown(descriptor, SHUT_RDWR);
            count++;
        }
    }
    closedir(descriptors);
    return count;
}

void listener_stop(struct endpoint *endpoint)
{
    struct sockaddr_storage name = {0};
    size_t length = sizeof name;
    if (fi_getname(&endpoint->endpoint->fid, &name, &length) != 0) {
        return;
    }
    for (int pass = 0; pass < MAX_PASSES && shut_silent_sockets(&name, length) > 1; pass++) {
        fi_cq_read(endpoint->transmits->queue, NULL, 0);
    }
}
