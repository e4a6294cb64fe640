/*
 * Room behind each receive. shm 2.x crashes if a message that it has buffered is longer than its receive, never ends a
 * long one that is, and frees a discarded message whose rest is still to come (smr_progress.c, smr_ep.c). efa
 * before 2.5 frees a packet twice if a message that it would fetch is too long. So they are given room for every
 * message, and the shim itself reports what did not fit, and counts the receives. efa registers as much of the room as
 * a fetch needs.
 */
#include <pthread.h>
#include <sys/mman.h>

#include "internal.h"

#define MAX_ROOM_BYTES ((size_t)1 << 36)
#define MIN_ROOM_BYTES ((size_t)1 << 20)

/* Only addresses, until a message spills. Nobody reads it, so all receives share it. */
static struct iovec room;

static void reserve(void)
{
    for (size_t size = MAX_ROOM_BYTES; size >= MIN_ROOM_BYTES && !room.iov_base; size /= 2) {
        void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start != MAP_FAILED) {
            room = (struct iovec){start, size};
        }
    }
}

struct iovec spill_room(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve);
    return room;
}

void spill_forget(size_t bytes)
{
    madvise(room.iov_base, bytes < room.iov_len ? bytes : room.iov_len, MADV_DONTNEED);
}

size_t spill_append(struct endpoint *endpoint, struct context *context, size_t segments)
{
    context->spills = true;
    context->counter = endpoint->counters[OFI4J_RECEIVE];
    context->capacity = 0;
    for (size_t i = 0; i < segments; i++) {
        context->capacity += endpoint->segments[i].iov_len;
    }
    if (context->multi_receive) { /* It takes one segment, and only guards=off leaves it to libfabric. */
        return segments;
    }
    endpoint->segments[segments] = spill_room();
    endpoint->descriptors[segments] = NULL;
    return segments + 1;
}

void spill_settle(const struct context *context, struct ofi4j_record *record)
{
    size_t length = record->error ? 0 : (size_t)record->length;
    size_t spilled = length > context->capacity ? length - context->capacity : 0;
    bool truncated = spilled > 0 && context->kind == OFI4J_RECEIVE;
    if (spilled > 0) {
        spill_forget(spilled);
    }
    if (truncated) {
        record->error = FI_ETRUNC;
        record->provider_error = -FI_ETRUNC;
        record->overflow = (int64_t)spilled;
        record->source = -1;
    }
    bool counts = record->error != FI_ECANCELED && !(record->flags & OFI4J_RECORD_NO_MESSAGE);
    if (context->kind == OFI4J_RECEIVE && counts) {
        count_end(context->counter, record->error);
    }
}
