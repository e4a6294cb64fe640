/*
 * Who drives the device. A thread that polls a completion queue does, with no hand-off. The background thread stands
 * by meanwhile, without touching the lock or the sockets, and takes over when the polls stop. A thread that polls a
 * ring makes no call, so it drives the device only if it gives hints.
 */
#include "ofi4j_soft.h"
#include "rings.h"
#include "transport.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* With the time that a wake-up takes, this keeps the takeover within a millisecond. */
#define STANDBY (900 * MICROSECOND)

/* Unlike an adapter, the peer's device needs a processor, and may be waiting for that of a thread that spins. */
enum { EMPTY_POLLS_BEFORE_YIELD = 256 };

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

/* An adapter sees a doorbell before any call that follows it, such as the close of a region. */
static void catch_up(void)
{
    device.now = clock_now();
    rings_read_doorbells();
}

static int64_t next_deadline(void)
{
    int64_t look = rings_next_look();
    return look < next_timer ? look : next_timer;
}

void device_enter(void)
{
    pthread_mutex_lock(&lock);
    catch_up();
}

bool device_enter_within(int64_t patience)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct timespec deadline = timespec_of(now.tv_sec * 1000 * MILLISECOND + now.tv_nsec + patience);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) {
        return false;
    }
    catch_up();
    return true;
}

void device_leave(void)
{
    rings_publish();
    bool kick = blocked && (peers_busy() || next_deadline() < blocked_until);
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

void progress_yield_if_spinning(bool found)
{
    static _Thread_local uint32_t empty_polls;
    empty_polls = found ? 0 : empty_polls + 1;
    if (!found && empty_polls % EMPTY_POLLS_BEFORE_YIELD == 0) {
        sched_yield();
    }
}

void ofi4j_soft_hint(enum ofi4j_soft_hint hint)
{
    if (!device.rings_taken) {
        return;
    }
    device_enter();
    switch (hint) {
    case OFI4J_SOFT_POSTING:
        rings_stir();
        break;
    case OFI4J_SOFT_FOUND_SOME:
        peers_transmit(false);
        break;
    case OFI4J_SOFT_FOUND_NONE:
        progress_poll(false);
        break;
    case OFI4J_SOFT_SLEEPING:
        progress_hand_over();
        break;
    }
    device_leave();
    progress_yield_if_spinning(hint != OFI4J_SOFT_FOUND_NONE);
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
    /* The default slack is longer than the shortest nap between two looks at the doorbells. */
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    for (;;) {
        stand_by();
        device_enter();
        step(true);
        rings_publish();
        blocked = !peers_busy();
        blocked_until = next_deadline();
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
