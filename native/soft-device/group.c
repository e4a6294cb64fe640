/* A test's controls. They act on a group: the queue pairs of a protection domain, or those that were moved to it. */
#include "ofi4j_soft.h"
#include "rings.h"
#include "transport.h"

#include <errno.h>
#include <stdlib.h>

static struct list groups = LIST_OF(groups);

void group_start(struct group *group, const void *name)
{
    *group = (struct group){.name = name, .behaviour = device.defaults};
    list_append(&groups, &group->in_device);
}

static struct group *live_group(const void *name)
{
    EACH(node, &groups) {
        struct group *group = OWNER(node, struct group, in_device);
        if (group->name == name) {
            return group;
        }
    }
    return NULL;
}

static struct queue_pair *own_queue_pair(const uint8_t gid[16], uint16_t number)
{
    const struct adapter *adapter = adapter_with(gid);
    return adapter ? table_get(&adapter->queue_pairs, number) : NULL;
}

static void for_each_queue_pair(const struct group *group, void (*action)(struct queue_pair *))
{
    for (const struct adapter *adapter = device.adapters; adapter < device.adapters + device.started; adapter++) {
        for (uint32_t number = 0; adapter->domains.used && number < adapter->queue_pairs.size; number++) {
            struct queue_pair *queue_pair = table_get(&adapter->queue_pairs, number);
            if (queue_pair && queue_pair->group == group) {
                action(queue_pair);
            }
        }
    }
}

int ofi4j_soft_group_open(void *name)
{
    struct group *group = malloc(sizeof *group);
    if (!group) {
        return ENOMEM;
    }
    device_enter();
    group_start(group, name);
    group->made_by_program = true;
    device_leave();
    return 0;
}

void ofi4j_soft_group_add(void *name, const uint8_t gid[16], uint16_t number)
{
    device_enter();
    struct group *group = live_group(name);
    struct queue_pair *queue_pair = own_queue_pair(gid, number);
    if (group && queue_pair) {
        queue_pair->group = group;
    }
    device_leave();
}

static void leave_group(struct queue_pair *queue_pair)
{
    queue_pair->group = &queue_pair->domain->group;
    peers_wake_all();
}

void group_end(struct group *group)
{
    for_each_queue_pair(group, leave_group);
    list_remove(&group->in_device);
}

void ofi4j_soft_group_close(void *name)
{
    device_enter();
    struct group *group = live_group(name);
    if (group && group->made_by_program) {
        group_end(group);
        free(group);
    }
    device_leave();
}

void ofi4j_soft_configure(void *name, int reorder, uint64_t seed)
{
    device_enter();
    struct group *group = live_group(name);
    if (group) {
        group->behaviour.reorder = reorder;
        group->behaviour.random = seed;
    }
    device_leave();
}

void ofi4j_soft_hold(void *name, int held)
{
    device_enter();
    struct group *group = live_group(name);
    if (group && group->held != !!held) {
        /* Work whose doorbell has rung starts before the hold, whether or not anybody has polled since. */
        peers_transmit(false);
        group->held = held;
        group->held_since = device.now;
        peers_wake_all();
    }
    device_leave();
}

void ofi4j_soft_closing(const uint8_t gid[16], uint16_t number)
{
    device_enter();
    struct queue_pair *queue_pair = own_queue_pair(gid, number);
    if (queue_pair) {
        queue_pair->closing = queue_pair->group->held;
        rings_stir();
        timer_at(device.now);
    }
    device_leave();
}

static void flush_work(struct queue_pair *queue_pair)
{
    EACH(node, &queue_pair->flows) {
        flow_fail(OWNER(node, struct flow, in_queue_pair), STATUS_FLUSHED);
    }
}

void ofi4j_soft_kill(void *name)
{
    device_enter();
    struct group *group = live_group(name);
    if (group) {
        group->killed = true;
        /* The program may reuse a buffer as soon as its work has ended. */
        connections_copy_output();
        for_each_queue_pair(group, flush_work);
    }
    device_leave();
}

void ofi4j_soft_timeout(void *name, int64_t milliseconds)
{
    device_enter();
    struct group *group = live_group(name);
    if (group) {
        milliseconds = milliseconds < 1 ? 1 : milliseconds > TIMEOUT_MAX_MS ? TIMEOUT_MAX_MS : milliseconds;
        group->behaviour.timeout = milliseconds * MILLISECOND;
        timer_at(device.now);
    }
    device_leave();
}
