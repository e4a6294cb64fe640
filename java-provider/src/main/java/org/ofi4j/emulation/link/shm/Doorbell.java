package org.ofi4j.emulation.link.shm;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A page in which the writers of many rings each set a bit, so that their reader need look at only one word.
 *
 * <p>Like {@link MappableMemory}, it is a file without a name that begins with its random number. All those writers
 * can change it, so a bit is only a hint, and the reader must not rely on it alone. Threads: one at a time.
 */
public final class Doorbell {
    static final int BYTES = 4096;
    /** A word that is not 0 once any bit has been set. */
    static final int ANY = 2 * Ring.CACHE_LINE;

    static final int BITS = 4 * Ring.CACHE_LINE;

    /** How many bits it has. */
    public static final int SLOTS = (BYTES - BITS) * Byte.SIZE;

    private static final SecureRandom RANDOM = new SecureRandom();

    final long number;
    final int descriptor;

    private final FileChannel file;
    private final FileMapping mapping;
    private final ByteBuffer memory;

    private Doorbell(long number, FileChannel file, FileMapping mapping) {
        this.number = number;
        this.file = file;
        this.mapping = mapping;
        memory = mapping.bytes();
        descriptor = MappableMemory.findDescriptor(number);
        Ring.WORDS.setVolatile(memory, 0, number);
    }

    /** Makes one, or returns null if this host does not allow that. */
    public static @Nullable Doorbell tryCreate() {
        long number = RANDOM.nextLong() | 1;
        FileChannel file = null;
        FileMapping mapping = null;
        try (Closeable ignored = SharedFiles.deferInterrupt()) {
            file = SharedFiles.create(MappableMemory.pathOf(number), StandardOpenOption.DELETE_ON_CLOSE);
            mapping = FileMapping.of(file, FileChannel.MapMode.READ_WRITE, BYTES);
            SharedFiles.allocatePages(mapping.bytes().slice());
            return new Doorbell(number, file, mapping);
        } catch (IOException | UnsupportedOperationException e) {
            SharedFiles.log("cannot make a doorbell, so peers use their sockets", e);
            release(file, mapping);
            return null;
        }
    }

    /** Clears the bits that are set among about the first so many, and gives the action the slot of each. */
    public void drain(int slots, IntConsumer action) {
        if ((long) Ring.WORDS.getVolatile(memory, ANY) == 0) {
            return;
        }
        Ring.WORDS.setVolatile(memory, ANY, 0L);
        for (int first = 0; first < slots; first += Long.SIZE) {
            if ((long) Ring.WORDS.getVolatile(memory, wordOf(first)) != 0) {
                for (long bits = (long) Ring.WORDS.getAndSet(memory, wordOf(first), 0L); bits != 0; bits &= bits - 1) {
                    action.accept(first + Long.numberOfTrailingZeros(bits));
                }
            }
        }
    }

    /** Where the word with a slot's bit is. */
    static int wordOf(int slot) {
        return BITS + slot / Long.SIZE * Long.BYTES;
    }

    /** Call it once. */
    public void close() {
        release(file, mapping);
    }

    private static void release(@Nullable FileChannel file, @Nullable FileMapping mapping) {
        try (file) {
            if (mapping != null) {
                mapping.unmap();
            }
        } catch (IOException e) {
            SharedFiles.log("cannot close the file of a doorbell", e);
        }
    }
}
