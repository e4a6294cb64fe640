package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A messenger's transfers, from their start to their outcome. One that is given up can outlive its outcome, and counts
 * against the capacity until the target ends it. The domain's lock guards it all.
 *
 * <p>A message that is too long for its receive stays for another: with the provider if that can keep it.
 *
 * <p>Where a receive cannot be cancelled, each is posted with a block that fits any message, and the messenger keeps
 * what the buffer cannot take. A receive that is given up stays as a spare, and its message goes to another one. Such a
 * fabric has no tags and no order, so any will do.
 */
final class Transfers {
    static final long NEVER = Long.MAX_VALUE;

    /** A provider can refuse a post for a reason that ends without an entry, such as a handshake. */
    private static final long RETRY_NANOS = 1_000_000;

    /** The end of a transmit that the domain has timed out releases its region, but gives no second entry. */
    private static final long RELEASE_NANOS = 100_000_000;

    private static final int LARGEST_SPARE = 1 << 20;

    final Endpoint endpoint;
    final MessengerMemory memory;
    private final Capabilities capabilities;
    private final Scheduler clock;
    private final long origin;
    private final int capacity;
    private final Shares shares;
    private final long graceNanos;
    private final boolean cancellable;
    private final boolean keepsLonger;
    private final Consumer<Runnable> due;
    private final Operation operation = new Operation();
    /** Those without an outcome, by deadline. */
    private final TreeSet<Transfer<?>> pending = new TreeSet<>(
            Comparator.<Transfer<?>>comparingLong(each -> each.deadline).thenComparingLong(each -> each.serial));

    private final Set<Transfer<?>> pendingReceives = new LinkedHashSet<>();
    private final Map<Long, Transfer<?>> posted = new LinkedHashMap<>();
    /** Those that the endpoint has no room for: a line for each peer, so that one holds up no other, and receives'. */
    private final Map<@Nullable Address, ArrayDeque<Transfer<?>>> lines = new LinkedHashMap<>();

    private final Set<Transfer<?>> spares = new LinkedHashSet<>();
    private final KeptMessages kept;

    private @Nullable Throwable closeCause;
    private long serial;
    private long retryAt;
    private int transmits;
    private int receives;

    Transfers(Endpoint endpoint, int capacity, MessengerOptions options, Consumer<Runnable> due) {
        this.endpoint = endpoint;
        this.capacity = capacity;
        this.due = due;
        shares = new Shares(capacity, Integer.MAX_VALUE);
        graceNanos = options.graceNanos;
        kept = new KeptMessages(capacity);
        capabilities = endpoint.domain.capabilities();
        cancellable = capabilities.has(Feature.CANCEL);
        keepsLonger = capabilities.has(Feature.KEEP_LONGER);
        clock = endpoint.domain.scheduler();
        origin = clock.nanoTime();
        memory = new MessengerMemory(endpoint.domain, options.poolSize, due);
    }

    long now() {
        return clock.nanoTime() - origin;
    }

    /** When {@link #tend} next has something to do. */
    long nextDuty() {
        long next = Math.min(lines.isEmpty() ? NEVER : retryAt, pending.isEmpty() ? NEVER : pending.first().deadline);
        return memory.hasWaiters() ? Math.min(next, now() + RELEASE_NANOS) : next;
    }

