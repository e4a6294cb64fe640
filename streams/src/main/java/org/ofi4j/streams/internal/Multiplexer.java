package org.ofi4j.streams.internal;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/**
 * An endpoint and the streams that share it. Its owner has to drive it, by {@link #poll} with {@link #tryWait}, or by
 * {@link #await}.
 *
 * <p>Threads: any, under one lock, which is not held while a listener runs. In a simulation, one.
 */
public final class Multiplexer {
    public static final int DEFAULT_MAX_STREAMS = 65_536;
    public static final long DEFAULT_RING_BUDGET_BYTES = 128L << 20;
    public static final Duration DEFAULT_LINGER = Duration.ofSeconds(5);
    /** What {@link #nanosUntilDue} gives while no timer is set. */
    public static final long NEVER = Timers.NEVER;

    private static final int RECEIVES = 256;
    private static final int BATCH = 64;
    private static final int MAX_FAILED_LINKS = 1024;
    /** Timers wait for the frames that have arrived, but no longer than this. */
    private static final long MAX_TIMER_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A provider can refuse a post for a reason that ends without a completion. */
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final SecureRandom TOKENS = new SecureRandom();

    final Domain domain;
    final Endpoint endpoint;
    final Address address;
    final Timers timers;
    final RingPool rings;
    final Transmit.Table transmits = new Transmit.Table();

    private final ReentrantLock lock = new ReentrantLock();
    private final CompletionQueue queue;
    private final Region inbox;
    private final ByteBuffer inboxBytes;
    private final BitSet unpostedReceives = new BitSet();
    private final Operation operation = new Operation();
    private final CompletionListener completions = new Completions();
    private final int maxStreams;
    private final List<@Nullable Stream> streams = new ArrayList<>();
    private final BitSet usedIds = new BitSet();
    private final Map<Address, Link> links = new HashMap<>();
    private final Set<Link> failedLinks = new LinkedHashSet<>();
    private final ArrayDeque<Link> scheduledLinks = new ArrayDeque<>();
    private final ArrayDeque<Stream> announced = new ArrayDeque<>();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

    private volatile Runnable waker = this::signal;
    private volatile boolean hasNews;
    private volatile @Nullable IOException closeCause;
    private boolean polling;
    private boolean wakeDue;
    private boolean batchOpen;

    /** Opens an endpoint on a domain that it does not own. */
    public Multiplexer(Domain domain, int maxStreams, long ringBudgetBytes) {
        this.domain = domain;
        this.maxStreams = maxStreams;
        timers = new Timers(domain.scheduler(), this::noteWork);
        rings = new RingPool(domain, timers, ringBudgetBytes);
        ArrayDeque<Runnable> undo = new ArrayDeque<>();
        try {
            queue = domain.completionQueue();
            undo.push(queue::close);
            inbox = domain.allocate(RECEIVES * Frame.MAX_BYTES);
            undo.push(inbox::close);
            endpoint = domain.endpoint(queue, new EndpointOptions().receiveDepth(RECEIVES));
            undo.push(endpoint::close);
            address = endpoint.address();
            inboxBytes = inbox.view(0, (int) inbox.size()).order(ByteOrder.LITTLE_ENDIAN);
            unpostedReceives.set(0, RECEIVES);
            postReceives();
        } catch (RuntimeException e) {
            undo.forEach(Runnable::run);
            throw e;
        }
    }

    /** Sets what any thread calls when a poll is needed that no completion calls for. The default ends an await. */
    public void wakeBy(Runnable wake) {
        waker = wake;
    }

    /** Makes a stream, to be {@linkplain Stream#connect joined} to another. */
    public Stream open(Buffering sending, Buffering receiving) throws IOException {
        long token = TOKENS.nextLong();
        lock();
        try {
            IOException cause = closeCause;
            if (cause != null) {
                throw Failures.again(cause);
            }
            int id = usedIds.nextClearBit(0);
            if (id == maxStreams) {
                throw new SocketException("the endpoint has its limit of " + maxStreams + " streams");
            }
            Stream stream = new Stream(this, id, token, sending, receiving);
            usedIds.set(id);
            if (id == streams.size()) {
                streams.add(null);
            }
            streams.set(id, stream);
            return stream;
        } finally {
            unlock();
        }
    }

    /** Does the work that is due, calls the streams' listeners, and returns whether anything had happened. */
    public boolean poll() {
        boolean any = progress();
        return callListeners() || any;
    }

