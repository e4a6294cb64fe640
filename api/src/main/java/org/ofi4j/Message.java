package org.ofi4j;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.core.PeerHandle;
import org.ofi4j.internal.messenger.Transfer;

/** What a {@link Messenger} has received. Threads: any, but its bytes are those of the receive's buffer. */
public final class Message {
    private final ByteBuffer buffer;
    private final int start;
    private final int length;
    private final ByteOrder order;
    private final long tag;
    private final @Nullable PeerHandle sender;

    Message(ByteBuffer buffer, int start, int length, ByteOrder order, long tag, @Nullable PeerHandle sender) {
        this.buffer = buffer;
        this.start = start;
        this.length = length;
        this.order = order;
        this.tag = tag;
        this.sender = sender;
    }

    /** A new view of the part of the receive's buffer that the message fills, in that buffer's byte order. */
    public ByteBuffer bytes() {
        return Transfer.viewOf(buffer, start, length).order(order);
    }

    /** The sender's tag, or 0 for an untagged message. */
    public long tag() {
        return tag;
    }

    /** Who sent it. As with {@link Completion#peer()}, it is null for a sender that has no open handle. */
    public @Nullable Peer sender() {
        return Peer.of(sender);
    }

    @Override
    public String toString() {
        return "message of " + length + " bytes" + (sender == null ? "" : " from " + sender);
    }
}
