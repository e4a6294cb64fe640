package org.ofi4j.internal.memory;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.Memory;

/** A mapped, nameless file that stands for device memory. Threads: any. */
public final class StandIn {
    /** Those that are open, by descriptor. */
    private static final Map<Integer, StandIn> OPEN = new ConcurrentHashMap<>();

    private static final long ALIGNMENT_BYTES = 2 << 20;
    /** Beyond any process's addresses, so that a real interface cannot take one for memory of its own. */
    private static final AtomicLong NEXT_ADDRESS = new AtomicLong(1L << 60);
    /** For a system that does not tell a file's descriptor, and so has only the emulation. */
    private static final AtomicInteger NEXT_MADE_UP_DESCRIPTOR = new AtomicInteger(1 << 30);

    public final long sizeBytes;
    public final long address;

    private final FileChannel file;
    private final int descriptor;
    private final Allocation allocation;
    private volatile @Nullable Memory memory;

    private StandIn(FileChannel file, Path path, Memory memory) {
        this.file = file;
        this.memory = memory;
        sizeBytes = memory.size();
        address = NEXT_ADDRESS.getAndAdd((sizeBytes / ALIGNMENT_BYTES + 2) * ALIGNMENT_BYTES);
        descriptor = Dmabufs.descriptorOfDeleted(path).orElseGet(NEXT_MADE_UP_DESCRIPTOR::getAndIncrement);
        allocation = Allocation.of(memory);
    }

    public static StandIn allocate(long sizeBytes) {
        try {
            for (Path folder : List.of(Path.of("/dev/shm"), Path.of(System.getProperty("java.io.tmpdir")))) {
                if (Files.isWritable(folder) && Files.getFileStore(folder).getUsableSpace() > sizeBytes) {
                    StandIn made = map(Files.createTempFile(folder.toRealPath(), "ofi4j-device", ""), sizeBytes);
                    OPEN.put(made.descriptor, made);
                    return made;
                }
            }
            throw new IOException("neither /dev/shm nor java.io.tmpdir has that much room");
        } catch (IOException e) {
            throw new FabricException(ErrorCode.ENOMEM, "cannot allocate " + sizeBytes + " bytes: " + e, e);
        }
    }

    private static StandIn map(Path path, long sizeBytes) throws IOException {
        FileChannel file = FileChannel.open(
                path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
        try {
            return new StandIn(file, path, Dmabufs.map(file, 0, sizeBytes));
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    static @Nullable StandIn withDescriptor(int descriptor) {
        return OPEN.get(descriptor);
    }

    /** The bytes at a made-up address, or null unless one open stand-in has them all. */
    public static @Nullable Memory bytesAt(long address, long length) {
        for (StandIn each : OPEN.values()) {
            long offset = address - each.address;
            if (offset >= 0 && length <= each.sizeBytes - offset) {
                return each.range(offset, length).slice(offset, length);
            }
        }
        return null;
    }

    /** After the close, the number could be another file's. */
    public int descriptor() {
        range(0, 0);
        return descriptor;
    }

    /** The memory, once it is known that it is open and holds the range. */
    public Memory range(long offset, long length) {
        Memory bytes = memory;
        if (bytes == null) {
            throw Checks.closed("stand-in for device memory");
        }
        Checks.within("device memory", offset, length, sizeBytes);
        return bytes;
    }

    public void close() {
        if (OPEN.remove(descriptor, this)) {
            memory = null;
            allocation.release();
            try {
                file.close();
            } catch (IOException e) {
                Log.API.warn("cannot close the file of a stand-in for device memory: " + e);
            }
        }
    }
}
