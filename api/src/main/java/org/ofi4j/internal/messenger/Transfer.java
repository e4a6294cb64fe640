package org.ofi4j.internal.messenger;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.FabricAddress;
import org.ofi4j.internal.core.PeerHandle;
import org.ofi4j.internal.core.RegionCore;
import org.ofi4j.internal.core.RegionDescriptor;
import org.ofi4j.spi.Memory;

/**
 * One call of a messenger, and its future. Its outcome is settled under the endpoint's lock, and published to the
 * future outside it, because that runs the program's code.
 */
public final class Transfer<T> extends MessengerFuture<T> {
    private static final int FIRST_GUESS_BYTES = 8192;
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    final OperationKind kind;
    /** It is null for a receive. */
    final @Nullable PeerHandle peer;

    final Duration timeout;
    /** The caller's object, whose position and limit the caller may move once the call has returned. */
    ByteBuffer buffer = NO_BYTES;

    int lengthBytes;
    long tag;
    long ignore;
    long lentOffset;
    long remoteOffset;
    long serial;
    long context;
    long deadlineNanos;
    /** A write or read above the target's limit goes in pieces, of which so many bytes are done. */
    int movedBytes;
    /** For a receive without a buffer, how many bytes it is posted with. It is 0 for any other. */
    int guessBytes;

    boolean tagged;
    boolean posted;
    boolean inPlace;
    boolean sorted;
    boolean settled;
    /** Its timeout has passed, and it runs on grace. */
    boolean overdue;
    /** It has a stage, or a thread sleeps until it is done. */
    boolean watched;
    /** The program has ended it, on a thread that also publishes it. */
    boolean givenUp;

    @Nullable
    RegionCore region;

    /** The pool's block, if {@link #region} is a registration of only a part of it. */
    @Nullable
    RegionCore block;

    /** The caller's region, which stays the caller's to close. */
    @Nullable
    RegionCore lent;

    @Nullable
    RegionDescriptor remote;

    @Nullable
    Transfer<?> nextSettled;

    private int start;
    private boolean littleEndian;
    private boolean failed;
    private @Nullable Object outcome;

    /** Makes the value of a receive's future, which is a class of the public API. */
    public interface MessageFactory {
        Object create(ByteBuffer buffer, int start, int length, ByteOrder order, long tag, @Nullable PeerHandle sender);
    }

    /** A transfer of no bytes, until it is given some. */
    public Transfer(MessengerThread thread, OperationKind kind, @Nullable PeerHandle peer, Duration timeout) {
        super(thread);
        this.kind = kind;
        this.peer = peer;
        this.timeout = requireNonNull(timeout, "timeout");
        if (peer != null && !peer.endpoint.equals(thread.endpoint)) {
            throw new IllegalArgumentException("the peer belongs to another endpoint: call peer() on this messenger");
        }
        if (peer != null && !peer.isOpen()) {
            throw Checks.closed("peer");
        }
    }

    /** Gives it a buffer's bytes, from the position to the limit. */
    public Transfer<T> on(ByteBuffer bytes) {
        littleEndian = requireNonNull(bytes, "buffer").order().equals(ByteOrder.LITTLE_ENDIAN);
        return on(bytes, bytes.position(), bytes.remaining());
    }

    /** Gives it some bytes of a region, which the target can use as they are. */
    public Transfer<T> on(RegionCore own, long offset, int length) {
        Memory memory = own.range(offset, length);
        if (!own.belongsTo(thread.endpoint.domain)) {
            throw new IllegalArgumentException("the region belongs to another domain");
        }
        lent = own;
        lentOffset = offset;
        if (own.onDevice && kind != OperationKind.RECEIVE) { // Only a receive needs a view, for its message.
            lengthBytes = length;
            return this;
        }
        return length == 0 || length > Memory.STRIDE / 2
                ? on(memory.view(offset, length))
                : on(memory.window(offset), memory.index(offset), length);
    }

    private Transfer<T> on(ByteBuffer bytes, int index, int length) {
        if (fills() && bytes.isReadOnly()) {
            throw new IllegalArgumentException("a read-only buffer cannot be filled by a " + kind);
        }
        buffer = bytes;
        start = index;
        lengthBytes = length;
        return this;
    }

