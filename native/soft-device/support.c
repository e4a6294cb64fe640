/* Small tools: the clock, random numbers, errors, numbered tables and vectors. */
#include "device.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

int64_t clock_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* SplitMix64, which accepts any seed. */
uint32_t random_below(uint64_t *state, uint32_t bound)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return ((bits ^ bits >> 31) >> 32) * bound >> 32;
}

uint32_t power_of_two_from(uint32_t least)
{
    uint32_t power = 1;
    while (power < least) {
        power *= 2;
    }
    return power;
}

void *refuse_more(uint32_t limit, const char *objects)
{
    complain("the device has all of its %u %s in use%s", limit, objects,
             device.limits_raised ? "" : "; limits=raised (OFI4J_SOFT_LIMITS) gives more than an adapter has");
    return fail_with(ENOMEM);
}

void *fail_with(int error)
{
    errno = error;
    return NULL;
}

/* The verbs carry only an errno, so a cause that needs words goes to standard error. */
void complain(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "ofi4j soft device: %s\n", text);
}

/* Numbers rotate, so that a stale one names nothing for as long as possible. */
int table_add(struct table *table, void *object)
{
    for (uint32_t tried = 0; tried < table->size; tried++) {
        table->cursor = (table->cursor + 1) % table->size;
        if (!table->slots[table->cursor]) {
            table->slots[table->cursor] = object;
            return (int)table->cursor;
        }
    }
    return -1;
}

void *table_get(const struct table *table, uint32_t number)
{
    return number < table->size ? table->slots[number] : NULL;
}

size_t vector_fill(const struct iovec *parts, int count, const void *bytes, size_t length)
{
    size_t done = 0;
    for (int i = 0; i < count && done < length; i++) {
        size_t step = parts[i].iov_len < length - done ? parts[i].iov_len : length - done;
        memcpy(parts[i].iov_base, (const uint8_t *)bytes + done, step);
        done += step;
    }
    return done;
}
