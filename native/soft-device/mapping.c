/* Whether the kernel could pin a range of memory for an adapter. */
#include "device.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* MADV_POPULATE_READ and MADV_POPULATE_WRITE, which Linux 5.14 added and older headers lack. */
enum { POPULATE_READ = 22, POPULATE_WRITE = 23 };
/* A larger range keeps its untouched pages, so that tests can register more than the host has. */
enum { MAX_POPULATED_BYTES = 64 * 1024 };

/* The lines are in the order of their addresses. */
static bool is_listed(FILE *maps, uintptr_t start, uintptr_t end, bool writing)
{
    char *line = NULL;
    size_t room = 0;
    while (start < end && getline(&line, &room, maps) > 0) {
        char *rest;
        uintptr_t first = strtoul(line, &rest, 16), last = strtoul(rest + 1, &rest, 16);
        if (last <= start) {
            continue;
        }
        if (first > start || (writing ? rest[2] != 'w' : rest[1] != 'r')) {
            break;
        }
        start = last;
    }
    free(line);
    return start >= end;
}

bool mapping_allows(void *bytes, size_t length, bool writing)
{
    uintptr_t end = (uintptr_t)bytes + length, start = (uintptr_t)bytes & -(uintptr_t)sysconf(_SC_PAGESIZE);
    if (!bytes || end < start) {
        return false;
    }
    /* This is much quicker than the list, but an old kernel refuses it with the same error as for a missing right. */
    if (length <= MAX_POPULATED_BYTES &&
        madvise((void *)start, end - start, writing ? POPULATE_WRITE : POPULATE_READ) == 0) {
        return true;
    }
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) {
        /* An asynchronous msync does nothing but check that the range is mapped. */
        return msync((void *)start, end - start, MS_ASYNC) == 0 || errno != ENOMEM;
    }
    bool allowed = is_listed(maps, start, end, writing);
    fclose(maps);
    return allowed;
}
