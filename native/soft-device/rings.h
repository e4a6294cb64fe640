/*
 * The direct data path: rings and doorbells in memory that the program shares with the device. The device's lock is
 * held, but the program takes no part in that.
 */
#ifndef SOFT_RINGS_H
#define SOFT_RINGS_H

#include "device.h"

/* rings.c */
bool ring_map(struct ring *ring, uint32_t count, uint32_t entry_bytes);
void ring_unmap(struct ring *ring);
void rings_watch_queue_pair(struct queue_pair *queue_pair);
void rings_watch_queue(struct completion_queue *queue);
void rings_read_doorbells(void);
void rings_publish(void);
void rings_stir(void); /* says that a doorbell is likely to ring soon */
int64_t rings_next_look(void);

static inline uint8_t *ring_entry(const struct ring *ring, uint32_t position)
{
    return ring->entries + (size_t)(position & (ring->count - 1)) * ring->entry_bytes;
}

static inline bool ring_lap_is_odd(const struct ring *ring, uint32_t position)
{
    return position & ring->count;
}

static inline uint32_t ring_doorbell(const struct ring *ring)
{
    return atomic_load_explicit(ring->doorbell, memory_order_acquire);
}

/* work_ring.c */
bool send_ring_take(struct queue_pair *queue_pair); /* true if it had work */
struct receive *receive_ring_take(struct queue_pair *queue_pair);
void work_rings_close(struct queue_pair *queue_pair);

/* completion_ring.c */
uint32_t completion_ring_surely_unread(const struct completion_queue *queue);
void completion_ring_publish(struct completion_queue *queue);
void completion_ring_find_reader(struct completion_queue *queue, const uintptr_t *words, size_t count);
void completion_ring_close(struct completion_queue *queue);

#endif
