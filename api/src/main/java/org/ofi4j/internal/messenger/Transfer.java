package org.ofi4j.internal.messenger;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.FabricAddress;
import org.ofi4j.internal.core.OperationSpec;
import org.ofi4j.internal.core.PeerHandle;
import org.ofi4j.internal.core.RegionCore;
import org.ofi4j.internal.core.RegionDescriptor;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Request;

/**
 * One call of a messenger, and its future. Its outcome is settled under the endpoint's lock, and published to the
 * future outside it, because that runs the program's code.
 */
public final class Transfer<T> extends MessengerFuture<T> {
    private static final int FIRST_GUESS_BYTES = 8192;

    final OperationKind kind;
    final @Nullable PeerHandle peer;
    /** The caller's object, by which {@link MessengerThread#whenReleased} finds it. */
    final ByteBuffer buffer;

    final ByteBuffer bytes;
    final long timeoutNanos;
    boolean tagged;
    long serial;
    long deadlineNanos;
    /** Its timeout has passed, and it runs on grace. */
    boolean overdue;
    /** What it was posted with, or 0 while it is not. */
    long context;
    /** A write or read above the target's limit goes in pieces, of which so many bytes are done. */
    int movedBytes;

    @Nullable
    RegionCore region;

    /** The pool's block, if {@link #region} is a registration of only a part of it. */
    @Nullable
    RegionCore block;

    boolean inPlace;

    /** The caller's region, which holds {@link #bytes} from {@link #lentOffset} on, and stays the caller's to close. */
    @Nullable
    RegionCore lent;

    /** For a receive without a buffer, how many bytes it is posted with. It is 0 for any other. */
    int guessBytes;

    private final Function<ReceivedMessage, @Nullable T> results;
    private final Duration timeout;
    private int lengthBytes;
    private long lentOffset;
    private long tag;
    private long ignore;
    private @Nullable RegionDescriptor remote;
    private long remoteOffset;
    private @Nullable T value;
    private @Nullable Throwable failure;
    private volatile boolean settled;

    private Transfer(
            MessengerThread thread,
            Function<ReceivedMessage, @Nullable T> results,
            OperationKind kind,
            @Nullable PeerHandle peer,
            ByteBuffer buffer,
            Duration timeout) {
        super(thread);
        this.results = results;
        this.kind = kind;
        this.peer = peer;
        this.buffer = requireNonNull(buffer, "buffer");
        this.timeout = requireNonNull(timeout, "timeout");
        timeoutNanos = Checks.nanos(timeout);
        bytes = buffer.slice().order(buffer.order());
        lengthBytes = bytes.capacity();
        if (fills() && bytes.isReadOnly()) {
            throw new IllegalArgumentException("a read-only buffer cannot be filled by a " + kind);
        }
    }

    /** A send, a write or a read. */
    public static Transfer<Void> transmit(
            MessengerThread thread, OperationKind kind, PeerHandle peer, ByteBuffer buffer, Duration timeout) {
        if (!peer.endpoint.equals(thread.endpoint)) {
            throw new IllegalArgumentException("the peer belongs to another endpoint: call peer() on this messenger");
        }
        if (!peer.isOpen()) {
            throw Checks.closed("peer");
        }
        return new Transfer<>(thread, message -> null, kind, peer, buffer, timeout);
    }

    /** A receive, whose future gives what {@code results} makes of the message. */
    public static <T> Transfer<T> receive(
            MessengerThread thread, ByteBuffer buffer, Duration timeout, Function<ReceivedMessage, T> results) {
        return new Transfer<>(thread, results, OperationKind.RECEIVE, null, buffer, timeout);
    }

    public CompletableFuture<T> start() {
        thread.change(() -> thread.transfers.start(this));
        publish();
        return this;
    }

    public Transfer<T> tag(long wanted, long ignored) {
        tagged = true;
        tag = wanted;
        ignore = ignored;
        return this;
    }

    public Transfer<T> remote(RegionDescriptor target, long offset) {
        remote = target;
        remoteOffset = offset;
        Checks.within("remote region", offset, length(), target.sizeBytes());
        return this;
    }

    /** Says that its buffer is a view of a region, which the target can use as it is. */
    public Transfer<T> within(RegionCore own, long offset) {
        if (!own.belongsTo(thread.endpoint.domain)) {
            throw new IllegalArgumentException("the region belongs to another domain");
        }
        lent = own;
        lentOffset = offset;
        return this;
    }

    /** Makes a receive ignore its buffer, and give its message a new one. */
    public Transfer<T> upTo(int maxBytes) {
        lengthBytes = Checks.inRange("the longest message of a receive", maxBytes, 1, Memory.STRIDE);
        guessBytes = Math.min(maxBytes, FIRST_GUESS_BYTES);
        return this;
    }

    int length() {
        return lengthBytes;
    }

    /** Whether it is a receive without a buffer. */
    boolean allocates() {
        return guessBytes > 0;
    }

    boolean matches(boolean messageTagged, long messageTag) {
        return tagged == messageTagged && (!tagged || ((tag ^ messageTag) & ~ignore) == 0);
    }

    /** Where it goes, or null for a receive. Several handles may share an address, and their sends keep one order. */
    @Nullable
    FabricAddress destination() {
        return peer == null ? null : peer.state.address;
    }

    boolean fills() {
        return kind == OperationKind.RECEIVE || kind == OperationKind.READ;
    }

    /** Makes an operation that of its next bytes. */
    void describe(OperationSpec operation, long pieceBytes) {
        operation.begin(kind, peer);
        operation.setSegment(0, region, (inPlace ? lentOffset : 0) + movedBytes, pieceBytes);
        operation.remote = remote;
        operation.remoteOffset = remoteOffset + movedBytes;
        operation.flags = kind == OperationKind.WRITE ? Request.DELIVERY_COMPLETE : 0;
        if (tagged) {
            operation.setTag(tag, ignore);
        }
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

    void settle(@Nullable ReceivedMessage message, @Nullable Throwable error) {
        value = message == null ? value : results.apply(message);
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
        return giveUp(result, null);
    }

    @Override
    public boolean completeExceptionally(Throwable error) {
        return giveUp(null, requireNonNull(error));
    }

    private boolean giveUp(@Nullable T result, @Nullable Throwable error) {
        boolean[] given = {false};
        thread.change(() -> {
            if (!settled) {
                value = result;
                given[0] = thread.transfers.giveUp(this, error);
                value = given[0] ? result : null;
            }
        });
        publish();
        return given[0];
    }
}