    public CompletableFuture<T> start() {
        boolean ended;
        thread.enter();
        try {
            thread.transfers.start(this);
            ended = settled;
        } finally {
            thread.poller.unlockAndPublish();
        }
        if (ended) {
            publish();
        }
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
        Checks.within("remote region", offset, lengthBytes, target.sizeBytes());
        return this;
    }

    /** Makes a receive give its message a new buffer. */
    public Transfer<T> upTo(int maxBytes) {
        lengthBytes = Checks.inRange("the longest message of a receive", maxBytes, 1, Memory.STRIDE);
        guessBytes = Math.min(maxBytes, FIRST_GUESS_BYTES);
        return this;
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

    /** An error that names it. */
    FabricException error(ErrorCode code, String what, @Nullable Throwable cause) {
        String name = kind + " of " + lengthBytes + " bytes" + (tagged ? " with tag " + tag : "");
        return new FabricException(code, name + (peer == null ? " " : " (peer " + peer + ") ") + what, cause);
    }

    FabricException timedOut(String why) {
        return error(ErrorCode.ETIMEDOUT, "outlasted its timeout of " + timeout + ": " + why, null);
    }

    FabricException tooShort(long messageBytes, @Nullable Throwable cause) {
        String what = "is too short for a message of " + messageBytes + " bytes, which stays for a larger receive";
        return error(ErrorCode.ETRUNC, what, cause);
    }

    /** A new view of its bytes. */
    ByteBuffer view() {
        return viewOf(buffer, start, lengthBytes);
    }

    /** A view of a buffer's bytes, wherever its limit is by now, and even while another thread moves that. */
    public static ByteBuffer viewOf(ByteBuffer buffer, int start, int length) {
        while (true) {
            try {
                return buffer.duplicate().clear().slice(start, length);
            } catch (IllegalArgumentException e) {
                Thread.onSpinWait(); // The duplicate got a position and a limit that do not go together.
            }
        }
    }

    /** Copies its first bytes to its block, or from there if it fills them. Without a block it does nothing. */
    void copy(int length) {
        if (region != null && !inPlace) {
            Memory memory = region.range(0, length);
            if (buffer.limit() - start < length || !tryCopy(memory, buffer, start, length)) {
                tryCopy(memory, view(), 0, length);
            }
        }
    }

    /** Returns false if the caller has just lowered the buffer's limit. */
    private boolean tryCopy(Memory memory, ByteBuffer bytes, int index, int length) {
        try {
            if (fills()) {
                memory.get(0, bytes, index, length);
            } else {
                memory.put(0, bytes, index, length);
            }
            return true;
        } catch (IndexOutOfBoundsException e) {
            return false;
        }
    }

    /** Gives a receive without a buffer one for its message. */
    void makeRoom(int length) {
        if (allocates()) {
            buffer = ByteBuffer.allocate(length);
            lengthBytes = length;
        }
    }

    Object toMessage(int length, long messageTag, @Nullable PeerHandle sender) {
        ByteOrder order = littleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
        return thread.messages.create(buffer, start, length, order, messageTag, sender);
    }

    void settle(@Nullable Object value, @Nullable Throwable error) {
        assert !settled;
        failed = error != null;
        outcome = failed ? error : value;
        settled = true;
    }

    /** Gives the future its outcome. Any thread that has seen it settled may, any number of times. */
    @SuppressWarnings("unchecked") // The factory makes what a receive's future promises.
    void publish() {
        if (failed) {
            super.completeExceptionally((Throwable) requireNonNull(outcome));
        } else {
            super.complete((T) outcome);
        }
    }

    @Override
    protected long pollBeforeSleep(long maxNanos) {
        return thread.poller.pollFor(this, maxNanos);
    }

    /** Each method that adds a stage calls this first. */
    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        thread.poller.watch(this);
        return super.newIncompleteFuture();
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
        boolean settledNow = thread.call(() -> {
            if (!settled && thread.transfers.tryStop(this)) {
                givenUp = true;
                thread.transfers.settle(this, result, error);
                return true;
            }
            return false;
        });
        if (settledNow || thread.call(() -> settled)) {
            publish();
        }
        return settledNow;
    }
}
