package org.ofi4j;

import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.diagnostics.OperationSnapshot;

/** An operation that had not ended when {@link Domain#outstanding()} looked. Threads: it is immutable. */
public final class OutstandingOperation {
    private final OperationSnapshot snapshot;

    OutstandingOperation(OperationSnapshot snapshot) {
        this.snapshot = snapshot;
    }

    /** Where it was posted. */
    public Endpoint endpoint() {
        return (Endpoint) snapshot.endpoint().facade;
    }

    /** What it does. */
    public OperationKind kind() {
        return snapshot.kind();
    }

    /** The number that was posted with it. */
    public long context() {
        return snapshot.context();
    }

    /** The bytes that it moves, or that a receive can take. */
    public long length() {
        return snapshot.lengthBytes();
    }

    /** The other side, or null for a receive that takes anyone's message. */
    public @Nullable Peer peer() {
        return Peer.of(snapshot.peer());
    }

    /** The time since its post. A post reads no clock, so this may be about a quarter of a second too long. */
    public Duration age() {
        return snapshot.age();
    }

    /** Whether a timeout or its peer's failure has ended it already, while the provider still holds its memory. */
    public boolean hasTimedOut() {
        return snapshot.abandoned();
    }

    /** What it waits for. There are several causes where the target cannot tell them apart, and never none. */
    public Set<WaitCause> waitsFor() {
        return snapshot.causes();
    }

    /** All of that, in one line for a person. */
    @Override
    public String toString() {
        return snapshot.text();
    }
}
