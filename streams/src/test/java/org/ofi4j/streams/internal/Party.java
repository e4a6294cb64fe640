package org.ofi4j.streams.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/**
 * A program at one end of a stream, which writes and reads in pieces of random sizes and checks each byte. Like an
 * event loop, it calls the stream only after news or progress, so a missing call of its listener shows as a hang.
 */
final class Party {
    static final int MAX_PIECE_BYTES = 600_000;

    private static final int PERIOD = 1_000_003;
    private static final byte[] PATTERN = new byte[PERIOD + MAX_PIECE_BYTES];
    private static final ByteBuffer SCRATCH = ByteBuffer.allocate(MAX_PIECE_BYTES);

    static {
        new SplittableRandom(1).nextBytes(PATTERN);
        System.arraycopy(PATTERN, 0, PATTERN, PERIOD, MAX_PIECE_BYTES);
    }

    final Stream stream;
    final int totalBytes;
    Party other;
    long readBytes;
    boolean sawEnd;
    IOException failure;
    /** It resets the stream once it has written so much. */
    long resetAtBytes = Long.MAX_VALUE;

    private final Domain domain;
    private final SplittableRandom random;
    private final int phase;
    private long writtenBytes;
    private boolean shut;
    private boolean active = true;
    private Region lent;

    Party(Domain domain, Stream stream, int totalBytes, SplittableRandom random) {
        this.domain = domain;
        this.stream = stream;
        this.totalBytes = totalBytes;
        this.random = random;
        phase = random.nextInt(PERIOD);
        stream.listen(() -> active = true);
    }

    static void join(Party a, Party b) throws IOException {
        a.other = b;
        b.other = a;
        a.stream.connect(b.stream.greeting());
        b.stream.connect(a.stream.greeting());
    }

    boolean isDone() {
        return stream.isClosed();
    }

    /** Returns whether it got anywhere. */
    boolean step() {
        if (!active || isDone()) {
            return false;
        }
        try {
            active = read() | write();
            if (sawEnd && shut) {
                stream.close();
            }
        } catch (IOException e) {
            failure = e;
            stream.reset(); // After an orderly close, the other side would take a part for the whole.
        }
        if (isDone() && lent != null) {
            lent.close();
        }
        return true;
    }

    /** Its host has died, and the test takes back its memory. */
    void vanish() {
        if (lent != null) {
            lent.close();
        }
    }

    private int pieceBytes() {
        return 1 + random.nextInt(random.nextBoolean() ? MAX_PIECE_BYTES : random.nextBoolean() ? 20_000 : 3000);
    }

    private ByteBuffer expected(long offset, int length) {
        return ByteBuffer.wrap(PATTERN, (int) ((phase + offset) % PERIOD), length);
    }

    private boolean read() throws IOException {
        int length = sawEnd ? 0 : stream.read(Copier.into(SCRATCH.clear()), pieceBytes());
        if (length > 0) {
            assertThat(SCRATCH.flip().mismatch(other.expected(readBytes, length)))
                    .as("the first wrong byte after offset %d", readBytes)
                    .isEqualTo(-1);
            readBytes += length;
        } else if (length < 0) {
            assertThat(readBytes).as("the bytes before the end").isEqualTo(other.totalBytes);
            sawEnd = true;
        }
        return length != 0;
    }

    private boolean write() throws IOException {
        if (shut || (lent != null && !stream.isFlushed())) {
            return false;
        }
        if (lent != null) {
            lent.put(0, new byte[(int) lent.size()]);
            lent.close();
            lent = null;
        }
        if (writtenBytes >= resetAtBytes) {
            throw new IOException("it gives up");
        }
        if (writtenBytes == totalBytes) {
            stream.shutdownOutput();
            shut = true;
            return true;
        }
        int length = (int) Math.min(pieceBytes(), totalBytes - writtenBytes);
        long taken = random.nextInt(8) == 0 && tryLend(length)
                ? length
                : stream.write(Copier.from(expected(writtenBytes, length)), length);
        writtenBytes += taken;
        return taken > 0;
    }

    private boolean tryLend(int length) throws IOException {
        lent = domain.register(ByteBuffer.allocateDirect(length + 7));
        lent.put(7, expected(writtenBytes, length));
        if (!stream.tryWrite(lent, 7, length)) {
            lent.close();
            lent = null;
        }
        return lent != null;
    }
}
