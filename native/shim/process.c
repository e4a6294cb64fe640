/* What concerns the whole process: causes, signal handlers and the exit. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"

/* The JVM uses the first four for null checks and safepoints, and the last two to shut down in order. */
static const int kept_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGINT, SIGTERM};
#define KEPT_SIGNALS (sizeof kept_signals / sizeof *kept_signals)
#define MAX_EXIT_DELAY_MS 200

static _Thread_local char cause[512];
static pthread_mutex_t handlers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction handlers[KEPT_SIGNALS];
static pthread_once_t exit_hook = PTHREAD_ONCE_INIT;
static atomic_int blocked;

const char *ofi4j_cause(void)
{
    return cause;
}

int fail(int error, const char *words)
{
    snprintf(cause, sizeof cause, "%s", words);
    return error;
}

int fail_call(const struct library *library, int error, const char *call)
{
    snprintf(cause, sizeof cause, "%s: %s", call, library->strerror(-error));
    return error;
}

void handlers_save(void)
{
    pthread_mutex_lock(&handlers_lock);
    for (size_t i = 0; i < KEPT_SIGNALS; i++) {
        sigaction(kept_signals[i], NULL, &handlers[i]);
    }
}

void handlers_restore(void)
{
    for (size_t i = 0; i < KEPT_SIGNALS; i++) {
        sigaction(kept_signals[i], &handlers[i], NULL);
    }
    pthread_mutex_unlock(&handlers_lock);
}

/* An exiting JVM stops each thread as it returns from native code, so no new call begins meanwhile. */
static void await_blocked_threads(void)
{
    for (int i = 0; i < MAX_EXIT_DELAY_MS && atomic_load(&blocked) > 0; i++) {
        usleep(1000);
    }
}

static void add_exit_hook(void)
{
    atexit(await_blocked_threads);
}

void blocking_begin(void)
{
    pthread_once(&exit_hook, add_exit_hook);
    atomic_fetch_add(&blocked, 1);
}

void blocking_end(void)
{
    atomic_fetch_sub(&blocked, 1);
}
