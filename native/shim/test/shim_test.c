/*
 * Drives the shim as the bridge does, but without a JVM, which ThreadSanitizer cannot run: two threads open a domain
 * each and exchange data, while further threads sleep on second queues. Arguments: libfabric and the soft device.
 */
#include "fixture.h"
#include "ofi4j_shim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 2 * MIB, ROUNDS = 3, AGAIN = -EAGAIN, SLICE_MS = 5 };

struct side {
    struct side *other;
    int64_t domain, queue, idle_queue, counter, endpoint, memory, region, descriptor, token;
    int32_t peer;
    int pending;
    uint8_t address[256];
    atomic_bool done;
};

static const char *libfabric_path, *device_path;
static int64_t library;
static enum ofi4j_fabric fabric;
static pthread_barrier_t both;
static atomic_int arrivals;

/* libfabric's tcp copies a peer's reason for refusing a connection, as when two dials cross, and never frees it. */
const char *__lsan_default_suppressions(void)
{
    return "leak:xnet_ep_disable";
}

static int64_t opened(int64_t handle)
{
    if (handle < 0) {
        check_equal(handle, 0, ofi4j_cause(), __FILE__, __LINE__);
    }
    return handle;
}

static void side_open(struct side *side)
{
    side->domain = opened(ofi4j_domain_open(library, fabric, "", "127.0.0.1", OFI4J_RESOURCE_MANAGEMENT));
    side->queue = opened(ofi4j_queue_open(side->domain, 1024, OFI4J_WAIT_ANY));
    side->idle_queue = opened(ofi4j_queue_open(side->domain, 16, OFI4J_WAIT_ANY));
    side->counter = opened(ofi4j_counter_open(side->domain, OFI4J_WAIT_ANY));
    side->endpoint = opened(ofi4j_endpoint_open(side->domain, side->queue, side->queue, 64, 64, 0));
    opened(ofi4j_endpoint_enable(side->endpoint, -1, 64, 0));
    opened(ofi4j_endpoint_address(side->endpoint, side->address, sizeof side->address));
    side->memory = opened(ofi4j_memory_map(3 * BYTES));
    int32_t rights = OFI4J_LOCAL_WRITE | OFI4J_REMOTE_READ | OFI4J_REMOTE_WRITE;
    side->region = opened(ofi4j_region_open(side->domain, side->memory, 3 * BYTES, rights, 1));
    side->descriptor = ofi4j_region_descriptor(side->region);
    fill((void *)side->memory, BYTES, 1);
}

static void side_close(struct side *side)
{
    EQUAL(ofi4j_endpoint_close(side->endpoint), 0);
    EQUAL(ofi4j_region_close(side->region), 0);
    EQUAL(ofi4j_counter_close(side->counter), 0);
    EQUAL(ofi4j_queue_close(side->queue), 0);
    EQUAL(ofi4j_queue_close(side->idle_queue), 0);
    CHECK(!ofi4j_domain_event(side->domain));
    EQUAL(ofi4j_domain_close(side->domain), 0);
    ofi4j_memory_unmap(side->memory, 3 * BYTES);
}

static void progress(struct side *side)
{
    struct ofi4j_record records[OFI4J_BATCH];
    int count = ofi4j_queue_read(side->queue, (intptr_t)records, OFI4J_BATCH);
    count = count ? count : ofi4j_queue_wait(side->queue, (intptr_t)records, OFI4J_BATCH, 1);
    CHECK(count >= 0);
    for (int i = 0; i < count; i++) {
        EQUAL(records[i].error, 0);
        CHECK(records[i].token > 0 && records[i].token <= side->token);
        side->pending--;
    }
}

/* Ends its own operations, and serves the other side until that has too. */
static void finish(struct side *side)
{
    while (side->pending > 0) {
        progress(side);
    }
    for (int awaited = (atomic_fetch_add(&arrivals, 1) | 1) + 1; atomic_load(&arrivals) < awaited;) {
        progress(side);
    }
}

static int32_t try_start(struct side *side, enum ofi4j_kind kind, int32_t flags, int64_t at, int64_t length)
{
    if (kind == OFI4J_SEND || kind == OFI4J_RECEIVE) {
        return ofi4j_post_message(side->endpoint, kind, flags, side->token, kind == OFI4J_SEND ? side->peer : -1, 1,
                                  side->memory + at, length, side->descriptor, 7, 0, 0);
    }
    int64_t base = ofi4j_domain_fact(side->domain, OFI4J_HAS_VIRTUAL_ADDRESSES) ? side->other->memory : 0;
    return ofi4j_post_rma(side->endpoint, kind, flags, side->token, side->peer, side->memory + at, length,
                          side->descriptor, ofi4j_region_key(side->other->region), base + 2 * BYTES, 0);
}

static void start(struct side *side, enum ofi4j_kind kind, int32_t flags, int64_t at, int64_t length)
{
    side->token++;
    side->pending++;
    int32_t result;
    while ((result = try_start(side, kind, flags, at, length)) == AGAIN) {
        progress(side);
    }
    EQUAL(result, 0);
}

