package org.ofi4j.internal.messenger;

import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.core.CompletionBatch;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.internal.core.QueueCore;

/** A messenger's thread: it sleeps on the queue until there is an entry or a deadline, and completes the futures. */
public final class MessengerThread {
    private static final int BATCH_ENTRIES = 64;
    private static final int TURNS_PER_YIELD = 8;
    /** A long transfer has many steps with no entry, and a sleep before each would cost much of the bandwidth. */
    private static final long SPIN_NANOS = 2_000_000;

    final EndpointCore endpoint;
    final TransferTable transfers;

    private final boolean simulated;
    private final QueueCore queue;
    /** Completions of futures. Each stays until it has run and may run twice, so that a close can leave none behind. */
    private final Queue<Runnable> due = new ConcurrentLinkedQueue<>();

    /** Callers that want the endpoint's lock, which is not fair: polling without a pause would keep it from them. */
    private final AtomicInteger callers = new AtomicInteger();

    private volatile @Nullable Thread runner;
    /** When the thread wakes by itself. */
    private long alarmNanos = TransferTable.NEVER;
    /** Until when it polls rather than sleeps. */
    private long spinUntilNanos;

    /** Takes over an endpoint and its queue. */
    public MessengerThread(EndpointCore endpoint, int capacity, int backlog, long poolBytes, long graceNanos) {
        this.endpoint = endpoint;
        queue = endpoint.transmitQueue;
        simulated = endpoint.domain.timing.simulated;
        transfers = new TransferTable(endpoint, capacity, backlog, poolBytes, graceNanos, due::add);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    public void start() {
        try {
            endpoint.domain.scheduler.spawn("messenger", Executors.callable(this::run));
        } catch (RuntimeException | Error e) {
            endpoint.close();
            throw e;
        }
    }

    /** A new future that completes once no transfer that has ended can touch a buffer. */
    public CompletableFuture<Void> whenReleased(ByteBuffer buffer) {
        CompletableFuture<Void> released = new MessengerFuture<>(this);
        change(() -> transfers.memory.whenReleased(buffer, released));
        return released;
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(runner);
    }

    boolean isOpen() {
        return endpoint.isOpen();
    }

    /** Changes the transfers on the caller's thread, and wakes this one if it would now sleep too long. */
    void change(Runnable action) {
        callers.incrementAndGet();
        try {
            Locks.run(endpoint.lock, () -> {
                action.run();
                long next = transfers.nextDueNanos();
                if (next < alarmNanos && isOpen()) {
                    alarmNanos = next;
                    queue.signal();
                }
            });
        } finally {
            callers.decrementAndGet();
        }
    }

    /** Closes the messenger, on any thread. */
    public void stop(@Nullable Throwable cause) {
        Locks.run(endpoint.lock, () -> {
            transfers.close(cause);
            queue.close();
        });
        publish();
    }

    private void run() {
        runner = Thread.currentThread();
        Throwable cause = null;
        try {
            while (isOpen()) {
                step();
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            cause = isOpen() ? e : null;
            if (cause != null && !simulated) {
                Log.API.write(System.Logger.Level.ERROR, "a messenger's thread failed, so the messenger closes", e);
            }
        } finally {
            stop(cause);
            runner = null;
        }
    }

    private void step() throws InterruptedException {
        long sleepNanos = Locks.call(endpoint.lock, this::doDueWork);
        publish();
        try {
            if (transfers.now() < spinUntilNanos) {
                spin();
            } else {
                take(queue.await(BATCH_ENTRIES, 1, endpoint.domain.scheduler.nanoTime() + sleepNanos));
            }
        } catch (InterruptedException e) {
            // A simulation ends its parties so. Elsewhere only a stage can have set the flag, and must not end it.
            if (simulated) {
                throw e;
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // A caller, or a peer on this host, may need this very core.
    private void spin() {
        for (int turn = 1; transfers.now() < spinUntilNanos; turn++) {
            if (callers.get() > 0 || turn % TURNS_PER_YIELD == 0) {
                Thread.yield();
            } else if (take(queue.poll(BATCH_ENTRIES))) {
                return;
            }
        }
    }

    /** Returns how many nanoseconds it may sleep. */
    private long doDueWork() {
        transfers.doDueWork();
        long nowNanos = transfers.now();
        // An early alarm stays set, so that a series of short transfers with long timeouts needs no signal for each.
        alarmNanos = Math.min(transfers.nextDueNanos(), alarmNanos > nowNanos ? alarmNanos : TransferTable.NEVER);
        return alarmNanos == TransferTable.NEVER ? Checks.ENDLESS_NANOS : Math.max(alarmNanos - nowNanos, 0);
    }

    private void publish() {
        if (isOpen()) {
            for (Runnable next = due.peek(); next != null; next = due.peek()) {
                next.run();
                due.poll();
            }
        } else {
            due.forEach(Runnable::run);
        }
    }

    /** Ends the transfers of a batch, and returns whether it had any completion. */
    private boolean take(CompletionBatch batch) {
        boolean any = false;
        try (batch) {
            for (CompletionRecord next = batch.next(); next != null; next = batch.next()) {
                any = true;
                CompletionRecord completion = next;
                if (completion.hasContext) {
                    Locks.run(endpoint.lock, () -> transfers.onEnd(completion));
                    if (completion.lengthBytes >= TransferMemory.MIN_IN_PLACE_BYTES && !simulated) {
                        spinUntilNanos = transfers.now() + SPIN_NANOS;
                    }
                }
            }
        }
        return any;
    }
}
