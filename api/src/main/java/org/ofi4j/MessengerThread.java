package org.ofi4j;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Log;

/** A messenger's thread: it sleeps on the queue until there is an entry or a deadline, and completes the futures. */
final class MessengerThread implements CompletionListener {
    private static final int DEFAULT_CAPACITY = 1024;
    private static final int BATCH = 64;
    private static final int TURNS_PER_YIELD = 8;
    /** A long transfer has many steps with no entry, and a sleep before each would cost much of the bandwidth. */
    private static final long EAGER_NANOS = 2_000_000;

    final Domain domain;
    final Transfers transfers;
    final boolean simulated;
    private final CompletionQueue queue;
    /** Completions of futures. Each stays until it has run and may run twice, so that a close can leave none behind. */
    private final Queue<Runnable> due = new ConcurrentLinkedQueue<>();

    /** Callers that want the domain's lock, which is not fair: polling without a pause would keep it from them. */
    private final AtomicInteger callers = new AtomicInteger();

    private volatile @Nullable Thread runner;
    /** When the thread wakes by itself. */
    private long alarm = Transfers.NEVER;
    /** Until when it polls rather than sleeps. */
    private long eagerUntil;

    private MessengerThread(Domain domain, CompletionQueue queue, int capacity, MessengerOptions options) {
        this.domain = domain;
        this.queue = queue;
        simulated = domain.capabilities().has(Feature.SIMULATED);
        Endpoint endpoint = domain.endpoint(
                queue, new EndpointOptions().transmitDepth(capacity).receiveDepth(capacity));
        transfers = new Transfers(endpoint, capacity, options, due::add);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    static MessengerThread start(Domain domain, MessengerOptions options) {
        Capabilities capabilities = domain.capabilities();
        long most = Math.min(capabilities.limit(Limit.TRANSMIT_DEPTH), capabilities.limit(Limit.RECEIVE_DEPTH));
        int capacity = options.capacity == 0
                ? (int) Math.min(DEFAULT_CAPACITY, most)
                : Checks.inRange("a messenger's capacity on " + domain, options.capacity, 1, (int) most);
        QueueOptions size = new QueueOptions();
        CompletionQueue queue = domain.completionQueue(size.size(Math.max(size.size(), 2 * capacity)));
        MessengerThread thread = null;
        try {
            thread = new MessengerThread(domain, queue, capacity, options);
            domain.scheduler().spawn("messenger", Executors.callable(thread::run));
            return thread;
        } catch (RuntimeException | Error e) {
            if (thread != null) {
                thread.transfers.endpoint.close();
            }
            queue.close();
            throw e;
        }
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(runner);
    }

    boolean isOpen() {
        return transfers.endpoint.isOpen();
    }

    /** Changes the transfers on the caller's thread, and wakes this one if it would now sleep too long. */
    void change(Runnable action) {
        callers.incrementAndGet();
        try {
            domain.locked(() -> {
                action.run();
                long next = transfers.nextDuty();
                if (next < alarm && isOpen()) {
                    alarm = next;
                    queue.signal();
                }
            });
        } finally {
            callers.decrementAndGet();
        }
    }

    /** Closes the messenger, on any thread. */
    void stop(@Nullable Throwable cause) {
        domain.locked(() -> {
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
                Log.write(System.Logger.Level.ERROR, "a messenger's thread failed, so the messenger closes", e);
            }
        } finally {
            stop(cause);
            runner = null;
        }
    }

    private void step() throws InterruptedException {
        Duration sleep = domain.locked(this::tend);
        publish();
        try {
            if (transfers.now() < eagerUntil) {
                pollEagerly();
            } else {
                queue.await(this, BATCH, sleep);
            }
        } catch (InterruptedException e) {
            // A simulation ends its parties so. Elsewhere only a stage can have set the flag, and must not end it.
            if (simulated) {
                throw e;
            }
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // A caller, or a peer on this host, may need this very core.
    private void pollEagerly() {
        for (int turn = 1; transfers.now() < eagerUntil; turn++) {
            if (callers.get() > 0 || turn % TURNS_PER_YIELD == 0) {
                Thread.yield();
            } else if (queue.poll(this, BATCH) > 0) {
                return;
            }
        }
    }

    private Duration tend() {
        transfers.tend();
        long now = transfers.now();
        // An early alarm stays set, so that a series of short transfers with long timeouts needs no signal for each.
        alarm = Math.min(transfers.nextDuty(), alarm > now ? alarm : Transfers.NEVER);
        return Duration.ofNanos(alarm == Transfers.NEVER ? -1 : Math.max(alarm - now, 0));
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

    @Override
    public void onCompletion(Completion completion) {
        if (completion.hasContext()) {
            domain.locked(() -> transfers.onEnd(completion));
            if (completion.length() >= MessengerMemory.LEAST_IN_PLACE && !simulated) {
                eagerUntil = transfers.now() + EAGER_NANOS;
            }
        }
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }
}
