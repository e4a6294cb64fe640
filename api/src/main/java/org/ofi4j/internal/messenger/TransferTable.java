package org.ofi4j.internal.messenger;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.Scheduler;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.CapabilityChecks;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.internal.core.FabricAddress;
import org.ofi4j.internal.core.OperationSpec;
import org.ofi4j.internal.core.PeerFailure;
import org.ofi4j.internal.core.PeerHandle;
import org.ofi4j.internal.core.PeerState;
import org.ofi4j.internal.core.RegionCore;
import org.ofi4j.internal.core.TransmitQuota;
import org.ofi4j.spi.Request;

/**
 * A messenger's transfers, from their start to their outcome. One that is given up can outlive its outcome, and counts
 * against the capacity until the target ends it. The endpoint's lock guards it all.
 *
 * <p>A message that is too long for its receive stays for another: with the provider if that can keep it.
 *
 * <p>Where a receive cannot be cancelled, each is posted with a block that fits any message, and the messenger keeps
 * what the buffer cannot take. A receive that is given up stays as a spare, and its message goes to another one. Such a
 * fabric has no tags and no order, so any will do.
 */
final class TransferTable {
    static final long NEVER = Long.MAX_VALUE;

    /** A provider can refuse a post for a reason that ends without an entry, such as a handshake. */
    private static final long RETRY_NANOS = 1_000_000;

    /** The end of a transmit that the domain has timed out releases its region, but gives no second entry. */
    private static final long RELEASE_NANOS = 100_000_000;

    private static final int MAX_SPARE_BYTES = 1 << 20;

    final EndpointCore endpoint;
    final TransferMemory memory;
    private final Capabilities capabilities;
    private final Scheduler clock;
    private final long originNanos;
    private final int capacity;
    /** The capacity, and the backlog of those that wait for a place in it. */
    private final int maxPending;

    private final TransmitQuota quota;
    private final long graceNanos;
    private final boolean cancellable;
    private final boolean keepsLonger;
    private final Consumer<Runnable> due;
    private final OperationSpec operation = new OperationSpec();
    /** Those without an outcome, by deadline. */
    private final TreeSet<Transfer<?>> pending = new TreeSet<>(
            Comparator.<Transfer<?>>comparingLong(each -> each.deadlineNanos).thenComparingLong(each -> each.serial));

    private final Set<Transfer<?>> pendingReceives = new LinkedHashSet<>();
    private final Map<Long, Transfer<?>> posted = new LinkedHashMap<>();
    /** Those that the endpoint has no room for: a queue for each peer, so that one holds up no other, and receives'. */
    private final Map<@Nullable FabricAddress, ArrayDeque<Transfer<?>>> waiting = new LinkedHashMap<>();

    private final Set<Transfer<?>> spares = new LinkedHashSet<>();
    private final Map<PeerState, Integer> transmitsByPeer = new HashMap<>();
    private final KeptMessages kept;
    private final LongerMessages longer = new LongerMessages();

    private @Nullable Throwable closeCause;
    private long serial;
    private long lastContext;
    private long retryAtNanos;
    private int transmits;
    private int receives;

    TransferTable(
            EndpointCore endpoint, int capacity, int backlog, long poolBytes, long graceNanos, Consumer<Runnable> due) {
        this.endpoint = endpoint;
        this.capacity = capacity;
        this.due = due;
        maxPending = capacity + backlog;
        quota = new TransmitQuota(maxPending, Integer.MAX_VALUE);
        this.graceNanos = graceNanos;
        kept = new KeptMessages(capacity);
        capabilities = endpoint.domain.capabilities;
        cancellable = capabilities.has(Feature.CANCEL);
        keepsLonger = capabilities.has(Feature.KEEP_LONGER);
        clock = endpoint.domain.scheduler;
        originNanos = clock.nanoTime();
        memory = new TransferMemory(endpoint.domain, poolBytes, due);
    }

    long now() {
        return clock.nanoTime() - originNanos;
    }

    /** When {@link #doDueWork} next has something to do. */
    long nextDueNanos() {
        long next = Math.min(
                waiting.isEmpty() ? NEVER : retryAtNanos, pending.isEmpty() ? NEVER : pending.first().deadlineNanos);
        return memory.hasWaiters() ? Math.min(next, now() + RELEASE_NANOS) : next;
    }

    void start(Transfer<?> transfer) {
        transfer.serial = ++serial;
        try {
            check(transfer);
            KeptMessage early = transfer.kind == OperationKind.RECEIVE ? kept.takeFor(transfer) : null;
            if (early != null) {
                offer(early, transfer);
            } else if (transfer.kind == OperationKind.RECEIVE && !cancellable) {
                startOnSpare(transfer);
            } else {
                requireCapacity(transfer);
                longer.fitOldest(transfer);
                if (!isFull(transfer)) { // So that most failures are known when the call returns.
                    provide(transfer);
                }
                admit(transfer);
                enqueue(transfer);
            }
        } catch (FabricException e) {
            transfer.settle(null, e);
        }
    }

