/* Completion queues, whose entries become records. */
#include <stdlib.h>

#include "internal.h"
#include "soft.h"

_Static_assert(sizeof(struct ofi4j_record) == 64, "org.ofi4j.bridge.RecordBuffer has this layout");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "org.ofi4j.bridge.RecordBuffer reads two fields as one word");

enum { STATUS_BAD_KEY = 7, STATUS_UNKNOWN_PEER = 14, STATUS_FEATURE_MISMATCH = 18 };

union entries {
    struct fi_cq_tagged_entry tagged[OFI4J_BATCH];
    struct fi_cq_data_entry plain[OFI4J_BATCH];
};

int64_t ofi4j_queue_open(int64_t handle, int32_t size, int32_t wait)
{
    static const enum fi_wait_obj objects[] = {FI_WAIT_UNSPEC, FI_WAIT_FD, FI_WAIT_NONE};
    struct domain *domain = POINTER(handle);
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return fail(-FI_ENOMEM, "no memory");
    }
    queue->domain = domain;
    queue->direct = domain->kind == OFI4J_EFA_DIRECT;
    struct fi_cq_attr attributes = {
        .size = (size_t)size,
        .format = queue->direct ? FI_CQ_FORMAT_DATA : FI_CQ_FORMAT_TAGGED,
        .wait_obj = objects[wait],
    };
    int error = fi_cq_open(domain->domain, &attributes, &queue->queue, NULL);
    if (error) {
        free(queue);
        return fail_call(domain->library, error, "fi_cq_open");
    }
    if (is_efa(domain->kind)) {
        soft_follow_reader(queue->queue);
    }
    return HANDLE(queue);
}

int32_t ofi4j_queue_has_descriptor(int64_t handle)
{
    struct queue *queue = POINTER(handle);
    enum fi_wait_obj object = FI_WAIT_NONE;
    int descriptor;
    return fi_control(&queue->queue->fid, FI_GETWAITOBJ, &object) == 0 && object == FI_WAIT_FD &&
           fi_control(&queue->queue->fid, FI_GETWAIT, &descriptor) == 0;
}

/* A probe on efa-direct is an empty read without a key. A refusal of that shows that the peer's endpoint is there. */
static void settle_probe(struct ofi4j_record *record)
{
    int status = record->provider_error;
    if (status == STATUS_BAD_KEY || status == STATUS_UNKNOWN_PEER || status == STATUS_FEATURE_MISMATCH) {
        record->error = record->provider_error = 0;
    }
}

/* The record has the entry's error, if any. It returns false for an entry that is not to be reported. */
static inline bool describe(const struct queue *queue, const struct fi_cq_tagged_entry *entry, fi_addr_t source,
                            struct ofi4j_record *record)
{
    uint64_t flags = entry->flags;
    uintptr_t name = (flags & FI_REMOTE_WRITE) && !queue->direct ? 0 : (uintptr_t)entry->op_context;
    record->length = (int64_t)entry->len;
    record->tag = (int64_t)entry->tag;
    record->flags =
        (flags & FI_REMOTE_CQ_DATA ? OFI4J_RECORD_DATA : 0) | (flags & FI_REMOTE_WRITE ? OFI4J_RECORD_REMOTE_WRITE : 0);
    record->data = (int32_t)entry->data;
    record->source = source > INT32_MAX ? -1 : (int32_t)source;
    if (!name) {
        return true;
    }
    if (queue->domain->efa) {
        return efa_describe(queue->domain->efa, name, record);
    }
    struct context *context = name & 1 ? context_of(queue->domain, (int64_t)(name >> 1)) : POINTER(name);
    if (context == &queue->domain->unreported) {
        return false;
    }
    if (context->hides_entry) {
        context->hides_entry = false;
        return false;
    }
    if ((name & 1) && (queue->domain->options & OFI4J_DROPS_REPEATS)) {
        if (context->ended || context->token != (int64_t)(name >> 1)) {
            return false;
        }
        context->ended = true;
    }
    record->token = name & 1 ? (int64_t)(name >> 1) : context->token;
    if (context->kind >= OFI4J_PEEK) { /* util_srx.c leaves the source of whatever entry had the same place before. */
        record->source = -1;
    }
    if (context->multi_receive) {
        record->offset = entry->buf ? (int64_t)((uintptr_t)entry->buf - context->start) : 0;
        if (flags & FI_MULTI_RECV) {
            record->flags |= OFI4J_RECORD_RELEASED | (flags & FI_RECV ? 0 : OFI4J_RECORD_NO_MESSAGE);
        }
    }
    if (context->spills) {
        spill_settle(context, record);
    } else if (context->is_probe) {
        settle_probe(record);
    } else if (record->error != FI_ECANCELED || queue->domain->kind != OFI4J_TCP) { /* Nor does tcp count those. */
        count_end(context->counter, record->error);
    }
    return true;
}

