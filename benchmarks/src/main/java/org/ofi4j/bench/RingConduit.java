package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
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

/**
 * The floor of shared memory in Java: a ring for each direction in a mapped file, with no matching or completions. A
 * cell is a sequence number and then a message, or a piece of a long one. After the cells stands the number of those
 * that the reader has taken.
 */
final class RingConduit implements Conduit {
    private static final VarHandle LONG = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final int LINE = 64;
    private static final int LONGEST_PIECE = 1 << 15;
    /** Small enough to stay in the caches. */
    private static final int CELL_BYTES = 1 << 19;

    private static final int MOST_CELLS = 256;
    private static final int RING_BYTES = CELL_BYTES + 4096;

    private final Side writer;
    private final Side reader;
    /** What the writer last saw of the reader's count. */
    private long taken;

    RingConduit(Rendezvous place, boolean leads) throws IOException, InterruptedException {
        Path file = leads ? Files.createTempFile(sharedFolder(), "ofi4j-ring-", null) : Path.of("");
        try {
            byte[] theirs = place.exchange(file.toString().getBytes(UTF_8), false, null);
            try (FileChannel channel =
                    FileChannel.open(leads ? file : Path.of(new String(theirs, UTF_8)), READ, WRITE)) {
                ByteBuffer both = channel.map(FileChannel.MapMode.READ_WRITE, 0, 2L * RING_BYTES);
                writer = new Side(both.slice(leads ? 0 : RING_BYTES, RING_BYTES));
                reader = new Side(both.slice(leads ? RING_BYTES : 0, RING_BYTES));
            }
            place.exchange(new byte[0], false, null);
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
    public void prepare(int outgoingSize, int incomingSize, int window) {
        writer.reset(outgoingSize);
        reader.reset(incomingSize);
        taken = 0;
        reader.ring.put(0, new byte[RING_BYTES]);
    }

    @Override
    public boolean trySend(boolean more) {
        Side side = writer;
        do {
            if (side.count - taken == side.cells) {
                taken = (long) LONG.getAcquire(side.ring, CELL_BYTES);
                if (side.count - taken == side.cells) {
                    return false;
                }
            }
            side.ring.put(side.cell + Long.BYTES, side.message, side.done, side.piece());
            LONG.setRelease(side.ring, side.cell, side.count + 1);
        } while (!side.advance());
        return true;
    }

    @Override
    public int poll() {
        Side side = reader;
        int messages = 0;
        while ((long) LONG.getAcquire(side.ring, side.cell) == side.count + 1) {
            side.message.put(side.done, side.ring, side.cell + Long.BYTES, side.piece());
            boolean whole = side.advance();
            if (side.count - side.told >= side.cells / 4) {
                side.told = side.count;
                LONG.setRelease(side.ring, CELL_BYTES, side.count);
            }
            // Looking at the next cell would cost a ping-pong one more cache miss.
            if (whole) {
                messages++;
                break;
            }
        }
        return messages;
    }

    @Override
    public void close() {}

    /** One end of one ring. */
    private static final class Side {
        final ByteBuffer ring;
        ByteBuffer message = ByteBuffer.allocateDirect(LINE);
        int size;
        int stride;
        int cells;
        int cell;
        int done;
        long count;
        long told;

        Side(ByteBuffer ring) {
            this.ring = ring;
        }

        void reset(int messageSize) {
            size = messageSize;
            message = message.capacity() < size ? ByteBuffer.allocateDirect(size) : message;
            stride = (Long.BYTES + Math.min(size, LONGEST_PIECE) + LINE - 1) / LINE * LINE;
            cells = Math.min(MOST_CELLS, CELL_BYTES / stride);
            cell = 0;
            count = 0;
            told = 0;
        }

        int piece() {
            return Math.min(size - done, LONGEST_PIECE);
        }

        /** Steps past a piece, and returns whether it was a message's last. */
        boolean advance() {
            count++;
            cell = cell + stride == cells * stride ? 0 : cell + stride;
            done += piece();
            if (done < size) {
                return false;
            }
            done = 0;
            return true;
        }
    }
}
