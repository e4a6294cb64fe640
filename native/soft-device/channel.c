/* Completion channels. As the kernel's, the descriptor gives 8 bytes for each event: the address of its queue. */
#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct channel {
    struct ibv_comp_channel verbs;
    int write_fd;
    struct list announced; /* the queues whose event ibv_get_cq_event has yet to give */
};

static struct channel *channel_of(struct ibv_comp_channel *verbs)
{
    return OWNER(verbs, struct channel, verbs);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    struct channel *channel = calloc(1, sizeof *channel);
    int ends[2];
    if (!channel || pipe2(ends, O_CLOEXEC) != 0) {
        int error = errno;
        free(channel);
        return fail_with(error);
    }
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    channel->verbs = (struct ibv_comp_channel){.context = context, .fd = ends[0]};
    channel->write_fd = ends[1];
    list_init(&channel->announced);
    return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *verbs)
{
    device_enter();
    bool used = verbs->refcnt > 0;
    device_leave();
    if (used) {
        return EBUSY;
    }
    close(channel_of(verbs)->write_fd);
    close(verbs->fd);
    free(channel_of(verbs));
    return 0;
}

bool channel_write_event(struct completion_queue *queue)
{
    uint64_t event = (uintptr_t)ibv_cq_ex_to_cq(&queue->verbs);
    return write(channel_of(queue->verbs.channel)->write_fd, &event, sizeof event) == sizeof event;
}

void channel_announce(struct completion_queue *queue)
{
    if (queue->armed && !list_linked(&queue->in_channel) && channel_write_event(queue)) {
        list_append(&channel_of(queue->verbs.channel)->announced, &queue->in_channel);
    }
    queue->armed = false;
}

int channel_arm(struct ibv_cq *cq, int solicited_only)
{
    if (solicited_only) {
        return EOPNOTSUPP;
    }
    struct completion_queue *queue = completion_queue_of(cq);
    forbid_if_ring_taken(cq, "ibv_req_notify_cq");
    if (!queue->verbs.channel) {
        misuse("ibv_req_notify_cq", "the queue has no channel, so an adapter gives it no doorbell to write to");
    }
    device_enter();
    queue->armed = true;
    progress_hand_over();
    device_leave();
    return 0;
}

/* A destroyed queue leaves its event behind, hence the list and the loop. */
int ibv_get_cq_event(struct ibv_comp_channel *verbs, struct ibv_cq **cq, void **context)
{
    struct list *announced = &channel_of(verbs)->announced;
    struct completion_queue *queue = NULL;
    while (!queue) {
        uint64_t event;
        if (read(verbs->fd, &event, sizeof event) != sizeof event) {
            return -1;
        }
        device_enter();
        if (!list_empty(announced)) {
            queue = OWNER(announced->next, struct completion_queue, in_channel);
            list_remove(&queue->in_channel);
            queue->events_given++;
            *cq = ibv_cq_ex_to_cq(&queue->verbs);
            *context = queue->verbs.cq_context;
        }
        device_leave();
    }
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count)
{
    device_enter();
    completion_queue_of(cq)->events_acknowledged += count;
    device_leave();
}
