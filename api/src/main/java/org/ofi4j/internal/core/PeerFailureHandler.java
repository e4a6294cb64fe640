package org.ofi4j.internal.core;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * What follows when one of an endpoint's peers is found gone or silent. Its handles are told at once. Its operations
 * are ended a moment later, since the provider is about to end most of them itself, and only that frees their memory.
 *
 * <p>A transmit that the device still works on is left to the device. Ended here, it could reach a peer that returns
 * after the program has repeated it or reused its bytes.
 */
final class PeerFailureHandler {
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final EndpointCore endpoint;
    private final DomainCore domain;
    private final Map<PeerHandle, List<CompletableFuture<FabricException>>> waiters = new LinkedHashMap<>();
    /** Oldest first. Each is a probe's, has operations of its own, or is its peer's only one, which bounds them. */
    private final ArrayDeque<PendingFailure> pendingFailures = new ArrayDeque<>();

    /** A failure, and the operations that were outstanding with its peer when it was found. */
    private record PendingFailure(
            PeerState state, PeerFailure failure, long foundAtNanos, long activityCount, List<SlotUse> held) {}

    private record SlotUse(OperationSlot slot, long token) {
        boolean isRunning() {
            return slot.token == token && slot.isRunning();
        }
    }

    PeerFailureHandler(EndpointCore endpoint) {
        this.endpoint = endpoint;
        domain = endpoint.domain;
    }

    /** Does {@link PeerHandle#whenFailed()}. */
    void watch(PeerHandle peer, CompletableFuture<FabricException> future) {
        if (peer.failure != null) {
            future.complete(peer.failure.toException(peer));
        } else if (!peer.isOpen() || !endpoint.isOpen()) {
            future.cancel(false);
        } else {
            List<CompletableFuture<FabricException>> futures = waiters.computeIfAbsent(peer, any -> new ArrayList<>());
            futures.removeIf(CompletableFuture::isDone);
            futures.add(future);
            endpoint.watchdog.noteCall();
            endpoint.watchdog.start();
        }
    }

    /** The handles that have a future which the program has not given up. */
    Set<PeerHandle> watched() {
        waiters.values().removeIf(futures -> futures.stream().allMatch(CompletableFuture::isDone));
        return waiters.keySet();
    }

    boolean hasWatchers() {
        return !waiters.isEmpty();
    }

    /** Cancels the futures of a handle that has closed. */
    void forget(PeerHandle peer) {
        List<CompletableFuture<FabricException>> futures = waiters.remove(peer);
        if (futures != null) {
            domain.futures.add(futures, future -> future.cancel(false));
        }
    }

    void close() {
        List.copyOf(waiters.keySet()).forEach(this::forget);
        pendingFailures.clear();
    }

    /** Looks at the error of a transmit or a probe, during a poll. */
    void onError(OperationSlot slot, Entry entry) {
        if (!PeerFailure.isShownBy(entry.error, entry.providerError, domain.capabilities)) {
            return;
        }
        PeerState state = slot.peerState();
        PeerFailure failure = new PeerFailure(entry.error, entry.providerError);
        // One that an earlier failure has marked brings no news, and must not fail a handle that was opened since.
        if (!slot.hasFailureMark()) {
            state.forEachHandle(handle -> tell(handle, failure));
        } else if (!slot.has(Request.PROBE)) {
            return;
        }
        slot.failureMarkToken = slot.token;
        List<SlotUse> held = markOperations(state, slot, failure);
        if (!held.isEmpty()
                || (state.refusing && pendingFailures.stream().noneMatch(other -> other.state.equals(state)))) {
            pendingFailures.addLast(
                    new PendingFailure(state, failure, domain.scheduler.nanoTime(), state.activityCount, held));
            endpoint.watchdog.start();
        }
    }

    private void tell(PeerHandle handle, PeerFailure failure) {
        if (handle.failure == null) {
            handle.failure = failure;
            List<CompletableFuture<FabricException>> futures = waiters.remove(handle);
            if (futures != null) {
                domain.futures.add(futures, future -> future.complete(failure.toException(handle)));
            }
        }
    }

    /** Marks all of a peer's operations, and returns those that the failure of this one should end. */
    private List<SlotUse> markOperations(PeerState state, OperationSlot reporter, PeerFailure failure) {
        List<SlotUse> held = new ArrayList<>();
        boolean probe = reporter.has(Request.PROBE);
        markIn(endpoint.inFlight.transmitSlots, state, slot -> {
            // The device has given up on all that it had before the probe, so what is left of that waits for the peer.
            if (failure.isFinal()
                    ? probe || !slot.hasFailureMark()
                    : probe && slot.postedAtNanos < reporter.postedAtNanos) {
                held.add(new SlotUse(slot, slot.token));
            }
        });
        if (state.receives > 0) {
            markIn(endpoint.inFlight.receiveSlots, state, slot -> {
                if (probe || !slot.hasFailureMark()) {
                    held.add(new SlotUse(slot, slot.token));
                }
            });
        }
        held.sort(Comparator.comparingLong(use -> use.slot.serial));
        return held;
    }

    /** Marks a peer's outstanding operations, and shows the running ones beforehand. */
    private static void markIn(SlotPool pool, PeerState state, Consumer<OperationSlot> before) {
        for (OperationSlot slot : pool.all) {
            if (slot.has(OperationSlot.OUTSTANDING) && slot.peer != null && slot.peer.state.equals(state)) {
                if (slot.isRunning()) {
                    before.accept(slot);
                }
                slot.failureMarkToken = slot.token;
            }
        }
    }

    boolean hasPendingFailures() {
        return !pendingFailures.isEmpty();
    }

    /** Ends the operations of the peers that failed a moment ago, during housekeeping. */
    void endOperations() {
        long nowNanos = domain.scheduler.nanoTime();
        if (!isDue(nowNanos)) {
            return;
        }
        endpoint.transmitQueue.drain();
        endpoint.receiveQueue.drain();
        while (isDue(nowNanos)) {
            end(pendingFailures.removeFirst());
        }
    }

    private boolean isDue(long nowNanos) {
        return !pendingFailures.isEmpty() && nowNanos - pendingFailures.getFirst().foundAtNanos >= GRACE_NANOS;
    }

    private void end(PendingFailure pending) {
        PeerState state = pending.state;
        if (state.activityCount != pending.activityCount && endpoint.keepAlive.isOn()) {
            return; // It has shown life since, so the next probe decides.
        }
        if (state.refusing && state.firstRefusedAtNanos <= pending.foundAtNanos) {
            state.refusalFailure = pending.failure;
        }
        for (SlotUse each : pending.held) {
            OperationSlot slot = each.slot;
            if (each.isRunning() && slot.transmit) {
                endpoint.timeouts.giveUp(slot, pending.failure);
            } else if (each.isRunning() && slot.kind == OperationKind.RECEIVE && !slot.has(Request.CLAIMED)) {
                cancel(slot, pending.failure);
            }
        }
    }

    private void cancel(OperationSlot receive, PeerFailure failure) {
        try {
            if (domain.capabilities.has(Feature.CANCEL)) {
                endpoint.cancel(receive, failure);
            }
        } catch (FabricException e) {
            // A message is landing in it, or a guard forbids this. It stays, and the next probe's failure tries again.
        }
    }
}