    /** Refuses what a post would, before memory is spent on it. */
    private void check(Transfer<?> transfer) {
        if (!endpoint.isOpen()) {
            throw closed(transfer);
        }
        if (transfer.tagged) {
            CapabilityChecks.require(capabilities, Feature.TAGGED);
        }
        if (transfer.kind == OperationKind.SEND) {
            CapabilityChecks.atMost(transfer.length(), Limit.MESSAGE_SIZE, capabilities, ErrorCode.EMSGSIZE);
        } else if (transfer.kind != OperationKind.RECEIVE) {
            CapabilityChecks.requireRma(capabilities, transfer.kind);
        } else if (transfer.tagged || capabilities.limit(Limit.MESSAGE_SIZE) > MAX_SPARE_BYTES) {
            CapabilityChecks.require(capabilities, Feature.CANCEL);
        }
    }

    /** How many bytes of registered memory it needs. */
    private int room(Transfer<?> transfer) {
        boolean forAny = transfer.kind == OperationKind.RECEIVE && !cancellable;
        if (forAny) {
            return (int) capabilities.limit(Limit.MESSAGE_SIZE);
        }
        return transfer.allocates() && keepsLonger ? transfer.guessBytes : transfer.length();
    }

    private void provide(Transfer<?> transfer) {
        if (transfer.kind == OperationKind.RECEIVE && !cancellable) {
            transfer.region = memory.block(room(transfer));
        } else {
            memory.provide(transfer, room(transfer));
        }
    }

    /** Whether it would join the backlog, where it holds no memory. */
    private boolean isFull(Transfer<?> transfer) {
        return (transfer.peer == null ? receives : transmits) >= capacity;
    }

    private void requireCapacity(Transfer<?> transfer) {
        PeerHandle peer = transfer.peer;
        if (peer == null
                ? receives >= maxPending
                : !quota.admits(transmits, transmitsByPeer.getOrDefault(peer.state, 0))) {
            throw transfer.error(
                    ErrorCode.EAGAIN,
                    "found the messenger full with " + maxPending
                            + " others: wait for one to end, or raise MessengerOptions.capacity or backlog",
                    null);
        }
    }

    private void startOnSpare(Transfer<?> receive) {
        if (kept.isFull()) { // Further messages then wait at their senders.
            throw receive.error(
                    ErrorCode.ETRUNC,
                    "is too short for each of the " + capacity + " messages or more that wait for a larger receive:"
                            + " take some first",
                    null);
        }
        if (spares.isEmpty()) {
            requireCapacity(receive);
            admit(receive);
            enqueue(receive);
        } else {
            Transfer<?> spare = spares.iterator().next();
            receive.region = spare.region;
            receive.context = spare.context;
            spare.region = null;
            retire(spare, true);
            admit(receive);
            posted.put(receive.context, receive);
        }
    }

    private void admit(Transfer<?> transfer) {
        boolean endless = transfer.timeoutNanos == Checks.ENDLESS_NANOS;
        transfer.deadlineNanos = endless ? NEVER : now() + transfer.timeoutNanos;
        pending.add(transfer);
        if (transfer.peer != null) {
            transmits++;
            transmitsByPeer.merge(transfer.peer.state, 1, Integer::sum);
        } else {
            receives++;
            pendingReceives.add(transfer);
        }
    }

    private void enqueue(Transfer<?> transfer) {
        if (waiting.containsKey(transfer.destination()) || !tryPost(transfer)) {
            if (waiting.isEmpty()) {
                retryAtNanos = now() + RETRY_NANOS;
            }
            waiting.computeIfAbsent(transfer.destination(), address -> new ArrayDeque<>())
                    .addLast(transfer);
        }
    }

    /** Returns false if it has to be tried again. */
    private boolean tryPost(Transfer<?> transfer) {
        long length =
                switch (transfer.kind) {
                    case SEND, RECEIVE -> room(transfer);
                    default -> Math.min(transfer.length() - transfer.movedBytes, capabilities.limit(Limit.RMA_SIZE));
                };
        try {
            if (transfer.region == null) {
                provide(transfer);
            }
            transfer.describe(operation, length);
            operation.context = ++lastContext;
            if (keepsLonger && transfer.kind == OperationKind.RECEIVE) {
                operation.flags |= Request.KEEP_LONGER;
            }
            if (!endpoint.post(operation)) {
                return false;
            }
            transfer.context = lastContext;
            posted.put(transfer.context, transfer);
        } catch (FabricException e) {
            finish(transfer, e);
        } catch (IllegalStateException e) {
            finish(transfer, transfer.error(ErrorCode.ECANCELED, "could not start: " + e.getMessage(), e));
        }
        return true;
    }

