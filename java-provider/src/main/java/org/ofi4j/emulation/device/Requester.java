package org.ofi4j.emulation.device;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.spi.EfaStatus;

/** A device's own work towards one peer: it cuts it into numbered requests, and ends it by their answers. */
final class Requester {
    private static final long FIRST_RETRY = 100_000;
    private static final int MOST_DOUBLINGS = 8;
    private static final int NO_READ = -1;

    private final Device device;
    private final ArrayDeque<Route> turns = new ArrayDeque<>();
    /** Work that met RNR and waits for its next try. */
    private final WorkQueue delayed = new WorkQueue();
    /* The unanswered requests, by number modulo the window. A request whose queue pair has closed has no work. */
    private final @Nullable WorkRequest[] works = new WorkRequest[Frame.WINDOW];
    private final int[] fragments = new int[Frame.WINDOW];
    private final int[] readLengths = new int[Frame.WINDOW];
    private final boolean[] lasts = new boolean[Frame.WINDOW];
    private long answered;
    private long written;
    private long numbered;
    private long peerExecuted;
    private long nextRetry = Link.NEVER;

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

    long nextRetry() {
        return nextRetry;
    }

    boolean canWrite() {
        return written < numbered || (!turns.isEmpty() && !device.isHeld() && numbered - answered < Frame.WINDOW);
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
        if (now < nextRetry) {
            return;
        }
        nextRetry = Link.NEVER;
        for (int left = delayed.size(); left > 0; left--) {
            WorkRequest work = delayed.removeFirst();
            if (work.retryAt <= now) {
                submit(work);
            } else {
                delay(work);
            }
        }
    }

    private void delay(WorkRequest work) {
        delayed.addLast(work);
        nextRetry = Math.min(nextRetry, work.retryAt);
    }

    /** Adds requests while there is room, and returns whether it added any. */
    boolean fill(FrameWriter out, long ack) {
        long before = written;
        while (out.hasRoom() && canWrite()) {
            if (written < numbered || startNext()) {
                write(out, ++written, ack);
            }
        }
        return written > before;
    }

    /** Gives the next route its turn, and returns whether that made a request. */
    private boolean startNext() {
        Route route = turns.removeFirst();
        route.inTurn = false;
        device.shuffler.shuffleFirst(route.waiting);
        WorkRequest work = route.waiting.removeFirst();
        work.waiting = false;
        if (work.status == EfaStatus.OK && !work.segments.isLive()) {
            work.status = EfaStatus.BAD_LOCAL_KEY;
        }
        boolean starts = work.canStart();
        if (starts) {
            int slot = slot(++numbered);
            device.requestCount++;
            works[slot] = work;
            fragments[slot] = work.nextFragment();
            lasts[slot] = ++work.started == work.fragments;
            work.unanswered++;
        }
        if (work.canStart()) {
            work.waiting = true;
            route.waiting.addFirst(work);
        } else if (work.unanswered == 0) {
            route.queuePair.complete(work);
        }
        if (route.waiting.size() > 0) {
            takeTurn(route);
        }
        return starts;
    }

    private void write(FrameWriter out, long sequence, long ack) {
        int slot = slot(sequence);
        WorkRequest work = works[slot];
        Frame frame = out.frame.reset(Frame.VOID, sequence, ack);
        readLengths[slot] = NO_READ;
        boolean reads = work != null && work.opcode == WorkRequest.Opcode.READ;
        if (work == null || !work.segments.isLive() || (!reads && sequence <= peerExecuted)) {
            if (work != null && reads) {
                work.fail(EfaStatus.BAD_LOCAL_KEY);
            }
            out.begin();
            return;
        }
        Route route = work.route();
        long from = (long) fragments[slot] * Frame.FRAGMENT;
        int length = work.fragmentLength(fragments[slot]);
        frame.sourceQp = route.queuePair.number();
        frame.destinationQp = route.destinationQp;
        frame.qkey = route.qkey;
        if (work.opcode == WorkRequest.Opcode.SEND) {
            frame.type = Frame.SEND;
        } else {
            frame.type = reads ? Frame.READ : Frame.WRITE;
            frame.key = work.key;
            frame.address = work.address + from;
        }
        if (reads) {
            frame.total = length;
            readLengths[slot] = length;
            out.begin();
            return;
        }
        if (work.hasData && lasts[slot]) {
            frame.flags = Frame.DATA;
            frame.data = work.data;
            if (frame.type == Frame.WRITE) {
                frame.flags |= route.queuePair.unsolicited ? Frame.UNSOLICITED : 0;
                frame.total = (int) work.segments.length();
            }
        }
        frame.length = length;
        out.begin();
        Segments segments = work.segments;
        for (int i = 0; i < segments.count(); i++) {
            out.add(segments.region(i), segments.offset(i) + from, (int) Math.min(length, segments.length(i)));
        }
    }

