package org.ofi4j.stress.faults;

import java.io.Serializable;
import java.util.BitSet;
import java.util.TreeSet;

/** What one endpoint has seen of one peer. */
final class Tally implements Serializable {
    private static final long serialVersionUID = 1;

    final int lane;
    final int peer;
    /** The numbers of the sends that succeeded, and of the peer's messages that came with the right bytes. */
    final BitSet sent = new BitSet();

    final BitSet received = new BitSet();
    /** How transmits failed. */
    final TreeSet<String> errors = new TreeSet<>();

    /** The number of the next send. */
    int next;

    int outstanding;
    /** Rounds in which everything succeeded. */
    int goodRounds;

    int failedRounds;
    long slowestRoundMillis;

    Tally(int lane, int peer) {
        this.lane = lane;
        this.peer = peer;
    }

    @Override
    public String toString() {
        return "lane %d, peer %d: %d good and %d failed rounds, slowest %d ms, %d outstanding, %d sent, %d received, %s"
                .formatted(
                        lane,
                        peer,
                        goodRounds,
                        failedRounds,
                        slowestRoundMillis,
                        outstanding,
                        sent.cardinality(),
                        received.cardinality(),
                        errors);
    }
}