    private void finish(Transfer<?> transfer, FabricException failure) {
        settle(transfer, null, failure);
        retire(transfer, false);
    }

    /** Ends those whose time is up, and posts those that wait. */
    void doDueWork() {
        if (!endpoint.isOpen()) {
            return;
        }
        long nowNanos = now();
        while (!pending.isEmpty() && pending.first().deadlineNanos <= nowNanos) {
            expire(pending.first(), nowNanos);
        }
        longer.fit(pendingReceives, this::tryRepost);
        retryAtNanos = nowNanos + RETRY_NANOS;
        waiting.values().removeIf(queue -> {
            while (!queue.isEmpty() && tryPost(queue.getFirst())) {
                queue.removeFirst();
            }
            return queue.isEmpty();
        });
        memory.reportReleases();
    }

    /** Gives a receive without a buffer a larger block, unless a message has matched it. */
    private void tryRepost(Transfer<?> receive, int sizeBytes) {
        boolean wasPosted = receive.context != 0;
        if (!wasPosted || endpoint.cancelReceive(receive.context)) {
            posted.remove(receive.context);
            receive.context = 0;
            memory.recycle(receive);
            receive.guessBytes = sizeBytes;
            if (wasPosted) {
                enqueue(receive);
            }
        }
    }

    private void expire(Transfer<?> transfer, long nowNanos) {
        if (transfer.overdue) {
            settle(transfer, null, transfer.timedOut("a message began to arrive, but its sender stalled. It is lost"));
            memory.abort(transfer);
            return;
        }
        String why;
        if (transfer.kind == OperationKind.RECEIVE) {
            why = "no message came";
        } else if (transfer.context == 0 && transfer.movedBytes == 0) {
            why = "it never started, because the peer does not answer or the endpoint is full";
        } else {
            why = "the peer is slow or gone, does not poll, or has no receive for it. It may still take effect";
        }
        if (!giveUp(transfer, transfer.timedOut(why))) {
            pending.remove(transfer);
            transfer.overdue = true;
            transfer.deadlineNanos = nowNanos + graceNanos;
            pending.add(transfer);
        }
    }

    /** Gives a pending transfer an outcome before its end. It returns false if that would lose a message. */
    boolean giveUp(Transfer<?> transfer, @Nullable Throwable failure) {
        if (!tryStop(transfer)) {
            return false;
        }
        settle(transfer, null, failure);
        return true;
    }

    private boolean tryStop(Transfer<?> transfer) {
        if (transfer.context == 0) {
            waiting.computeIfPresent(
                    transfer.destination(),
                    (address, queue) -> queue.remove(transfer) && queue.isEmpty() ? null : queue);
            retire(transfer, endpoint.isOpen());
        } else if (transfer.kind.isTransmit() || !endpoint.isOpen()) {
            memory.abort(transfer);
        } else if (!cancellable) {
            spares.add(transfer);
        } else if (endpoint.cancelReceive(transfer.context)) {
            retire(transfer, true);
        } else {
            return false;
        }
        return true;
    }

    void onEnd(CompletionRecord end) {
        Transfer<?> transfer = posted.remove(end.context);
        if (transfer == null || !endpoint.isOpen()) { // It was withdrawn, or the close ends it.
            return;
        }
        transfer.context = 0;
        boolean succeeded = end.error == ErrorCode.SUCCESS;
        boolean unfinished = succeeded && isUnfinished(transfer, end);
        if (keepsLonger && transfer.kind == OperationKind.RECEIVE && !unfinished) {
            longer.onEnd(transfer.tagged, end);
            if (end.error == ErrorCode.ETRUNC && end.lengthBytes <= transfer.length() && !transfer.isSettled()) {
                tryRepost(transfer, (int) end.lengthBytes);
                unfinished = true;
            }
        }
        if (transfer.isSettled()) {
            if (succeeded && !unfinished && spares.contains(transfer)) {
                passOn(new KeptMessage(arrived(transfer, end)));
            }
        } else if (unfinished) {
            transfer.movedBytes += transfer.kind.isTransmit() ? (int) end.lengthBytes : 0;
            enqueue(transfer);
            return;
        } else if (!succeeded) {
            settle(transfer, null, failureOf(transfer, end));
        } else if (transfer.kind == OperationKind.RECEIVE) {
            onMessage(arrived(transfer, end), transfer);
        } else {
            if (transfer.kind == OperationKind.READ && !transfer.inPlace && transfer.region != null) {
                transfer.region.range(0, transfer.length()).get(0, transfer.bytes, 0, transfer.length());
            }
            settle(transfer, null, null);
        }
        retire(transfer, succeeded || (keepsLonger && end.error == ErrorCode.ETRUNC));
        if (transfer.peer != null && PeerFailure.isShownBy(end.error, end.providerError, capabilities)) {
            failWaiting(transfer.peer.state.address, new PeerFailure(end.error, end.providerError));
        }
    }

