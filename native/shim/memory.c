/* Memory and its registration. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "internal.h"

int64_t ofi4j_memory_address(const void *bytes)
{
    return HANDLE(bytes);
}

int64_t ofi4j_memory_map(int64_t size)
{
    void *start = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? fail(-FI_ENOMEM, strerror(errno)) : HANDLE(start);
}

void ofi4j_memory_unmap(int64_t address, int64_t size)
{
    munmap(POINTER(address), (size_t)size);
}

int64_t ofi4j_region_open(int64_t handle, int64_t address, int64_t size, int32_t access, int64_t key)
{
    struct domain *domain = POINTER(handle);
    uint64_t rights = FI_SEND | (access & OFI4J_LOCAL_WRITE ? FI_RECV : 0);
    /* efa-direct refuses the rights of RMA on a device that has none. */
    if (domain->facts[OFI4J_HAS_RMA]) {
        rights |= FI_WRITE | (access & OFI4J_LOCAL_WRITE ? FI_READ : 0);
        rights |= access & OFI4J_REMOTE_READ ? FI_REMOTE_READ : 0;
        rights |= access & OFI4J_REMOTE_WRITE ? FI_REMOTE_WRITE : 0;
    }
    struct fid_mr *region;
    int error = fi_mr_reg(domain->domain, POINTER(address), (size_t)size, rights, 0, (uint64_t)key, 0, &region, NULL);
    return error ? fail_call(domain->library, error, "fi_mr_reg") : HANDLE(region);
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
