/*
 * Who drives the device. A thread that polls a completion queue does, with no hand-off. The background thread stands
 * by meanwhile, without touching the lock or the sockets, and takes over when the polls stop.
 */
#include "transport.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

/* With the kernel's timer slack, this keeps the takeover within a millisecond. */
#define STANDBY (900 * MICROSECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int kick_fd = -1;
static int64_t next_timer = NEVER; /* no deadline is earlier */
static _Atomic int64_t polled_at;

/* The background thread sleeps on the sockets, and would wake by itself only for them or at `blocked_until`. */
static bool blocked;
static int64_t blocked_until;

static struct timespec timespec_of(int64_t time)
{
    return (struct timespec){.tv_sec = time / (1000 * MILLISECOND), .tv_nsec = time % (1000 * MILLISECOND)};
}

void device_enter(void)
{
    pthread_mutex_lock(&lock);
    device.now = clock_now();
}

bool device_enter_within(int64_t patience)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec deadline = timespec_of(now.tv_sec * 1000 * MILLISECOND + now.tv_nsec + patience);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) {
        return false;
    }
    device.now = clock_now();
    return true;
}

void device_leave(void)
{
    bool kick = blocked && (peers_busy() || next_timer < blocked_until);
    if (kick) {
        blocked = false;
    }
    pthread_mutex_unlock(&lock);
    if (kick) {
        eventfd_write(kick_fd, 1);
    }
}

void timer_at(int64_t deadline)
{
    if (deadline < next_timer) {
        next_timer = deadline;
    }
}

bool timer_due(int64_t deadline)
{
    if (deadline <= device.now) {
        return true;
    }
    timer_at(deadline);
    return false;
}

/* Input comes before the timers, so that a process that was stopped sees the answers that arrived meanwhile. */
static void step(bool force_acks)
{
    peers_transmit(false);
    connections_poll();
    if (next_timer <= device.now) {
        next_timer = NEVER;
        work_retry_timers();
        peers_timers();
        connections_timers();
    }
    peers_transmit(force_acks);
}

void progress_poll(bool about_to_sleep)
{
    if (!about_to_sleep) {
        atomic_store_explicit(&polled_at, device.now, memory_order_relaxed);
    }
    step(about_to_sleep);
}

void progress_hand_over(void)
{
    peers_transmit(true);
    if (atomic_exchange(&polled_at, 0) != 0 && !blocked) {
        eventfd_write(kick_fd, 1);
    }
}

static void sleep_until(int64_t deadline, bool watch_sockets)
{
    struct pollfd fds[] = {{.fd = kick_fd, .events = POLLIN}, {.fd = connections_fd(), .events = POLLIN}};
    int64_t left = deadline - clock_now();
    struct timespec timeout = timespec_of(left > 0 ? left : 0);
    if (ppoll(fds, watch_sockets ? 2 : 1, deadline == NEVER ? NULL : &timeout, NULL) > 0 && fds[0].revents) {
        eventfd_t kicks;
        eventfd_read(kick_fd, &kicks);
    }
}

void progress_drain(int64_t patience)
{
    int64_t deadline = device.now + patience;
    peers_transmit(true);
    while ((peers_busy() || connections_writing()) && device.now < deadline) {
        struct pollfd sockets = {.fd = connections_fd(), .events = POLLIN};
        poll(&sockets, 1, peers_busy() ? 0 : 1);
        device.now = clock_now();
        step(true);
    }
}

static void stand_by(void)
{
    for (int64_t until; (until = atomic_load(&polled_at) + STANDBY) > clock_now();) {
        sleep_until(until, false);
    }
}

static void *run(void *unused)
{
    for (;;) {
        stand_by();
        device_enter();
        step(true);
        blocked = !peers_busy();
        blocked_until = next_timer;
        bool idle = blocked;
        int64_t deadline = blocked_until;
        pthread_mutex_unlock(&lock);
        if (idle) {
            sleep_until(deadline, true);
            pthread_mutex_lock(&lock);
            blocked = false;
            pthread_mutex_unlock(&lock);
        }
    }
    return unused;
}

int progress_start(void)
{
    kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (kick_fd < 0) {
        return errno;
    }
    /* The program's signals belong to its own threads. */
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (error) {
        close(kick_fd);
        return error;
    }
    pthread_setname_np(thread, "ofi4j-soft");
    pthread_detach(thread);
    return 0;
}
