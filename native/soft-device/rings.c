/*
 * Watching the rings. A doorbell is a plain store, which wakes nobody. So whoever takes the device's lock reads the
 * doorbells, and the background thread looks again after a nap that grows with the time since anything happened.
 */
#include "rings.h"
#include "ofi4j_soft.h"
#include "transport.h"

#include <sys/mman.h>

#define MIN_NAP (20 * MICROSECOND)
#define MAX_NAP (16 * MILLISECOND)

enum { QUIET_TIME_PER_NAP = 4, CACHE_LINE_BYTES = 64 };

static struct list queue_pairs = LIST_OF(queue_pairs), queues = LIST_OF(queues);
static int64_t stirred_at;

static size_t mapped_bytes(const struct ring *ring)
{
    return CACHE_LINE_BYTES + (size_t)ring->count * ring->entry_bytes;
}

/* A mapping of its own, so that a use after the close faults as it does with an adapter. */
bool ring_map(struct ring *ring, uint32_t count, uint32_t entry_bytes)
{
    struct ring made = {.count = count, .entry_bytes = entry_bytes};
    void *memory = mmap(NULL, mapped_bytes(&made), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return false;
    }
    made.doorbell = memory;
    made.entries = (uint8_t *)memory + CACHE_LINE_BYTES;
    *ring = made;
    return true;
}

void ring_unmap(struct ring *ring)
{
    if (ring->entries) {
        munmap((void *)ring->doorbell, mapped_bytes(ring));
    }
    *ring = (struct ring){0};
}

void rings_watch_queue_pair(struct queue_pair *queue_pair)
{
    list_append(&queue_pairs, &queue_pair->in_rings);
    device.rings_taken = true;
    rings_stir();
}

void rings_watch_queue(struct completion_queue *queue)
{
    list_append(&queues, &queue->in_rings);
}

void rings_read_doorbells(void)
{
    bool start = false;
    EACH(node, &queue_pairs) {
        struct queue_pair *queue_pair = OWNER(node, struct queue_pair, in_rings);
        if (send_ring_take(queue_pair)) {
            rings_stir();
            /* With reordering the work waits for the next step, so that there is something to shuffle it with. */
            start |= !queue_pair->group->behaviour.reorder;
        }
    }
    if (start) {
        peers_transmit(false);
    }
}

void rings_publish(void)
{
    EACH(node, &queues) {
        completion_ring_publish(OWNER(node, struct completion_queue, in_rings));
    }
}

void ofi4j_soft_follow_reader(const void *reader, size_t bytes)
{
    device_enter();
    EACH(node, &queues) {
        completion_ring_find_reader(OWNER(node, struct completion_queue, in_rings), reader, bytes / sizeof(uintptr_t));
    }
    device_leave();
}

void rings_stir(void)
{
    stirred_at = device.now;
}

int64_t rings_next_look(void)
{
    if (list_empty(&queue_pairs)) {
        return NEVER;
    }
    int64_t nap = (device.now - stirred_at) / QUIET_TIME_PER_NAP;
    return device.now + (nap < MIN_NAP ? MIN_NAP : nap > MAX_NAP ? MAX_NAP : nap);
}
