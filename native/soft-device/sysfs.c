/*
 * A made-up /sys in a temporary folder: the files that libfabric's EFA provider insists on, and the adapters' places.
 * The first half of the adapters is on NUMA node 0, and the rest on node 1. Up to four share a PCI switch with one
 * further device, which stands for a GPU.
 */
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ADAPTERS_ON_SWITCH = 4, SWITCHES_ON_NODE = 4, BUSES_OF_SWITCH = 0x10, GPU_BUS = 8, MAX_OPEN_FOLDERS = 8 };

/* Its adapters' folders must fit into an ibdev_path. */
static char root[IBV_SYSFS_PATH_MAX - sizeof "/class/infiniband/soft_99"];
static int root_fd = -1;
static char *earlier_path;

struct path {
    char text[IBV_SYSFS_PATH_MAX + 128];
};

__attribute__((format(printf, 1, 2))) static struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

static bool make_parents(struct path path)
{
    for (char *slash = strchr(path.text, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdirat(root_fd, path.text, 0700) != 0 && errno != EEXIST) {
            return false;
        }
        *slash = '/';
    }
    return true;
}

static bool make_file(struct path path, const char *content)
{
    int fd = make_parents(path) ? openat(root_fd, path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (fd < 0) {
        return false;
    }
    bool written = write(fd, content, strlen(content)) > 0;
    return close(fd) == 0 && written;
}

/* Both paths start at the root, which a link has to name in full. */
static bool make_link(struct path path, struct path target)
{
    char *full = realpath(path_of("%s/%s", root, target.text).text, NULL);
    bool made = full && make_parents(path) && symlinkat(full, root_fd, path.text) == 0;
    free(full);
    return made;
}

static struct path pci_folder(int first_bus, int bus)
{
    return path_of("devices/pci0000:%02x/0000:%02x:00.0/0000:%02x:00.0", first_bus, first_bus, bus);
}

static bool make_pci_device(int first_bus, int bus, int node)
{
    struct path folder = pci_folder(first_bus, bus);
    return make_file(path_of("%s/numa_node", folder.text), node ? "1\n" : "0\n") &&
           make_link(path_of("bus/pci/devices/0000:%02x:00.0", bus), folder);
}

static bool make_adapter(int index)
{
    struct ibv_device *verbs = &device.adapters[index].verbs;
    int on_first_node = (device.listed + 1) / 2;
    int node = index >= on_first_node, within_node = index - node * on_first_node;
    int first_bus = (1 + node * SWITCHES_ON_NODE + within_node / ADAPTERS_ON_SWITCH) * BUSES_OF_SWITCH;
    int bus = first_bus + 1 + within_node % ADAPTERS_ON_SWITCH;
    struct path folder = pci_folder(first_bus, bus);
    strcpy(verbs->ibdev_path, path_of("%s/class/infiniband/%s", root, verbs->name).text);
    return make_pci_device(first_bus, bus, node) &&
           (bus != first_bus + 1 || make_pci_device(first_bus, first_bus + GPU_BUS, node)) &&
           make_link(path_of("%s/driver", folder.text), path_of("bus/pci/drivers/efa")) &&
           make_link(path_of("class/infiniband/%s/device", verbs->name), folder);
}

static bool make_tree(void)
{
    bool made = make_file(path_of("class/infiniband_verbs/abi_version"), "6\n") &&
                make_parents(path_of("bus/pci/drivers/efa/")) &&
                make_file(path_of("devices/system/node/node0/distance"), "10 21\n") &&
                make_file(path_of("devices/system/node/node1/distance"), "21 10\n");
    for (int i = 0; made && i < device.listed; i++) {
        made = make_adapter(i);
    }
    return made;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

static void remove_tree(void)
{
    close(root_fd);
    root_fd = -1;
    nftw(root, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

int sysfs_create(void)
{
    if (root_fd >= 0) {
        return 0;
    }
    const char *temporary = getenv("TMPDIR");
    int length = snprintf(root, sizeof root, "%s/ofi4j-soft-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (length >= (int)sizeof root) {
        return ENAMETOOLONG;
    }
    if (!mkdtemp(root)) {
        return errno;
    }
    root_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool made = root_fd >= 0 && make_tree();
    const char *earlier = getenv("SYSFS_PATH");
    free(earlier_path);
    earlier_path = earlier ? strdup(earlier) : NULL;
    if (!made || setenv("SYSFS_PATH", root, 1) != 0) {
        int error = errno;
        remove_tree();
        return error;
    }
    return 0;
}

void sysfs_remove(void)
{
    if (root_fd < 0) {
        return;
    }
    remove_tree();
    if (earlier_path) {
        setenv("SYSFS_PATH", earlier_path, 1);
    } else {
        unsetenv("SYSFS_PATH");
    }
}
