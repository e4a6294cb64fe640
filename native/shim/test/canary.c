/*
 * Breaks the contracts of the shim and of the soft device, so that each fault happens inside their code. A build whose
 * sanitizer is missing, or does not reach them, lets this program succeed.
 */
#include "fixture.h"
#include "ofi4j_shim.h"

#include <pthread.h>

enum { ROOMY = 4096 };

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

int main(int count, char **arguments)
{
    CHECK(count == 2);
    const char *fault = arguments[1];
    void *(*touch)(void *) = strstr(fault, "shim") ? use_in_shim : use_in_device;
    static _Alignas(16) char memory[ROOMY];
    if (strstr(fault, "overflow")) {
        void *block = malloc(touch == use_in_shim ? 32 : 16);
        touch(block);
        free(block);
    } else if (strstr(fault, "misaligned")) {
        touch(memory + 1);
    } else if (strstr(fault, "race")) {
        pthread_t thread;
        EQUAL(pthread_create(&thread, NULL, touch, memory), 0);
        for (volatile char *byte = memory; byte < memory + ROOMY; byte++) {
            *byte = 0;
        }
        pthread_join(thread, NULL);
    } else {
        for (int i = 0; i < 8; i++) {
            ibv_get_device_list(NULL);
        }
    }
    return 0;
}
