package org.ofi4j.streams.internal;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** A frame or an RDMA write, from its making until its bytes are free again. These objects are reused. */
final class Transmit {
    /** An endpoint's transmits, by the context that their completions carry. */
    static final class Table {
        private final List<Transmit> all = new ArrayList<>();
        private final ArrayDeque<Transmit> idle = new ArrayDeque<>();

        Transmit take(Stream stream, Frame.@Nullable Type type) {
            Transmit transmit = idle.pollLast();
            if (transmit == null) {
                transmit = new Transmit(this, all.size());
                all.add(transmit);
            }
            transmit.stream = stream;
            transmit.type = type;
            transmit.ended = false;
            transmit.abandoned = false;
            return transmit;
        }

        Transmit get(long context) {
            return all.get((int) context);
        }
    }

    /** The frame's type, or null for a write. */
    Frame.@Nullable Type type;
    /** For a write, where its bytes start in the stream. For a frame, where they end in its {@link FrameBuffer}. */
    long offset;

    int lengthBytes;
    boolean ended;

    private final Table table;
    private final int context;
    private @Nullable Stream stream;
    private @Nullable FrameBuffer frames;
    private @Nullable Region source;
    private long sourceOffset;
    private @Nullable RemoteRegion target;
    private boolean abandoned;

    private Transmit(Table table, int context) {
        this.table = table;
        this.context = context;
    }

    void describeFrame(FrameBuffer buffer, int index, int length) {
        frames = buffer;
        source = buffer.region;
        sourceOffset = index;
        lengthBytes = length;
    }

    void describeWrite(Region from, long fromOffset, int length, RemoteRegion ring) {
        source = from;
        sourceOffset = fromOffset;
        lengthBytes = length;
        target = ring;
    }

    Stream stream() {
        return requireNonNull(stream);
    }

    ByteBuffer bytes() {
        return requireNonNull(frames).bytes;
    }

    int payloadIndex() {
        return (int) sourceOffset + Frame.HEADER_BYTES;
    }

    Operation toOperation(Operation operation, Peer to) {
        if (target == null) {
            return operation.send(to, source, sourceOffset, lengthBytes).context(context);
        }
        return operation
                .write(to, source, sourceOffset, lengthBytes, target, offset & (target.size() - 1))
                .context(context);
    }

    /** Notes its completion. A frame's buffer recycles it, and so does the stream when it announces a write. */
    void end() {
        ended = true;
        if (frames != null) {
            frames.reclaim();
        } else if (abandoned) {
            recycle();
        }
    }

    /** Says that a write will not be announced. */
    void abandon() {
        abandoned = true;
        if (ended) {
            recycle();
        }
    }

    void recycle() {
        stream = null;
        frames = null;
        source = null;
        target = null;
        table.idle.addLast(this);
    }
}