static void check_arrival(struct side *side, int64_t length)
{
    finish(side);
    EQUAL(memcmp((void *)side->memory, (void *)(side->memory + BYTES), length), 0);
    memset((void *)(side->memory + BYTES), 0, length);
}

static void exchange(struct side *side, int64_t length, int32_t flags)
{
    if (length <= ofi4j_domain_fact(side->domain, OFI4J_MESSAGE_SIZE)) {
        start(side, OFI4J_RECEIVE, flags, BYTES, length);
        start(side, OFI4J_SEND, flags, 0, length);
        check_arrival(side, length);
    }
    start(side, OFI4J_WRITE, OFI4J_POST_DELIVERY_COMPLETE, 0, length);
    finish(side);
    start(side, OFI4J_READ, 0, BYTES, length);
    check_arrival(side, length);
}

/* The other side's last part has what this side wrote there. */
static void read_into_dmabuf(struct side *side)
{
    enum { OFFSET = 4099 };
    int file = memfd_create("dmabuf", 0);
    EQUAL(ftruncate(file, OFFSET + BYTES), 0);
    char *content = mmap(NULL, OFFSET + BYTES, PROT_READ, MAP_SHARED, file, 0);
    int32_t own = (int32_t)opened(ofi4j_dmabuf_duplicate(file));
    close(file);
    int64_t address = opened(ofi4j_dmabuf_reserve(OFFSET, BYTES));
    int64_t region = opened(ofi4j_region_open_dmabuf(side->domain, address, BYTES, OFI4J_LOCAL_WRITE, own, OFFSET));
    int64_t in_host = side->descriptor;
    side->descriptor = ofi4j_region_descriptor(region);
    start(side, OFI4J_READ, 0, address - side->memory, BYTES);
    side->descriptor = in_host;
    finish(side);
    EQUAL(memcmp(content + OFFSET, (void *)side->memory, BYTES), 0);
    EQUAL(ofi4j_region_close(region), 0);
    ofi4j_dmabuf_release(own, address, BYTES);
    munmap(content, OFFSET + BYTES);
}

static void *sleep_on_queue(void *argument)
{
    struct side *side = argument;
    while (!atomic_load(&side->done)) {
        struct ofi4j_record record;
        EQUAL(ofi4j_queue_wait(side->idle_queue, (intptr_t)&record, 1, SLICE_MS), 0);
    }
    return NULL;
}

static void *play(void *argument)
{
    struct side *side = argument;
    side_open(side);
    pthread_barrier_wait(&both);
    side->peer = opened(ofi4j_endpoint_insert(side->endpoint, side->other->address));
    pthread_barrier_wait(&both);
    pthread_t sleeper;
    EQUAL(pthread_create(&sleeper, NULL, sleep_on_queue, side), 0);
    for (int round = 0; round < ROUNDS; round++) {
        int32_t flags = round % 2 && fabric != OFI4J_EFA_DIRECT ? OFI4J_POST_TAGGED : 0;
        for (int64_t length = 1; length <= BYTES; length *= 8) {
            exchange(side, length, flags);
        }
    }
    if (fabric != OFI4J_TCP) {
        read_into_dmabuf(side);
    }
    EQUAL(ofi4j_counter_add(side->counter, 0, 1), 0);
    atomic_store(&side->done, true);
    EQUAL(ofi4j_queue_signal(side->idle_queue), 0);
    pthread_join(sleeper, NULL);
    EQUAL(ofi4j_counter_read(side->counter, 0), 1);
    finish(side);
    side_close(side);
    return NULL;
}

static void run_on(enum ofi4j_fabric chosen)
{
    fabric = chosen;
    opened(ofi4j_soft_device_start(device_path, 1, "127.0.0.1", "all", "direct", "adapter"));
    library = opened(ofi4j_library_open(libfabric_path));
    ofi4j_library_start(library, 0, "FI_EFA_ENABLE_SHM_TRANSFER=0");
    ofi4j_soft_device_settle();
    CHECK(ofi4j_library_devices(library, fabric, "127.0.0.1"));
    static struct side sides[2] = {{.other = &sides[1]}, {.other = &sides[0]}};
    pthread_barrier_init(&both, NULL, 2);
    pthread_t second;
    EQUAL(pthread_create(&second, NULL, play, &sides[1]), 0);
    play(&sides[0]);
    pthread_join(second, NULL);
}

static void data_crosses_efa(void)
{
    run_on(OFI4J_EFA);
}

static void data_crosses_efa_direct(void)
{
    run_on(OFI4J_EFA_DIRECT);
}

static void data_crosses_tcp(void)
{
    run_on(OFI4J_TCP);
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    libfabric_path = arguments[1];
    device_path = arguments[2];
    int failed = RUN(data_crosses_efa);
    failed |= RUN(data_crosses_efa_direct);
    failed |= RUN(data_crosses_tcp);
    return failed;
}
