#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WINDOW_MAXIMUM = 4096 };

enum workload { PINGPONG, RATE, RATE_MORE, WRITE, READ };

/* main.c: the two processes. */

_Noreturn void die(const char *what, const char *why);
int64_t now(void);
/* Gives these bytes to the other process, and replaces them with its own. */
void swap(void *bytes, size_t length);
/* A barrier that polls meanwhile, since the other's last send may need that to end. */
void meet(void);

/* fabric.c: one endpoint. A post polls until it is accepted. */

/* The operations that have ended since fabric_prepare. */
extern size_t transmitted, received;

void fabric_open(const char *provider, bool rma);
void fabric_prepare(size_t size);
void fabric_close(void);
void progress(void);
void post_send(size_t size, bool more);
void post_receive(size_t size);
void post_rma(size_t size, bool write);

/* workloads.c */

struct trial {
    size_t size, steps;
};

/* Nanoseconds for each operation. */
struct times {
    double median, p99, p999, mean;
};

struct times run_trial(enum workload workload, size_t window, struct trial trial, bool leads);
