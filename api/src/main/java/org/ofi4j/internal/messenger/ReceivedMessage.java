package org.ofi4j.internal.messenger;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.core.PeerHandle;

/** A message's bytes, from the position to the limit, with its tag and its sender. */
public record ReceivedMessage(
        ByteBuffer bytes, long tag, @Nullable PeerHandle sender) {
    public int length() {
        return bytes.remaining();
    }
}