    /** Applies the acknowledgement of any frame, and prepares for the payload of read data. */
    void onHeader(Frame frame, FrameReader reader) throws BadFrameException {
        if (frame.ack > written) {
            throw new BadFrameException("it acknowledges a request that was not sent");
        }
        while (answered < frame.ack) {
            if (readLengths[slot(answered + 1)] != NO_READ) {
                throw new BadFrameException("it acknowledges a read without its data");
            }
            answer(EfaStatus.OK);
        }
        if (frame.type != Frame.NAK && frame.type != Frame.READ_DATA) {
            return;
        }
        int slot = slot(frame.sequence);
        if (frame.sequence != answered + 1
                || frame.sequence > written
                || (frame.type == Frame.READ_DATA && frame.length != readLengths[slot])) {
            throw new BadFrameException("an answer fits no request");
        }
        WorkRequest work = works[slot];
        if (work != null && frame.length > 0) {
            reader.landIn(work.segments.region(0), work.segments.offset(0) + (long) fragments[slot] * Frame.FRAGMENT);
        }
    }

    void onAnswer(Frame frame) {
        WorkRequest work = works[slot(frame.sequence)];
        if (frame.type == Frame.NAK) {
            answer(frame.status);
        } else {
            answer(work == null || work.segments.isLive() ? EfaStatus.OK : EfaStatus.BAD_LOCAL_KEY);
        }
    }

    private void answer(int status) {
        int slot = slot(++answered);
        WorkRequest work = works[slot];
        works[slot] = null;
        if (work == null) {
            return;
        }
        work.unanswered--;
        QueuePair queuePair = work.route().queuePair;
        boolean forEver = queuePair.rnrRetry == QueuePair.RETRY_FOR_EVER;
        if (status == EfaStatus.RECEIVER_NOT_READY
                && lasts[slot]
                && work.unanswered == 0
                && (forEver || work.retries < queuePair.rnrRetry)) {
            long pause = FIRST_RETRY << Math.min(work.retries, MOST_DOUBLINGS);
            // Times on a grid let one pass over the delayed work find many that are due.
            work.retryAt = (device.link.nanoTime() + pause) | ((Long.highestOneBit(pause) >> 2) - 1);
            work.retries = Math.min(work.retries + 1, MOST_DOUBLINGS);
            work.started--;
            delay(work);
            return;
        }
        work.fail(status);
        if (work.unanswered == 0 && !work.waiting) {
            if (work.canStart()) {
                submit(work);
            } else {
                queuePair.complete(work);
            }
        }
    }

    /** Ends all work with a status. Its requests are never sent again. */
    void failAll(int status) {
        for (WorkRequest work : removeAll(null)) {
            work.fail(status);
            work.route().queuePair.complete(work);
        }
        answered = numbered;
        written = numbered;
        nextRetry = Link.NEVER;
    }

    /** Forgets a queue pair's work, and returns whether the next answer was for it. */
    boolean forget(QueuePair queuePair) {
        WorkRequest oldest = hasUnanswered() ? works[slot(answered + 1)] : null;
        boolean wasNext = oldest != null && oldest.route().queuePair == queuePair;
        removeAll(queuePair).forEach(device.pool()::give);
        return wasNext;
    }

    /** Takes out the work of one queue pair, or of all. */
    private Set<WorkRequest> removeAll(@Nullable QueuePair queuePair) {
        Predicate<Route> chosen = route -> queuePair == null || route.queuePair == queuePair;
        Set<WorkRequest> removed = new LinkedHashSet<>();
        for (long sequence = answered + 1; sequence <= numbered; sequence++) {
            WorkRequest work = works[slot(sequence)];
            if (work != null && chosen.test(work.route())) {
                removed.add(work);
                works[slot(sequence)] = null;
            }
        }
        for (int left = delayed.size(); left > 0; left--) {
            WorkRequest work = delayed.removeFirst();
            if (chosen.test(work.route())) {
                removed.add(work);
            } else {
                delayed.addLast(work);
            }
        }
        for (Route route : turns) {
            while (chosen.test(route) && route.waiting.size() > 0) {
                removed.add(route.waiting.removeFirst());
                route.inTurn = false;
            }
        }
        turns.removeIf(chosen);
        return removed;
    }

    private static int slot(long sequence) {
        return (int) sequence & (Frame.WINDOW - 1);
    }
}