    /** Ends the transfers that wait for room towards a peer that has failed. */
    private void failWaiting(FabricAddress address, PeerFailure failure) {
        ArrayDeque<Transfer<?>> queue = waiting.remove(address);
        if (queue != null) {
            queue.forEach(each -> finish(each, failure.toException(requireNonNull(each.peer))));
        }
    }

    /** Whether a piece of a write or read is left, or a peer's write with data has used up a receive. */
    private static boolean isUnfinished(Transfer<?> transfer, CompletionRecord end) {
        return transfer.kind.isTransmit()
                ? transfer.movedBytes + end.lengthBytes < transfer.length()
                : end.kind != OperationKind.RECEIVE;
    }

    /** The message, as it lies in a receive's region. */
    private static ReceivedMessage arrived(Transfer<?> receive, CompletionRecord end) {
        RegionCore region = receive.region;
        ByteBuffer bytes = region == null || receive.inPlace // The caller may have closed its region by now.
                ? receive.bytes.slice(0, (int) end.lengthBytes)
                : region.range(0, end.lengthBytes).view(0, (int) end.lengthBytes);
        return new ReceivedMessage(bytes, end.tag, end.peer);
    }

    private void onMessage(ReceivedMessage message, Transfer<?> receive) {
        if (message.length() <= receive.length()) {
            deliver(message, receive, !receive.inPlace);
        } else {
            offer(new KeptMessage(message), receive);
        }
    }

    /** Gives a message to the oldest pending receive that it is for, or else keeps it. */
    private void passOn(KeptMessage message) {
        for (Transfer<?> receive : pendingReceives) {
            if (message.isFor(receive) && tryStop(receive)) {
                offer(message, receive);
                return;
            }
        }
        kept.add(message);
    }

    /** Ends a receive that the target no longer fills. */
    private void offer(KeptMessage offered, Transfer<?> receive) {
        if (offered.message.length() <= receive.length()) {
            deliver(offered.message, receive, true);
        } else {
            settle(receive, null, receive.tooShort(offered.message.length(), null));
            offered.reported = true;
            passOn(offered);
        }
    }

    private void deliver(ReceivedMessage message, Transfer<?> receive, boolean copy) {
        ByteBuffer bytes = receive.allocates()
                ? ByteBuffer.allocate(message.length())
                : receive.bytes.slice(0, message.length()).order(receive.bytes.order());
        if (copy) {
            bytes.put(0, message.bytes(), 0, message.length());
        }
        settle(receive, new ReceivedMessage(bytes, message.tag(), message.sender()), null);
    }

    private FabricException failureOf(Transfer<?> transfer, CompletionRecord end) {
        if (transfer.kind != OperationKind.RECEIVE || end.error != ErrorCode.ETRUNC) {
            return end.toException();
        }
        String lost = "is too short for its message, which is lost, because this target lacks KEEP_LONGER";
        return keepsLonger
                ? transfer.tooShort(end.lengthBytes, end.toException())
                : transfer.error(ErrorCode.ETRUNC, lost, end.toException());
    }

    private void settle(Transfer<?> transfer, @Nullable ReceivedMessage result, @Nullable Throwable failure) {
        pending.remove(transfer);
        pendingReceives.remove(transfer);
        transfer.settle(result, failure);
        if (transfer.thread.isCurrent() || !endpoint.isOpen()) { // Any other thread publishes its own.
            due.accept(transfer::publish);
        }
    }

    /** Frees a transfer's place. A failure's memory is not reused, since the target may hold on to it. */
    private void retire(Transfer<?> transfer, boolean clean) {
        posted.remove(transfer.context);
        spares.remove(transfer);
        if (transfer.peer != null) {
            transmits--;
            transmitsByPeer.computeIfPresent(transfer.peer.state, (peer, count) -> count == 1 ? null : count - 1);
        } else {
            receives--;
        }
        if (clean) {
            memory.recycle(transfer);
        } else {
            memory.abort(transfer);
        }
    }

    void close(@Nullable Throwable cause) {
        endpoint.close();
        if (closeCause == null) {
            closeCause = cause;
        }
        posted.values().forEach(memory::abort);
        for (Transfer<?> transfer : List.copyOf(pending)) {
            memory.abort(transfer);
            settle(transfer, null, closed(transfer));
        }
        posted.clear();
        waiting.clear();
        spares.clear();
        kept.clear();
        memory.close();
    }

    private FabricException closed(Transfer<?> transfer) {
        String why = closeCause == null ? "" : ", because of " + closeCause;
        return transfer.error(ErrorCode.ECANCELED, "ended: the messenger is closed" + why, closeCause);
    }
}
