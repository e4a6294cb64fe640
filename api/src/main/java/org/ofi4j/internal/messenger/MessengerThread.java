package org.ofi4j.internal.messenger;

import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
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
    private static final int POLLS_PER_LOCK = 64;
    /** A long transfer has many steps with no entry, and a sleep before each would cost much of the bandwidth. */
    private static final long SPIN_NANOS = 2_000_000;

    /** On standby it looks this often whether callers still poll: soon at first, and then more seldom. */
    private static final long MIN_STANDBY_NANOS = 50_000;

    private static final long MAX_STANDBY_NANOS = 1_000_000;

    final EndpointCore endpoint;
    final Lock lock;
    final TransferTable transfers;
    final CallerPoller poller = new CallerPoller(this);
    final Transfer.MessageFactory messages;
    final boolean simulated;

    /** Until when it polls rather than sleeps. */
    volatile long spinUntilNanos;
    /** Callers poll in its place. It then keeps out of the provider, whose own thread would work for a sleeper. */
    volatile boolean standingBy;

    private final QueueCore queue;
    private final long originNanos;
    /** Completions of futures. Each stays until it has run and may run twice, so that a close can leave none behind. */
    private final Queue<Runnable> due = new ConcurrentLinkedQueue<>();

    /** Callers that want the endpoint's lock, which is not fair: polling without a pause would keep it from them. */
    private final AtomicInteger callers = new AtomicInteger();

    private volatile @Nullable Thread runner;
    /** When the thread wakes by itself. */
    private long alarmNanos = TransferTable.NEVER;
    /** It sleeps on the queue, or has entries from there that must be ended before any later ones. */
    private boolean awaiting;

    private boolean callersPolled;
    private long standbyNanos;

    /** Takes over an endpoint and its queue. */
    public MessengerThread(
            EndpointCore endpoint,
            Transfer.MessageFactory messages,
            int capacity,
            int backlog,
            long poolBytes,
            long graceNanos) {
        this.endpoint = endpoint;
        this.messages = messages;
        lock = endpoint.lock;
        queue = endpoint.transmitQueue;
        simulated = endpoint.domain.timing.simulated;
        originNanos = endpoint.domain.scheduler.nanoTime();
        transfers = new TransferTable(this, capacity, backlog, poolBytes, graceNanos);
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
        change(() -> {
            transfers.memory.whenReleased(buffer, released);
            wakeBy(transfers.nextDueNanos());
        });
        return released;
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(runner);
    }

    long now() {
        return endpoint.domain.scheduler.nanoTime() - originNanos;
    }

    void change(Runnable action) {
        call(() -> {
            action.run();
            return true;
        });
    }

    <T> T call(Supplier<T> action) {
        enter();
        try {
            return action.get();
        } finally {
            poller.unlockAndPublish();
        }
    }

    /** Takes the endpoint's lock, which {@link CallerPoller#unlockAndPublish} gives up. */
    @SuppressWarnings("LockNotBeforeTry")
    void enter() {
        if (!lock.tryLock()) {
            callers.incrementAndGet();
            lock.lock();
            callers.decrementAndGet();
        }
    }

    /** Wakes this thread if it would sleep beyond a time. */
    void wakeBy(long nanos) {
        if (nanos < alarmNanos) {
            alarmNanos = nanos;
            wake();
        }
    }

    private void wake() {
        if (!awaiting) {
            LockSupport.unpark(simulated ? null : runner);
        } else if (endpoint.isOpen()) {
            queue.signal();
        }
    }

    /** Ends the standby. */
    void resume() {
        if (standingBy) {
            standingBy = false;
            wake();
        }
    }

    /** Has this thread complete a future. */
    void runSoon(Runnable completion) {
        due.add(completion);
        standingBy = false;
        if (!isCurrent()) {
            wake();
        }
    }

    /** Polls for a caller that holds the lock, and returns false once the messenger is closed. */
    boolean pollInItsPlace() {
        callersPolled = true;
        if (!standingBy) {
            standingBy = true;
            standbyNanos = MIN_STANDBY_NANOS;
            wake();
        }
        return (!awaiting && poll()) || endpoint.isOpen();
    }

    /** Polls until there is a completion or another thread wants the lock, but only a few times. */
    private boolean poll() {
        try {
            for (int left = POLLS_PER_LOCK; left > 0 && callers.get() == 0; left--) {
                if (take(queue.pollLocked(BATCH_ENTRIES))) {
                    return true;
                }
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
        return false;
    }

    /** Closes the messenger, on any thread. */
    public void stop() {
        change(() -> transfers.close(null));
        queue.close();
        due.forEach(Runnable::run);
    }

    private void fail(Throwable cause) {
        if (endpoint.isOpen()) {
            if (!simulated) {
                Log.API.write(System.Logger.Level.ERROR, "a messenger failed, so it closes", cause);
            }
            Locks.run(lock, () -> transfers.close(cause));
        }
    }

    private void run() {
        runner = Thread.currentThread();
        try {
            while (endpoint.isOpen()) {
                step();
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            fail(e);
        } finally {
            stop();
            runner = null;
        }
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private void step() throws InterruptedException {
        long sleepNanos = call(this::plan);
        for (Runnable next = due.peek(); next != null; next = due.peek()) {
            next.run();
            due.poll();
        }
        if (awaiting) {
            await(sleepNanos);
        } else if (standingBy) {
            Thread.interrupted(); // Only a stage can have set it.
            LockSupport.parkNanos(Math.min(sleepNanos, MAX_STANDBY_NANOS)); // It may have begun since the plan.
        } else if (now() < spinUntilNanos && !call(this::poll)) {
            Thread.yield(); // A caller, or a peer on this host, may need this very core.
        }
    }

    /** Does what is due, chooses how to wait, and returns for how many nanoseconds it may. */
    private long plan() {
        long nowNanos = now();
        awaiting = false;
        if (endpoint.isOpen()) {
            transfers.doDueWork(nowNanos);
        }
        // An early alarm stays set, so that a series of short transfers with long timeouts needs no signal for each.
        alarmNanos = Math.min(transfers.nextDueNanos(), alarmNanos > nowNanos ? alarmNanos : TransferTable.NEVER);
        long sleepNanos = Math.max(0, Math.min(alarmNanos - nowNanos, Checks.ENDLESS_NANOS));
        standingBy = standingBy && callersPolled;
        callersPolled = false;
        awaiting = !standingBy && nowNanos >= spinUntilNanos && due.isEmpty();
        if (standingBy) {
            sleepNanos = Math.min(sleepNanos, standbyNanos);
            standbyNanos = Math.min(2 * standbyNanos, MAX_STANDBY_NANOS);
        }
        return sleepNanos;
    }

    private void await(long nanos) throws InterruptedException {
        try {
            CompletionBatch batch = queue.await(BATCH_ENTRIES, 1, endpoint.domain.scheduler.nanoTime() + nanos);
            change(() -> take(batch));
        } catch (InterruptedException e) {
            // A simulation ends its parties so. Elsewhere only a stage can have set the flag, and must not end it.
            if (simulated) {
                throw e;
            }
        }
    }

    /** Ends the transfers of a batch, and returns whether it had any completion. */
    private boolean take(CompletionBatch batch) {
        boolean any = false;
        try (batch) {
            for (CompletionRecord end = batch.next(); end != null; end = batch.next()) {
                any = true;
                transfers.onEnd(end);
                if (end.lengthBytes >= TransferMemory.MIN_IN_PLACE_BYTES && !simulated) {
                    spinUntilNanos = now() + SPIN_NANOS;
                }
            }
        }
        if (any) {
            transfers.afterBatch();
        }
        return any;
    }
}
