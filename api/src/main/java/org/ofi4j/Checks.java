package org.ofi4j;

import java.time.Duration;

/** The argument checks that several classes share. */
final class Checks {
    private static final Duration LONGEST = Duration.ofDays(36_500);
    private static final String IF_EMULATED = ". Where libfabric only emulates them, a stale key can crash the peer, so"
            + " the target also needs guards=partial";

    private Checks() {}

    static int inRange(String what, int value, int least, int most) {
        if (value < least || value > most) {
            String range = most == Integer.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
            throw new IllegalArgumentException(what + " must be " + range + ", not " + value);
        }
        return value;
    }

    static Duration notZero(String what, Duration time) {
        if (time.isZero()) {
            throw new IllegalArgumentException(what + " must be positive, or negative for none, not 0");
        }
        return time;
    }

    static void within(String what, long offset, long length, long size) {
        if ((offset | length) < 0 || length > size - offset) {
            throw new IndexOutOfBoundsException(
                    length + " bytes at offset " + offset + " lie outside the " + what + " of " + size + " bytes");
        }
    }

    static void require(Capabilities capabilities, Feature feature) {
        if (!capabilities.has(feature)) {
            String remedy =
                    switch (feature) {
                        case ATOMICS ->
                            "open a fabric that has them with DomainOptions.unsafeAtomics(true)" + IF_EMULATED;
                        case RMA -> "choose a target whose Capabilities have it" + IF_EMULATED;
                        default -> "choose a target whose Capabilities have it";
                    };
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP, "this " + capabilities.fabric() + " domain lacks " + feature + ": " + remedy);
        }
    }

    /** A device that can only read lacks {@link Feature#RMA}, and still reads. */
    static void requireRma(Capabilities capabilities, OperationKind kind) {
        if (kind != OperationKind.READ
                || !capabilities.has(Feature.DEVICE_READ)
                || capabilities.limit(Limit.RMA_SIZE) == 0) {
            require(capabilities, Feature.RMA);
        }
    }

    static void atMost(long value, Limit limit, Capabilities capabilities, ErrorCode code) {
        if (value > capabilities.limit(limit)) {
            throw new FabricException(
                    code,
                    value + " is above " + capabilities.fabric() + "'s " + limit + " limit of "
                            + capabilities.limit(limit));
        }
    }

    static IllegalStateException closed(String what) {
        return new IllegalStateException("the " + what + " is closed");
    }

    /** A timeout in nanoseconds, small enough to add to a clock. A negative one is a century. */
    static long nanos(Duration timeout) {
        return (timeout.isNegative() || timeout.compareTo(LONGEST) > 0 ? LONGEST : timeout).toNanos();
    }
}
