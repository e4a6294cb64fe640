/*
 * Flat calls over libfabric, which is loaded at run time. org.ofi4j.bridge.Shim declares the same calls and numbers.
 *
 * An object is a positive handle. A call that fails returns a negative libfabric error, and the calls that open
 * something also leave words for ofi4j_cause(). The caller orders all calls on one domain, except that
 * ofi4j_queue_wait() and ofi4j_counter_wait() may run beside the others.
 */
#ifndef OFI4J_SHIM_H
#define OFI4J_SHIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ofi4j_fabric { OFI4J_EFA, OFI4J_EFA_DIRECT, OFI4J_TCP, OFI4J_SHM };

enum ofi4j_domain_option {
    OFI4J_ORDERED = 1,
    OFI4J_RESOURCE_MANAGEMENT = 1 << 1,
    OFI4J_ATOMICS = 1 << 2,
    /* The caller makes no blocking call, so it orders all of them, and libfabric needs no locks. */
    OFI4J_NEVER_BLOCKS = 1 << 3,
    /* The rest follow from org.ofi4j.bridge.Quirk, which says when and why. */
    OFI4J_SPILLS = 1 << 4,
    OFI4J_EARLY_SHM = 1 << 5,
    OFI4J_NO_SOLICITED_OPTION = 1 << 6,
    OFI4J_DROPS_REPEATS = 1 << 7,
    OFI4J_SPLITS_DATA = 1 << 8,
    /* The code in efa/ stands between the program and libfabric. The next one concerns only that code. */
    OFI4J_SERVES_PEERS = 1 << 9,
    OFI4J_REMOVES_NEWEST_FIRST = 1 << 10,
    /* The domain needs FI_HMEM, for the one interface that its library was started with. */
    OFI4J_HMEM = 1 << 11,
    /* Its endpoint's counters belong to another domain, so libfabric cannot raise them. */
    OFI4J_SUBDOMAIN = 1 << 12
};

enum ofi4j_library_option {
    OFI4J_SAME_HOST_PEER = 1,
    /* It is a copy that calls the soft device in place of rdma-core. */
    OFI4J_ON_SOFT_DEVICE = 1 << 1,
    /* The rest follow from org.ofi4j.bridge.Quirk: see verbs_hooks.c. */
    OFI4J_NARROW_ACCESS = 1 << 2,
    OFI4J_SHARE_ADDRESS_HANDLES = 1 << 3,
    OFI4J_UNLINK_AT_CLOSE = 1 << 4
};

/* What ofi4j_domain_fact() tells. Sizes end at INT64_MAX. */
enum ofi4j_fact {
    OFI4J_HAS_TAGGED,
    OFI4J_HAS_DIRECTED_RECEIVE,
    OFI4J_HAS_MULTI_RECEIVE,
    OFI4J_HAS_SOURCE,
    OFI4J_HAS_RMA,
    OFI4J_HAS_ATOMICS,
    OFI4J_HAS_ORDERED_SENDS,
    OFI4J_HAS_ORDERED_ATOMICS,
    OFI4J_HAS_DEVICE_READ,
    OFI4J_HAS_DEVICE_WRITE,
    OFI4J_HAS_UNSOLICITED_WRITES,
    OFI4J_HAS_VIRTUAL_ADDRESSES,
    OFI4J_MESSAGE_SIZE,
    OFI4J_RMA_SIZE,
    OFI4J_INJECT_SIZE,
    OFI4J_INJECT_RMA_SIZE,
    OFI4J_SEND_SEGMENTS,
    OFI4J_RECEIVE_SEGMENTS,
    OFI4J_TRANSMIT_DEPTH,
    OFI4J_RECEIVE_DEPTH,
    OFI4J_FACTS
};

enum ofi4j_access { OFI4J_LOCAL_WRITE = 1, OFI4J_REMOTE_READ = 1 << 1, OFI4J_REMOTE_WRITE = 1 << 2 };

/* org.ofi4j.DeviceMemory.Interface */
enum ofi4j_interface { OFI4J_CUDA, OFI4J_NEURON };

enum ofi4j_wait { OFI4J_WAIT_ANY, OFI4J_WAIT_DESCRIPTOR, OFI4J_WAIT_NONE };

enum ofi4j_kind { OFI4J_SEND, OFI4J_RECEIVE, OFI4J_WRITE, OFI4J_READ, OFI4J_ATOMIC, OFI4J_PEEK, OFI4J_DISCARD };

