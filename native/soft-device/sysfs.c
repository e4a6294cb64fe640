/* The few files under /sys that libfabric's EFA provider insists on, in a temporary folder. */
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct node {
    const char *path, *link, *content; /* a folder has neither link nor content */
} nodes[] = {
    {.path = "class"},
    {.path = "class/infiniband_verbs"},
    {.path = "class/infiniband_verbs/abi_version", .content = "6\n"},
    {.path = "efa"},
    {.path = "0000:00:06.0"},
    {.path = "0000:00:06.0/driver", .link = "../efa"},
    {.path = "device", .link = "0000:00:06.0"},
};

enum { NODES = sizeof nodes / sizeof *nodes };

static char root[IBV_SYSFS_PATH_MAX];
static int root_fd = -1;
static char *earlier_path;

static bool create_node(const struct node *node)
{
    if (node->link) {
        return symlinkat(node->link, root_fd, node->path) == 0;
    }
    if (!node->content) {
        return mkdirat(root_fd, node->path, 0700) == 0;
    }
    int fd = openat(root_fd, node->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        return false;
    }
    bool written = write(fd, node->content, strlen(node->content)) > 0;
    return close(fd) == 0 && written;
}

static void remove_tree(void)
{
    for (int i = NODES - 1; i >= 0; i--) {
        unlinkat(root_fd, nodes[i].path, nodes[i].link || nodes[i].content ? 0 : AT_REMOVEDIR);
    }
    close(root_fd);
    root_fd = -1;
    rmdir(root);
}

int sysfs_create(char *device_path, size_t size)
{
    if (root_fd >= 0) {
        return 0;
    }
    const char *temporary = getenv("TMPDIR");
    int length = snprintf(root, sizeof root, "%s/ofi4j-soft-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (length >= (int)sizeof root || (size_t)length >= size) {
        return ENAMETOOLONG;
    }
    if (!mkdtemp(root)) {
        return errno;
    }
    root_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool made = root_fd >= 0;
    for (int i = 0; made && i < NODES; i++) {
        made = create_node(&nodes[i]);
    }
    const char *earlier = getenv("SYSFS_PATH");
    free(earlier_path);
    earlier_path = earlier ? strdup(earlier) : NULL;
    if (!made || setenv("SYSFS_PATH", root, 1) != 0) {
        int error = errno;
        remove_tree();
        return error;
    }
    strcpy(device_path, root);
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
