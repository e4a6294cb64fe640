package org.ofi4j.bench.peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.ofi4j.bench.runner.ControlChannel;

/**
 * How a peer in Java passes messages between two processes. A message is copied out of a buffer on one side and into a
 * buffer on the other, as a fabric would. A class has a constructor that takes the {@link ControlChannel}.
 */
interface PeerTransport extends AutoCloseable {
    /** Returns the buffer if it holds so many bytes, and otherwise one that does. */
    static ByteBuffer atLeast(int bytes, ByteBuffer buffer) {
        return buffer.capacity() < bytes ? ByteBuffer.allocateDirect(bytes) : buffer;
    }

    /** Begins a trial, in which all messages in one direction have one size. */
    void prepare(int outgoingBytes, int incomingBytes);

    /** Posts a receive, where the transport has such a thing. */
    default void postReceive() {}

    /** With {@code more}, the message may wait for the next one without. False means: poll, and call again. */
    boolean trySend(boolean more) throws IOException;

    /** Returns the number of messages that have arrived since the last call. */
    int poll() throws IOException;

    /** Whether a send still needs polls to end. */
    default boolean isSending() {
        return false;
    }

    /** Ends a trial. What runs in the background must now leave the machine to the next program. */
    default void endTrial() {}

    @Override
    default void close() throws IOException {}
}
