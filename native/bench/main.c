/*
 * The C peer of "ofi4j bench": the same work between two processes, straight on libfabric.
 *
 *     ofi4j-peer tcp|shm|efa|efa-direct pingpong|rate|rate_more|write|read WINDOW
 *
 * It prints "ready". Then each input line "SIZE STEPS" gives the line "trial MEDIAN P99 P99.9 MEAN 0", in nanoseconds
 * for each operation. A step is a round trip or a window.
 */
#include "peer.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SIZE_MAXIMUM = 1 << 30, STEPS_MAXIMUM = 1 << 24 };

static const char *const WORKLOADS[] = {"pingpong", "rate", "rate_more", "write", "read"};

static int control;

_Noreturn void die(const char *what, const char *why)
{
    fprintf(stderr, "ofi4j-peer: %s: %s\n", what, why);
    exit(1);
}

int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void tell(const void *bytes, size_t length)
{
    if (send(control, bytes, length, MSG_NOSIGNAL) < 0) {
        die("the other process", "it has gone");
    }
}

static void hear(void *bytes, size_t length)
{
    if (recv(control, bytes, length, 0) <= 0) {
        die("the other process", "it has gone");
    }
}

void swap(void *bytes, size_t length)
{
    tell(bytes, length);
    hear(bytes, length);
}

void meet(void)
{
    char token = 0;
    tell(&token, 1);
    while (poll(&(struct pollfd){.fd = control, .events = POLLIN}, 1, 0) == 0) {
        progress();
    }
    hear(&token, 1);
}

static void lead(enum workload workload, size_t window)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    struct trial trial;
    for (int fields; (fields = scanf("%zu %zu", &trial.size, &trial.steps)) != EOF;) {
        if (fields != 2 || trial.size > SIZE_MAXIMUM || trial.steps == 0 || trial.steps > STEPS_MAXIMUM) {
            die("the input", "a line must be SIZE (up to 2^30) and STEPS (1 to 2^24)");
        }
        tell(&trial, sizeof trial);
        struct times times = run_trial(workload, window, trial, true);
        printf("trial %.3f %.3f %.3f %.3f 0\n", times.median, times.p99, times.p999, times.mean);
    }
    tell(&(struct trial){0}, sizeof trial);
}

static void follow(enum workload workload, size_t window)
{
    struct trial trial;
    for (hear(&trial, sizeof trial); trial.steps > 0; hear(&trial, sizeof trial)) {
        run_trial(workload, window, trial, false);
    }
}

int main(int count, char **arguments)
{
    size_t workload = 0, window = count == 4 ? strtoul(arguments[3], NULL, 10) : 0;
    while (window > 0 && workload <= READ && strcmp(arguments[2], WORKLOADS[workload]) != 0) {
        workload++;
    }
    if (window == 0 || window > WINDOW_MAXIMUM || workload > READ) {
        fputs("usage: ofi4j-peer tcp|shm|efa|efa-direct pingpong|rate|rate_more|write|read WINDOW\n", stderr);
        return 2;
    }
    int sockets[2];
    pid_t child;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0 || (child = fork()) < 0) {
        die("starting the other process", strerror(errno));
    }
    control = sockets[child == 0];
    close(sockets[child != 0]);
    fabric_open(arguments[1], workload >= WRITE);
    if (child) {
        lead(workload, window);
    } else {
        follow(workload, window);
    }
    fabric_close();
    int status = 0;
    return child && (waitpid(child, &status, 0) < 0 || status != 0);
}
