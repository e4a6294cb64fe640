/* Memory and its registration. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

/* An adapter holds a limited number of pages, of whichever size. */
#define HUGE_PAGE_SHIFT 21
/* From this size on, memory lies in huge pages. Rounding up to them then adds at most a quarter. */
#define LARGE_BYTES (8 << 20)
#define HUGE_PAGE_BYTES ((size_t)1 << HUGE_PAGE_SHIFT)

static size_t mapped_bytes(int64_t size)
{
    size_t page = size < LARGE_BYTES ? (size_t)sysconf(_SC_PAGESIZE) : HUGE_PAGE_BYTES;
    return ((size_t)size + page - 1) / page * page;
}

/*
 * Pages that the host has set aside, or NULL. A container's limit on them shows only when one is touched, as SIGBUS, so
 * they are all taken here. That goes in order and stops at a refusal, so the last page tells.
 */
static void *map_reserved(size_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_HUGETLB | HUGE_PAGE_SHIFT << MAP_HUGE_SHIFT;
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (start == MAP_FAILED) {
        return NULL;
    }
    unsigned char resident = 0;
    if (mincore(start + bytes - HUGE_PAGE_BYTES, 1, &resident) != 0 || !(resident & 1)) {
        munmap(start, bytes);
        return NULL;
    }
    return start;
}

void *map_aligned(size_t bytes, size_t alignment, int protection)
{
    char *wide = mmap(NULL, bytes + alignment, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) {
        return NULL;
    }
    size_t lead = -(uintptr_t)wide % alignment;
    if (lead > 0) {
        munmap(wide, lead);
    }
    munmap(wide + lead + bytes, alignment - lead);
    return wide + lead;
}

/* Memory that the kernel backs with transparent huge pages where it can; or NULL. */
static void *map_transparent(size_t bytes)
{
    void *start = map_aligned(bytes, HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE);
    if (start) {
        madvise(start, bytes, MADV_HUGEPAGE);
    }
    return start;
}

int64_t ofi4j_memory_map(int64_t size)
{
    size_t bytes = mapped_bytes(size);
    void *start;
    if (size < LARGE_BYTES) {
        start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        start = start == MAP_FAILED ? NULL : start;
    } else if (!(start = map_reserved(bytes))) {
        start = map_transparent(bytes);
    }
    return start ? HANDLE(start) : fail(-FI_ENOMEM, strerror(errno));
}

void ofi4j_memory_unmap(int64_t address, int64_t size)
{
    munmap(POINTER(address), mapped_bytes(size));
}

/*
 * The kernel replaces the mapping in one step, so no thread finds a hole. MADV_DONTNEED would leave reserved huge pages
 * reserved, and a later touch of one could meet a container's limit.
 */
void ofi4j_memory_remap(int64_t address, int64_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (mmap(POINTER(address), mapped_bytes(size), PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED) {
        madvise(POINTER(address), mapped_bytes(size), MADV_DONTNEED);
    }
}

/* struct fi_mr_dmabuf, which the headers of 1.17 lack. The bytes have the address base + offset. */
struct dmabuf {
    int descriptor;
    uint64_t offset;
    size_t size;
    void *base;
};

/* Later releases read further members than the headers of 1.17 have. */
struct attributes {
    struct fi_mr_attr known;
    void *later[8];
};

/* The attributes say where the memory is. */
static int64_t open_region(struct domain *domain, struct attributes *attributes, uint64_t flags, int32_t access)
{
    uint64_t rights = FI_SEND | (access & OFI4J_LOCAL_WRITE ? FI_RECV : 0);
    /* efa-direct refuses the rights of RMA on a device that has none. */
    if (domain->facts[OFI4J_HAS_RMA]) {
        rights |= FI_WRITE | (access & OFI4J_LOCAL_WRITE ? FI_READ : 0);
        rights |= access & OFI4J_REMOTE_READ ? FI_REMOTE_READ : 0;
        rights |= access & OFI4J_REMOTE_WRITE ? FI_REMOTE_WRITE : 0;
    }
    attributes->known.access = rights;
    attributes->known.iov_count = 1;
    struct fid_mr *region;
    verbs_narrow_begin(access);
    int error = fi_mr_regattr(domain->domain, &attributes->known, flags, &region);
    bool narrowed = verbs_narrow_end();
    if (error) {
        return fail_call(domain->library, error, "fi_mr_regattr");
    }
    bool too_wide =
        (domain->library->options & OFI4J_NARROW_ACCESS) && !narrowed && domain->facts[OFI4J_HAS_DEVICE_WRITE];
    if (too_wide && (access & OFI4J_REMOTE_READ) && !(access & OFI4J_REMOTE_WRITE)) {
        fi_close(&region->fid);
        return fail(-FI_EOPNOTSUPP, "this build of libfabric would let peers write to it: install 2.5 or later");
    }
    return HANDLE(region);
}

int64_t ofi4j_region_open(int64_t domain, int64_t address, int64_t size, int32_t access, int64_t key)
{
    struct iovec range = {POINTER(address), (size_t)size};
    struct attributes attributes = {.known = {.mr_iov = &range, .requested_key = (uint64_t)key}};
    return open_region(POINTER(domain), &attributes, 0, access);
}

int64_t ofi4j_region_open_dmabuf(int64_t domain, int64_t address, int64_t size, int32_t access, int32_t descriptor,
                                 int64_t offset)
{
    struct dmabuf range = {descriptor, (uint64_t)offset, (size_t)size, POINTER(address - offset)};
    struct attributes attributes = {.known.mr_iov = (const void *)&range}; /* The two pointers are a union. */
    return open_region(POINTER(domain), &attributes, FLAG_DMABUF, access);
}

int64_t ofi4j_region_open_on_device(int64_t domain, int64_t address, int64_t size, int32_t access, int32_t allocator,
                                    int32_t device)
{
    struct iovec range = {POINTER(address), (size_t)size};
    struct attributes attributes = {.known.mr_iov = &range};
    if (allocator == OFI4J_CUDA) {
        attributes.known.iface = FI_HMEM_CUDA;
        attributes.known.device.cuda = device;
    } else {
        attributes.known.iface = FI_HMEM_NEURON;
        attributes.known.device.neuron = device;
    }
    return open_region(POINTER(domain), &attributes, FI_HMEM_DEVICE_ONLY, access);
}

int64_t ofi4j_region_key(int64_t region)
{
    return (int64_t)fi_mr_key(POINTER(region));
}

int64_t ofi4j_region_descriptor(int64_t region)
{
    return HANDLE(fi_mr_desc(POINTER(region)));
}

int32_t ofi4j_region_close(int64_t region)
{
    return fi_close(&((struct fid_mr *)POINTER(region))->fid);
}
