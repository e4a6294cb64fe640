package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.spi.EfaStatus;

/** A device's own work towards one peer: it cuts it into numbered requests, and ends it by their answers. */
final class Requester {
    private static final long FIRST_RETRY_NANOS = 100_000;
    private static final int MAX_DOUBLINGS = 8;
    private static final int NO_READ = -1;

    private final Device device;
    private final ArrayDeque<Route> turns = new ArrayDeque<>(1);
    /** Work that met RNR and waits for its next try. */
    private final ArrayDeque<WorkRequest> delayed = new ArrayDeque<>(1);
    /** The unanswered requests, by number modulo its length. It grows as needed. */
    private InFlightRequest[] inFlight = {new InFlightRequest()};

    private long answered;
    private long written;
    private long numbered;
    private long peerExecuted;
    private long nextRetryNanos = Link.NEVER;

    /** A place in the window. It holds a short send, or else a fragment of a work request. */
    private static final class InFlightRequest extends ShortSend {
        boolean isShort;
        /** Null once its queue pair has closed. */
        @Nullable
        WorkRequest work;

        int fragment;
        int readLength;
        boolean last;
    }

    Requester(Device device) {
        this.device = device;
        numbered = device.requestCount;
        answered = numbered;
        written = numbered;
    }

    /** The number of the last answered request, which rises with any progress. */
    long answered() {
        return answered;
    }

    boolean hasUnanswered() {
        return answered < numbered;
    }

    /** Whether any work waits for the peer, or for its turn. */
    boolean isWaiting() {
        return hasUnanswered() || !turns.isEmpty();
    }

    long nextRetryNanos() {
        return nextRetryNanos;
    }

    boolean canWrite() {
        return written < numbered || (!turns.isEmpty() && !device.isHeld() && numbered - answered < FrameHeader.WINDOW);
    }

    void submit(WorkRequest work) {
        work.waiting = true;
        work.route().waiting.addLast(work);
        takeTurn(work.route());
    }

    private void takeTurn(Route route) {
        if (!route.inTurn) {
            route.inTurn = true;
            turns.addLast(route);
        }
    }

    void onConnected(long executed) {
        written = answered;
        peerExecuted = executed;
    }

    void retryDue(long now) {
        if (now < nextRetryNanos) {
            return;
        }
        nextRetryNanos = Link.NEVER;
        for (int left = delayed.size(); left > 0; left--) {
            WorkRequest work = delayed.removeFirst();
            if (work.retryAtNanos <= now) {
                submit(work);
            } else {
                delay(work);
            }
        }
    }

    private void delay(WorkRequest work) {
        delayed.addLast(work);
        nextRetryNanos = Math.min(nextRetryNanos, work.retryAtNanos);
    }

    /** Adds requests while there is room, and returns whether it added any. */
    boolean fill(FrameWriter out, long ack) {
        long before = written;
        while (out.hasRoom() && canWrite()) {
            if (written < numbered || startWaiting()) {
                write(out, ++written, ack);
            }
        }
        return written > before;
    }

    /** Gives the next route its turn, and returns whether that made a request. */
    private boolean startWaiting() {
        Route route = turns.removeFirst();
        route.inTurn = false;
        WorkRequest work = device.reorder.takeNext(route.waiting);
        work.waiting = false;
        if (work.status == EfaStatus.OK && !work.segments.isLive()) {
            work.status = EfaStatus.BAD_LOCAL_KEY;
        }
        boolean starts = work.canStart();
        if (starts) {
            number(work);
        }
        if (work.canStart()) {
            work.waiting = true;
            route.waiting.addFirst(work);
        } else if (work.unanswered == 0) {
            route.queuePair.complete(work);
        }
        if (!route.waiting.isEmpty()) {
            takeTurn(route);
        }
        return starts;
    }

    /** Whether new work would be the next to be written, and may be. */
    boolean isClear() {
        return written == numbered && turns.isEmpty() && !device.isHeld() && numbered - answered < FrameHeader.WINDOW;
    }

    /** The place of the next request. */
    ShortSend next() {
        if (numbered - answered == inFlight.length) {
            grow();
        }
        return sent(numbered + 1);
    }

    /** Numbers the short send that lies in the {@link #next()} place, for the caller to write at once. */
    long startNext() {
        assert isClear();
        sent(++numbered).isShort = true;
        device.requestCount++;
        return ++written;
    }

    /** The work of a request, or null. A short send becomes a work request here, once it needs more than success. */
    private @Nullable WorkRequest workOf(long sequence) {
        InFlightRequest sent = sent(sequence);
        if (sent.isShort) {
            Route route = sent.route();
            WorkRequest work = sent.toWork(device.pool, route, 0);
            work.prepare(route);
            sent.isShort = false;
            sent.readLength = NO_READ;
            startFragment(sent, work);
        }
        return sent.work;
    }

