/* Drives the fuzzer where libFuzzer does not: "soft-fuzz COUNT FILE..." runs so many seeded inputs, and then the files.
 */
#include "stage.h"

#include <stdio.h>

enum { MAX_INPUT = 4096, SEEDED_INPUT = 600 };

static unsigned seed;

static void name_the_input(void)
{
    if (seed) {
        fprintf(stderr, "the input was that of seed %u\n", seed);
    }
}

int main(int count, char **arguments)
{
    static uint8_t input[MAX_INPUT];
    CHECK(count > 1);
    atexit(name_the_input);
    for (seed = atoi(arguments[1]); seed > 0; seed--) {
        fill(input, SEEDED_INPUT, seed);
        LLVMFuzzerTestOneInput(input, SEEDED_INPUT);
    }
    for (int i = 2; i < count; i++) {
        puts(arguments[i]);
        FILE *file = fopen(arguments[i], "rb");
        CHECK(file);
        LLVMFuzzerTestOneInput(input, fread(input, 1, sizeof input, file));
        fclose(file);
    }
    return 0;
}
