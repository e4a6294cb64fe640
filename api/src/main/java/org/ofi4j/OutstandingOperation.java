package org.ofi4j;

import java.time.Duration;
import java.util.Collections;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Request;

/** An operation that had not ended when {@link Domain#outstanding()} looked. Threads: it is immutable. */
public final class OutstandingOperation {
    private final Endpoint endpoint;
    private final OperationKind kind;
    private final long context;
    private final long length;
    private final boolean tagged;
    private final long tag;
    private final @Nullable Peer peer;
    private final Duration age;
    private final boolean timedOut;
    private final boolean peerFailed;
    private final Set<WaitCause> causes;

    OutstandingOperation(Endpoint endpoint, Pending place, Duration age, Set<WaitCause> causes) {
        this.endpoint = endpoint;
        this.age = age;
        this.causes = Collections.unmodifiableSet(causes);
        kind = place.kind;
        context = place.context;
        length = place.length;
        tagged = place.has(Request.TAGGED);
        tag = place.tag;
        peer = place.peer;
        timedOut = place.stranded;
        peerFailed = place.isCaught();
    }

    /** Where it was posted. */
    public Endpoint endpoint() {
        return endpoint;
    }

    /** What it does. */
    public OperationKind kind() {
        return kind;
    }

    /** The number that was posted with it. */
    public long context() {
        return context;
    }

    /** The bytes that it moves, or that a receive can take. */
    public long length() {
        return length;
    }

    /** The other side, or null for a receive that takes anyone's message. */
    public @Nullable Peer peer() {
        return peer;
    }

    /** The time since its post. A post reads no clock, so this may be about a quarter of a second too long. */
    public Duration age() {
        return age;
    }

    /** Whether a timeout or its peer's failure has ended it already, while the provider still holds its memory. */
    public boolean hasTimedOut() {
        return timedOut;
    }

    /** What it waits for. There are several causes where the target cannot tell them apart, and never none. */
    public Set<WaitCause> waitsFor() {
        return causes;
    }

    /** All of that, in one line for a person. */
    @Override
    public String toString() {
        boolean outward = kind.isTransmit() && kind != OperationKind.READ;
        return kind + " of " + length + " bytes"
                + (tagged ? " with tag 0x" + Long.toHexString(tag) : "")
                + (peer == null ? "" : (outward ? " to " : " from ") + peer)
                + ", context " + context + ", age " + seconds(age.toNanos())
                + (!timedOut ? "" : peerFailed ? ", failed with its peer" : ", timed out")
                + ": waits for " + words(causes);
    }

    static String words(Set<WaitCause> causes) {
        return causes.stream().map(cause -> cause.words).collect(Collectors.joining(", or for "));
    }

    static String seconds(long nanos) {
        return String.format(Locale.ROOT, "%.1f s", nanos / 1e9);
    }
}
