package org.ofi4j.internal.diagnostics;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.core.DomainCore;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.internal.core.OperationSlot;
import org.ofi4j.internal.core.PeerState;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * One look at what an endpoint's operations wait for, taken under its lock. It drives no transfer, so it
 * neither cures nor hides a hang.
 */
public final class WaitAnalyzer {
    private static final int LOCK_TIMEOUT_SECONDS = 5;

    private final EndpointCore endpoint;
    private final Capabilities capabilities;
    private final long nowNanos;
    /** What the provider knows, by token. */
    private final Map<Long, Set<WaitCause>> known;

    WaitAnalyzer(EndpointCore endpoint) {
        this.endpoint = endpoint;
        capabilities = endpoint.domain.capabilities;
        nowNanos = endpoint.domain.scheduler.nanoTime();
        known = endpoint.knownWaits();
    }

    /** A domain's operations that have not ended, by endpoint. */
    public static List<OperationSnapshot> outstanding(DomainCore domain) {
        List<OperationSnapshot> operations = new ArrayList<>();
        for (EndpointCore endpoint : domain.endpoints()) {
            Locks.run(endpoint.lock, () -> {
                if (endpoint.isOpen()) {
                    operations.addAll(new WaitAnalyzer(endpoint).operations());
                }
            });
        }
        return operations;
    }

