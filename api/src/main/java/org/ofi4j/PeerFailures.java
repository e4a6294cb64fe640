package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * What follows when one of an endpoint's peers is found gone or silent. Its handles are told at once. Its operations
 * are ended a moment later, since the provider is about to end most of them itself, and only that frees their memory.
 *
 * <p>A transmit that the device still works on is left to the device. Ended here, it could reach a peer that returns
 * after the program has repeated it or reused its bytes.
 */
final class PeerFailures {
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Endpoint endpoint;
    private final Domain domain;
    private final Map<Peer, List<CompletableFuture<FabricException>>> waiters = new LinkedHashMap<>();
    /** Oldest first. Each is a probe's, has operations of its own, or is its peer's only one, which bounds them. */
    private final ArrayDeque<Finding> findings = new ArrayDeque<>();

    /** A failure, and the operations that were outstanding with its peer when it was found. */
    private record Finding(AddressBook.Line line, PeerFailure failure, long at, long signsOfLife, List<Held> held) {}

    private record Held(Pending place, long token) {
        boolean isRunning() {
            return place.token == token && place.endpoint != null && !place.stranded && !place.holdsClaim;
        }
    }

    PeerFailures(Endpoint endpoint) {
        this.endpoint = endpoint;
        domain = endpoint.domain;
    }

    /** Does {@link Peer#whenFailed()}. */
    void watch(Peer peer, CompletableFuture<FabricException> future) {
        if (peer.failure != null) {
            future.complete(peer.failure.toException(peer));
        } else if (!peer.isOpen() || !endpoint.isOpen()) {
            future.cancel(false);
        } else {
            List<CompletableFuture<FabricException>> futures = waiters.computeIfAbsent(peer, any -> new ArrayList<>());
            futures.removeIf(CompletableFuture::isDone);
            futures.add(future);
            domain.watchdog.noteCall();
            domain.watchdog.start();
        }
    }

    /** The handles that have a future which the program has not given up. */
    Set<Peer> watched() {
        waiters.values().removeIf(futures -> futures.stream().allMatch(CompletableFuture::isDone));
        return waiters.keySet();
    }

    boolean hasWatchers() {
        return !waiters.isEmpty();
    }

    /** Cancels the futures of a handle that has closed. */
    void forget(Peer peer) {
        List<CompletableFuture<FabricException>> futures = waiters.remove(peer);
        if (futures != null) {
            domain.notifier.add(futures, future -> future.cancel(false));
        }
    }

    void close() {
        List.copyOf(waiters.keySet()).forEach(this::forget);
        findings.clear();
    }

    /** Looks at the error of a transmit or a probe, during a poll. */
    void onError(Pending place, Entry entry) {
        if (!PeerFailure.isShownBy(entry.error, entry.providerError, domain.capabilities())) {
            return;
        }
        AddressBook.Line line = requireNonNull(place.peer).line;
        PeerFailure failure = new PeerFailure(entry.error, entry.providerError);
        // One that an earlier failure has caught brings no news, and must not fail a handle that was opened since.
        if (!place.isCaught()) {
            line.forEachHandle(handle -> tell(handle, failure));
        } else if (!place.has(Request.PROBE)) {
            return;
        }
        place.caughtToken = place.token;
        List<Held> held = catchOperations(line, place, failure);
        if (!held.isEmpty() || (line.refusing && findings.stream().noneMatch(other -> other.line.equals(line)))) {
            findings.addLast(new Finding(line, failure, domain.scheduler().nanoTime(), line.signsOfLife, held));
            domain.watchdog.start();
        }
    }

    private void tell(Peer handle, PeerFailure failure) {
        if (handle.failure == null) {
            handle.failure = failure;
            List<CompletableFuture<FabricException>> futures = waiters.remove(handle);
            if (futures != null) {
                domain.notifier.add(futures, future -> future.complete(failure.toException(handle)));
            }
        }
    }

    /** Marks all of a peer's operations as caught, and returns those that this witness's failure should end. */
    private List<Held> catchOperations(AddressBook.Line line, Pending witness, PeerFailure failure) {
        List<Held> held = new ArrayList<>();
        Outstanding outstanding = endpoint.outstanding;
        boolean probe = witness.has(Request.PROBE);
        catchIn(outstanding.transmitList, line, line.transmits() - line.stranded, place -> {
            // The device has given up on all that it had before the probe, so what is left of that waits for the peer.
            if (failure.isFinal() ? probe || !place.isCaught() : probe && place.postedAt < witness.postedAt) {
                held.add(new Held(place, place.token));
            }
        });
        catchIn(outstanding.receiveList, line, line.receives, place -> {
            if (probe || !place.isCaught()) {
                held.add(new Held(place, place.token));
            }
        });
        catchIn(outstanding.strandedList, line, line.stranded, place -> {});
        catchIn(outstanding.probeList, line, line.probes, place -> {});
        return held;
    }

    private static void catchIn(Pending head, AddressBook.Line line, int count, Consumer<Pending> before) {
        int left = count;
        for (Pending place = head.next; left > 0 && place != head; place = place.next) {
            if (place.peer != null && place.peer.line.equals(line)) {
                left--;
                before.accept(place);
                place.caughtToken = place.token;
            }
        }
    }

    boolean hasFindings() {
        return !findings.isEmpty();
    }

    /** Ends the operations of the peers that failed a moment ago, in a sweep. */
    void endOperations() {
        long now = domain.scheduler().nanoTime();
        if (!isDue(now)) {
            return;
        }
        endpoint.transmitQueue.drain();
        endpoint.receiveQueue.drain();
        while (isDue(now)) {
            end(findings.removeFirst());
        }
    }

    private boolean isDue(long now) {
        return !findings.isEmpty() && now - findings.getFirst().at >= GRACE_NANOS;
    }

    private void end(Finding finding) {
        AddressBook.Line line = finding.line;
        if (line.signsOfLife != finding.signsOfLife && endpoint.keepAlive.isOn()) {
            return; // It has shown life since, so the next probe decides.
        }
        if (line.refusing && line.firstRefusedAt <= finding.at) {
            line.refusalFailure = finding.failure;
        }
        for (Held each : finding.held) {
            Pending place = each.place;
            if (each.isRunning() && place.transmit) {
                endpoint.outstanding.timeouts.giveUp(place, finding.failure);
            } else if (each.isRunning() && place.kind == OperationKind.RECEIVE && !place.has(Request.CLAIMED)) {
                cancel(place, finding.failure);
            }
        }
    }

    private void cancel(Pending receive, PeerFailure failure) {
        try {
            if (domain.capabilities().has(Feature.CANCEL)) {
                endpoint.cancel(receive, failure);
            }
        } catch (FabricException e) {
            // A message is landing in it, or a guard forbids this. It stays, and the next probe's failure tries again.
        }
    }
}
