package org.ofi4j.emulation.link.shm;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Gives a mapped file its pages. */
final class Pages {
    private static final Path ZEROS = Path.of("/dev/zero");

    private Pages() {}

    /**
     * Fills a part of a mapping with zeros. The kernel does the writing, so a full file system is an exception here,
     * where a store of our own would be a bus error.
     */
    static void allocate(ByteBuffer part) throws IOException {
        // An interrupt would close the channel in the middle of a post that has nothing to do with it.
        boolean interrupted = Thread.interrupted();
        try (FileChannel zeros = FileChannel.open(ZEROS)) {
            while (part.hasRemaining()) {
                if (zeros.read(part) <= 0) {
                    throw new IOException(ZEROS + " has ended");
                }
            }
        } catch (IOException e) {
            throw new IOException("no pages for " + part.capacity() + " bytes; is /dev/shm full? " + e, e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
