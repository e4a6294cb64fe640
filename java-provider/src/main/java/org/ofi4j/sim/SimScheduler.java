package org.ofi4j.sim;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A simulation's clock, its events, and the turns of its threads. Only the thread that has the turn touches it. */
final class SimScheduler {
    /** A wait of this length or more has no time limit. */
    static final long ENDLESS_NANOS = TimeUnit.DAYS.toNanos(3650);

    private static final int FAST_POLLS = 64;
    private static final long MAX_POLL_NANOS = 1_000_000;

    final SplittableRandom random;
    /** Faults that are still to come or to end, any of which may get things going again. */
    int pendingFaults;

    private final TreeSet<Event> events = new TreeSet<>();
    private final List<SimThread> threads = new ArrayList<>();
    private final List<SimThread> runnable = new ArrayList<>();
    private final BlockedThreadDetector detector = new BlockedThreadDetector(this);
    private final LongSupplier maxTimeoutNanos;
    private final long seed;
    private volatile SimThread current = new SimThread("main");
    private @Nullable Consumer<String> trace;
    private long now = 1;
    private long serial;
    private long lastProgressNanos;
    private int timedWaits;
    private int alarms;
    private int idlePolls;

    record Event(long time, long serial, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(serial, other.serial);
        }
    }

    SimScheduler(long seed, LongSupplier maxTimeoutNanos) {
        this.seed = seed;
        this.maxTimeoutNanos = maxTimeoutNanos;
        random = new SplittableRandom(seed);
        threads.add(current);
    }

    long now() {
        return now;
    }

    /** The thread that has the turn. Any thread may ask. */
    SimThread current() {
        return current;
    }

    /** The calling thread. */
    SimThread self() {
        SimThread simThread = current;
        if (!Thread.currentThread().equals(simThread.thread)) {
            throw new IllegalStateException("the simulation does not know the thread '"
                    + Thread.currentThread().getName() + "': only the thread that made it and those from"
                    + " Simulation.spawn or Domain.scheduler().spawn may use it");
        }
        return simThread;
    }

    void traceTo(Consumer<String> lines) {
        trace = lines;
    }

    void trace(String who, Supplier<String> what) {
        if (trace != null) {
            trace.accept(now + " " + who + " " + what.get());
        }
    }

    Event at(long time, Runnable action) {
        Event event = new Event(Math.max(time, now), serial++, action);
        events.add(event);
        return event;
    }

    /** Like {@link #at}, for a domain's timer. Until it rings, a timeout may still get things going again. */
    Runnable alarm(long nanos, Runnable action) {
        alarms++;
        Event event = at(now + nanos, () -> {
            alarms--;
            lastProgressNanos = now;
            action.run();
        });
        return () -> alarms -= events.remove(event) ? 1 : 0;
    }

    void cancel(@Nullable Event event) {
        if (event != null) {
            events.remove(event);
        }
    }

    /** Something has happened that a program can see. */
    void noteProgress() {
        lastProgressNanos = now;
        idlePolls = 0;
    }

    /** Lets the time of one poll pass. Polls that find nothing to do take longer and longer, up to the next event. */
    void tick() {
        long step = 200L + random.nextInt(800);
        if (++idlePolls > FAST_POLLS && runnable.isEmpty()) {
            long stretched = Math.min(step << Math.min((idlePolls - FAST_POLLS) / 8, 12), MAX_POLL_NANOS);
            step = events.isEmpty() ? stretched : Math.max(step, Math.min(stretched, events.first().time - now));
        }
        long end = now + step;
        while (!events.isEmpty() && events.first().time <= end) {
            runNext();
        }
        now = end;
    }

    private void runNext() {
        Event event = requireNonNull(events.pollFirst());
        now = event.time;
        event.action.run();
    }

    /** A point where another thread may get the turn. */
    void mayYield(SimThread self) {
        if (!runnable.isEmpty() && random.nextInt(4) == 0) {
            runnable.add(self);
            passTurn(self);
        }
    }

    /** Says what the calling thread's next waits are for, and whether they have a limit. */
    void describeWait(long nanos, Supplier<String> what) {
        SimThread self = self();
        self.timed = nanos < ENDLESS_NANOS;
        self.waitsFor = what;
    }

    /** Gives up the turn until {@link #wake} or the deadline. */
    void await(long deadline) throws InterruptedException {
        SimThread self = self();
        if (!Thread.currentThread().isInterrupted()) {
            Event timer = deadline - now >= ENDLESS_NANOS ? null : at(deadline, () -> wake(self));
            self.waiting = true;
            timedWaits += self.timed ? 1 : 0;
            passTurn(self);
            cancel(timer);
        }
        String deadlock = self.deadlock;
        self.deadlock = null;
        if (deadlock != null) {
            throw new DeadlockException(deadlock);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    void wake(SimThread simThread) {
        if (simThread.waiting) {
            simThread.waiting = false;
            if (simThread.timed) {
                timedWaits--;
                lastProgressNanos = now;
            }
            runnable.add(simThread);
        }
    }

    /** Starts a thread, which runs when its turn comes. */
    void spawn(String name, Runnable body) {
        self();
        SimThread simThread = new SimThread(name);
        simThread.thread = new Thread("ofi4j-sim: " + name) {
            @Override
            public void run() {
                detector.awaitTurn(simThread);
                try {
                    body.run();
                } finally {
                    trace(name, () -> "ends");
                    threads.remove(simThread);
                    noteProgress();
                    passTurn(null);
                }
            }

            @Override
            public void interrupt() {
                super.interrupt();
                if (Thread.currentThread().equals(current.thread)) {
                    wake(simThread);
                }
            }
        };
        simThread.thread.setDaemon(true);
        simThread.thread.start();
        threads.add(simThread);
        runnable.add(simThread);
    }

    private void passTurn(@Nullable SimThread self) {
        while (runnable.isEmpty()) {
            if (isStuck()) {
                declareDeadlock();
            } else {
                runNext();
            }
        }
        Collections.swap(runnable, random.nextInt(runnable.size()), runnable.size() - 1);
        SimThread next = runnable.remove(runnable.size() - 1);
        if (!next.equals(self)) {
            trace(next.name, () -> "runs");
            current = next;
            next.turn.release();
            if (self != null) {
                detector.awaitTurn(self);
            }
        }
    }

    /** Events alone do not show life: a send to a peer with no receive is retried for ever. */
    private boolean isStuck() {
        long quiet = now - lastProgressNanos;
        return events.isEmpty()
                || (timedWaits == 0
                        && pendingFaults == 0
                        && alarms == 0
                        && quiet > TimeUnit.MINUTES.toNanos(1)
                        && quiet > 2 * maxTimeoutNanos.getAsLong());
    }

    private void declareDeadlock() {
        String text = "deadlock with seed " + seed + ": every thread waits with no time limit, and nothing can progress"
                + threads.stream()
                        .map(simThread -> "\n  " + simThread.name + " waits for " + simThread.waitsFor.get())
                        .collect(Collectors.joining());
        noteProgress();
        for (SimThread simThread : threads) {
            simThread.deadlock = text;
            wake(simThread);
        }
    }
}
