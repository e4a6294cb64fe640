package org.ofi4j;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.OperationSpec;
import org.ofi4j.spi.Request;

/**
 * The general form of a post, for {@link Endpoint#tryPost}. Begin with one verb, such as {@link #send}, which forgets
 * all earlier settings, and then add to it. It can be changed and posted again as soon as the post returns.
 *
 * <p>Wherever the length is 0, the region may be null. Threads: one at a time.
 */
public final class Operation {
    final OperationSpec spec = new OperationSpec();

    /** An operation that still needs its verb. */
    public Operation() {}

    /** Sends a message. */
    public Operation send(Peer to, @Nullable Region from, long offset, long length) {
        return begin(OperationKind.SEND, requireNonNull(to, "peer")).segment(from, offset, length);
    }

    /** Receives a message. */
    public Operation receive(@Nullable Region into, long offset, long length) {
        return begin(OperationKind.RECEIVE, null).segment(into, offset, length);
    }

    /** Writes to a peer's region. */
    public Operation write(Peer to, @Nullable Region from, long offset, long length, RemoteRegion target, long at) {
        return begin(OperationKind.WRITE, requireNonNull(to, "peer"))
                .segment(from, offset, length)
                .remote(target, at);
    }

    /** Reads from a peer's region. */
    public Operation read(Peer from, @Nullable Region into, long offset, long length, RemoteRegion source, long at) {
        return begin(OperationKind.READ, requireNonNull(from, "peer"))
                .segment(into, offset, length)
                .remote(source, at);
    }

    /** Applies {@code count} operands to as many elements of a peer's region, each atomically. */
    public Operation atomic(
            Peer on,
            AtomicOperation operation,
            AtomicType type,
            Region operands,
            long offset,
            int count,
            RemoteRegion target,
            long at) {
        Checks.inRange("an atomic's count", count, 1, Integer.MAX_VALUE);
        begin(OperationKind.ATOMIC, requireNonNull(on, "peer"));
        spec.atomicOperation = requireNonNull(operation, "operation");
        spec.atomicType = type;
        return segment(operands, offset, (long) count * type.size()).remote(target, at);
    }

    /** Reports the oldest waiting message with this tag, and leaves it. If none waits, it fails with ENOMSG. */
    public Operation peek(long tag, long ignore) {
        return begin(OperationKind.PEEK, null).tag(tag, ignore);
    }

    /** Receives the message that a peek with {@link #claim()} and the same context has reported. */
    public Operation receiveClaimed(@Nullable Region into, long offset, long length) {
        return receive(into, offset, length).flag(Request.TAGGED | Request.CLAIMED);
    }

    /** Drops the message that a peek with {@link #claim()} and the same context has reported. */
    public Operation discardClaimed() {
        return begin(OperationKind.DISCARD, null).flag(Request.TAGGED | Request.CLAIMED);
    }

    /** The number that its completion carries. The default is 0. */
    public Operation context(long value) {
        spec.context = value;
        return this;
    }

    /** Adds a segment to a send or a receive. There are at most 4, or fewer: see {@link Limit#SEND_SEGMENTS}. */
    public Operation segment(@Nullable Region region, long offset, long length) {
        if (spec.segments > 0 && spec.kind != OperationKind.SEND && spec.kind != OperationKind.RECEIVE) {
            throw new IllegalArgumentException("only a send or a receive takes further segments");
        }
        if (spec.segments == Request.MOST_SEGMENTS) {
            throw new FabricException(ErrorCode.EINVAL, "an operation has at most " + spec.segments + " segments");
        }
        return setSegment(spec.segments, region, offset, length);
    }

    /** Tags a send, or makes a receive take exactly this tag. */
    public Operation tag(long value) {
        return tag(value, 0);
    }

    /** Makes a receive take the tags that agree with this one outside the bits of {@code ignored}. */
    public Operation tag(long value, long ignored) {
        spec.setTag(value, ignored);
        return this;
    }

    /** Makes a receive or a peek take only this sender's messages. */
    public Operation from(Peer sender) {
        if (spec.kind != OperationKind.RECEIVE && spec.kind != OperationKind.PEEK) {
            throw new IllegalArgumentException("only a receive or a peek names a sender");
        }
        spec.peer = requireNonNull(sender, "sender").core;
        return this;
    }

    /** Attaches 32 bits to a send or a write, which the peer's completion carries. */
    public Operation data(int value) {
        spec.data = value;
        return flag(Request.DATA);
    }

    /** Makes a small send or write copy its bytes before the post returns, and report only a failure. */
    public Operation inject() {
        return flag(Request.INJECT).silent();
    }

    /** Reports only a failure. The queue must still be polled, because that frees the operation's place. */
    public Operation silent() {
        spec.silent = true;
        return this;
    }

    /** Lets it wait for the next post without this flag, or for {@link Endpoint#flush()}, so that they go together. */
    public Operation more() {
        return flag(Request.MORE);
    }

    /** Hints to EFA that a write is one of a burst of small ones. */
    public Operation highPps() {
        return flag(Request.HIGH_PPS);
    }

    /** Makes a transmit complete only when its bytes are in the target's region or receive. */
    public Operation deliveryComplete() {
        return flag(Request.DELIVERY_COMPLETE);
    }

    /**
     * Makes an untagged receive of one segment take message after message, each at its {@link Completion#offset()},
     * until less than {@link EndpointOptions#multiReceiveMinimum(int)} is free.
     */
    public Operation multiReceive() {
        return flag(Request.MULTI_RECEIVE);
    }

    /** Makes a peek reserve its message for {@link #receiveClaimed} or {@link #discardClaimed()}. */
    public Operation claim() {
        return flag(Request.CLAIM);
    }

    /** Makes a peek drop its message. */
    public Operation discard() {
        return flag(Request.DISCARD);
    }

    /** Makes an atomic store the elements' old values. */
    public Operation fetchInto(Region results, long offset) {
        return atomicSegment(OperationSpec.RESULT, results, offset);
    }

    /** Gives a comparing atomic its comparands. */
    public Operation compareWith(Region comparands, long offset) {
        return atomicSegment(OperationSpec.COMPARAND, comparands, offset);
    }

    private Operation atomicSegment(int index, Region region, long offset) {
        if (spec.kind != OperationKind.ATOMIC) {
            throw new IllegalArgumentException("only an atomic fetches or compares");
        }
        return setSegment(index, requireNonNull(region, "region"), offset, spec.lengths[0]);
    }

    private Operation setSegment(int index, @Nullable Region region, long offset, long length) {
        spec.setSegment(index, Region.coreOf(region), offset, length);
        return this;
    }

    private Operation remote(RemoteRegion region, long offset) {
        spec.remote = requireNonNull(region, "remote region").core;
        spec.remoteOffset = offset;
        return this;
    }

    private Operation flag(int flag) {
        spec.flags |= flag;
        return this;
    }

    private Operation begin(OperationKind verb, @Nullable Peer with) {
        spec.begin(verb, Peer.coreOf(with));
        return this;
    }
}
