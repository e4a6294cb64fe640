package org.ofi4j;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** A messenger's thread: it sleeps on the queue until there is an entry or a deadline, and completes the futures. */
final class MessengerThread implements CompletionListener {
    private static final System.Logger LOG = System.getLogger("org.ofi4j");
    private static final int DEFAULT_CAPACITY = 1024;
    private static final int BATCH = 64;

    final Domain domain;
    final Transfers transfers;
    final boolean simulated;
    private final CompletionQueue queue;
    /** Completions of futures. Each stays until it has run and may run twice, so that a close can leave none behind. */
    private final Queue<Runnable> due = new ConcurrentLinkedQueue<>();

    private volatile @Nullable Thread runner;
    /** When the thread wakes by itself. */
    private long alarm = Transfers.NEVER;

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
        domain.locked(() -> {
            action.run();
            long next = transfers.nextDuty();
            if (next < alarm && isOpen()) {
                alarm = next;
                queue.signal();
            }
        });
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
                LOG.log(System.Logger.Level.ERROR, "a messenger's thread failed, so the messenger closes", e);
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
            queue.await(this, BATCH, sleep);
        } catch (InterruptedException e) {
            // A simulation ends its parties so. Elsewhere only a stage can have set the flag, and must not end it.
            if (simulated) {
                throw e;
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
        }
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }
}
