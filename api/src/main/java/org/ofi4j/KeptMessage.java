package org.ofi4j;

import java.nio.ByteBuffer;

/** A copy of a message that the receive which it matched could not take. The domain's lock guards it. */
final class KeptMessage {
    final Message message;
    /** The serial of the receive that it matched, which puts one sender's messages in their order. */
    final long serial;
    /** It has failed one receive that was too short. Further short ones pass it by, so that it cannot block them. */
    boolean reported;

    private final boolean tagged;

    KeptMessage(Message arrived, Transfer<?> matched) {
        ByteBuffer bytes = arrived.bytes();
        message =
                new Message(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip(), arrived.tag(), arrived.sender());
        serial = matched.serial;
        tagged = matched.tagged;
    }

    /** Whether it would end this receive, with its bytes or with ETRUNC. */
    boolean isFor(Transfer<?> receive) {
        return receive.matches(tagged, message.tag()) && (!reported || message.length() <= receive.length());
    }
}
