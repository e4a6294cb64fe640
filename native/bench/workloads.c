/* The work of PingPong.java, Rate.java and Rma.java, by the same calls in the same order. */
#include "peer.h"

#include <stdlib.h>
#include <string.h>

/* As in RmaPlan.java. */
enum { MAX_MARKS = 8 };

static void await(size_t transmits, size_t receives)
{
    while (transmitted < transmits || received < receives) {
        progress();
    }
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static struct times ping(size_t size, size_t trips)
{
    int64_t *times = malloc(trips * sizeof *times);
    if (!times) {
        die("the samples", "out of memory");
    }
    /* Page faults would otherwise fall inside the trial. */
    memset(times, 0xff, trips * sizeof *times);
    post_receive(size);
    meet();
    int64_t first = now(), start = first;
    for (size_t trip = 1; trip <= trips; trip++) {
        post_send(size, false);
        if (trip < trips) {
            post_receive(size);
        }
        await(trip, trip);
        int64_t end = now();
        times[trip - 1] = end - start;
        start = end;
    }
    meet();
    qsort(times, trips, sizeof *times, compare_times);
    struct times one_way = {times[(trips - 1) / 2] / 2.0, times[(trips * 99 - 1) / 100] / 2.0,
                            times[(trips * 999 - 1) / 1000] / 2.0, (start - first) / 2.0 / trips};
    free(times);
    return one_way;
}

static void pong(size_t size, size_t trips)
{
    post_receive(size);
    meet();
    for (size_t trip = 1; trip <= trips; trip++) {
        if (trip < trips) {
            post_receive(size);
        }
        await(trip - 1, trip);
        post_send(size, false);
    }
    await(trips, trips);
    meet();
}

static void send_windows(size_t size, size_t windows, size_t window, bool more)
{
    for (size_t done = 1; done <= windows; done++) {
        post_receive(0);
        for (size_t i = 1; i <= window; i++) {
            post_send(size, more && i < window);
        }
        await(done * window, done);
    }
}

static void receive_windows(size_t size, size_t windows, size_t window)
{
    size_t posted = window;
    for (size_t done = 1; done <= windows; done++) {
        size_t total = (done < windows ? done + 1 : windows) * window;
        while (received < done * window || posted < total) {
            progress();
            for (; posted < total && posted - received < window; posted++) {
                post_receive(size);
            }
        }
        post_send(0, false);
    }
    await(windows, 0);
}

static size_t windows_per_mark(size_t windows)
{
    return (windows + MAX_MARKS - 1) / MAX_MARKS;
}

static size_t marks_in(size_t windows)
{
    return (windows + windows_per_mark(windows) - 1) / windows_per_mark(windows);
}

/* A mark counts as one more transmit. The last waits for all before it, and its answer ends the trial. */
static void initiate(size_t size, size_t windows, size_t window, bool write)
{
    size_t posted = 0;
    for (size_t done = 1; done <= windows; done++) {
        for (size_t i = 0; i < window; i++, posted++) {
            await(posted < window ? 0 : posted - window + 1, 0);
            post_rma(size, write);
        }
        if (done == windows) {
            await(posted, 0);
        }
        if (done == windows || done % windows_per_mark(windows) == 0) {
            post_receive(0);
            post_send(0, false);
            posted++;
        }
    }
    await(posted, marks_in(windows));
}

static void answer_marks(size_t marks)
{
    for (size_t mark = 1; mark <= marks; mark++) {
        await(0, mark);
        post_send(0, false);
    }
    await(marks, marks);
}

static struct times stream(enum workload workload, size_t window, struct trial trial, bool leads)
{
    bool rma = workload >= WRITE;
    for (size_t i = 0; !leads && i < (rma ? marks_in(trial.steps) : window); i++) {
        post_receive(rma ? 0 : trial.size);
    }
    meet();
    int64_t start = now();
    if (rma && leads) {
        initiate(trial.size, trial.steps, window, workload == WRITE);
    } else if (rma) {
        answer_marks(marks_in(trial.steps));
    } else if (leads) {
        send_windows(trial.size, trial.steps, window, workload == RATE_MORE);
    } else {
        receive_windows(trial.size, trial.steps, window);
    }
    double mean = (double)(now() - start) / trial.steps / window;
    meet();
    return (struct times){mean, mean, mean, mean};
}

struct times run_trial(enum workload workload, size_t window, struct trial trial, bool leads)
{
    fabric_prepare(trial.size);
    if (workload != PINGPONG) {
        return stream(workload, window, trial, leads);
    }
    if (leads) {
        return ping(trial.size, trial.steps);
    }
    pong(trial.size, trial.steps);
    return (struct times){0};
}