/* The flags of org.ofi4j.spi.Request. */
enum ofi4j_post_flag {
    OFI4J_POST_TAGGED = 1,
    OFI4J_POST_DATA = 1 << 1,
    OFI4J_POST_INJECT = 1 << 2,
    OFI4J_POST_MORE = 1 << 3,
    OFI4J_POST_HIGH_PPS = 1 << 4,
    OFI4J_POST_DELIVERY_COMPLETE = 1 << 5,
    OFI4J_POST_MULTI_RECEIVE = 1 << 6,
    OFI4J_POST_CLAIM = 1 << 7,
    OFI4J_POST_DISCARD = 1 << 8,
    OFI4J_POST_CLAIMED = 1 << 9,
    OFI4J_POST_PROBE = 1 << 10,
    OFI4J_POST_KEEP_LONGER = 1 << 11
};

/* The flags of org.ofi4j.spi.Entry. */
enum ofi4j_record_flag {
    OFI4J_RECORD_DATA = 1,
    OFI4J_RECORD_REMOTE_WRITE = 1 << 1,
    OFI4J_RECORD_RELEASED = 1 << 2,
    OFI4J_RECORD_NO_MESSAGE = 1 << 3
};

/* The most records that one read gives. */
#define OFI4J_BATCH 64

/* One completion, successful or not, as org.ofi4j.bridge.Records reads it. */
struct ofi4j_record {
    int64_t token, length, offset, overflow, tag;
    int32_t flags, data, source, error, provider_error, unused;
};

/* Why this thread's last open failed. */
const char *ofi4j_cause(void);

/* Loads a libfabric, or a library that needs one. It is never unloaded. */
int64_t ofi4j_library_open(const char *path);
/* The major version in the upper 16 bits, the minor in the lower. */
int32_t ofi4j_library_version(int64_t library);
/* Its release in full, such as 2.3.1 or 2.1.0amzn3.0. */
const char *ofi4j_library_release(int64_t library);
/* The file that the dynamic loader took. */
const char *ofi4j_library_file(int64_t library);
/*
 * Makes it start its providers, which is when they read their settings. The variables, each NAME=VALUE and apart by
 * spaces, are set for that time.
 */
void ofi4j_library_start(int64_t library, int32_t options, const char *variables);
/* The names of a fabric's devices, each followed by a line feed; NULL if there is none. */
const char *ofi4j_library_devices(int64_t library, int32_t fabric, const char *bind);

/* Loads and starts the soft device. The other calls of this group need that to have succeeded. */
int32_t ofi4j_soft_device_start(const char *path, int32_t adapters, const char *bind, const char *rdma,
                                const char *data_path, const char *limits);
/* The folder that stands for /sys, from that call until ofi4j_soft_device_settle(). */
const char *ofi4j_soft_device_sysfs(void);
/* 1 once libfabric has taken the rings of a queue pair, which is its direct data path, and else 0. */
int32_t ofi4j_soft_device_uses_rings(void);
void ofi4j_soft_device_settle(void);
void ofi4j_soft_device_configure(int64_t domain, int32_t reorder, int64_t seed);
void ofi4j_soft_device_hold(int64_t domain, int32_t held);
void ofi4j_soft_device_kill(int64_t domain);
void ofi4j_soft_device_timeout(int64_t domain, int64_t milliseconds);

/* An empty device name takes the first device. Only tcp reads bind. */
int64_t ofi4j_domain_open(int64_t library, int32_t fabric, const char *device, const char *bind, int32_t options);
int64_t ofi4j_domain_fact(int64_t domain, int32_t fact);
const char *ofi4j_domain_device(int64_t domain);
const char *ofi4j_domain_provider(int64_t domain);
int32_t ofi4j_domain_atomic_limit(int64_t domain, int32_t operation, int32_t type);
/* Takes one event from the event queue and describes it, or gives NULL. */
const char *ofi4j_domain_event(int64_t domain);
int32_t ofi4j_domain_close(int64_t domain);

/* Zeroed, anonymous memory, in huge pages if it is large and the host has them. */
int64_t ofi4j_memory_map(int64_t size);
void ofi4j_memory_unmap(int64_t address, int64_t size);
/* Gives a mapping's pages back, and leaves its addresses usable. */
void ofi4j_memory_remap(int64_t address, int64_t size);
/* The key counts only where the provider does not choose one. */
int64_t ofi4j_region_open(int64_t domain, int64_t address, int64_t size, int32_t access, int64_t key);
/* Registers a dmabuf's bytes from an offset, under an address from ofi4j_dmabuf_reserve(). Only EFA can. */
int64_t ofi4j_region_open_dmabuf(int64_t domain, int64_t address, int64_t size, int32_t access, int32_t descriptor,
                                 int64_t offset);