    /** The same for a person. It gives up on a lock that a stuck thread holds. */
    public static String describe(DomainCore domain) {
        boolean interrupted = Thread.interrupted(); // Whoever has just been interrupted in a hang has reason to ask.
        try {
            List<EndpointCore> endpoints = new ArrayList<>();
            if (!tryRun(domain.lock, () -> endpoints.addAll(domain.endpoints()))) {
                return busy(domain, domain.lock);
            }
            StringBuilder lines = new StringBuilder();
            AtomicInteger count = new AtomicInteger();
            for (EndpointCore endpoint : endpoints) {
                if (!tryRun(endpoint.lock, () -> count.addAndGet(describe(endpoint, lines)))) {
                    return busy(domain, endpoint.lock) + lines;
                }
            }
            String noun = count.get() == 1 ? " outstanding operation" : " outstanding operations";
            return domain + (domain.isOpen() ? " has " + count + noun + lines : " is closed");
        } catch (InterruptedException e) {
            interrupted = true;
            return domain + " is busy, and the wait for its lock was interrupted";
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static boolean tryRun(Lock lock, Runnable action) throws InterruptedException {
        if (!lock.tryLock(LOCK_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
            return false;
        }
        try {
            action.run();
            return true;
        } finally {
            lock.unlock();
        }
    }

    private static String busy(DomainCore domain, Lock lock) {
        return domain + " is busy: a thread has been inside a call for " + LOCK_TIMEOUT_SECONDS
                + " s or more, and a thread dump shows where. Its lock is " + lock;
    }

    /** Appends an endpoint's lines, and returns the number of its operations. */
    private static int describe(EndpointCore endpoint, StringBuilder lines) {
        if (!endpoint.isOpen()) {
            return 0;
        }
        WaitAnalyzer analyzer = new WaitAnalyzer(endpoint);
        List<OperationSnapshot> operations = analyzer.operations();
        lines.append("\n  ").append(heading(endpoint));
        operations.forEach(operation -> lines.append("\n    ").append(operation.text()));
        endpoint.timeouts.refusingPeers().forEach(peer -> lines.append("\n    ").append(analyzer.refusal(peer)));
        return operations.size();
    }

    static String heading(EndpointCore endpoint) {
        return "endpoint " + endpoint.domain.locate(endpoint.address) + endpoint.origin;
    }

    /** Transmits and then receives, each oldest first. */
    List<OperationSnapshot> operations() {
        return Stream.of(endpoint.inFlight.transmitSlots, endpoint.inFlight.receiveSlots)
                .flatMap(pool -> pool.oldestFirst(slot -> slot.isRunning() || slot.isAbandoned()).stream())
                .map(this::of)
                .toList();
    }

    OperationSnapshot of(OperationSlot slot) {
        Set<WaitCause> causes = known.get(slot.token);
        if (causes == null) {
            causes = slot.kind.isTransmit() ? possibleFor(slot.kind) : possibleForReceive(slot.kind);
        }
        if (slot.kind.isTransmit() && isHeldUpHere(causes, known.containsKey(slot.token))) {
            causes.add(WaitCause.OWN_POLL);
        }
        Duration age = Duration.ofNanos(nowNanos - slot.postedAtNanos);
        boolean outward = slot.kind.isTransmit() && slot.kind != OperationKind.READ;
        String text = slot.kind + " of " + slot.lengthBytes + " bytes"
                + (slot.has(Request.TAGGED) ? " with tag 0x" + Long.toHexString(slot.tag) : "")
                + (slot.peer == null ? "" : (outward ? " to " : " from ") + slot.peer)
                + ", context " + slot.context + ", age " + seconds(age.toNanos())
                + (!slot.isAbandoned() ? "" : slot.hasFailureMark() ? ", failed with its peer" : ", timed out")
                + ": waits for " + words(causes);
        return new OperationSnapshot(
                endpoint,
                slot.kind,
                slot.context,
                slot.lengthBytes,
                slot.peer,
                age,
                slot.isAbandoned(),
                Collections.unmodifiableSet(causes),
                text);
    }

    /** Whether a receive is held back or has begun, as far as the provider tells. Others may wait for ever. */
    boolean shouldEndSoon(OperationSlot receive) {
        Set<WaitCause> causes = known.get(receive.token);
        return causes != null && !causes.contains(WaitCause.OWN_POLL);
    }

    boolean knowsNothing() {
        return known.isEmpty();
    }

    /** The line for a peer towards which posts find no room. */
    String refusal(PeerState state) {
        Set<WaitCause> causes = EnumSet.noneOf(WaitCause.class);
        for (OperationSlot slot : endpoint.inFlight.transmitSlots.all) {
            if (slot.isRunning() && slot.peerState() == state) {
                causes.addAll(of(slot).causes());
            }
        }
        if (causes.isEmpty()) {
            causes.addAll(List.of(WaitCause.PEER_POLL, WaitCause.UNREACHABLE_HOST));
            if (endpoint.timeouts.isUnpolled(nowNanos)) {
                causes.add(WaitCause.OWN_POLL);
            }
        }
        return "posts to " + endpoint.domain.locate(state.address) + " have found no room for "
                + seconds(state.lastRefusedAtNanos - state.firstRefusedAtNanos) + ": they wait for "
                + words(causes);
    }

    /** A peek or a discard ends without any peer. */
    private Set<WaitCause> possibleForReceive(OperationKind kind) {
        Set<WaitCause> causes = EnumSet.of(kind == OperationKind.RECEIVE ? WaitCause.MESSAGE : WaitCause.OWN_POLL);
        causes.addAll(known.getOrDefault(Entry.NO_TOKEN, Set.of()));
        return causes;
    }

    /** What the fabric's nature leaves possible, where its provider tells nothing. */
    private Set<WaitCause> possibleFor(OperationKind kind) {
        Set<WaitCause> causes = EnumSet.of(WaitCause.UNREACHABLE_HOST, WaitCause.TRANSFER);
        if (!capabilities.has(Feature.AUTOMATIC_PROGRESS)) {
            causes.add(WaitCause.PEER_POLL);
        }
        if (kind == OperationKind.SEND || (kind == OperationKind.WRITE && capabilities.has(Feature.SOLICITED_WRITES))) {
            causes.add(WaitCause.PEER_RECEIVE);
        }
        return causes;
    }

    /** Without polls, an answer may lie unread. Only a provider that works by itself and explains can rule that out. */
    private boolean isHeldUpHere(Set<WaitCause> causes, boolean explained) {
        return endpoint.timeouts.isUnpolled(nowNanos)
                && !causes.contains(WaitCause.OPEN_BATCH)
                && !(explained && capabilities.has(Feature.AUTOMATIC_PROGRESS));
    }

    private static String words(Set<WaitCause> causes) {
        return causes.stream().map(WaitCause::description).collect(Collectors.joining(", or for "));
    }

    private static String seconds(long nanos) {
        return String.format(Locale.ROOT, "%.1f s", nanos / 1e9);
    }
}
