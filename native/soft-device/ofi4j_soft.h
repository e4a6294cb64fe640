/* What the soft device exports besides the verbs. docs/soft-device.md describes the device. Any thread may call these.
 */
#ifndef OFI4J_SOFT_H
#define OFI4J_SOFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Starts the process's one device: its listener, its thread, and a temporary sysfs tree that SYSFS_PATH names.
 * Call it before libfabric's first fi_getinfo. `rdma` is "all", "write", "read" or "none", `data_path` is "direct" or
 * "verbs", and `limits` is "adapter" or "raised". A null argument is the default, which is the first of each.
 * Returns NULL, or the cause, which is valid until this thread's next call. Repeating it with other values is an error.
 * Repeating it with the same values makes the tree again, for a further copy of libfabric.
 * Without it, the first ibv_get_device_list starts the device from the OFI4J_SOFT_* variables.
 */
const char *ofi4j_soft_start(const char *bind_ipv4, const char *rdma, const char *data_path, const char *limits);

/*
 * The same with 1 to 32 adapters, where ofi4j_soft_start has one. The count may differ from that of an earlier call:
 * ibv_get_device_list and the tree then have the first so many adapters, and any others go on running.
 */
const char *ofi4j_soft_start_adapters(int count, const char *bind_ipv4, const char *rdma, const char *data_path,
                                      const char *limits);

/* Whether a program has taken the rings of a queue pair, as libfabric does on its direct data path. */
int ofi4j_soft_uses_rings(void);

enum ofi4j_soft_hint {
    OFI4J_SOFT_POSTING,    /* before a post */
    OFI4J_SOFT_FOUND_SOME, /* after a poll that gave completions */
    OFI4J_SOFT_FOUND_NONE, /* after one that gave none */
    OFI4J_SOFT_SLEEPING,   /* before a blocking read */
};

/*
 * Says what this thread does on the direct data path, where libfabric makes no call into the device. It is optional:
 * with hints, a polling thread does the device's work itself, and a doorbell never waits for the end of a long nap.
 */
void ofi4j_soft_hint(enum ofi4j_soft_hint hint);

/*
 * Shows the device libfabric's object for a completion queue, in which it finds the count of the entries that were
 * read from the ring. It can then report an overflow, and hold back writes with data. Without this call it writes over
 * unread entries, as an adapter does. The object must last until the queue is destroyed.
 */
void ofi4j_soft_follow_reader(const void *reader, size_t bytes);

/* Removes the sysfs tree and restores SYSFS_PATH. libfabric reads them during its first fi_getinfo only. */
void ofi4j_soft_settle(void);

/*
 * The controls below act on a group of queue pairs, and ignore one that is not live. A protection domain is the group
 * of its queue pairs. This gives the one that this thread allocated last, or NULL.
 */
void *ofi4j_soft_last_pd(void);

/*
 * libfabric 2.1 has one protection domain for all its domains, so a program that controls them apart makes a group for
 * each, and adds each queue pair before its first work. The address of any object of the program's can name it. Open
 * returns 0 or ENOMEM. Close gives the queue pairs back to their protection domains. An unsolicited write to such a
 * group meets RNR if the completion queue is full, and the device complains, where it would otherwise abort.
 */
int ofi4j_soft_group_open(void *group);
void ofi4j_soft_group_add(void *group, const uint8_t gid[16], uint16_t queue_pair);
void ofi4j_soft_group_close(void *group);

/* Turns the shuffling of a group's work and completions on or off, and seeds it. */
void ofi4j_soft_configure(void *group, int reorder, uint64_t seed);

/* While a group is held, its work requests start no fragment. It still answers its peers. */
void ofi4j_soft_hold(void *group, int held);

/*
 * Announces the close of the queue pair with this GID and number: if a test holds its work, that times out at once.
 * The close of an efa endpoint waits for its last answers, which a hold would keep for the whole timeout.
 */
void ofi4j_soft_closing(const uint8_t gid[16], uint16_t queue_pair);

/* Ends a group for good: peers' work towards it fails with status 9, and its own, pending or later, with 1. */
void ofi4j_soft_kill(void *group);

/* Sets how long a group's work waits for an answer, or for the end of a hold. */
void ofi4j_soft_timeout(void *group, int64_t milliseconds);

#ifdef __cplusplus
}
#endif

#endif
