package org.ofi4j.emulation.link.shm;

import io.netty.channel.unix.Buffer;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;

/**
 * Memory that a peer on this host can map, and so read without a detour through a ring.
 *
 * <p>It is a file in {@code /dev/shm} that has lost its name, so a killed process leaves nothing. A peer opens it
 * through its owner's descriptor in {@code /proc}. The file's first page begins with its random number, until it is
 * withdrawn. Threads: any.
 */
public final class MappableMemory {
    static final int HEADER_BYTES = 4096;
    static final int MIN_BYTES = 64 * 1024;
    static final int MAX_FILES = 256;
    static final int PROCESS = (int) ProcessHandle.current().pid();

    private static final int MAX_BYTES = 1 << 30;
    /** What stays free for rings and for other programs. A container's default of 64 MiB is never touched. */
    private static final long KEEP_FREE_BYTES = 1L << 30;

    private static final MappingQuota MAPPED = new MappingQuota((long) MAX_BYTES + MAX_FILES * HEADER_BYTES);
    private static final SecureRandom RANDOM = new SecureRandom();
    private static volatile MappableMemory[] offered = {};

    final long number;
    private final FileChannel file;
    private final WeakReference<ByteBuffer> mapping;
    private final WeakReference<Memory> whole;
    private final long start;
    private final long end;
    private int descriptor;

    private MappableMemory(long number, FileChannel file, ByteBuffer mapping, Memory whole) {
        this.number = number;
        this.file = file;
        this.mapping = new WeakReference<>(mapping);
        this.whole = new WeakReference<>(whole);
        start = Buffer.memoryAddress(mapping);
        end = start + mapping.capacity();
    }

    /** Zeroed memory, which peers can map if it is within the limits. Netty's native library must be loaded. */
    public static Memory allocate(long size) {
        if (size >= MIN_BYTES && size <= MAX_BYTES && hasPlaceFor(size) && MAPPED.fits(HEADER_BYTES + size)) {
            try (Closeable ignored = SharedFiles.deferInterrupt()) {
                if (SharedFiles.FOLDER.toFile().getUsableSpace() - size >= KEEP_FREE_BYTES) {
                    return map((int) size);
                }
            } catch (IOException | UnsupportedOperationException e) {
                SharedFiles.log("memory cannot be shared, so it goes through the rings", e);
            }
        }
        return Memory.allocate(size);
    }

    /** Small ones get half of the places, so that a pool of them leaves some for those that gain most. */
    private static boolean hasPlaceFor(long size) {
        for (MappableMemory each : offered) {
            if (each.mapping.refersTo(null)) {
                each.withdraw();
            }
        }
        return offered.length < (size < MappingQuota.MIN_CHARGE_BYTES ? MAX_FILES / 2 : MAX_FILES);
    }

    private static Memory map(int size) throws IOException {
        long number = RANDOM.nextLong() | 1;
        FileChannel file = SharedFiles.create(pathOf(number), StandardOpenOption.DELETE_ON_CLOSE);
        try {
            ByteBuffer mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, HEADER_BYTES + size);
            SharedFiles.allocatePages(mapping.slice());
            mapping.order(ByteOrder.LITTLE_ENDIAN).putLong(0, number);
            Memory memory = Memory.of(mapping.slice(HEADER_BYTES, size));
            MappableMemory made = new MappableMemory(number, file, mapping, memory);
            MAPPED.count(mapping);
            made.offer();
            return memory;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    private void offer() {
        synchronized (MappableMemory.class) {
            MappableMemory[] more = Arrays.copyOf(offered, offered.length + 1);
            more[offered.length] = this;
            offered = more;
        }
    }

    /** The memory that a direct buffer is a view of, or null. */
    static @Nullable MappableMemory behind(ByteBuffer buffer) {
        MappableMemory[] all = offered;
        long address = all.length == 0 ? 0 : Buffer.memoryAddress(buffer);
        for (MappableMemory each : all) {
            // Once a mapping is collected, its addresses may be another's.
            if (address >= each.start && address < each.end && !each.mapping.refersTo(null)) {
                return each;
            }
        }
        return null;
    }

    /** Where one of its views starts in its file. */
    int offsetOf(ByteBuffer view) {
        return (int) (Buffer.memoryAddress(view) - start);
    }

    /** If {@link #allocate} made this very object, tells peers to unmap it for good. Its bytes stay. */
    public static void withdraw(Memory memory) {
        for (MappableMemory each : offered) {
            if (each.whole.refersTo(memory)) {
                each.withdraw();
            }
        }
    }

    private void withdraw() {
        synchronized (MappableMemory.class) {
            offered = Arrays.stream(offered).filter(each -> each != this).toArray(MappableMemory[]::new);
        }
        ByteBuffer bytes = mapping.get();
        if (bytes != null) {
            bytes.putLong(0, 0);
        }
        try {
            file.close();
        } catch (IOException e) {
            SharedFiles.log("cannot close the file of shared memory", e);
        }
    }

    /** Its descriptor, or 0, which a peer then refuses. Java does not tell it, so the first call searches. */
    synchronized int descriptor() {
        if (descriptor == 0) {
            descriptor = findDescriptor(number);
        }
        return descriptor;
    }

    /** This process's descriptor of the file with this number, or 0. */
    static int findDescriptor(long number) {
        try (DirectoryStream<Path> all = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path link : all) {
                if (leadsTo(link, number)) {
                    return Integer.parseInt(String.valueOf(link.getFileName()));
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            SharedFiles.log("cannot list this process's descriptors", e);
        }
        return 0;
    }

    /** Whether a descriptor in {@code /proc} is that of the file with this number. */
    static boolean leadsTo(Path link, long number) {
        try {
            return Files.readSymbolicLink(link).toString().equals(pathOf(number) + " (deleted)");
        } catch (IOException e) {
            return false;
        }
    }

    static Path pathOf(long number) {
        return SharedFiles.FOLDER.resolve("ofi4j-memory-" + HexFormat.of().toHexDigits(number));
    }
}
