package org.ofi4j;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.messenger.ReceivedMessage;

/** What a {@link Messenger} has received. Threads: any, but its bytes are those of the receive's buffer. */
public final class Message {
    private final ReceivedMessage core;

    Message(ReceivedMessage core) {
        this.core = core;
    }

    /** A new view of the part of the receive's buffer that the message fills, in that buffer's byte order. */
    public ByteBuffer bytes() {
        return core.bytes().duplicate().order(core.bytes().order());
    }

    /** The sender's tag, or 0 for an untagged message. */
    public long tag() {
        return core.tag();
    }

    /** Who sent it. As with {@link Completion#peer()}, it is null for a sender that has no open handle. */
    public @Nullable Peer sender() {
        return Peer.of(core.sender());
    }

    @Override
    public String toString() {
        return "message of " + core.length() + " bytes" + (core.sender() == null ? "" : " from " + core.sender());
    }
}
