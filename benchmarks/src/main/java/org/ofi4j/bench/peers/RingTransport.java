package org.ofi4j.bench.peers;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.ofi4j.bench.runner.ControlChannel;

/**
 * The floor of shared memory in Java: a ring for each direction in a mapped file, with no matching or completions. A
 * cell is a sequence number and then a message, or a piece of a long one. After the cells stands the number of those
 * that the reader has taken.
 */
final class RingTransport implements PeerTransport {
    private static final VarHandle LONG = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final int LINE_BYTES = 64;
    private static final int MAX_PIECE_BYTES = 1 << 15;
    /** Small enough to stay in the caches. */
    private static final int CELL_BYTES = 1 << 19;

    private static final int MAX_CELLS = 256;
    private static final int RING_BYTES = CELL_BYTES + 4096;

    private final RingEnd writer;
    private final RingEnd reader;
    /** What the writer last saw of the reader's count. */
    private long taken;

    RingTransport(ControlChannel control) throws IOException, InterruptedException {
        boolean leads = control.leads;
        Path file = leads ? Files.createTempFile(sharedFolder(), "ofi4j-ring-", null) : Path.of("");
        try {
            String theirs = control.exchange(file.toString());
            try (FileChannel channel = FileChannel.open(leads ? file : Path.of(theirs), READ, WRITE)) {
                ByteBuffer both = channel.map(FileChannel.MapMode.READ_WRITE, 0, 2L * RING_BYTES);
                writer = new RingEnd(both.slice(leads ? 0 : RING_BYTES, RING_BYTES));
                reader = new RingEnd(both.slice(leads ? RING_BYTES : 0, RING_BYTES));
            }
            control.exchange();
        } finally {
            if (leads) {
                Files.delete(file);
            }
        }
    }

    /** A folder whose files are memory, where there is one. */
    static Path sharedFolder() {
        Path memory = Path.of("/dev/shm");
        return Files.isWritable(memory) ? memory : Path.of(System.getProperty("java.io.tmpdir"));
    }

    @Override
    public void prepare(int outgoingBytes, int incomingBytes) {
        writer.reset(outgoingBytes);
        reader.reset(incomingBytes);
        taken = 0;
        reader.ring.put(0, new byte[RING_BYTES]);
    }

    @Override
    public boolean trySend(boolean more) {
        RingEnd side = writer;
        do {
            if (side.count - taken == side.cells) {
                taken = (long) LONG.getAcquire(side.ring, CELL_BYTES);
                if (side.count - taken == side.cells) {
                    return false;
                }
            }
            side.ring.put(side.cell + Long.BYTES, side.message, side.doneBytes, side.pieceBytes());
            LONG.setRelease(side.ring, side.cell, side.count + 1);
        } while (!side.advance());
        return true;
    }

    @Override
    public int poll() {
        RingEnd side = reader;
        while ((long) LONG.getAcquire(side.ring, side.cell) == side.count + 1) {
            side.message.put(side.doneBytes, side.ring, side.cell + Long.BYTES, side.pieceBytes());
            boolean whole = side.advance();
            if (side.count - side.published >= side.cells / 4) {
                side.published = side.count;
                LONG.setRelease(side.ring, CELL_BYTES, side.count);
            }
            // Looking at the next cell would cost a ping-pong one more cache miss.
            if (whole) {
                return 1;
            }
        }
        return 0;
    }

    /** One end of one ring. */
    private static final class RingEnd {
        final ByteBuffer ring;
        ByteBuffer message = ByteBuffer.allocateDirect(LINE_BYTES);
        int messageBytes;
        int strideBytes;
        int cells;
        int cell;
        int doneBytes;
        long count;
        long published;

        RingEnd(ByteBuffer ring) {
            this.ring = ring;
        }

        void reset(int bytes) {
            messageBytes = bytes;
            message = PeerTransport.atLeast(messageBytes, message);
            strideBytes = (Long.BYTES + Math.min(bytes, MAX_PIECE_BYTES) + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
            cells = Math.min(MAX_CELLS, CELL_BYTES / strideBytes);
            cell = 0;
            count = 0;
            published = 0;
        }

        int pieceBytes() {
            return Math.min(messageBytes - doneBytes, MAX_PIECE_BYTES);
        }

        /** Steps past a piece, and returns whether it was a message's last. */
        boolean advance() {
            count++;
            cell = cell + strideBytes == cells * strideBytes ? 0 : cell + strideBytes;
            doneBytes += pieceBytes();
            if (doneBytes < messageBytes) {
                return false;
            }
            doneBytes = 0;
            return true;
        }
    }
}
