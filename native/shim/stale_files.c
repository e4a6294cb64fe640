/*
 * Removes the files that the shm endpoints of dead processes have left in /dev/shm. The process id in a name proves
 * nothing, since containers share the folder. But the kernel grants a write lease only on a file that nobody else has
 * open or mapped.
 */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

/* The form that name_uniquely() gives, for this user. */
static bool is_endpoint_name(const char *name)
{
    unsigned process, user, serial;
    int length = 0;
    return sscanf(name, "%10u:%10u:%10u%n", &process, &user, &serial, &length) == 3 && !name[length] &&
           user == getuid();
}

static void remove_if_unused(int folder, const char *name)
{
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (file < 0) {
        return;
    }
    /* Another's open breaks the lease with a signal, and the default one would end this process. */
    if (fstat(file, &status) == 0 && status.st_size > 0 && status.st_uid == geteuid() &&
        fcntl(file, F_SETSIG, SIGURG) == 0 && fcntl(file, F_SETLEASE, F_WRLCK) == 0) {
        unlinkat(folder, name, 0);
    }
    close(file);
}

void stale_files_remove(void)
{
    DIR *folder = opendir("/dev/shm");
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (is_endpoint_name(entry->d_name)) {
            remove_if_unused(dirfd(folder), entry->d_name);
        }
    }
    closedir(folder);
}