    void start(Transfer<?> transfer) {
        transfer.serial = ++serial;
        try {
            check(transfer);
            KeptMessage waiting = transfer.kind == OperationKind.RECEIVE ? kept.takeFor(transfer) : null;
            if (waiting != null) {
                offer(waiting, transfer);
            } else if (transfer.kind == OperationKind.RECEIVE && !cancellable) {
                startOnSpare(transfer);
            } else {
                requireCapacity(transfer);
                memory.provide(transfer, room(transfer));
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
            Checks.require(capabilities, Feature.TAGGED);
        }
        if (transfer.kind == OperationKind.SEND) {
            Checks.atMost(transfer.length(), Limit.MESSAGE_SIZE, capabilities, ErrorCode.EMSGSIZE);
        } else if (transfer.kind != OperationKind.RECEIVE) {
            Checks.requireRma(capabilities, transfer.kind);
        } else if (transfer.tagged || capabilities.limit(Limit.MESSAGE_SIZE) > LARGEST_SPARE) {
            Checks.require(capabilities, Feature.CANCEL);
        }
    }

    /** How many bytes of registered memory it needs. */
    private int room(Transfer<?> transfer) {
        boolean forAny = transfer.kind == OperationKind.RECEIVE && !cancellable;
        return forAny ? (int) capabilities.limit(Limit.MESSAGE_SIZE) : transfer.length();
    }

    private void requireCapacity(Transfer<?> transfer) {
        Peer peer = transfer.peer;
        if (peer == null ? receives >= capacity : !shares.admits(transmits, peer.line.transfers)) {
            throw transfer.error(
                    ErrorCode.EAGAIN,
                    "found the messenger full with " + capacity
                            + " others: wait for one to end, or raise MessengerOptions.capacity",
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
            receive.region = memory.block(room(receive));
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
        boolean endless = transfer.timeoutNanos == DomainFuture.ENDLESS;
        transfer.deadline = endless ? NEVER : now() + transfer.timeoutNanos;
        pending.add(transfer);
        if (transfer.peer != null) {
            transmits++;
            transfer.peer.line.transfers++;
        } else {
            receives++;
            pendingReceives.add(transfer);
        }
    }

    private void enqueue(Transfer<?> transfer) {
        if (lines.containsKey(transfer.destination()) || !tryPost(transfer)) {
            if (lines.isEmpty()) {
                retryAt = now() + RETRY_NANOS;
            }
            lines.computeIfAbsent(transfer.destination(), address -> new ArrayDeque<>())
                    .addLast(transfer);
        }
    }

    /** Returns false if it has to be tried again. */
    private boolean tryPost(Transfer<?> transfer) {
        long length =
                switch (transfer.kind) {
                    case SEND, RECEIVE -> room(transfer);
                    default -> Math.min(transfer.length() - transfer.moved, capabilities.limit(Limit.RMA_SIZE));
                };
        try {
            transfer.describe(operation, length).context(transfer.serial);
            if (keepsLonger && transfer.kind == OperationKind.RECEIVE) {
                operation.keepLonger();
            }
            if (!endpoint.tryPost(operation)) {
                return false;
            }
            transfer.context = transfer.serial;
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
    void tend() {
        if (!endpoint.isOpen()) {
            return;
        }
        long now = now();
        while (!pending.isEmpty() && pending.first().deadline <= now) {
            expire(pending.first(), now);
        }
        retryAt = now + RETRY_NANOS;
        lines.values().removeIf(line -> {
            while (!line.isEmpty() && tryPost(line.getFirst())) {
                line.removeFirst();
            }
            return line.isEmpty();
        });
        memory.tend();
    }

    private void expire(Transfer<?> transfer, long now) {
        if (transfer.overdue) {
            settle(transfer, null, transfer.timedOut("a message began to arrive, but its sender stalled. It is lost"));
            memory.abort(transfer);
            return;
        }
        String why;
        if (transfer.kind == OperationKind.RECEIVE) {
            why = "no message came";
        } else if (transfer.context == 0 && transfer.moved == 0) {
            why = "it never started, because the peer does not answer or the endpoint is full";
        } else {
            why = "the peer is slow or gone, does not poll, or has no receive for it. It may still take effect";
        }
        if (!giveUp(transfer, null, transfer.timedOut(why))) {
            pending.remove(transfer);
            transfer.overdue = true;
            transfer.deadline = now + graceNanos;
            pending.add(transfer);
        }
    }

    /** Gives a pending transfer an outcome before its end. It returns false if that would lose a message. */
    boolean giveUp(Transfer<?> transfer, @Nullable Object result, @Nullable Throwable failure) {
        if (!tryStop(transfer)) {
            return false;
        }
        settle(transfer, result, failure);
        return true;
    }

    private boolean tryStop(Transfer<?> transfer) {
        if (transfer.context == 0) {
            lines.computeIfPresent(
                    transfer.destination(), (address, line) -> line.remove(transfer) && line.isEmpty() ? null : line);
            retire(transfer, endpoint.isOpen());
        } else if (transfer.kind.isTransmit() || !endpoint.isOpen()) {
            memory.abort(transfer);
        } else if (!cancellable) {
            spares.add(transfer);
        } else if (endpoint.withdraw(transfer.context)) {
            retire(transfer, true);
        } else {
            return false;
        }
        return true;
    }

    void onEnd(Completion end) {
        Transfer<?> transfer = posted.remove(end.context());
        if (transfer == null || !endpoint.isOpen()) { // It was withdrawn, or the close ends it.
            return;
        }
        transfer.context = 0;
        boolean succeeded = end.error() == ErrorCode.SUCCESS;
        boolean unfinished = succeeded && isUnfinished(transfer, end);
        if (transfer.isSettled()) {
            if (succeeded && !unfinished && spares.contains(transfer)) {
                passOn(new KeptMessage(arrived(transfer, end)));
            }
        } else if (unfinished) {
            transfer.moved += transfer.kind.isTransmit() ? (int) end.length() : 0;
            enqueue(transfer);
            return;
        } else if (!succeeded) {
            settle(transfer, null, failureOf(transfer, end));
        } else if (transfer.kind == OperationKind.RECEIVE) {
            onMessage(arrived(transfer, end), transfer);
        } else {
            if (transfer.kind == OperationKind.READ && !transfer.inPlace && transfer.region != null) {
                transfer.region.get(0, transfer.bytes.duplicate());
            }
            settle(transfer, null, null);
        }
        retire(transfer, succeeded || (keepsLonger && end.error() == ErrorCode.ETRUNC));
        if (transfer.peer != null && PeerFailure.isShownBy(end.error(), end.providerError(), capabilities)) {
            failLine(transfer.peer.address(), new PeerFailure(end.error(), end.providerError()));
        }
    }

    /** Ends the transfers that wait for room towards a peer that has failed. */
    private void failLine(Address address, PeerFailure failure) {
        ArrayDeque<Transfer<?>> line = lines.remove(address);
        if (line != null) {
            line.forEach(waiting -> finish(waiting, failure.toException(requireNonNull(waiting.peer))));
        }
    }

    /** Whether a piece of a write or read is left, or a peer's write with data has used up a receive. */
    private static boolean isUnfinished(Transfer<?> transfer, Completion end) {
        return transfer.kind.isTransmit()
                ? transfer.moved + end.length() < transfer.length()
                : end.kind() != OperationKind.RECEIVE;
    }

    /** The message, as it lies in a receive's region. */
    private static Message arrived(Transfer<?> receive, Completion end) {
        Region region = receive.region;
        ByteBuffer bytes = region == null ? ByteBuffer.allocate(0) : region.view(0, (int) end.length());
        return new Message(bytes, end.tag(), end.peer());
    }

    private void onMessage(Message message, Transfer<?> receive) {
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

    private void deliver(Message message, Transfer<?> receive, boolean copy) {
        ByteBuffer bytes = receive.bytes.slice(0, message.length()).order(receive.bytes.order());
        if (copy) {
            bytes.put(0, message.bytes(), 0, message.length());
        }
        settle(receive, new Message(bytes, message.tag(), message.sender()), null);
    }

    private FabricException failureOf(Transfer<?> transfer, Completion end) {
        if (transfer.kind != OperationKind.RECEIVE || end.error() != ErrorCode.ETRUNC) {
            return end.toException();
        }
        String lost = "is too short for its message, which is lost, because this target lacks KEEP_LONGER";
        return keepsLonger
                ? transfer.tooShort(end.length(), end.toException())
                : transfer.error(ErrorCode.ETRUNC, lost, end.toException());
    }

    private void settle(Transfer<?> transfer, @Nullable Object result, @Nullable Throwable failure) {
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
            transfer.peer.line.transfers--;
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
        lines.clear();
        spares.clear();
        kept.clear();
        memory.close();
    }

    private FabricException closed(Transfer<?> transfer) {
        String why = closeCause == null ? "" : ", because of " + closeCause;
        return transfer.error(ErrorCode.ECANCELED, "ended: the messenger is closed" + why, closeCause);
    }
}
