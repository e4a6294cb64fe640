package org.ofi4j.internal.diagnostics;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.ofi4j.Statistic;
import org.ofi4j.internal.Log;
import org.ofi4j.internal.core.DomainCore;
import org.ofi4j.internal.core.EndpointCore;
import org.ofi4j.internal.core.InFlightOperations;
import org.ofi4j.internal.core.OperationSlot;
import org.ofi4j.internal.core.PeerState;
import org.ofi4j.internal.core.Timing;
import org.ofi4j.internal.core.Watchdog;
import org.ofi4j.spi.Request;

/**
 * Finds and logs an endpoint's stalls, at the {@link Watchdog}'s ticks.
 *
 * <p>A stall towards a peer begins when a transmit or a run of refusals passes the threshold, and ends when none is
 * past it. So a program that keeps posting to a dead peer gets one warning.
 */
final class StallDetector {
    /** A log handler may block, or use the domain, so it runs under this lock and not the endpoint's. */
    private static final Lock LOGGING = new ReentrantLock();

    private static final int MAX_NAMED = 20;

    private final EndpointCore endpoint;
    private final Watchdog watchdog;
    private final Timing timing;
    private final Consumer<String> listener;
    private Set<PeerState> stalledPeers = Set.of();
    /** The tokens of the receives that should have ended soon at the last look. */
    private Set<Long> suspects = Set.of();

    private boolean receivesStalled;
    private long receivesSeenAtNanos;

    StallDetector(EndpointCore endpoint, Consumer<String> listener) {
        this.endpoint = endpoint;
        watchdog = endpoint.watchdog;
        timing = endpoint.domain.timing;
        this.listener = listener;
        receivesSeenAtNanos = watchdog.nowNanos;
    }

    /** Logs what has newly stalled. It returns whether something is still young enough to stall later. */
    boolean check() {
        InFlightOperations inFlight = endpoint.inFlight;
        List<OperationSlot> operations = new ArrayList<>();
        List<PeerState> refusingPeers = new ArrayList<>();
        findTransmits(operations, refusingPeers);
        if (isPast(receivesSeenAtNanos)) {
            receivesSeenAtNanos = watchdog.nowNanos;
            findReceives(operations);
        }
        if (!operations.isEmpty() || !refusingPeers.isEmpty()) {
            report(operations, refusingPeers);
        }
        // A receive needs a look after it has passed the threshold, and another a threshold later.
        return (inFlight.hasTransmits() && !isPast(inFlight.transmitSlots.lastPostedAtNanos))
                || (inFlight.hasReceives() && !isPast(inFlight.receiveSlots.lastPostedAtNanos, 3))
                || (!suspects.isEmpty() && !receivesStalled);
    }

    private void findTransmits(List<OperationSlot> operations, List<PeerState> refusingPeers) {
        Set<PeerState> stalled = new HashSet<>();
        for (OperationSlot slot :
                endpoint.inFlight.transmitSlots.oldestFirst(each -> each.isRunning() && isPast(each.postedAtNanos))) {
            PeerState state = slot.peerState();
            stalled.add(state);
            if (!stalledPeers.contains(state)) {
                operations.add(slot);
            }
        }
        for (PeerState state : endpoint.timeouts.refusingPeers()) {
            if (state.lastRefusedAtNanos - state.firstRefusedAtNanos > timing.stallAgeNanos) {
                stalled.add(state);
                if (!stalledPeers.contains(state)) {
                    refusingPeers.add(state);
                }
            }
        }
        stalledPeers = stalled;
    }

    /** A receive's age says nothing, since its message may just have come. So it must be a suspect at two looks. */
    private void findReceives(List<OperationSlot> operations) {
        WaitAnalyzer analyzer = endpoint.inFlight.hasReceives() ? new WaitAnalyzer(endpoint) : null;
        List<OperationSlot> found = analyzer == null || analyzer.knowsNothing()
                ? List.of()
                // A multi-receive keeps its token from one message to the next.
                : endpoint.inFlight.receiveSlots.oldestFirst(
                        slot -> slot.isRunning() && analyzer.shouldEndSoon(slot) && !slot.has(Request.MULTI_RECEIVE));
        List<OperationSlot> stalled =
                found.stream().filter(slot -> suspects.contains(slot.token)).toList();
        if (!receivesStalled) {
            operations.addAll(stalled);
        }
        receivesStalled = !stalled.isEmpty();
        suspects = found.stream().map(slot -> slot.token).collect(Collectors.toSet());
    }

    private boolean isPast(long sinceNanos) {
        return isPast(sinceNanos, 1);
    }

    private boolean isPast(long sinceNanos, int thresholds) {
        return (watchdog.nowNanos - sinceNanos) / thresholds > timing.stallAgeNanos;
    }

    private void report(List<OperationSlot> operations, List<PeerState> refusingPeers) {
        DomainCore domain = endpoint.domain;
        WaitAnalyzer analyzer = new WaitAnalyzer(endpoint);
        List<String> lines = new ArrayList<>();
        operations.stream()
                .limit(MAX_NAMED)
                .forEach(slot -> lines.add(analyzer.of(slot).text()));
        refusingPeers.stream().limit(MAX_NAMED - lines.size()).forEach(state -> lines.add(analyzer.refusal(state)));
        int unnamed = operations.size() + refusingPeers.size() - lines.size();
        if (unnamed > 0) {
            lines.add("and " + unnamed + " more, which Domain.describe() lists");
        }
        String text =
                "STALL on " + domain + ", " + WaitAnalyzer.heading(endpoint) + "\n  " + String.join("\n  ", lines);
        endpoint.transmitQueue.count(Statistic.STALLS);
        listener.accept(text);
        domain.provider.alarm(LOGGING, 0, () -> Log.API.warn(text));
    }
}
