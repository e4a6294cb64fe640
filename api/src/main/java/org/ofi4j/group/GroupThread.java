package org.ofi4j.group;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Scheduler;
import org.ofi4j.internal.Log;

/**
 * A group's thread. It polls all adapters while they complete work, and otherwise sleeps on the first one's queue,
 * which the other queues' watchers and the program's commands signal.
 */
final class GroupThread {
    /** How long it polls after the last event, with batches under way and without. */
    private static final long BUSY_SPIN_NANOS = 1_000_000;

    private static final long IDLE_SPIN_NANOS = 20_000;
    private static final long SIMULATED_BUSY_SPIN_NANOS = 100_000;
    /** A refused post is tried again after an eighth of the time without an event, but no sooner than this. */
    private static final long MIN_RETRY_NANOS = 20_000;

    private static final long MAX_LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int REVIEWS_IN_AN_ADAPTER_TIMEOUT = 8;
    private static final int COMMANDS_IN_A_STEP = 256;

    final List<Rail> rails = new ArrayList<>();
    final GroupIdentity identity;
    final GroupClock clock;
    final Piece.Pool pieces = new Piece.Pool();
    final SessionTable peers = new SessionTable(this);
    final NoticeQueue notices = new NoticeQueue();
    /** The batches that have not ended. */
    final AtomicInteger transfers = new AtomicInteger();

    final boolean simulated;
    /** Its {@code newIncompleteFuture} gives futures that a simulation knows how to wait for. */
    final CompletableFuture<Void> domainsFuture;

    final long timeoutNanos;
    final long adapterTimeoutNanos;
    final long reviewIntervalNanos;

    long noticesNumbered;

    private final Scheduler scheduler;
    private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Void> ended = new GroupFuture<>(this);
    private volatile @Nullable Future<?> task;
    private volatile @Nullable Thread runner;
    private volatile @Nullable Rail sleepingOn;
    private volatile boolean closing;
    private volatile boolean stopped;
    private long lastEventNanos;
    private boolean refused;

    GroupThread(List<Domain> domains, GroupOptions options) {
        Domain first = domains.get(0);
        scheduler = first.scheduler();
        simulated = first.capabilities().has(Feature.SIMULATED);
        timeoutNanos = options.timeoutNanos();
        adapterTimeoutNanos = options.adapterTimeoutNanos();
        reviewIntervalNanos = adapterTimeoutNanos / REVIEWS_IN_AN_ADAPTER_TIMEOUT;
        clock = new GroupClock(scheduler, adapterTimeoutNanos / 2);
        for (Domain domain : domains) {
            rails.add(new Rail(this, rails.size(), domain));
        }
        ControlEndpoint control = rails.get(0).control;
        domainsFuture = control.inbox.whenReleased();
        identity = new GroupIdentity(
                newId(control.endpoint.address().toBytes()),
                domains.size(),
                first.capabilities().fabric());
    }