    /** Like {@link #poll}, but leaves the listeners to the next poll. */
    public boolean progress() {
        lock();
        polling = true;
        try {
            int count = isOpen() ? queue.poll(completions, BATCH) : 0;
            doDueWork(count == BATCH);
            return count > 0;
        } catch (FabricException | IllegalStateException e) {
            onPollFailure(e);
            return true;
        } finally {
            polling = false;
            unlock();
        }
    }

    /** Like {@link #poll}, after sleeping until there is something to do or a time has passed. */
    public boolean await(long timeoutNanos) throws InterruptedException {
        int count = 0;
        try {
            long nanos = Math.min(timeoutNanos, nanosUntilDue());
            if (nanos > 0 && isOpen() && !hasNews && tasks.isEmpty()) {
                nanos = hasRefusedPosts() ? Math.min(nanos, RETRY_NANOS) : nanos;
                count = queue.await(completions, BATCH, Duration.ofNanos(nanos));
            }
        } catch (FabricException | IllegalStateException e) {
            locked(() -> onPollFailure(e));
        }
        return poll() || count > 0;
    }

    private boolean hasRefusedPosts() {
        lock();
        try {
            return !scheduledLinks.isEmpty() || !unpostedReceives.isEmpty();
        } finally {
            unlock();
        }
    }

    /** Returns false if a poll has work. After true, {@code onReady} or the waker is called when it has. */
    public boolean tryWait(Runnable onReady) {
        try {
            return !hasNews && (!isOpen() || (tasks.isEmpty() && queue.tryWait(onReady)));
        } catch (FabricException | IllegalStateException e) {
            locked(() -> onPollFailure(e));
            return false;
        }
    }

    /** How long until a timer needs a poll, or {@link #NEVER}. */
    public long nanosUntilDue() {
        long nextNanos = timers.nextNanos();
        return nextNanos == NEVER ? NEVER : Math.max(nextNanos - timers.now(), 0);
    }

    private void onPollFailure(RuntimeException error) {
        if (!(error instanceof FabricException) && endpoint.isOpen()) {
            throw error; // It is a finding of the simulation, or a bug.
        }
        close(Failures.broken("the stream's endpoint has ended", error));
    }