    /** Makes the request of work that has one fragment and live regions, for the caller to write at once. */
    void startWhole(WorkRequest work, FrameHeader frame, long ack) {
        number(work);
        describe(frame, ++written, ack, true);
    }

    private void number(WorkRequest work) {
        assert numbered - answered < FrameHeader.WINDOW;
        startFragment((InFlightRequest) next(), work);
        numbered++;
        device.requestCount++;
    }

    private static void startFragment(InFlightRequest sent, WorkRequest work) {
        sent.work = work;
        sent.fragment = work.nextFragment();
        sent.last = ++work.started == work.fragments;
        work.unanswered++;
    }

    private void write(FrameWriter out, long sequence, long ack) {
        WorkRequest work = workOf(sequence);
        describe(out.frame, sequence, ack, work != null && work.segments.isLive());
        out.begin();
        int length = out.frame.length;
        if (length > 0) {
            InFlightRequest sent = sent(sequence);
            requireNonNull(sent.work).segments.addTo(out, (long) sent.fragment * FrameHeader.FRAGMENT_BYTES, length);
        }
    }

    private void describe(FrameHeader frame, long sequence, long ack, boolean live) {
        InFlightRequest sent = sent(sequence);
        WorkRequest work = sent.work;
        frame.reset(FrameHeader.VOID, sequence, ack);
        sent.readLength = NO_READ;
        boolean reads =
                work != null && (work.opcode == WorkRequest.Opcode.READ || work.opcode == WorkRequest.Opcode.PROBE);
        if (work == null || !live || (!reads && sequence <= peerExecuted)) {
            if (work != null && reads) {
                work.fail(EfaStatus.BAD_LOCAL_KEY);
            }
            return;
        }
        Route route = work.route();
        long from = (long) sent.fragment * FrameHeader.FRAGMENT_BYTES;
        int length = work.fragmentLength(sent.fragment);
        frame.sourceQp = route.queuePair.number;
        frame.destinationQp = route.destinationQp;
        frame.qkey = route.qkey;
        if (work.opcode == WorkRequest.Opcode.SEND) {
            frame.type = FrameHeader.SEND;
        } else {
            frame.type = reads ? FrameHeader.READ : FrameHeader.WRITE;
            frame.key = work.key;
            frame.address = work.address + from;
        }
        if (reads) {
            frame.total = length;
            sent.readLength = length;
            return;
        }
        if (work.hasData && sent.last) {
            frame.flags = FrameHeader.DATA;
            frame.data = work.data;
            if (frame.type == FrameHeader.WRITE) {
                frame.flags |= route.queuePair.unsolicited ? FrameHeader.UNSOLICITED : 0;
                frame.total = (int) work.segments.length();
            }
        }
        frame.length = length;
    }

    /** Ends the requests up to a number in success. */
    void onAck(long ack) throws BadFrameException {
        if (ack > written) {
            throw new BadFrameException("it acknowledges a request that was not sent");
        }
        while (answered < ack) {
            InFlightRequest sent = sent(answered + 1);
            if (sent.isShort && sent.route().queuePair.tryComplete(sent.route(), sent.token)) {
                sent.isShort = false;
                answered++;
            } else if (sent.isShort || sent.readLength == NO_READ) {
                OutOfLine.call(requester -> requester.answer(EfaStatus.OK), this);
            } else {
                throw new BadFrameException("it acknowledges a read without its data");
            }
        }
    }

    /** Applies the acknowledgement of any frame, and prepares for the payload of read data. */
    void onHeader(FrameHeader frame, FrameReader reader) throws BadFrameException {
        onAck(frame.ack);
        if (frame.type != FrameHeader.NAK && frame.type != FrameHeader.READ_DATA) {
            return;
        }
        InFlightRequest sent = sent(frame.sequence);
        if (frame.sequence != answered + 1
                || frame.sequence > written
                || (frame.type == FrameHeader.READ_DATA && (sent.isShort || frame.length != sent.readLength))) {
            throw new BadFrameException("an answer fits no request");
        }
        WorkRequest work = sent.work;
        if (work != null && frame.length > 0) {
            reader.directPayloadTo(
                    work.segments.region(0),
                    work.segments.offset(0) + (long) sent.fragment * FrameHeader.FRAGMENT_BYTES);
        }
    }

