package org.ofi4j.stress.faults;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.ofi4j.Completion;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** The transmits to one peer, in rounds: a numbered message of each size, and a write that is then read back. */
final class Flow {
    private static final long REST = TimeUnit.MILLISECONDS.toNanos(20);
    /** A send that has timed out may still read its header, so those are not reused soon. */
    private static final int HEADERS = 8192;

    final Tally tally;
    private final Lane lane;
    private final Peer peer;
    private final RemoteRegion target;
    private final Region headers;
    private final Region readBack;
    private final ArrayDeque<Operation> unposted = new ArrayDeque<>();
    private long since;
    private boolean failed;

    Flow(Lane lane, Tally tally, Peer peer, RemoteRegion target) {
        this.lane = lane;
        this.tally = tally;
        this.peer = peer;
        this.target = target;
        headers = lane.domain.allocate((long) Lane.HEADER * HEADERS);
        readBack = lane.domain.allocate(Lane.SLOT);
        since = System.nanoTime() - REST;
    }

    /** Posts what it can, and begins a round if it has had fewer than so many. */
    void advance(int rounds) {
        if (tally.outstanding == 0
                && tally.goodRounds + tally.failedRounds < rounds
                && System.nanoTime() - since >= REST) {
            beginRound();
        }
        while (!unposted.isEmpty() && lane.endpoint.tryPost(unposted.getFirst())) {
            unposted.removeFirst();
        }
    }

    /** A round of one short message, which makes the connection and leaves its rings as small as they start. */
    void knock() {
        since = System.nanoTime();
        addMessage(0);
        tally.next = lane.sizes.length;
    }

    private void beginRound() {
        since = System.nanoTime();
        failed = false;
        for (int i = 0; i < lane.sizes.length; i++) {
            addMessage(tally.next++);
        }
        add(0, new Operation().write(peer, lane.pattern, shift(), Lane.SLOT, target, slot()));
    }

    private void addMessage(int number) {
        int kind = number % lane.sizes.length;
        long at = (long) (number % HEADERS) * Lane.HEADER;
        headers.view(at, Lane.HEADER).putInt(lane.member).putInt(number);
        Operation send = new Operation().send(peer, headers, at, Lane.HEADER);
        add(number, send.segment(lane.pattern, Lane.shift(lane.member, number), lane.sizes[kind]));
    }

    private void add(int number, Operation operation) {
        tally.outstanding++;
        unposted.addLast(operation.context((long) tally.peer << Integer.SIZE | number));
    }

    private int shift() {
        return Lane.shift(lane.member, tally.next);
    }

    private long slot() {
        return (long) lane.member * Lane.SLOT;
    }

    void onEnd(Completion done) {
        if (done.error() != ErrorCode.SUCCESS) {
            Lane.check(done.peer() == peer, "an error names another peer: " + done);
            noteError(done.error() + "/" + done.providerError(), done.toException());
        } else if (done.kind() == OperationKind.SEND) {
            Lane.check(!tally.sent.get((int) done.context()), "a send ended twice: " + done);
            tally.sent.set((int) done.context());
        } else if (done.kind() == OperationKind.WRITE) {
            add(0, new Operation().read(peer, readBack, 0, Lane.SLOT, target, slot()));
        } else {
            ByteBuffer written = lane.pattern.view(shift(), Lane.SLOT);
            Lane.check(written.equals(readBack.view(0, Lane.SLOT)), "a read differs from the write: " + done);
        }
        end();
    }

    private void noteError(String kind, FabricException e) {
        Lane.check(String.valueOf(e.getMessage()).contains(peer.toString()), "an error lacks its peer: " + e);
        tally.errors.add(kind);
        failed = true;
    }

    private void end() {
        if (--tally.outstanding == 0) {
            long now = System.nanoTime();
            tally.slowestRoundMillis = Math.max(tally.slowestRoundMillis, TimeUnit.NANOSECONDS.toMillis(now - since));
            tally.goodRounds += failed ? 0 : 1;
            tally.failedRounds += failed ? 1 : 0;
            since = now;
        }
    }
}
