package org.ofi4j.internal.messenger;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.internal.core.PeerFailure;
import org.ofi4j.internal.core.PeerHandle;
import org.ofi4j.internal.core.TransmitQuota;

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

    /** A timeout this long may begin at the next look of a thread that stands by, which spares reading the clock. */
    private static final long MIN_LATE_TIMEOUT_NANOS = 1_000_000_000;

    final MessengerThread thread;
    final EndpointCore endpoint;
    final TransferMemory memory;
    final TransferIndex index = new TransferIndex();

    private final TransferPoster poster;
    private final KeptMessages kept = new KeptMessages(this);
    private final LongerMessages longer = new LongerMessages();
    private final Set<Transfer<?>> spares = new LinkedHashSet<>();
    private final int capacity;
    /** The capacity, and the backlog of those that wait for a place in it. */
    private final int maxPending;

    private final TransmitQuota quota;
    private final long graceNanos;

    private @Nullable Throwable closeCause;
    private long serial;
    private int transmits;
    private int receives;

    TransferTable(MessengerThread thread, int capacity, int backlog, long poolBytes, long graceNanos) {
        this.thread = thread;
        this.capacity = capacity;
        this.graceNanos = graceNanos;
        endpoint = thread.endpoint;
        maxPending = capacity + backlog;
        quota = new TransmitQuota(maxPending, Integer.MAX_VALUE);
        poster = new TransferPoster(this, endpoint.domain.capabilities);
        memory = new TransferMemory(endpoint.domain, poolBytes, thread::runSoon);
    }

    /** When {@link #doDueWork} next has something to do. */
    long nextDueNanos() {
        if (!poster.hasWaiting() && !memory.hasWaiters()) {
            return index.earliestNanos;
        }
        return Math.min(index.earliestNanos, thread.now() + (poster.hasWaiting() ? RETRY_NANOS : RELEASE_NANOS));
    }

    void start(Transfer<?> transfer) {
        try {
            if (!endpoint.isOpen()) {
                throw closed(transfer);
            }
            poster.check(transfer);
            if (transfer.peer == null && !poster.cancellable) {
                startOnSpare(transfer);
                return;
            }
            requireCapacity(transfer);
            longer.fitOldest(transfer);
            // So most failures are known when the call returns. One that joins the backlog holds no memory.
            if ((transfer.peer == null ? receives : transmits) < capacity) {
                poster.provide(transfer);
            }
            admit(transfer);
            poster.enqueue(transfer);
        } catch (FabricException e) {
            settle(transfer, null, e);
        }
    }

    private void requireCapacity(Transfer<?> transfer) {
        PeerHandle peer = transfer.peer;
        if (peer == null ? receives >= maxPending : !quota.admits(transmits, peer.state.messengerTransmits)) {
            throw transfer.error(
                    ErrorCode.EAGAIN,
                    "found the messenger full with " + maxPending
                            + " others: wait for one to end, or raise MessengerOptions.capacity or backlog",
                    null);
        }
    }

    private void startOnSpare(Transfer<?> receive) {
        if (kept.tryEnd(receive, capacity)) {
            return;
        }
        if (spares.isEmpty()) {
            requireCapacity(receive);
            admit(receive);
            poster.enqueue(receive);
        } else {
            Transfer<?> spare = spares.iterator().next();
            receive.region = spare.region;
            receive.posted = true;
            spare.region = null;
            admit(receive);
            retire(spare, true);
            index.move(receive, spare.context);
        }
    }

    private void admit(Transfer<?> transfer) {
        long timeoutNanos = Checks.nanos(transfer.timeout);
        if (timeoutNanos == Checks.ENDLESS_NANOS) {
            transfer.deadlineNanos = NEVER;
        } else if (timeoutNanos >= MIN_LATE_TIMEOUT_NANOS && thread.standingBy && poster.cancellable) {
            transfer.deadlineNanos = TransferIndex.NOT_BEGUN;
        } else {
            transfer.deadlineNanos = thread.now() + timeoutNanos;
            thread.wakeBy(transfer.deadlineNanos);
        }
        transfer.serial = ++serial;
        index.add(transfer);
        count(transfer, 1);
    }

    private void count(Transfer<?> transfer, int change) {
        if (transfer.peer == null) {
            receives += change;
        } else {
            transmits += change;
            transfer.peer.state.messengerTransmits += change;
        }
    }

    /** Ends those whose time is up, and does what follows a batch. */
    void doDueWork(long nowNanos) {
        index.beginTimeouts(nowNanos);
        for (Transfer<?> late = index.firstExpired(nowNanos); late != null; late = index.firstExpired(nowNanos)) {
            expire(late, nowNanos);
        }
        afterBatch();
    }

    /** Posts those that wait, and reports what has been released. */
    void afterBatch() {
        if (!longer.isEmpty()) {
            longer.fit(index.pendingReceives().filter(Transfer::allocates).toList(), this::tryRepost);
        }
        poster.postWaiting();
        memory.reportReleases();
    }

    /** Gives a receive without a buffer a larger block, unless a message has matched it. */
    private void tryRepost(Transfer<?> receive, int sizeBytes) {
        if (!receive.posted || endpoint.cancelReceive(receive.context)) {
            memory.recycle(receive);
            receive.guessBytes = sizeBytes;
            if (receive.posted) {
                receive.posted = false;
                index.remove(receive); // The cancel's entry must not find it.
                index.add(receive);
                poster.enqueue(receive);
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
        } else if (!transfer.posted && transfer.movedBytes == 0) {
            why = "it never started, because the peer does not answer or the endpoint is full";
        } else {
            why = "the peer is slow or gone, does not poll, or has no receive for it. It may still take effect";
        }
        if (tryStop(transfer)) {
            settle(transfer, null, transfer.timedOut(why));
        } else {
            index.forgetDeadline(transfer);
            transfer.overdue = true;
            transfer.deadlineNanos = nowNanos + graceNanos;
            index.sort(transfer);
        }
    }

    /** Stops a pending transfer, for the caller to settle. It returns false if that would lose a message. */
    boolean tryStop(Transfer<?> transfer) {
        if (!transfer.posted) {
            poster.withdraw(transfer);
            retire(transfer, endpoint.isOpen());
        } else if (transfer.kind.isTransmit() || !endpoint.isOpen()) {
            memory.abort(transfer);
        } else if (!poster.cancellable) {
            spares.add(transfer);
        } else if (endpoint.cancelReceive(transfer.context)) {
            retire(transfer, true);
        } else {
            return false;
        }
        return true;
    }

    void onEnd(CompletionRecord end) {
        Transfer<?> transfer = end.hasContext ? index.find(end.context) : null;
        if (transfer == null) { // It was withdrawn.
            return;
        }
        transfer.posted = false;
        if (end.error != ErrorCode.SUCCESS) {
            onFailure(transfer, end);
            return;
        }
        int length = (int) end.lengthBytes;
        // A piece of a write or read may be left, or a peer's write with data may have used up a receive.
        if (transfer.peer == null
                ? end.kind != OperationKind.RECEIVE
                : (transfer.movedBytes += length) < transfer.lengthBytes) {
            if (!transfer.settled) {
                poster.enqueue(transfer);
                return;
            }
        } else if (transfer.peer == null) {
            onMessage(transfer, end, length);
        } else if (!transfer.settled) {
            if (transfer.kind == OperationKind.READ) {
                transfer.copy(transfer.lengthBytes);
            }
            settle(transfer, null, null);
        }
        retire(transfer, true);
    }

    private void onMessage(Transfer<?> receive, CompletionRecord end, int length) {
        longer.onEnd(receive.tagged, end);
        if (!receive.settled && length <= receive.lengthBytes) {
            receive.makeRoom(length);
            receive.copy(length);
            settle(receive, receive.toMessage(length, end.tag, end.peer), null);
        } else if (!poster.cancellable) {
            kept.takeFrom(receive, end);
        }
    }

    private void onFailure(Transfer<?> transfer, CompletionRecord end) {
        boolean truncated = transfer.peer == null && end.error == ErrorCode.ETRUNC;
        boolean stays = truncated && poster.keepsLonger;
        if (stays) {
            longer.onEnd(transfer.tagged, end);
        }
        if (!transfer.settled) {
            if (stays && end.lengthBytes <= transfer.lengthBytes) {
                tryRepost(transfer, (int) end.lengthBytes);
                poster.enqueue(transfer);
                return;
            }
            String lost = "is too short for its message, which is lost, because this target lacks KEEP_LONGER";
            FabricException failure = end.toException();
            if (truncated) {
                failure =
                        stays ? transfer.tooShort(end.lengthBytes, failure) : transfer.error(end.error, lost, failure);
            }
            settle(transfer, null, failure);
        }
        retire(transfer, stays);
        if (transfer.peer != null
                && PeerFailure.isShownBy(end.error, end.providerError, endpoint.domain.capabilities)) {
            poster.failWaiting(transfer.peer.state.address, new PeerFailure(end.error, end.providerError));
        }
    }

    void finish(Transfer<?> transfer, FabricException failure) {
        settle(transfer, null, failure);
        retire(transfer, false);
    }

    void settle(Transfer<?> transfer, @Nullable Object value, @Nullable Throwable failure) {
        index.forgetDeadline(transfer);
        transfer.settle(value, failure);
        thread.poller.onSettled(transfer);
    }

    /** Frees a transfer's place. A failure's memory is not reused, since the target may hold on to it. */
    private void retire(Transfer<?> transfer, boolean clean) {
        index.remove(transfer);
        count(transfer, -1);
        if (!spares.isEmpty()) {
            spares.remove(transfer);
        }
        if (clean) {
            memory.recycle(transfer);
        } else {
            memory.abort(transfer);
        }
    }

    void close(@Nullable Throwable cause) {
        endpoint.close();
        closeCause = closeCause == null ? cause : closeCause;
        for (Transfer<?> transfer : index.all().toList()) {
            retire(transfer, false);
            if (!transfer.settled) {
                settle(transfer, null, closed(transfer));
            }
        }
        poster.clear();
        kept.clear();
        memory.close();
    }

    private FabricException closed(Transfer<?> transfer) {
        String why = closeCause == null ? "" : ", because of " + closeCause;
        return transfer.error(ErrorCode.ECANCELED, "ended: the messenger is closed" + why, closeCause);
    }
}