    private void doDueWork(boolean moreWaits) {
        if (!isOpen()) {
            return;
        }
        postReceives();
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
        }
        if (timers.nextNanos() != NEVER) {
            long nowNanos = timers.now();
            if (nowNanos - timers.nextNanos() >= (moreWaits ? MAX_TIMER_DELAY_NANOS : 0)) {
                timers.visit(nowNanos);
            }
        }
        for (int left = scheduledLinks.size(); left > 0; left--) {
            Link link = scheduledLinks.removeFirst();
            link.scheduled = false;
            link.serve();
        }
    }

    private void postReceives() {
        for (int slot = unpostedReceives.nextSetBit(0); slot >= 0; slot = unpostedReceives.nextSetBit(slot + 1)) {
            if (!endpoint.tryReceive(inbox, (long) slot * Frame.MAX_BYTES, Frame.MAX_BYTES, ~slot)) {
                return;
            }
            unpostedReceives.clear(slot);
        }
    }

    private boolean callListeners() {
        boolean any = hasNews;
        // A listener's own calls can announce its stream again, which must wait for the next poll.
        for (int left = any ? Integer.MAX_VALUE : 0; left > 0; left--) {
            Stream next;
            lock.lock();
            try {
                left = Math.min(left, announced.size());
                next = announced.pollFirst();
                hasNews = !announced.isEmpty();
                if (next == null) {
                    break;
                }
                next.ready = false;
            } finally {
                lock.unlock();
            }
            next.listener().run();
        }
        return any;
    }

    /** A receive's context is the complement of its slot, and so negative. */
    private final class Completions implements CompletionListener {
        @Override
        public void onCompletion(Completion completion) {
            onEnd(completion, true);
        }

        @Override
        public void onError(Completion completion) {
            onEnd(completion, false);
        }

        private void onEnd(Completion completion, boolean succeeded) {
            lock.lock();
            boolean wasPolling = polling;
            polling = true;
            try {
                if (!completion.hasContext() || !isOpen()) {
                    return;
                }
                if (completion.context() >= 0) {
                    Transmit transmit = transmits.get(completion.context());
                    transmit.stream().onEnd(transmit, succeeded ? null : completion.toException());
                    return;
                }
                int slot = (int) ~completion.context();
                unpostedReceives.set(slot);
                if (succeeded && completion.kind() == OperationKind.RECEIVE) {
                    onFrame(slot * Frame.MAX_BYTES, (int) completion.length());
                }
            } finally {
                polling = wasPolling;
                lock.unlock();
            }
        }
    }

    /** Drops a frame without the secret of an open stream: it is late, or a stranger's. */
    private void onFrame(int index, int lengthBytes) {
        int id = inboxBytes.getInt(index + Frame.STREAM);
        Stream stream = lengthBytes >= Frame.HEADER_BYTES && id >= 0 && id < streams.size() ? streams.get(id) : null;
        if (stream != null && stream.token == inboxBytes.getLong(index + Frame.TOKEN)) {
            stream.onFrame(inboxBytes, index, lengthBytes);
        }
    }

    void lock() {
        lock.lock();
    }

    /** The outermost unlock starts the posts that wait for company, and wakes the owner if work is left for a poll. */
    void unlock() {
        boolean wakes = false;
        try {
            if ((batchOpen || wakeDue) && lock.getHoldCount() == 1) {
                wakes = wakeDue;
                wakeDue = false;
                flush();
            }
        } finally {
            lock.unlock();
        }
        if (wakes) {
            waker.run();
        }
    }

    private void flush() {
        try {
            if (batchOpen) {
                batchOpen = false;
                endpoint.flush();
            }
        } catch (FabricException | IllegalStateException e) {
            later(() -> onPollFailure(e));
        }
    }

    void locked(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    private void noteWork() {
        wakeDue |= !polling;
    }

    private void signal() {
        try {
            queue.signal();
        } catch (IllegalStateException closed) {
            // The close has ended every wait.
        }
    }

    /** Has the next poll run a task. It takes no lock, so any thread may call it, even in a simulation. */
    void later(Runnable task) {
        if (isOpen()) {
            tasks.add(task);
            waker.run();
        }
    }

    void announce(Stream stream) {
        if (!stream.ready) {
            stream.ready = true;
            announced.addLast(stream);
            hasNews = true;
            noteWork();
        }
    }

    void schedule(Link link) {
        if (!link.scheduled) {
            link.scheduled = true;
            scheduledLinks.addLast(link);
            noteWork();
        }
    }

    boolean tryPost(Transmit transmit, Peer to, boolean more) {
        transmit.toOperation(operation, to);
        batchOpen = false;
        boolean accepted = endpoint.tryPost(more ? operation.more() : operation);
        batchOpen = accepted && more;
        return accepted;
    }

    Link linkTo(Address other) {
        return links.computeIfAbsent(other, key -> new Link(this, key));
    }

    /** New streams to that address get a new link. */
    void onFailure(Link link) {
        links.remove(link.address, link);
        failedLinks.add(link);
        if (failedLinks.size() > MAX_FAILED_LINKS) {
            failedLinks.stream().filter(each -> !each.isGivenUp()).findFirst().ifPresent(Link::giveUp);
        }
    }

    void onClose(Link link) {
        links.remove(link.address, link);
        failedLinks.remove(link);
    }

    void remove(Stream stream) {
        streams.set(stream.id, null);
        usedIds.clear(stream.id);
    }

    /** The streams that hold a number: the open ones, and the closed ones that still owe their peers something. */
    public List<Stream> streams() {
        lock();
        try {
            return streams.stream().filter(Objects::nonNull).toList();
        } finally {
            unlock();
        }
    }

    public boolean isOpen() {
        return closeCause == null;
    }

    /** Closes its streams, drives it until their bytes are delivered or the time is up, and closes it. */
    public void shutdown(Duration timeout) {
        try {
            ArrayDeque<Stream> unfinished = new ArrayDeque<>(streams());
            unfinished.forEach(Stream::close);
            long deadlineNanos = isOpen() && !unfinished.isEmpty() ? timers.now() + timeout.toNanos() : 0;
            while (!unfinished.isEmpty() && isOpen() && timers.now() < deadlineNanos) {
                if (unfinished.getFirst().isFinished()) {
                    unfinished.removeFirst();
                } else { // Another thread may take the completion that this one waits for.
                    await(RETRY_NANOS);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            close();
        }
    }

    /** Closes the endpoint at once, which fails the streams that are left. It may be repeated. */
    public void close() {
        locked(() -> close(new SocketException("the stream's endpoint is closed")));
        callListeners();
    }

    private void close(IOException cause) {
        if (isOpen()) {
            closeCause = cause;
            batchOpen = false;
            timers.stop();
            endpoint.close();
            streams().forEach(stream -> stream.abandon(cause));
            streams.clear();
            links.values().forEach(Link::close);
            failedLinks.forEach(Link::close);
            rings.closeIdleBlocks();
            inbox.close();
            queue.close();
        }
    }
}
