package org.ofi4j.stress.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.emulation.link.RingAccess;

/** A connection of a {@link PuppetLink}. Bytes reach the device in the pieces in which they were sent. */
final class PuppetConnection extends Connection implements RingAccess.Reader {
    private static final int ROOM = 80_000;
    private static final ByteBuffer CLAIMED =
            ByteBuffer.allocateDirect(RingAccess.MAX_CLAIM_BYTES).order(ByteOrder.LITTLE_ENDIAN);

    /** The next piece lies at its very end, so a parser that overruns the piece throws. */
    private static final ByteBuffer SHARED = ByteBuffer.allocateDirect(2 * ROOM).order(ByteOrder.LITTLE_ENDIAN);

    /** What the device has written, up to the position. */
    final ByteBuffer written = ByteBuffer.allocate(ROOM).order(ByteOrder.LITTLE_ENDIAN);

    final boolean shared;

    private final ArrayDeque<ByteBuffer> pieces = new ArrayDeque<>();
    private final boolean dialled;
    private boolean announced;
    private boolean wantsRoom;
    private boolean hungUp;
    private boolean open = true;

    PuppetConnection(boolean dialled, boolean shared) {
        this.dialled = dialled;
        this.shared = shared;
    }

    void send(ByteBuffer piece) {
        if (piece.hasRemaining()) {
            pieces.add(piece);
        }
    }

    void hangUp() {
        hungUp = true;
    }

    boolean isOpen() {
        return open;
    }

    void serve(LinkHandler handler) {
        if (open && !announced) {
            announced = true;
            if (dialled) {
                listener().onConnected();
            } else {
                handler.onAccepted(this);
            }
        }
        while (open && !pieces.isEmpty()) {
            listener().onReadable();
        }
        if (open && wantsRoom && written.hasRemaining()) {
            wantsRoom = false;
            listener().onWritable();
        }
        if (open && hungUp) {
            open = false;
            listener().onLost(DisconnectReason.BROKEN, "the test hung up");
        }
    }

    @Override
    public int read(ByteBuffer into, int offset, int length) {
        if (!open || pieces.isEmpty()) {
            return 0;
        }
        int count = Math.min(length, pieces.element().remaining());
        into.put(offset, pieces.element(), pieces.element().position(), count);
        consume(count);
        return count;
    }

    @Override
    public int write(GatherList gathered) {
        int count = open && announced ? gathered.copyTo(written.slice()) : 0;
        written.position(written.position() + count);
        wantsRoom |= count < gathered.bytes();
        return count;
    }

    @Override
    public RingAccess rings() {
        return shared && open ? new RingAccess(this, new Claims()) : null;
    }

    @Override
    public ByteBuffer buffer() {
        return SHARED;
    }

    @Override
    public int readable() {
        return pieces.isEmpty() ? 0 : pieces.element().remaining();
    }

    @Override
    public int index() {
        int index = SHARED.capacity() - readable();
        SHARED.put(index, pieces.element(), pieces.element().position(), readable());
        return index;
    }

    @Override
    public void consume(int bytes) {
        ByteBuffer piece = pieces.element();
        if (!piece.position(piece.position() + bytes).hasRemaining()) {
            pieces.remove();
        }
    }

    private final class Claims implements RingAccess.Writer {
        @Override
        public ByteBuffer buffer() {
            return CLAIMED;
        }

        @Override
        public int claim(int bytes) {
            return bytes <= Math.min(RingAccess.MAX_CLAIM_BYTES, written.remaining()) ? 0 : RingAccess.FULL;
        }

        @Override
        public void commit(int bytes) {
            written.put(CLAIMED.slice(0, bytes));
        }
    }

    @Override
    public void close() {
        open = false;
    }
}
