package org.ofi4j;

import java.nio.ByteBuffer;

/** A copy of a message that the receive which it matched could not take. The domain's lock guards it. */
final class KeptMessage {
    final Message message;
    /** It has failed one receive that was too short. Further short ones pass it by, so that it cannot block them. */
    boolean reported;

    KeptMessage(Message arrived) {
        ByteBuffer bytes = arrived.bytes();
        message = new Message(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip(), 0, arrived.sender());
    }

    /** Whether it would end this receive, with its bytes or with ETRUNC. */
    boolean isFor(Transfer<?> receive) {
        return !reported || message.length() <= receive.length();
    }
}
