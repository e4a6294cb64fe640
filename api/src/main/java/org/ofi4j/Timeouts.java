package org.ofi4j;

import static java.util.Objects.requireNonNull;
import static org.ofi4j.Deadlines.UNSEEN;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Entry;

/**
 * Ends an endpoint's transmits that take too long, and those that a peer refuses for too long.
 *
 * <p>It measures attended time, which passes only while the program polls or waits. Transfers on {@code efa} stand
 * still otherwise, and no peer is to blame for that.
 */
final class Timeouts {
    private static final long ANY_TOKEN = -1;

    final Stalls stalls;

    private final Endpoint endpoint;
    private final Outstanding outstanding;
    private final Watchdog watchdog;
    private final Deadlines deadlines;
    private final CompletionQueue queue;
    private final Map<OperationKind, Counter> counters;
    private final List<Counter> transmitCounters = new ArrayList<>();
    /** The peers that have refused a transmit lately. */
    private final List<AddressBook.Line> refusing = new ArrayList<>();

    private boolean watched;
    private boolean sweepDue;
    private long attended;
    private long lastSweep;

    Timeouts(Endpoint endpoint, Outstanding outstanding, CompletionQueue queue, Map<OperationKind, Counter> counters) {
        this.endpoint = endpoint;
        this.outstanding = outstanding;
        this.queue = queue;
        this.counters = counters;
        watchdog = endpoint.domain.watchdog;
        deadlines = new Deadlines(endpoint, outstanding.transmitList);
        stalls = new Stalls(endpoint);
        counters.forEach((kind, counter) -> {
            if (kind.isTransmit()) {
                transmitCounters.add(counter);
            }
        });
    }

    /** Something has been posted or refused. */
    void watch() {
        if (!watched) {
            watched = true;
            watchdog.watch(this);
            lastSweep = watchdog.now;
        }
        watchdog.start();
    }

    /** Whether there is still something that could time out. */
    boolean staysWatched() {
        for (int i = refusing.size() - 1; i >= 0; i--) {
            AddressBook.Line line = refusing.get(i);
            if (!isRefusing(line)) {
                line.listed = false;
                line.refusing = false;
                refusing.set(i, refusing.get(refusing.size() - 1));
                refusing.remove(refusing.size() - 1);
            }
        }
        watched = endpoint.isOpen() && (outstanding.hasTransmits() || !refusing.isEmpty());
        return watched;
    }

    /** A refusal that the program has not met again for a whole timeout is forgotten. */
    private boolean isRefusing(AddressBook.Line line) {
        return line.refusing && watchdog.now - line.lastRefusedAt <= watchdog.timeout;
    }

    /** The peers towards which posts find no room. */
    List<AddressBook.Line> refusers() {
        return refusing.isEmpty()
                ? List.of()
                : refusing.stream().filter(this::isRefusing).toList();
    }

    /** Whether the program has stopped polling for the endpoint's transmits. */
    boolean isUnattended(long now) {
        return sweepDue && now - lastSweep > watchdog.patience();
    }

    /** Makes the next poll or wait sweep. It returns false if the last request is still unanswered. */
    boolean askForSweep() {
        boolean answered = !sweepDue;
        sweepDue = true;
        queue.askForSweep();
        for (int i = 0; i < transmitCounters.size(); i++) {
            transmitCounters.get(i).askForSweep();
        }
        return answered;
    }

    void sweepFor(Object reader) {
        if (!sweepDue || !endpoint.isOpen() || !(queue.equals(reader) || transmitCounters.contains(reader))) {
            return;
        }
        sweepDue = false;
        long now = endpoint.domain.scheduler().nanoTime();
        attended += Math.min(now - lastSweep, watchdog.longestStep());
        lastSweep = now;
        for (int i = 0; i < refusing.size(); i++) {
            AddressBook.Line line = refusing.get(i);
            line.refusalSeenAt = line.refusalSeenAt == UNSEEN ? attended : line.refusalSeenAt;
        }
        if (deadlines.update(attended)) {
            queue.drain();
            deadlines.update(attended);
            Pending head = outstanding.transmitList;
            for (Pending place = head.next, next; place != head; place = next) {
                next = place.next;
                if (deadlines.isOverdue(place, attended)) {
                    giveUp(place, null);
                }
            }
        }
    }

    /** Fails a transmit that the provider still holds: with its peer's failure, or else with ETIMEDOUT. */
    void giveUp(Pending place, @Nullable PeerFailure failure) {
        fail(place, failure);
        outstanding.strand(place);
    }

    /** While a peer has transmits running, their own deadlines judge it. */
    private boolean hasRefusedTooLong(AddressBook.Line line) {
        return line.refusalSeenAt != UNSEEN
                && attended - line.refusalSeenAt > watchdog.timeout
                && line.transmits() == line.stranded;
    }

    /**
     * Notes that a peer has no room for a transmit. It returns true if that has lasted, and the transmit has failed.
     */
    boolean failsRefused(RequestBuilder built, long context, int mostUnread) {
        AddressBook.Line line = requireNonNull(built.peer).line;
        watch();
        if (!isRefusing(line)) {
            line.refusing = true;
            line.firstRefusedAt = watchdog.now;
            line.refusalSeenAt = UNSEEN;
            line.refusalFailure = null;
        }
        line.lastRefusedAt = watchdog.now;
        if (!line.listed) {
            line.listed = true;
            refusing.add(line);
        }
        if ((line.refusalFailure == null && !hasRefusedTooLong(line)) || queue.backlog.size() >= mostUnread) {
            return false;
        }
        Pending neverStarted = new Pending(0);
        neverStarted.token = ANY_TOKEN;
        neverStarted.describe(built, context);
        endpoint.domain.count(Statistic.POSTS);
        fail(neverStarted, line.refusalFailure);
        return true;
    }

    private void fail(Pending place, @Nullable PeerFailure failure) {
        Domain domain = endpoint.domain;
        Entry entry = new Entry().reset(place.token);
        if (failure == null) {
            entry.error = ErrorCode.ETIMEDOUT;
            domain.count(Statistic.TIMEOUTS);
        } else {
            failure.applyTo(entry);
        }
        Completion completion = new Completion(domain);
        completion.set(entry, place.kind, place, endpoint);
        queue.backlog.addLast(completion);
        queue.announceBacklog();
        domain.count(Statistic.ERRORS);
        Counter counter = counters.get(countedAs(place));
        if (counter != null) {
            counter.countFailure();
        }
    }

    private static OperationKind countedAs(Pending place) {
        if (place.kind != OperationKind.ATOMIC) {
            return place.kind;
        }
        return place.segments > Operation.RESULT ? OperationKind.READ : OperationKind.WRITE;
    }
}
