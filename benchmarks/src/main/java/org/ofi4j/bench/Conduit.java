package org.ofi4j.bench;

import java.io.IOException;

/**
 * A Java rival's way to pass messages between two processes. A message is copied out of a buffer on one side and into a
 * buffer on the other, as a fabric would. A class has a constructor that takes the {@link Rendezvous} and whether it
 * leads.
 */
interface Conduit extends AutoCloseable {
    /** Begins a trial, in which all messages in one direction have one size. */
    void prepare(int outgoingSize, int incomingSize, int window) throws IOException;

    /** Posts a receive, where the transport has such a thing. */
    default void expect() {}

    /** With {@code more}, the message may wait for the next one without. False means: poll, and call again. */
    boolean trySend(boolean more) throws IOException;

    /** Returns the number of messages that have arrived since the last call. */
    int poll() throws IOException;

    /** Whether a send still needs polls to end. */
    default boolean isSending() {
        return false;
    }

    /** Ends a trial. What runs in the background must now leave the machine to the next contestant. */
    default void rest() {}

    @Override
    void close() throws IOException;
}