    void onAnswer(FrameHeader frame) {
        WorkRequest work = workOf(frame.sequence);
        if (frame.type == FrameHeader.NAK) {
            answer(frame.status);
        } else {
            answer(work == null || work.segments.isLive() ? EfaStatus.OK : EfaStatus.BAD_LOCAL_KEY);
        }
    }

    private void answer(int status) {
        WorkRequest work = workOf(answered + 1);
        InFlightRequest sent = sent(++answered);
        sent.work = null;
        if (work == null) {
            return;
        }
        assert work.unanswered > 0;
        work.unanswered--;
        QueuePair queuePair = work.route().queuePair;
        boolean forEver = queuePair.rnrRetry == QueuePair.RETRY_FOR_EVER;
        if (status == EfaStatus.RECEIVER_NOT_READY
                && sent.last
                && work.unanswered == 0
                && (forEver || work.retries < queuePair.rnrRetry)) {
            long pause = FIRST_RETRY_NANOS << Math.min(work.retries, MAX_DOUBLINGS);
            // Times on a grid let one pass over the delayed work find many that are due.
            work.retryAtNanos = (device.link.nanoTime() + pause) | ((Long.highestOneBit(pause) >> 2) - 1);
            work.retries = Math.min(work.retries + 1, MAX_DOUBLINGS);
            work.started--;
            delay(work);
            return;
        }
        if (status != EfaStatus.OK && !(work.opcode == WorkRequest.Opcode.PROBE && provesQueuePair(status))) {
            work.fail(status);
        }
        if (work.unanswered == 0 && !work.waiting) {
            if (work.canStart()) {
                submit(work);
            } else {
                queuePair.complete(work);
            }
        }
    }

    /** Whether a read fails so only after its queue pair was found. */
    private static boolean provesQueuePair(int status) {
        return status == EfaStatus.FEATURE_MISMATCH
                || status == EfaStatus.UNKNOWN_PEER
                || status == EfaStatus.BAD_REMOTE_ADDRESS;
    }

    /** Ends all work with a status. Its requests are never sent again. */
    void failAll(int status) {
        for (WorkRequest work : removeAll(null)) {
            work.fail(status);
            work.route().queuePair.untakenLoss = true;
            work.route().queuePair.complete(work);
        }
        answered = numbered;
        written = numbered;
        nextRetryNanos = Link.NEVER;
    }

    /** Forgets a queue pair's work, and returns whether the next answer was for it. */
    boolean forget(QueuePair queuePair) {
        WorkRequest oldest = hasUnanswered() ? workOf(answered + 1) : null;
        boolean wasNext = oldest != null && oldest.route().queuePair == queuePair;
        removeAll(queuePair).forEach(device.pool::give);
        for (InFlightRequest sent : inFlight) {
            sent.route = null; // None is short now, and this would keep a closed endpoint reachable.
        }
        return wasNext;
    }

    /** Shows all work that has been submitted and has not ended. Some shows more than once. */
    void forEach(Consumer<WorkRequest> action) {
        for (long sequence = answered + 1; sequence <= numbered; sequence++) {
            WorkRequest work = workOf(sequence);
            if (work != null) {
                action.accept(work);
            }
        }
        delayed.forEach(action);
        turns.forEach(route -> route.waiting.forEach(action));
    }

    /** Takes out the work of one queue pair, or of all. */
    private Set<WorkRequest> removeAll(@Nullable QueuePair queuePair) {
        Predicate<Route> chosen = route -> queuePair == null || route.queuePair == queuePair;
        Set<WorkRequest> removed = new LinkedHashSet<>();
        for (long sequence = answered + 1; sequence <= numbered; sequence++) {
            WorkRequest work = workOf(sequence);
            if (work != null && chosen.test(work.route())) {
                removed.add(work);
                sent(sequence).work = null;
            }
        }
        delayed.stream().filter(work -> chosen.test(work.route())).forEach(removed::add);
        delayed.removeIf(removed::contains);
        for (Route route : turns.stream().filter(chosen).toList()) {
            route.waiting.forEach(work -> work.waiting = false);
            removed.addAll(route.waiting);
            route.waiting.clear();
            route.inTurn = false;
        }
        turns.removeIf(chosen);
        return removed;
    }

    private void grow() {
        InFlightRequest[] larger = new InFlightRequest[2 * inFlight.length];
        for (long sequence = answered + 1; sequence <= answered + larger.length; sequence++) {
            larger[(int) sequence & (larger.length - 1)] =
                    sequence <= numbered ? sent(sequence) : new InFlightRequest();
        }
        inFlight = larger;
    }

    private InFlightRequest sent(long sequence) {
        return inFlight[(int) sequence & (inFlight.length - 1)];
    }
}
