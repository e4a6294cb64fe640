/* A party's side of the direct data path. It uses the rings as libfabric does, and gives no hints. */
#ifndef SOFT_TEST_RING_DRIVER_H
#define SOFT_TEST_RING_DRIVER_H

#include "fixture.h"
#include "ring_layout.h"
#include "ring_queries.h"

struct queue_driver {
    struct completion_ring_attributes ring;
    struct { /* as libfabric has it */
        void *entries, *others[5];
        uint16_t position;
        void *doorbell;
    } reader;
    bool silent; /* it does not ring after an entry, as libfabric does not when it has emptied the ring */
    uint32_t position;
    uint16_t counted; /* leaves out the entries of destroyed queue pairs */
    uint32_t events;
};

struct work_driver {
    struct work_ring_attributes sends, receives;
    uint32_t number, send_position, receive_position, unread_sends;
};

/* Whether the queues that are taken from now on show the device their count. */
extern bool driver_is_followed;

void driver_take_queue(struct party *party);
void driver_take_queue_pair(struct party *party);
/* Writes the next entry without ringing for it. */
uint8_t *driver_write_send(const struct party *party, struct operation operation);
void driver_ring(void *doorbell, uint32_t value);
int driver_post(const struct party *party, struct operation operation);
void driver_post_receive(const struct party *party, uint64_t id, const struct ibv_sge *segments, int count);
bool driver_poll(const struct party *party, struct completion *completion);
void driver_arm(const struct party *party);
void driver_read_event(const struct party *party);

#endif
