/* Loads libfabric and asks what it offers. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* From 1.18 on, EFA uses the device's RDMA, and from 1.20 on it takes a dmabuf. */
#define WANTED_API FI_VERSION(1, 20)
#define OLDEST_LIBRARY FI_VERSION(1, 17)
#define ATOMIC_ORDER (FI_ORDER_ATOMIC_RAR | FI_ORDER_ATOMIC_RAW | FI_ORDER_ATOMIC_WAR | FI_ORDER_ATOMIC_WAW)
#define TCP_DEPTH 4096

/* Sets a variable, and returns its old value for variable_restore(). */
static char *variable_set(const char *name, const char *value)
{
    const char *old = getenv(name);
    char *copy = old ? strdup(old) : NULL;
    setenv(name, value, 1);
    return copy;
}

static void variable_restore(const char *name, char *old)
{
    if (old) {
        setenv(name, old, 1);
    } else {
        unsetenv(name);
    }
    free(old);
}

static void *load(const char *path)
{
    handlers_save();
    /* Debian's libfabric needs libinfinipath, whose constructor takes over SIGSEGV unless it is told not to. */
    char *old = variable_set("IPATH_NO_BACKTRACE", "1");
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    variable_restore("IPATH_NO_BACKTRACE", old);
    handlers_restore();
    return handle;
}

int64_t ofi4j_library_open(const char *path)
{
    void *handle = load(path);
    if (!handle) {
        return fail(-FI_ENODATA, dlerror());
    }
    /* These versions take the structs of 1.17, of which those of later headers are extensions. */
    uint32_t (*version)(void) = dlvsym(handle, "fi_version", "FABRIC_1.0");
    struct library found = {
        .version = version ? version() : 0,
        .getinfo = dlvsym(handle, "fi_getinfo", "FABRIC_1.3"),
        .dupinfo = dlvsym(handle, "fi_dupinfo", "FABRIC_1.3"),
        .freeinfo = dlvsym(handle, "fi_freeinfo", "FABRIC_1.3"),
        .fabric = dlvsym(handle, "fi_fabric", "FABRIC_1.1"),
        .strerror = dlvsym(handle, "fi_strerror", "FABRIC_1.0"),
    };
    char *(*describe)(char *, size_t, const void *, enum fi_type) = dlsym(handle, "fi_tostr_r");
    if (found.version < OLDEST_LIBRARY || !found.getinfo || !found.dupinfo || !found.freeinfo || !found.fabric ||
        !found.strerror || !describe) {
        return fail(-FI_ENODATA, "it is not libfabric 1.17 or later");
    }
    struct library *library = malloc(sizeof *library);
    if (!library) {
        return fail(-FI_ENOMEM, "no memory");
    }
    *library = found;
    describe(library->release, sizeof library->release, &found.version, FI_TYPE_VERSION);
    return HANDLE(library);
}

int32_t ofi4j_library_version(int64_t library)
{
    return (int32_t)((struct library *)POINTER(library))->version;
}

const char *ofi4j_library_release(int64_t library)
{
    return ((struct library *)POINTER(library))->release;
}

const char *ofi4j_library_file(int64_t library)
{
    Dl_info place;
    return dladdr(((struct library *)POINTER(library))->getinfo, &place) ? place.dli_fname : "";
}

