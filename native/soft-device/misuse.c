/* Calls that would hang or corrupt memory on an adapter. They end the process, so that no test can overlook them. */
#include "device.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* Naps are counted instead of time, so that a process that was stopped does not give up when it goes on. */
enum { MAX_YIELDS = 1000, MAX_NAPS = 10000 };

static _Thread_local char this_thread;

void misuse(const char *call, const char *reason)
{
    complain("%s: %s", call, reason);
    abort();
}

void forbid_if_ring_taken(const struct ibv_cq *cq, const char *call)
{
    if (((const struct completion_queue *)cq)->ring.entries) {
        misuse(call, "the program has taken the completion queue's ring, so the verbs have lost their place in it");
    }
}

void spin_take(struct spin *spin, const char *call, const char *reason)
{
    for (int tries = 0;; tries++) {
        const void *holder = NULL;
        if (atomic_compare_exchange_strong(&spin->holder, &holder, &this_thread)) {
            return;
        }
        if (holder == &this_thread || tries == MAX_YIELDS + MAX_NAPS) {
            misuse(call, reason);
        }
        if (tries < MAX_YIELDS) {
            sched_yield();
        } else {
            nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
        }
    }
}
