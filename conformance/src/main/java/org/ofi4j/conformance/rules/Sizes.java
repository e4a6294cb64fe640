package org.ofi4j.conformance.rules;

import java.util.List;
import java.util.stream.IntStream;

/** The sizes at which a fabric changes its way of moving bytes. */
final class Sizes {
    /** The name of {@link #all()}, for {@code MethodSource}. */
    static final String ALL = "org.ofi4j.conformance.rules.Sizes#all";

    /** The name of {@link #protocols()}, for {@code MethodSource}. */
    static final String PROTOCOLS = "org.ofi4j.conformance.rules.Sizes#protocols";

    private static final int KIB = RuleGroup.KIB;
    private static final int MIB = RuleGroup.MIB;
    private static final int PACKET = 8928;

    private Sizes() {}

    /** Both sides of the inline size, the packet, the medium limit and the long-read threshold, up to 64 MiB. */
    static IntStream all() {
        return IntStream.concat(
                IntStream.of(0, 1, 32, 33, 64, KIB, 4 * KIB, 8 * KIB, PACKET, PACKET + 1, 64 * KIB, 64 * KIB + 1),
                IntStream.of(RuleGroup.LONG, MIB - 1, MIB, 4 * MIB, 64 * MIB));
    }

    /** On efa: eager, medium, long with credits, and long by read. */
    static List<Integer> protocols() {
        return List.of(64, 64 * KIB, RuleGroup.LONG, MIB);
    }

    /** Every size at which some header stops fitting into one packet with the bytes. */
    static IntStream aroundAPacket() {
        return IntStream.rangeClosed(PACKET - 128, PACKET + 1);
    }
}