/* It returns how many records it has written, or -1 if there is no error to read. */
static int read_failure(const struct queue *queue, struct ofi4j_record *record)
{
    struct {
        struct fi_cq_err_entry known;
        fi_addr_t source; /* API 1.20 adds it, and the headers of 1.17 lack it. */
    } room = {0};
    if (fi_cq_readerr(queue->queue, &room.known, 0) < 1) {
        return -1;
    }
    const struct fi_cq_err_entry failure = room.known;
    /* Before 2.3, EFA reports each entry that a closed endpoint left in the device as an error of no operation. */
    if (is_efa(queue->domain->kind) && !failure.op_context && !failure.flags) {
        return 0;
    }
    struct fi_cq_tagged_entry entry = {
        failure.op_context, failure.flags, failure.len, failure.buf, failure.data, failure.tag,
    };
    *record = (struct ofi4j_record){
        .overflow = (int64_t)failure.olen,
        .error = failure.err ? abs(failure.err) : FI_EOTHER,
        .provider_error = failure.prov_errno,
    };
    if (!describe(queue, &entry, FI_ADDR_NOTAVAIL, record)) {
        return 0;
    }
    if (record->error == FI_ECANCELED && (record->flags & OFI4J_RECORD_RELEASED)) {
        record->flags |= OFI4J_RECORD_NO_MESSAGE;
    }
    return 1;
}

/*
 * Only the first read may block. A further one follows an error, which libfabric hands out one at a time, or a full
 * batch with a hidden entry: callers take a short count to mean that the queue is empty.
 */
static int32_t read_records(const struct queue *queue, struct ofi4j_record *records, int32_t limit, int milliseconds)
{
    union entries entries;
    fi_addr_t sources[OFI4J_BATCH];
    for (int32_t done = 0;; milliseconds = -1) {
        size_t room = (size_t)(limit - done);
        ssize_t count = milliseconds >= 0 ? fi_cq_sreadfrom(queue->queue, &entries, room, sources, NULL, milliseconds)
                                          : fi_cq_readfrom(queue->queue, &entries, room, sources);
        if (count == -FI_EAVAIL) {
            int failures = done == limit ? -1 : read_failure(queue, &records[done]);
            if (failures < 0 || (done += failures) == limit) {
                return done;
            }
            continue;
        }
        for (ssize_t i = 0; i < count; i++) {
            const struct fi_cq_data_entry *plain = &entries.plain[i];
            struct fi_cq_tagged_entry entry =
                queue->direct
                    ? (struct fi_cq_tagged_entry){plain->op_context, plain->flags, plain->len, NULL, plain->data, 0}
                    : entries.tagged[i];
            records[done] = (struct ofi4j_record){0};
            done += describe(queue, &entry, sources[i], &records[done]);
        }
        if (count < (ssize_t)room || done == limit) {
            bool harmless = count >= 0 || count == -FI_EAGAIN || count == -FI_ECANCELED || count == -FI_EINTR;
            return harmless || done > 0 ? done : (int32_t)count;
        }
    }
}

/* The bridge's own records come first, and also what looking after the peers has just caused. */
static int32_t read_through_efa(struct queue *queue, struct ofi4j_record *records, int32_t limit)
{
    int32_t done = 0;
    for (int pass = 0; pass < 2; pass++) {
        int32_t count = queue->has_own ? efa_take_records(queue, records + done, limit - done) : 0;
        if (count >= 0) {
            done += count;
            efa_polling = queue->domain->efa;
            count = read_records(queue, records + done, limit - done, -1);
            efa_polling = NULL;
        }
        if (count < 0) {
            return done > 0 ? done : count;
        }
        done += count;
        if (!efa_after_read(queue, done < limit) && !(queue->has_own && done < limit)) {
            break;
        }
    }
    return done;
}

int32_t ofi4j_queue_read(int64_t handle, int64_t address, int32_t limit)
{
    struct queue *queue = POINTER(handle);
    struct ofi4j_record *records = POINTER(address);
    int32_t done = 0;
    while (done < limit && queue->injected_given != queue->injected_added) {
        int64_t token = queue->injected[queue->injected_given++ % MAX_INJECTED];
        records[done++] = (struct ofi4j_record){.token = token, .source = -1};
    }
    /* With no room left, this still drives transfers. */
    int32_t count = queue->domain->efa ? read_through_efa(queue, records, limit)
                                       : read_records(queue, records + done, limit - done, -1);
    soft_hint_for(queue->domain, count > 0 ? OFI4J_SOFT_FOUND_SOME : OFI4J_SOFT_FOUND_NONE);
    if (queue->domain->injects) {
        queue->drained = count >= 0 && (done + count < limit || fi_cq_read(queue->queue, NULL, 0) == -FI_EAGAIN);
    }
    return count < 0 && done > 0 ? done : done + count;
}

int32_t ofi4j_queue_wait(int64_t handle, int64_t records, int32_t limit, int32_t milliseconds)
{
    struct queue *queue = POINTER(handle);
    soft_hint_for(queue->domain, OFI4J_SOFT_SLEEPING);
    blocking_begin();
    queue->has_reader = true;
    efa_polling = queue->domain->efa;
    int32_t count = queue->has_own ? 0 : read_records(queue, POINTER(records), limit, milliseconds);
    efa_polling = NULL;
    queue->has_reader = false;
    blocking_end();
    return count;
}

int32_t ofi4j_queue_read_error(int64_t queue, int64_t records)
{
    return read_failure(POINTER(queue), POINTER(records)) > 0;
}

int32_t ofi4j_queue_signal(int64_t queue)
{
    return fi_cq_signal(((struct queue *)POINTER(queue))->queue);
}

int32_t ofi4j_queue_close(int64_t handle)
{
    struct queue *queue = POINTER(handle);
    int error = fi_close(&queue->queue->fid);
    free(queue->own);
    free(queue);
    return error;
}