static struct fi_info *hints_for(const struct library *library, enum ofi4j_fabric fabric, int options)
{
    static const char *const names[] = {"efa", "efa-direct", "tcp", "shm"};
    struct fi_info *hints = library->dupinfo(NULL);
    if (!hints) {
        return NULL;
    }
    struct fi_domain_attr *domain = hints->domain_attr;
    hints->fabric_attr->prov_name = strdup(is_efa(fabric) ? "efa" : names[fabric]);
    /* Before 2.1 the fabric has the one name efa; without a name, efa-direct would come first. */
    hints->fabric_attr->name = is_efa(fabric) ? strdup(names[fabric]) : NULL;
    hints->ep_attr->type = FI_EP_RDM;
    hints->caps = FI_MSG | FI_RMA | FI_SOURCE;
    /* Never FI_MSG_PREFIX: efa would send the prefix as data. */
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    domain->threading = options & OFI4J_NEVER_BLOCKS ? FI_THREAD_DOMAIN : FI_THREAD_SAFE;
    domain->av_type = FI_AV_TABLE;
    domain->cq_data_size = sizeof(int32_t);
    /* FI_MR_LOCAL turns off EFA's registration cache, which patches munmap. */
    domain->mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    /* With virtual addresses, shm copies straight into the target's process and checks no key. */
    domain->mr_mode |= fabric == OFI4J_SHM ? 0 : FI_MR_VIRT_ADDR;
    if (options & OFI4J_HMEM) {
        hints->caps |= FI_HMEM;
        domain->mr_mode |= FI_MR_HMEM;
    }
    if (fabric == OFI4J_EFA_DIRECT) {
        return hints;
    }
    bool atomics = (options & (OFI4J_ATOMICS | OFI4J_SERVES_PEERS)) && fabric != OFI4J_TCP;
    hints->caps |= FI_TAGGED | FI_DIRECTED_RECV | FI_MULTI_RECV | (atomics ? FI_ATOMIC : 0);
    domain->data_progress = FI_PROGRESS_MANUAL;
    domain->resource_mgmt = options & OFI4J_RESOURCE_MANAGEMENT ? FI_RM_ENABLED : FI_RM_DISABLED;
    if (options & OFI4J_ORDERED) {
        hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS | (atomics ? ATOMIC_ORDER : 0);
    }
    if (fabric == OFI4J_TCP) {
        hints->tx_attr->size = hints->rx_attr->size = TCP_DEPTH;
    }
    return hints;
}

int info_find(const struct library *library, enum ofi4j_fabric fabric, const char *device, const char *bind,
              int options, struct fi_info **list)
{
    struct fi_info *hints = hints_for(library, fabric, options);
    if (!hints) {
        return fail(-FI_ENOMEM, "no memory");
    }
    hints->domain_attr->name = *device ? strdup(device) : NULL;
    uint32_t api = library->version < WANTED_API ? library->version : WANTED_API;
    const char *node = fabric == OFI4J_TCP ? bind : NULL;
    uint64_t flags = node ? FI_SOURCE | FI_NUMERICHOST : 0;
    handlers_save();
    int error = library->getinfo(api, node, NULL, flags, hints, list);
    if (error == -FI_ENODATA && fabric == OFI4J_EFA_DIRECT) {
        /* Some devices offer RMA only if each write with data uses a receive, and older ones offer none. */
        hints->mode |= FI_RX_CQ_DATA;
        error = library->getinfo(api, node, NULL, flags, hints, list);
        if (error == -FI_ENODATA) {
            hints->mode &= ~FI_RX_CQ_DATA;
            hints->caps &= ~FI_RMA;
            error = library->getinfo(api, node, NULL, flags, hints, list);
        }
    }
    handlers_restore();
    library->freeinfo(hints);
    return error ? fail_call(library, error, "fi_getinfo") : 0;
}

/* Sets the first of the variables, which it cuts apart, and calls itself for the rest. */
static void start_with(const struct library *library, char *variables)
{
    char *value = strsep(&variables, " ");
    char *name = strsep(&value, "=");
    struct fi_info *list;
    if (value) {
        char *old = variable_set(name, value);
        start_with(library, variables);
        variable_restore(name, old);
    } else if (info_find(library, OFI4J_EFA, "", "", 0, &list) == 0) {
        library->freeinfo(list);
    }
}

void ofi4j_library_start(int64_t handle, int32_t options, const char *variables)
{
    struct library *library = POINTER(handle);
    library->options = options;
    verbs_hooks_install(library);
    start_with(library, strdupa(variables));
}

const char *ofi4j_library_devices(int64_t handle, int32_t fabric, const char *bind)
{
    static _Thread_local char names[4096];
    const struct library *library = POINTER(handle);
    struct fi_info *list;
    if (info_find(library, fabric, "", bind, OFI4J_RESOURCE_MANAGEMENT, &list)) {
        return NULL;
    }
    size_t used = 0;
    names[0] = '\0';
    for (struct fi_info *info = list; info; info = info->next) {
        const char *name = info->domain_attr->name;
        if (name && used + strlen(name) + 1 < sizeof names) {
            used += (size_t)snprintf(names + used, sizeof names - used, "%s\n", name);
        }
    }
    library->freeinfo(list);
    return names;
}
