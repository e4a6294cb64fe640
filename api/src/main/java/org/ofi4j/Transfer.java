package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * One call of a {@link Messenger}, and its future. Its outcome is settled under the domain's lock, and published to the
 * future outside it, because that runs the program's code.
 */
final class Transfer<T> extends MessengerFuture<T> {
    final OperationKind kind;
    final @Nullable Peer peer;
    /** The caller's object, by which {@link Messenger#whenReleased} finds it. */
    final ByteBuffer buffer;

    final ByteBuffer bytes;
    final long timeoutNanos;
    boolean tagged;
    long serial;
    long deadline;
    /** Its timeout has passed, and it runs on grace. */
    boolean overdue;
    /** What it was posted with, or 0 while it is not. */
    long context;
    /** A write or read above the target's limit goes in pieces, of which so many bytes are done. */
    int moved;

    @Nullable
    Region region;

    /** The pool's block, if {@link #region} is a registration of only a part of it. */
    @Nullable
    Region block;

    boolean inPlace;

    private final Class<T> type;
    private final Duration timeout;
    private long tag;
    private long ignore;
    private @Nullable RemoteRegion remote;
    private long at;
    private @Nullable T value;
    private @Nullable Throwable failure;
    private volatile boolean settled;

    Transfer(
            MessengerThread thread,
            Class<T> type,
            OperationKind kind,
            @Nullable Peer peer,
            ByteBuffer buffer,
            Duration timeout) {
        super(thread);
        this.type = type;
        this.kind = kind;
        this.peer = peer;
        this.buffer = requireNonNull(buffer, "buffer");
        this.timeout = requireNonNull(timeout, "timeout");
        timeoutNanos = Checks.nanos(timeout);
        bytes = buffer.slice().order(buffer.order());
        if (fills() && bytes.isReadOnly()) {
            throw new IllegalArgumentException("a read-only buffer cannot be filled by a " + kind);
        }
    }

    Transfer<T> tag(long wanted, long ignored) {
        tagged = true;
        tag = wanted;
        ignore = ignored;
        return this;
    }

    Transfer<T> aim(RemoteRegion target, long offset) {
        remote = requireNonNull(target, "remote region");
        at = offset;
        Checks.within("remote region", offset, length(), target.size());
        return this;
    }

    int length() {
        return bytes.capacity();
    }

    /** Where it goes, or null for a receive. Several handles may share an address, and their sends keep one order. */
    @Nullable
    Address destination() {
        return peer == null ? null : peer.address();
    }

    boolean fills() {
        return kind == OperationKind.RECEIVE || kind == OperationKind.READ;
    }

    /** Makes an operation that of its next {@code length} bytes. */
    Operation describe(Operation operation, long length) {
        switch (kind) {
            case SEND -> operation.send(requireNonNull(peer), region, 0, length);
            case WRITE ->
                operation
                        .write(requireNonNull(peer), region, moved, length, requireNonNull(remote), at + moved)
                        .deliveryComplete();
            case READ ->
                operation.read(requireNonNull(peer), region, moved, length, requireNonNull(remote), at + moved);
            default -> operation.receive(region, 0, length);
        }
        return tagged ? operation.tag(tag, ignore) : operation;
    }

    /** An error that names it. */
    FabricException error(ErrorCode code, String what, @Nullable Throwable cause) {
        String name = kind + " of " + length() + " bytes" + (tagged ? " with tag " + tag : "");
        return new FabricException(code, name + (peer == null ? " " : " (peer " + peer + ") ") + what, cause);
    }

    FabricException timedOut(String why) {
        return error(ErrorCode.ETIMEDOUT, "outlasted its timeout of " + timeout + ": " + why, null);
    }

    FabricException tooShort(long messageBytes, @Nullable Throwable cause) {
        String what = "is too short for a message of " + messageBytes + " bytes, which stays for a larger receive";
        return error(ErrorCode.ETRUNC, what, cause);
    }

    boolean isSettled() {
        return settled;
    }

    void settle(@Nullable Object result, @Nullable Throwable error) {
        value = type.cast(result);
        failure = error;
        settled = true;
    }

    /** Gives the future its outcome, if there is one. Any thread may, any number of times. */
    void publish() {
        if (!settled) {
            return;
        }
        if (failure == null) {
            super.complete(value);
        } else {
            super.completeExceptionally(failure);
        }
    }

    @Override
    public boolean cancel(boolean interrupt) {
        giveUp(null, new CancellationException());
        return isCancelled();
    }

    @Override
    public boolean complete(@Nullable T result) {
        return giveUp(type.cast(result), null);
    }

    @Override
    public boolean completeExceptionally(Throwable error) {
        return giveUp(null, requireNonNull(error));
    }

    private boolean giveUp(@Nullable T result, @Nullable Throwable error) {
        boolean[] given = {false};
        thread.change(() -> given[0] = !settled && thread.transfers.giveUp(this, result, error));
        publish();
        return given[0];
    }
}
