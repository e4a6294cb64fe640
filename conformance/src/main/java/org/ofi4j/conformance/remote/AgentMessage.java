package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** One request or reply: big-endian longs, and bytes that follow their length. Threads: one at a time. */
final class AgentMessage {
    /** The most bytes of memory in one message. */
    static final int CHUNK_BYTES = 1 << 20;

    /** The most bytes in one message. */
    static final int MAX_BYTES = CHUNK_BYTES + 1024;

    private static final int MAX_TEXT_CHARS = 1 << 14;

    /** How a reply begins. */
    enum Status {
        DONE,
        REFUSED,
        WRONG_ARGUMENT,
        INTERRUPTED,
        CLOSED
    }

    private ByteBuffer bytes;

    AgentMessage() {
        this(new byte[256]);
    }

    AgentMessage(byte[] received) {
        bytes = ByteBuffer.wrap(received);
    }

    byte[] toBytes() {
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    private ByteBuffer room(int length) {
        if (bytes.remaining() < length) {
            bytes = ByteBuffer.allocate(2 * bytes.capacity() + length).put(bytes.flip());
        }
        return bytes;
    }

    /** Adds a number, a flag, a constant, a time, bytes, or a text, which is cut to 16,384 characters. */
    AgentMessage put(Object value) {
        if (value instanceof String text) {
            return put(
                    text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).getBytes(StandardCharsets.UTF_8));
        } else if (value instanceof byte[] array) {
            put(array.length).room(array.length).put(array);
        } else if (value instanceof Duration time) {
            put(TimeUnit.NANOSECONDS.convert(time));
        } else if (value instanceof Enum<?> constant) {
            put(constant.ordinal());
        } else {
            room(Long.BYTES).putLong(value instanceof Boolean flag ? (flag ? 1 : 0) : ((Number) value).longValue());
        }
        return this;
    }

    /** Reads what {@link #put(Object)} has added. */
    @SuppressWarnings("unchecked") // A primitive's class cannot cast its box.
    <T> T get(Class<T> type) {
        long number = bytes.getLong();
        if (type == byte[].class || type == String.class) {
            byte[] array = new byte[Objects.checkIndex((int) number, bytes.remaining() + 1)];
            bytes.get(array);
            return (T) (type == String.class ? new String(array, StandardCharsets.UTF_8) : array);
        } else if (type == Duration.class) {
            return type.cast(Duration.ofNanos(number));
        } else if (type.isEnum()) {
            return type.getEnumConstants()[(int) number];
        }
        Object integer = type == int.class ? (Object) (int) number : (Object) number;
        return (T) (type == boolean.class ? (Object) (number != 0) : integer);
    }
}
