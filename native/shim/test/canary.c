/*
 * Breaks the contracts of the shim and of the soft device, so that each fault happens inside their code. A build whose
 * sanitizer is missing, or does not reach them, lets this program succeed.
 */
#include "fixture.h"
#include "ofi4j_shim.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { WORDS = 512 };

static void *use_in_shim(void *endpoint)
{
    ofi4j_post_segment((intptr_t)endpoint, 1, 0, 0, 0);
    return NULL;
}

static void *use_in_device(void *handle)
{
    efadv_query_ah(handle, &(struct efadv_ah_attr){0}, sizeof(struct efadv_ah_attr));
    return NULL;
}

static void *(*touch)(void *);

/* TSan can miss two accesses at the same instant. A relaxed flag puts one after the other without ordering them. */
static atomic_bool written;

static void *touch_when_written(void *memory)
{
    while (!atomic_load_explicit(&written, memory_order_relaxed)) {
        sched_yield();
    }
    return touch(memory);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    const char *fault = arguments[1];
    touch = strstr(fault, "shim") ? use_in_shim : use_in_device;
    static uint64_t memory[WORDS];
    if (strstr(fault, "overflow")) {
        void *block = malloc(touch == use_in_shim ? 32 : 16);
        touch(block);
        free(block);
    } else if (strstr(fault, "misaligned")) {
        touch((char *)memory + 1);
    } else if (strstr(fault, "race")) {
        pthread_t thread;
        EQUAL(pthread_create(&thread, NULL, touch_when_written, memory), 0);
        for (volatile uint64_t *word = memory; word < memory + WORDS; word++) {
            *word = 0;
        }
        atomic_store_explicit(&written, true, memory_order_relaxed);
        pthread_join(thread, NULL);
    } else {
        for (int i = 0; i < 8; i++) {
            ibv_get_device_list(NULL);
        }
    }
    return 0;
}
