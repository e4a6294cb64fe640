package org.ofi4j.internal.bootstrap;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Encoding;

/** One frame of the wire that {@code Bootstrap} and {@code Acceptor} speak. */
public final class BootstrapFrame {
    static final int HEADER_BYTES = 8;
    static final int MAX_VALUE_BYTES = 16 * 1024;
    static final int MAX_PARTIES = 4096;
    /** The longest body that a listener takes: a time limit and a value. */
    static final int MAX_REQUEST_BYTES = Long.BYTES + MAX_VALUE_BYTES;

    private static final int MAX_REASON_CHARS = 2000;

    /** A frame's type is its ordinal, so new ones go last. */
    public enum Type {
        FAILURE,
        JOIN,
        JOINED,
        BARRIER,
        BYTES,
        ADDRESS,
        REGION,
        VALUES,
        INTRODUCTION,
        WELCOME,
        GREETING
    }

    final Type type;
    final ByteBuffer body;

    private BootstrapFrame(Type type, int length) {
        this.type = type;
        body = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }

    /**
     * The frame that a header announces, with its body still to be filled.
     *
     * @throws IllegalArgumentException if it is no header, or the body is longer than {@code maxBodyBytes}
     */
    static BootstrapFrame announcedBy(byte[] header, int maxBodyBytes) {
        ByteBuffer in = Encoding.BOOTSTRAP.open(ByteBuffer.wrap(header), HEADER_BYTES);
        Type[] types = Type.values();
        Type type = types[Checks.inRange("a bootstrap frame's type", in.get(), 0, types.length - 1)];
        return new BootstrapFrame(type, Checks.inRange("a bootstrap frame's length", in.getInt(), 0, maxBodyBytes));
    }

    /** A buffer with the header written, and room for exactly the body. */
    static ByteBuffer create(Type type, int length) {
        return Encoding.BOOTSTRAP
                .create(HEADER_BYTES + length)
                .put((byte) type.ordinal())
                .putInt(length);
    }

    static ByteBuffer failure(ErrorCode code, String reason) {
        byte[] text =
                reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)).getBytes(StandardCharsets.UTF_8);
        return create(Type.FAILURE, Integer.BYTES + text.length)
                .putInt(code.number())
                .put(text);
    }

    /** Returns itself if it is the expected answer, and throws what it says if it is a failure. */
    BootstrapFrame require(Type answer) {
        if (type == Type.FAILURE) {
            throw toException();
        }
        if (type != answer) {
            throw new IllegalArgumentException("it sent " + type + " in place of " + answer);
        }
        return this;
    }

    /** What a frame of type FAILURE says. */
    FabricException toException() {
        ErrorCode code = ErrorCode.of(body.getInt());
        // The words are a stranger's, and end up in logs and on terminals.
        String reason = new String(take(body.remaining()), StandardCharsets.UTF_8).replaceAll("\\p{Cc}", " ");
        return new FabricException(code == ErrorCode.SUCCESS ? ErrorCode.EREMOTEIO : code, reason);
    }

    /** The body's next bytes. */
    byte[] take(int length) {
        if (length < 0 || length > body.remaining()) {
            throw new BufferUnderflowException();
        }
        byte[] bytes = new byte[length];
        body.get(bytes);
        return bytes;
    }
}
