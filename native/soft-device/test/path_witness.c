/* Preloaded beside the device, this says at a program's exit which data path its libfabric took. */
#include <stdio.h>

/* The launcher's shell has no device. */
int ofi4j_soft_uses_rings(void) __attribute__((weak));

__attribute__((destructor)) static void report(void)
{
    if (ofi4j_soft_uses_rings) {
        printf("data path: %s\n", ofi4j_soft_uses_rings() ? "direct" : "verbs");
    }
}
