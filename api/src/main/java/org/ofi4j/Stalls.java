package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.Request;

/**
 * Finds and logs an endpoint's stalls, at the {@link Watchdog}'s ticks.
 *
 * <p>A stall towards a peer begins when a transmit or a run of refusals passes the threshold, and ends when none is
 * past it. So a program that keeps posting to a dead peer gets one warning.
 */
final class Stalls {
    /** A log handler may block, or use the domain, so it runs under this lock and not the domain's. */
    private static final Lock LOGGING = new ReentrantLock();

    private static final int MOST_NAMED = 20;

    private final Endpoint endpoint;
    private final Watchdog watchdog;
    private Set<AddressBook.Line> stalledPeers = Set.of();
    /** The tokens of the receives that should have ended soon at the last look. */
    private Set<Long> suspects = Set.of();

    private boolean receivesStalled;
    private long receivesSeenAt;

    Stalls(Endpoint endpoint) {
        this.endpoint = endpoint;
        watchdog = endpoint.domain.watchdog;
        receivesSeenAt = watchdog.now;
    }

    /** Logs what has newly stalled. It returns whether something is still young enough to stall later. */
    boolean check() {
        Outstanding outstanding = endpoint.outstanding;
        List<Pending> operations = new ArrayList<>();
        List<AddressBook.Line> refusers = new ArrayList<>();
        findTransmits(operations, refusers);
        if (isPast(receivesSeenAt)) {
            receivesSeenAt = watchdog.now;
            findReceives(operations);
        }
        if (!operations.isEmpty() || !refusers.isEmpty()) {
            report(operations, refusers);
        }
        Pending transmit = outstanding.transmitList.previous;
        Pending receive = outstanding.receiveList.previous;
        // A receive needs a look after it has passed the threshold, and another a threshold later.
        return (transmit != outstanding.transmitList && !isPast(transmit.postedAt))
                || (receive != outstanding.receiveList && !isPast(receive.postedAt, 3))
                || (!suspects.isEmpty() && !receivesStalled);
    }

    private void findTransmits(List<Pending> operations, List<AddressBook.Line> refusers) {
        Set<AddressBook.Line> stalled = new HashSet<>();
        Pending head = endpoint.outstanding.transmitList;
        for (Pending place = head.next; place != head && isPast(place.postedAt); place = place.next) {
            AddressBook.Line line = requireNonNull(place.peer).line;
            stalled.add(line);
            if (!stalledPeers.contains(line)) {
                operations.add(place);
            }
        }
        for (AddressBook.Line line : endpoint.outstanding.timeouts.refusers()) {
            if (line.lastRefusedAt - line.firstRefusedAt > watchdog.stallAge) {
                stalled.add(line);
                if (!stalledPeers.contains(line)) {
                    refusers.add(line);
                }
            }
        }
        stalledPeers = stalled;
    }

    /** A receive's age says nothing, since its message may just have come. So it must be a suspect at two looks. */
    private void findReceives(List<Pending> operations) {
        Pending head = endpoint.outstanding.receiveList;
        Set<Long> found = new HashSet<>();
        List<Pending> stalled = new ArrayList<>();
        Survey survey = head.next == head ? null : new Survey(endpoint);
        for (Pending place = head.next; survey != null && !survey.knowsNothing() && place != head; place = place.next) {
            // A multi-receive keeps its token from one message to the next.
            if (survey.shouldEndSoon(place) && !place.has(Request.MULTI_RECEIVE)) {
                found.add(place.token);
                if (suspects.contains(place.token)) {
                    stalled.add(place);
                }
            }
        }
        if (!receivesStalled) {
            operations.addAll(stalled);
        }
        receivesStalled = !stalled.isEmpty();
        suspects = found;
    }

    private boolean isPast(long since) {
        return isPast(since, 1);
    }

    private boolean isPast(long since, int thresholds) {
        return (watchdog.now - since) / thresholds > watchdog.stallAge;
    }

    private void report(List<Pending> operations, List<AddressBook.Line> refusers) {
        Domain domain = endpoint.domain;
        Survey survey = new Survey(endpoint);
        List<String> lines = new ArrayList<>();
        operations.stream()
                .limit(MOST_NAMED)
                .forEach(place -> lines.add(survey.of(place).toString()));
        refusers.stream().limit(MOST_NAMED - lines.size()).forEach(line -> lines.add(survey.refusal(line)));
        int unnamed = operations.size() + refusers.size() - lines.size();
        if (unnamed > 0) {
            lines.add("and " + unnamed + " more, which Domain.describe() lists");
        }
        String text = "STALL on " + domain + ", " + Survey.heading(endpoint) + "\n  " + String.join("\n  ", lines);
        domain.count(Statistic.STALLS);
        Recorder.stall(domain, text);
        domain.provider.alarm(LOGGING, 0, () -> Log.write(System.Logger.Level.WARNING, text, null));
    }
}
