/*
 * What the bridge holds of a dmabuf: a descriptor, and addresses that lead nowhere. libfabric needs addresses, and
 * takes them for the host's. If it ever copied with the processor, it must not find other memory there.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

/* The kernel wants an address and its offset to agree within a page. An adapter uses large pages only if they do. */
#define ALIGNMENT_BYTES ((size_t)2 << 20)

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
}

int32_t ofi4j_dmabuf_duplicate(int32_t descriptor)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    int error = errno;
    return copy >= 0 ? copy : fail(error == EMFILE ? -FI_EMFILE : -FI_EINVAL, strerror(error));
}

int64_t ofi4j_dmabuf_reserve(int64_t offset, int64_t size)
{
    size_t within = (size_t)offset % ALIGNMENT_BYTES;
    char *start = map_aligned(aligned(within + (size_t)size), ALIGNMENT_BYTES, PROT_NONE);
    return start ? HANDLE(start + within) : fail(-FI_ENOMEM, strerror(errno));
}

void ofi4j_dmabuf_release(int32_t descriptor, int64_t address, int64_t size)
{
    size_t within = (size_t)address % ALIGNMENT_BYTES;
    if (address) {
        munmap((char *)POINTER(address) - within, aligned(within + (size_t)size));
    }
    close(descriptor);
}
