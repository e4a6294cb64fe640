package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.RingAccess;

/**
 * A send of a short header and at most one range. It lies in its requester's window, and is all that the device keeps
 * of such a send, unless the send has to wait or is refused. Then it becomes a {@link WorkRequest}.
 */
public class ShortSend {
    /** The most bytes of header and payload together. */
    public static final int MAX_BYTES = RingAccess.MAX_CLAIM_BYTES - FrameHeader.BYTES - Long.BYTES;

    long token;
    int length;

    @Nullable
    Route route;

    private int headerBytes;
    private long word0;
    private long word1;
    private long word2;
    private long word3;
    private @Nullable MemoryRegion region;
    private long offset;

    ShortSend() {}

    final Route route() {
        return requireNonNull(route);
    }

    /** Begins it with the first bytes of these little-endian words, and no payload. */
    public void setHeader(long itsToken, int bytes, long first, long second, long third, long fourth) {
        token = itsToken;
        headerBytes = bytes;
        length = bytes;
        word0 = first;
        word1 = second;
        word2 = third;
        word3 = fourth;
    }

    /** Appends the payload. As on EFA, a send that fits {@link Device#MAX_INLINE_BYTES} is copied at its post. */
    public void setPayload(MemoryRegion in, long from, int bytes) {
        if (region != in) {
            region = in;
        }
        offset = from;
        length = headerBytes + bytes;
    }

    /** Writes its bytes to a little-endian buffer. It may overwrite up to 7 more behind them. */
    final void writeTo(ByteBuffer into, int at) {
        writeHeader(into, at);
        if (length > headerBytes) {
            requireNonNull(region).memory().get(offset, into, at + headerBytes, length - headerBytes);
            if (length <= Device.MAX_INLINE_BYTES) {
                setHeader(token, length, word(into, at, 0), word(into, at, 1), word(into, at, 2), word(into, at, 3));
            }
        }
    }

    private long word(ByteBuffer from, int at, int index) {
        return index * Long.BYTES < length ? from.getLong(at + index * Long.BYTES) : 0;
    }

    private void writeHeader(ByteBuffer into, int at) {
        if (headerBytes > 0) {
            into.putLong(at, word0);
        }
        if (headerBytes > Long.BYTES) {
            into.putLong(at + Long.BYTES, word1);
        }
        if (headerBytes > 2 * Long.BYTES) {
            into.putLong(at + 2 * Long.BYTES, word2);
        }
        if (headerBytes > 3 * Long.BYTES) {
            into.putLong(at + 3 * Long.BYTES, word3);
        }
    }

    /** The same send as a work request, with room in its buffer for so many further bytes. */
    public final WorkRequest toWork(WorkPool pool, Route to, int furtherBytes) {
        WorkRequest work = pool.take(Math.max(Device.MAX_INLINE_BYTES, headerBytes + furtherBytes));
        work.opcode = WorkRequest.Opcode.SEND;
        work.token = token;
        work.owner = to.owner;
        if (length <= Device.MAX_INLINE_BYTES) {
            writeTo(work.buffer, 0);
            return work.addOwn(length);
        }
        writeHeader(work.buffer, 0);
        work.addOwn(headerBytes).segments.add(requireNonNull(region), offset, length - headerBytes);
        return work;
    }
}