/* Registers an interface's memory. The domain needs OFI4J_HMEM. */
int64_t ofi4j_region_open_on_device(int64_t domain, int64_t address, int64_t size, int32_t access, int32_t allocator,
                                    int32_t device);
int64_t ofi4j_region_key(int64_t region);
int64_t ofi4j_region_descriptor(int64_t region);
int32_t ofi4j_region_close(int64_t region);

/* Returns a further descriptor of the same dmabuf. */
int32_t ofi4j_dmabuf_duplicate(int32_t descriptor);
/* Returns an address for a dmabuf's bytes from an offset. Nothing else lies there, and a touch of it is a fault. */
int64_t ofi4j_dmabuf_reserve(int64_t offset, int64_t size);
/* Undoes both. An address of 0 is none. */
void ofi4j_dmabuf_release(int32_t descriptor, int64_t address, int64_t size);

int64_t ofi4j_queue_open(int64_t domain, int32_t size, int32_t wait);
int32_t ofi4j_queue_has_descriptor(int64_t queue);
/* Writes up to limit records, and returns how many. */
int32_t ofi4j_queue_read(int64_t queue, int64_t records, int32_t limit);
/* The same by a blocking read. A timeout and a signal give 0. */
int32_t ofi4j_queue_wait(int64_t queue, int64_t records, int32_t limit, int32_t milliseconds);
/* Writes the record of an error that the device holds, if there is one, and returns how many. */
int32_t ofi4j_queue_read_error(int64_t queue, int64_t records);
int32_t ofi4j_queue_signal(int64_t queue);
int32_t ofi4j_queue_close(int64_t queue);

int64_t ofi4j_counter_open(int64_t domain, int32_t wait);
int64_t ofi4j_counter_read(int64_t counter, int32_t errors);
int32_t ofi4j_counter_add(int64_t counter, int32_t errors, int64_t amount);
int32_t ofi4j_counter_set(int64_t counter, int32_t errors, int64_t value);
int32_t ofi4j_counter_wait(int64_t counter, int64_t threshold, int32_t milliseconds);
int32_t ofi4j_counter_close(int64_t counter);

/* An endpoint with its own address vector. Bind its counters, then enable it. A negative rnr_retry is the default. */
int64_t ofi4j_endpoint_open(int64_t domain, int64_t transmit_queue, int64_t receive_queue, int32_t transmit_size,
                            int32_t receive_size, int32_t solicited_writes);
/* It returns 1 if the counter rises only as the entries are read. */
int32_t ofi4j_endpoint_count(int64_t endpoint, int64_t counter, int32_t kind);
int32_t ofi4j_endpoint_enable(int64_t endpoint, int32_t rnr_retry, int32_t multi_receive_minimum, int32_t homogeneous);
/* Returns the length of the address. */
int32_t ofi4j_endpoint_address(int64_t endpoint, void *bytes, int32_t room);
/* Returns the index. The bytes must be a whole address of the fabric's. */
int32_t ofi4j_endpoint_insert(int64_t endpoint, const void *bytes);
int32_t ofi4j_endpoint_remove(int64_t endpoint, int32_t index);
int32_t ofi4j_endpoint_cancel(int64_t endpoint, int64_t token);
/* 1 if a sender still waits for the answer to a message that has been reported. Reading the queues sends it. */
int32_t ofi4j_endpoint_owes(int64_t endpoint);
int32_t ofi4j_endpoint_close(int64_t endpoint);

/* Sets a segment, from the second on, of the endpoint's next post. A post carries the first segment itself. */
void ofi4j_post_segment(int64_t endpoint, int32_t index, int64_t address, int64_t length, int64_t descriptor);
/* A send, receive, peek or discard. A negative peer is anyone. */
/* It returns 1 for a peek on efa that has claimed a message. */
int32_t ofi4j_post_message(int64_t endpoint, int32_t kind, int32_t flags, int64_t token, int32_t peer, int32_t segments,
                           int64_t address, int64_t length, int64_t descriptor, int64_t tag, int64_t ignore,
                           int32_t data);
/* A write or read. */
int32_t ofi4j_post_rma(int64_t endpoint, int32_t kind, int32_t flags, int64_t token, int32_t peer, int64_t address,
                       int64_t length, int64_t descriptor, int64_t key, int64_t remote_address, int32_t data);
/* The segments are the operands, the results and the comparands. Operation and type have libfabric's numbers. */
int32_t ofi4j_post_atomic(int64_t endpoint, int32_t flags, int64_t token, int32_t peer, int32_t segments,
                          int64_t address, int32_t count, int64_t descriptor, int64_t key, int64_t remote_address,
                          int32_t operation, int32_t type);

#ifdef __cplusplus
}
#endif

#endif
