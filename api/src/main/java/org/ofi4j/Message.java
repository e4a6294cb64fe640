package org.ofi4j;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What a {@link Messenger} has received. Threads: any, but its bytes are those of the receive's buffer. */
public final class Message {
    private final ByteBuffer bytes;
    private final long tag;
    private final @Nullable Peer sender;

    Message(ByteBuffer bytes, long tag, @Nullable Peer sender) {
        this.bytes = bytes;
        this.tag = tag;
        this.sender = sender;
    }

    /** A new view of the part of the receive's buffer that the message fills, in that buffer's byte order. */
    public ByteBuffer bytes() {
        return bytes.duplicate().order(bytes.order());
    }

    /** The sender's tag, or 0 for an untagged message. */
    public long tag() {
        return tag;
    }

    /** Who sent it. As with {@link Completion#peer()}, it is null for a sender that has no open handle. */
    public @Nullable Peer sender() {
        return sender;
    }

    int length() {
        return bytes.remaining();
    }

    @Override
    public String toString() {
        return "message of " + bytes.remaining() + " bytes" + (sender == null ? "" : " from " + sender);
    }
}
