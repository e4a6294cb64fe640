package org.ofi4j.internal.messenger;

import java.nio.ByteBuffer;

/** A copy of a message that the receive which it matched could not take. The endpoint's lock guards it. */
final class KeptMessage {
    final ReceivedMessage message;
    /** It has failed one receive that was too short. Further short ones pass it by, so that it cannot block them. */
    boolean reported;

    KeptMessage(ReceivedMessage arrived) {
        ByteBuffer bytes = arrived.bytes().duplicate();
        message = new ReceivedMessage(
                ByteBuffer.allocate(bytes.remaining()).put(bytes).flip(), 0, arrived.sender());
    }

    /** Whether it would end this receive, with its bytes or with ETRUNC. */
    boolean isFor(Transfer<?> receive) {
        return !reported || message.length() <= receive.length();
    }
}