    /** No other live group has the address, and no earlier one had it at this time. A simulation repeats both. */
    private long newId(byte[] address) {
        ByteBuffer seed = ByteBuffer.allocate(address.length + Long.BYTES);
        UUID hash = UUID.nameUUIDFromBytes(
                seed.put(address).putLong(scheduler.nanoTime()).array());
        return hash.getMostSignificantBits() ^ hash.getLeastSignificantBits();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The stages cannot fail.
    void start() {
        // A watcher does not report that its domain was closed, which the next poll then finds.
        rails.forEach(rail -> rail.control.inbox.whenReleased().thenRun(() -> execute(() -> {})));
        task = scheduler.spawn("group", Executors.callable(this::run));
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(runner);
    }

    boolean isOpen() {
        return !closing;
    }

    /** Whether its batches have all ended for good. A command then runs on any thread, and may only fail its future. */
    boolean hasStopped() {
        return stopped;
    }

    /** Hands it a command, from any thread. The limits on batches, futures and peers bound their number. */
    void execute(Runnable command) {
        commands.add(command);
        if (stopped) {
            runCommands(Integer.MAX_VALUE);
        } else if (!isCurrent()) {
            wake();
        }
    }

    /** Ends its sleep, from any thread. */
    void wake() {
        Rail rail = sleepingOn;
        try {
            if (rail != null) {
                rail.queue.signal();
            }
        } catch (IllegalStateException e) {
            // The queue's close has ended the sleep.
        }
    }

    /** Closes the group, and unless this is its own thread, waits for that. */
    void close() {
        closing = true;
        wake();
        if (runner == null && requireNonNull(task).isCancelled()) { // A simulation has closed before it could run.
            shutDown(BatchRun.cancelled("the group was closed"));
        } else if (!isCurrent()) {
            ended.join();
            letSimulatedThreadsEnd();
        }
    }

    /** The watchers need one more turn, which nobody would give them if these were a simulation's last domains. */
    private void letSimulatedThreadsEnd() {
        try {
            if (simulated) {
                scheduler.sleep(Duration.ofNanos(1000));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** A post has found no room, and no completion need follow when there is some. */
    void noteRefusal() {
        refused = true;
    }

    void noteWork() {
        lastEventNanos = clock.nowNanos;
    }

    private void run() {
        runner = Thread.currentThread();
        FabricException cause = BatchRun.cancelled("the group was closed");
        try {
            while (!closing) {
                step(GroupClock.NEVER);
            }
            linger();
        } catch (InterruptedException | RuntimeException | Error e) {
            cause = new FabricException(ErrorCode.ECANCELED, "the group has closed after a failure: " + e, e);
            if (!simulated && rails.stream().allMatch(rail -> rail.broken || rail.control.endpoint.isOpen())) {
                Log.API.write(System.Logger.Level.ERROR, "a group failed, so it closes", e);
            }
        } finally {
            shutDown(cause);
        }
    }

    /** A target often closes as soon as it has its notice, and the peer's batch still needs the answer. */
    private void linger() throws InterruptedException {
        long deadlineNanos = clock.update() + Math.min(adapterTimeoutNanos, MAX_LINGER_NANOS);
        while (clock.nowNanos < deadlineNanos && rails.stream().anyMatch(rail -> rail.control.owesAnswers())) {
            step(deadlineNanos);
        }
    }

    private void shutDown(FabricException cause) {
        closing = true;
        try {
            rails.forEach(Rail::closeEndpoints);
            rails.forEach(rail -> rail.domain.close());
        } finally {
            peers.onGroupClosed(cause);
            notices.onGroupClosed(cause);
            stopped = true;
            runCommands(Integer.MAX_VALUE);
            runner = null;
            ended.complete(null);
        }
    }

    private void step(long deadlineNanos) throws InterruptedException {
        long nowNanos = clock.update();
        refused = false;
        int events = runCommands(COMMANDS_IN_A_STEP);
        for (int i = 0; i < rails.size(); i++) {
            events += rails.get(i).poll();
        }
        long dueNanos = Math.min(Math.min(peers.step(nowNanos), notices.expire(nowNanos)), deadlineNanos);
        for (int i = 0; i < rails.size(); i++) {
            rails.get(i).step(nowNanos);
        }
        if (events > 0) {
            noteWork();
        }
        long quietNanos = nowNanos - lastEventNanos;
        if (quietNanos > spinNanos() && dueNanos > nowNanos) {
            long retryNanos = refused ? Math.max(MIN_RETRY_NANOS, quietNanos / 8) : GroupClock.NEVER;
            sleep(Math.min(dueNanos - nowNanos, retryNanos), deadlineNanos != GroupClock.NEVER);
        }
    }

    /** In a simulation, polls without a batch would only take the time of other threads. */
    private long spinNanos() {
        if (simulated) {
            return peers.isBusy() ? SIMULATED_BUSY_SPIN_NANOS : 0;
        }
        return peers.isBusy() ? BUSY_SPIN_NANOS : IDLE_SPIN_NANOS;
    }

    private int runCommands(int limit) {
        int count = 0;
        for (Runnable command = commands.poll(); command != null; command = ++count < limit ? commands.poll() : null) {
            command.run();
        }
        return count;
    }

    private void sleep(long nanos, boolean lingering) throws InterruptedException {
        Rail first = rails.stream()
                .filter(rail -> !rail.broken)
                .findFirst()
                .orElseThrow(() -> new FabricException(ErrorCode.ENODEV, "all of the group's adapters have failed"));
        if (!peers.isBusy()) {
            pieces.forget();
        }
        sleepingOn = first;
        try {
            for (int i = first.index + 1; i < rails.size(); i++) {
                if (!rails.get(i).tryWatch()) {
                    return;
                }
            }
            if (commands.isEmpty() && (lingering || !closing)) {
                clock.beforeSleep(nanos);
                if (first.await(nanos) > 0) {
                    noteWork();
                }
            }
        } catch (InterruptedException e) {
            // A simulation ends its threads so. Elsewhere only a stage can have set the flag, and must not end it.
            if (simulated) {
                throw e;
            }
        } finally {
            sleepingOn = null;
        }
    }
}
