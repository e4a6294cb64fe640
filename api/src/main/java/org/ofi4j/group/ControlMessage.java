package org.ofi4j.group;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Encoding;

/**
 * What two groups tell each other. Any message may be lost, late or repeated, so each request is sent until it is
 * answered, and has the same effect however often it arrives. The manual's page on transfers has the layout.
 */
sealed interface ControlMessage {
    /** Room for the longest address. */
    int MAX_BYTES = 576;

    /** Asks for the inbound endpoint of the adapter that gets it, and introduces the sender's outbound one. */
    record Connect(long outboundGeneration, long minInboundGeneration, Address outbound) implements ControlMessage {}

    /** Answers a {@link Connect}. The session names the responder's memory of the notices that it has had. */
    record Accept(long outboundGeneration, long inboundGeneration, long session, Address inbound)
            implements ControlMessage {}

    /** Asks that an adapter's inbound endpoint be closed, if it is older than this. */
    record Fence(long adapter, long minInboundGeneration) implements ControlMessage {}

    /** Answers a {@link Fence}: all of that adapter's older inbound endpoints are closed. */
    record Fenced(long adapter, long inboundGeneration) implements ControlMessage {}

    /** A batch's notice. The sender will not repeat any whose number is below {@code oldest}. */
    record Notify(long number, long oldest, long session, long value) implements ControlMessage {}

    /** Answers a {@link Notify}. It is not taken if too many notices are unread, or if its session has ended. */
    record Notified(long number, long session, boolean taken) implements ControlMessage {}

    /** A message with its two groups, and the sender's adapter, to which an answer goes. */
    record Envelope(long from, int fromAdapter, long to, ControlMessage body) {
        private static final int FIXED_BYTES = 53;

        byte[] toBytes() {
            if (body instanceof Connect it) {
                return write(1, it.outbound, it.outboundGeneration, it.minInboundGeneration);
            } else if (body instanceof Accept it) {
                return write(2, it.inbound, it.outboundGeneration, it.inboundGeneration, it.session);
            } else if (body instanceof Fence it) {
                return write(3, null, it.adapter, it.minInboundGeneration);
            } else if (body instanceof Fenced it) {
                return write(4, null, it.adapter, it.inboundGeneration);
            } else if (body instanceof Notify it) {
                return write(5, null, it.number, it.oldest, it.session, it.value);
            }
            Notified it = (Notified) body;
            return write(6, null, it.number, it.session, it.taken ? 1 : 0);
        }

        @SuppressWarnings("ByteBufferBackingArray") // The encoding allocates the buffer.
        private byte[] write(int type, @Nullable Address address, long... numbers) {
            byte[] tail = address == null ? new byte[0] : address.toBytes();
            ByteBuffer out = Encoding.GROUP_MESSAGE.create(FIXED_BYTES + tail.length);
            out.put((byte) type).put((byte) fromAdapter).putLong(from).putLong(to);
            for (long number : numbers) {
                out.putLong(number);
            }
            return out.put(FIXED_BYTES, tail).array();
        }

        /** Throws IllegalArgumentException for bytes that are no message. */
        static Envelope read(ByteBuffer bytes) {
            ByteBuffer in = Encoding.GROUP_MESSAGE.open(bytes, FIXED_BYTES);
            int type = Checks.inRange("the type of a group's message", in.get(), 1, 6);
            int fromAdapter = Byte.toUnsignedInt(in.get());
            long from = in.getLong();
            long to = in.getLong();
            long[] numbers = {in.getLong(), in.getLong(), in.getLong(), in.getLong()};
            ControlMessage body =
                    switch (type) {
                        case 1 -> new Connect(numbers[0], numbers[1], Address.readFrom(in));
                        case 2 -> new Accept(numbers[0], numbers[1], numbers[2], Address.readFrom(in));
                        case 3 -> new Fence(numbers[0], numbers[1]);
                        case 4 -> new Fenced(numbers[0], numbers[1]);
                        case 5 -> new Notify(numbers[0], numbers[1], numbers[2], numbers[3]);
                        default -> new Notified(numbers[0], numbers[1], numbers[2] != 0);
                    };
            return new Envelope(from, fromAdapter, to, body);
        }
    }
}
