package org.ofi4j.conformance.remote;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** One request or reply: big-endian numbers, and byte strings that follow their length. Threads: one at a time. */
final class AgentMessage {
    /** The most bytes of memory in one message. */
    static final int CHUNK_BYTES = 1 << 20;

    /** The most bytes in one message. */
    static final int MAX_BYTES = CHUNK_BYTES + 1024;

    private static final int MAX_TEXT_CHARS = 1 << 14;

    private ByteBuffer bytes;

    AgentMessage() {
        bytes = ByteBuffer.allocate(256);
    }

    private AgentMessage(byte[] received) {
        bytes = ByteBuffer.wrap(received);
    }

    static AgentMessage read(DataInputStream in) throws IOException {
        int length = in.readInt();
        if (length < 0 || length > MAX_BYTES) {
            throw new IOException("a message of " + length + " bytes breaks the limit of " + MAX_BYTES);
        }
        byte[] received = new byte[length];
        in.readFully(received);
        return new AgentMessage(received);
    }

    void write(DataOutputStream out) throws IOException {
        out.writeInt(bytes.position());
        out.write(bytes.array(), 0, bytes.position());
        out.flush();
    }

    private ByteBuffer room(int length) {
        if (bytes.remaining() < length) {
            bytes = ByteBuffer.allocate(2 * bytes.capacity() + length).put(bytes.flip());
        }
        return bytes;
    }

    AgentMessage putInt(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    AgentMessage putLong(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    AgentMessage putFlag(boolean value) {
        return putInt(value ? 1 : 0);
    }

    AgentMessage putEnum(Enum<?> value) {
        return putInt(value.ordinal());
    }

    AgentMessage putEnums(Set<? extends Enum<?>> values) {
        putInt(values.size());
        values.forEach(this::putEnum);
        return this;
    }

    AgentMessage putBytes(ByteBuffer value) {
        putInt(value.remaining());
        room(value.remaining()).put(value);
        return this;
    }

    /** Adds a text, cut to 16,384 characters. */
    AgentMessage putText(String value) {
        return putBytes(StandardCharsets.UTF_8.encode(value.substring(0, Math.min(value.length(), MAX_TEXT_CHARS))));
    }

    AgentMessage putTexts(List<String> values) {
        putInt(values.size());
        values.forEach(this::putText);
        return this;
    }

    int getInt() {
        return bytes.getInt();
    }

    long getLong() {
        return bytes.getLong();
    }

    boolean getFlag() {
        return getInt() != 0;
    }

    <E extends Enum<E>> E getEnum(Class<E> type) {
        E[] all = type.getEnumConstants();
        return all[Objects.checkIndex(getInt(), all.length)];
    }

    <E extends Enum<E>> Set<E> getEnums(Class<E> type) {
        Set<E> values = EnumSet.noneOf(type);
        for (int left = getInt(); left > 0; left--) {
            values.add(getEnum(type));
        }
        return values;
    }

    byte[] getBytes() {
        byte[] value = new byte[Objects.checkIndex(getInt(), bytes.remaining() + 1)];
        bytes.get(value);
        return value;
    }

    String getText() {
        return new String(getBytes(), StandardCharsets.UTF_8);
    }

    List<String> getTexts() {
        List<String> values = new ArrayList<>();
        for (int left = getInt(); left > 0; left--) {
            values.add(getText());
        }
        return values;
    }
}
