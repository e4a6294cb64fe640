package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;
import static org.ofi4j.internal.core.TransmitDeadlines.UNSEEN;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Statistic;
import org.ofi4j.spi.Entry;

/**
 * Ends an endpoint's transmits that take too long, and those that a peer refuses for too long.
 *
 * <p>It measures "polled time", which passes only while the program polls or waits. Transfers on {@code efa} stand
 * still otherwise, and no peer is to blame for that.
 */
public final class TransmitTimeouts {
    /** A request for housekeeping that stays unanswered for so many ticks shows that the program does not poll. */
    private static final int UNPOLLED_TICKS = 3;

    private static final int MIN_STEPS_IN_A_TIMEOUT = 8;

    private final EndpointCore endpoint;
    private final InFlightOperations inFlight;
    private final Timing timing;
    private final Watchdog watchdog;
    private final TransmitDeadlines deadlines;
    private final QueueCore queue;
    /** What a program polls to learn of transmits: the queue, and the counters of transmits. */
    private final List<Pollable> pollables = new ArrayList<>();
    /** The peers that have refused a transmit lately. */
    private final List<PeerState> refusing = new ArrayList<>();

    private boolean watched;
    private boolean housekeepingDue;
    private long polledNanos;
    private long housekeepingAtNanos;

    TransmitTimeouts(EndpointCore endpoint) {
        this.endpoint = endpoint;
        inFlight = endpoint.inFlight;
        queue = endpoint.transmitQueue;
        timing = endpoint.domain.timing;
        watchdog = endpoint.watchdog;
        deadlines = new TransmitDeadlines(endpoint);
        pollables.add(queue);
        endpoint.bindings.counters().forEach((kind, counter) -> {
            if (kind.isTransmit()) {
                pollables.add(counter);
            }
        });
    }

    /** A transmit has been refused, or posted while no other was outstanding. */
    void watch() {
        watchdog.start();
        if (!watched) {
            watched = true;
            housekeepingAtNanos = watchdog.nowNanos;
        }
    }

    /** Does a tick's part: asks the next poll for housekeeping. It returns whether it needs another tick. */
    boolean tick() {
        if (!watched || !staysWatched()) {
            return false;
        }
        boolean answered = !housekeepingDue;
        housekeepingDue = true;
        pollables.forEach(Pollable::requestHousekeeping);
        return timing.timesOut && answered;
    }

    /** Whether there is still something that could time out. */
    private boolean staysWatched() {
        for (int i = refusing.size() - 1; i >= 0; i--) {
            PeerState state = refusing.get(i);
            if (!isRefusing(state)) {
                state.listed = false;
                state.refusing = false;
                refusing.set(i, refusing.get(refusing.size() - 1));
                refusing.remove(refusing.size() - 1);
            }
        }
        watched = inFlight.hasTransmits() || !refusing.isEmpty();
        return watched;
    }

    /** A refusal that the program has not met again for a whole timeout is forgotten. */
    private boolean isRefusing(PeerState state) {
        return state.refusing && watchdog.nowNanos - state.lastRefusedAtNanos <= timing.timeoutNanos;
    }

    /** The peers towards which posts find no room. */
    public List<PeerState> refusingPeers() {
        return refusing.isEmpty()
                ? List.of()
                : refusing.stream().filter(this::isRefusing).toList();
    }

    /** Whether the program has stopped polling for the endpoint's transmits. */
    public boolean isUnpolled(long nowNanos) {
        return housekeepingDue && nowNanos - housekeepingAtNanos > UNPOLLED_TICKS * timing.tickNanos;
    }

    void doHousekeeping(Pollable polled) {
        if (!housekeepingDue || !pollables.contains(polled)) {
            return;
        }
        housekeepingDue = false;
        if (timing.timesOut) {
            watchdog.start();
        }
        long nowNanos = endpoint.domain.scheduler.nanoTime();
        // A long pause between two polls counts for little, since the transfers stood still in it.
        long maxStepNanos = Math.max(2 * timing.tickNanos, timing.timeoutNanos / MIN_STEPS_IN_A_TIMEOUT);
        polledNanos += Math.min(nowNanos - housekeepingAtNanos, maxStepNanos);
        housekeepingAtNanos = nowNanos;
        for (int i = 0; i < refusing.size(); i++) {
            PeerState state = refusing.get(i);
            state.refusalSeenAtNanos = state.refusalSeenAtNanos == UNSEEN ? polledNanos : state.refusalSeenAtNanos;
        }
        if (deadlines.update(polledNanos)) {
            queue.drain();
            deadlines.update(polledNanos);
            inFlight.transmitSlots
                    .oldestFirst(slot -> slot.isRunning() && deadlines.isOverdue(slot, polledNanos))
                    .forEach(slot -> giveUp(slot, null));
        }
    }

    /** Fails a transmit that the provider still holds: with its peer's failure, or else with ETIMEDOUT. */
    void giveUp(OperationSlot slot, @Nullable PeerFailure failure) {
        fail(slot, failure);
        inFlight.abandon(slot);
    }

    /** While a peer has transmits running, their own deadlines judge it. */
    private boolean hasRefusedTooLong(PeerState state) {
        return state.refusalSeenAtNanos != UNSEEN
                && polledNanos - state.refusalSeenAtNanos > timing.timeoutNanos
                && state.transmits() == state.abandoned;
    }

    /**
     * Notes that a peer has no room for a transmit. It returns true if that has lasted, and the transmit has failed.
     */
    boolean failsRefused(RequestBuilder built, long context) {
        PeerState state = requireNonNull(built.peer).state;
        if (inFlight.isFullOfRunning(state)) {
            return false;
        }
        watch();
        if (!isRefusing(state)) {
            state.refusing = true;
            state.firstRefusedAtNanos = watchdog.nowNanos;
            state.refusalSeenAtNanos = UNSEEN;
            state.refusalFailure = null;
        }
        state.lastRefusedAtNanos = watchdog.nowNanos;
        if (!state.listed) {
            state.listed = true;
            refusing.add(state);
        }
        if ((state.refusalFailure == null && !hasRefusedTooLong(state))
                || queue.backlog.size() >= inFlight.quota.depth) {
            return false;
        }
        OperationSlot neverStarted = new OperationSlot(null, 0);
        neverStarted.describe(built, context, 0);
        queue.posts++;
        fail(neverStarted, state.refusalFailure);
        return true;
    }

    private void fail(OperationSlot slot, @Nullable PeerFailure failure) {
        Entry entry = new Entry().reset(slot.token);
        if (failure == null) {
            entry.error = ErrorCode.ETIMEDOUT;
            queue.count(Statistic.TIMEOUTS);
        } else {
            failure.applyTo(entry);
        }
        CompletionRecord completion = new CompletionRecord(endpoint.domain);
        completion.set(entry, slot.kind, slot, endpoint);
        queue.backlog.addLast(completion);
        queue.announceBacklog();
        queue.count(Statistic.ERRORS);
        CounterCore counter = endpoint.bindings.counters().get(countedAs(slot));
        if (counter != null) {
            counter.provider.add(true, 1);
        }
    }

    private static OperationKind countedAs(OperationSlot slot) {
        if (slot.kind != OperationKind.ATOMIC) {
            return slot.kind;
        }
        return slot.segments > OperationSpec.RESULT ? OperationKind.READ : OperationKind.WRITE;
    }
}
