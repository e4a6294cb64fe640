package org.ofi4j.spi;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/**
 * Bytes outside the heap: an address, a size and a kind. Host memory also has views, and lives as long as this object
 * or a view does.
 *
 * <p>A buffer cannot span 2 GiB, so larger memory is seen through overlapping windows that start at each GiB. Any range
 * of up to 1 GiB therefore lies within one window. Windows are shared: use them by absolute index only. Threads: any.
 */
public final class Memory {
    /** The distance between the starts of two windows, and the longest range that surely lies in one. */
    public static final int STRIDE = 1 << 30;

    /** The {@link #address()} of memory whose windows are separate mappings, so that no one address leads to it all. */
    public static final long NO_ADDRESS = 0;

    private static final int CACHE_LINE_BYTES = 64;
    private static final int FIRST_PAGE_BYTES = 4096;
    private static final long MAX_BYTES = 1L << 40;
    private static final ByteBuffer[] NO_WINDOWS = {};

    private final long address;
    private final long size;
    private final ByteBuffer[] windows;
    /** The window, if it has only one. */
    private final @Nullable ByteBuffer sole;
    /** Where its first byte lies in the windows. */
    private final long start;
    /** 30 if there are several windows, and otherwise so large that each offset falls into the first. */
    private final int shift;

    private final @Nullable Runnable pageDiscarder;
    private final @Nullable Object attachment;

    /** Where the bytes are. */
    public enum Kind {
        /** In the host's memory. */
        HOST,
        /** In a device's, such as a GPU's, which the processor cannot read. It has no windows and no views. */
        DEVICE
    }

    private Memory(
            long address,
            long size,
            ByteBuffer[] windows,
            long start,
            @Nullable Runnable pageDiscarder,
            @Nullable Object attachment) {
        this.attachment = attachment;
        this.address = address;
        this.size = size;
        this.windows = windows;
        this.start = start;
        this.pageDiscarder = pageDiscarder;
        sole = windows.length == 1 ? windows[0] : null;
        shift = windows.length == 1 ? Integer.SIZE : Integer.numberOfTrailingZeros(STRIDE);
    }

    /** Gives a direct buffer over part of some larger memory. */
    @FunctionalInterface
    public interface Windows {
        /** The buffer over {@code length} bytes from {@code offset}. It must keep them alive. */
        ByteBuffer open(long offset, int length) throws IOException;
    }

    /** A direct buffer's bytes from its position to its limit. */
    public static Memory of(ByteBuffer direct) {
        ByteBuffer window = direct.slice();
        return new Memory(RawBuffers.addressOf(window), window.capacity(), new ByteBuffer[] {window}, 0, null, null);
    }

    /** Memory of up to 1 TiB, from its windows. */
    public static Memory of(long size, Windows source) throws IOException {
        ByteBuffer[] windows = new ByteBuffer[windowCount(size)];
        long address = NO_ADDRESS;
        for (int i = 0; i < windows.length; i++) {
            long offset = (long) i * STRIDE;
            windows[i] = source.open(offset, (int) Math.min(Integer.MAX_VALUE, size - offset));
            long impliedAddress = RawBuffers.addressOf(windows[i]) - offset;
            address = i == 0 || impliedAddress == address ? impliedAddress : NO_ADDRESS;
        }
        return new Memory(address, size, windows, 0, null, null);
    }

    /**
     * The bytes at a raw address. Only their owner keeps them alive, and nothing checks that they exist. A range that
     * surely lies in one window is 8 bytes shorter here.
     */
    public static Memory unsafeAt(long address, long size) {
        return unsafeAt(address, size, Kind.HOST);
    }

    /** Like {@link #unsafeAt(long, long)}, for memory of any kind. */
    public static Memory unsafeAt(long address, long size, Kind kind) {
        if (address < FIRST_PAGE_BYTES || size < 1 || address + size < 0) {
            throw new IllegalArgumentException(
                    "a program has no " + size + " bytes at the address 0x" + Long.toHexString(address));
        }
        if (kind == Kind.DEVICE) {
            return new Memory(address, size, NO_WINDOWS, 0, null, null);
        }
        try {
            return of(size, (offset, length) -> RawBuffers.at(address + offset, length));
        } catch (IOException e) {
            throw new AssertionError("a view needs no input or output", e);
        }
    }

    /**
     * Device memory, for {@link ProviderDomain#attach} to return. The address is the provider's choice. The attachment
     * is whatever it needs to register the memory or a slice of it.
     */
    public static Memory onDevice(long address, long size, Object attachment) {
        return new Memory(address, size, NO_WINDOWS, 0, null, attachment);
    }

    /**
     * The attachment of {@linkplain #onDevice device memory}, which its slices share.
     *
     * @throws FabricException with EOPNOTSUPP if it is of another type, as another provider's is
     */
    public <T> T attachment(Class<T> type) {
        if (!type.isInstance(attachment)) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "another provider registered this device memory: register its DeviceMemory here, not its region");
        }
        return type.cast(attachment);
    }

    /** The number of windows over so many bytes. */
    public static int windowCount(long size) {
        if (size > MAX_BYTES) {
            throw new FabricException(ErrorCode.ENOMEM, "a region holds at most 1 TiB, not " + size + " bytes");
        }
        return (int) ((size - 1) / STRIDE) + 1;
    }

    /** Zeroed memory. Above 1 GiB it is a mapping of a nameless temporary file, whose windows can overlap. */
    public static Memory allocate(long size) {
        try {
            if (size <= STRIDE) {
                ByteBuffer buffer = ByteBuffer.allocateDirect((int) size + CACHE_LINE_BYTES);
                return of(buffer.slice(CACHE_LINE_BYTES - buffer.alignmentOffset(0, CACHE_LINE_BYTES), (int) size));
            }
            return map(size);
        } catch (IOException | OutOfMemoryError e) {
            throw new FabricException(ErrorCode.ENOMEM, "cannot allocate " + size + " bytes: " + e.getMessage(), e);
        }
    }

    private static Memory map(long size) throws IOException {
        for (Path folder : List.of(Path.of("/dev/shm"), Path.of(System.getProperty("java.io.tmpdir")))) {
            if (Files.isWritable(folder) && Files.getFileStore(folder).getUsableSpace() > size) {
                try (FileChannel file = FileChannel.open(
                        Files.createTempFile(folder, "ofi4j-memory", ""),
                        StandardOpenOption.READ,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.DELETE_ON_CLOSE)) {
                    return of(size, (offset, length) -> file.map(FileChannel.MapMode.READ_WRITE, offset, length));
                }
            }
        }
        throw new IOException("neither /dev/shm nor java.io.tmpdir has that much room");
    }

    /**
     * The same bytes, with a way to give their pages back before a collection, for {@link ProviderDomain#allocate} to
     * return. The task runs at most once, on any thread, when no region uses the memory, and perhaps after the domain's
     * close. The addresses must stay readable, writable and nobody else's for as long as a view exists. For device
     * memory, the task undoes {@link ProviderDomain#attach}.
     */
    public Memory withPageDiscarder(Runnable discardPages) {
        assert address != NO_ADDRESS;
        return new Memory(address, size, windows, start, discardPages, attachment);
    }

    /** What gives its pages back, or null if only a garbage collection does. A slice has none. */
    public @Nullable Runnable pageDiscarder() {
        return pageDiscarder;
    }

    /** The address of its first byte, or {@link #NO_ADDRESS}. It is valid only while this object is reachable. */
    public long address() {
        return address;
    }

    /** Where its bytes are. */
    public Kind kind() {
        return windows.length == 0 ? Kind.DEVICE : Kind.HOST;
    }

    /** Its size in bytes. */
    public long size() {
        return size;
    }

    /** Whether it must not be written. */
    public boolean isReadOnly() {
        return kind() == Kind.HOST && windows[0].isReadOnly();
    }

    /** The window that holds the byte at an offset and up to 1 GiB after it. */
    public ByteBuffer window(long offset) {
        if (windows.length == 0) {
            throw noView();
        }
        return windows[(int) ((start + offset) >>> shift)];
    }

    private static FabricException noView() {
        return new FabricException(
                ErrorCode.EOPNOTSUPP,
                "device memory has no view, because the processor cannot read or write it: copy the bytes with the"
                        + " device's own library, or in a test use StandInDeviceMemory.view");
    }

    /** Where the byte at an offset lies in its {@link #window}. */
    public int index(long offset) {
        return (int) ((start + offset) & ((1L << shift) - 1));
    }

    /** Some of the same bytes. */
    public Memory slice(long offset, long length) {
        if (kind() == Kind.HOST && length <= window(offset).capacity() - index(offset)) {
            return of(view(offset, (int) length));
        }
        return new Memory(
                address == NO_ADDRESS ? NO_ADDRESS : address + offset,
                length,
                windows,
                start + offset,
                null,
                attachment);
    }

    /** A buffer of the caller's own over some of the bytes. */
    public ByteBuffer view(long offset, int length) {
        if (length == 0) {
            return window(0).slice(0, 0);
        }
        if (length > window(offset).capacity() - index(offset)) {
            throw new IllegalArgumentException("a view into a region above 2 GiB spans at most 1 GiB, not " + length);
        }
        return window(offset).slice(index(offset), length);
    }

    /** Copies bytes out to an array. */
    public void get(long offset, byte[] into, int at, int length) {
        for (int done = 0; done < length; done += step(done, length)) {
            window(offset + done).get(index(offset + done), into, at + done, step(done, length));
        }
    }

    /** Copies bytes out to an absolute index of a buffer. */
    public void get(long offset, ByteBuffer into, int at, int length) {
        if (sole != null && length > 0) {
            into.put(at, sole, (int) offset, length);
            return;
        }
        for (int done = 0; done < length; done += step(done, length)) {
            into.put(at + done, window(offset + done), index(offset + done), step(done, length));
        }
    }

    /** Copies bytes in from an array. */
    public void put(long offset, byte[] from, int at, int length) {
        for (int done = 0; done < length; done += step(done, length)) {
            window(offset + done).put(index(offset + done), from, at + done, step(done, length));
        }
    }

    /** Copies bytes in from an absolute index of a buffer. */
    public void put(long offset, ByteBuffer from, int at, int length) {
        if (sole != null && length > 0) {
            sole.put((int) offset, from, at, length);
            return;
        }
        for (int done = 0; done < length; done += step(done, length)) {
            window(offset + done).put(index(offset + done), from, at + done, step(done, length));
        }
    }

    private static int step(int done, int length) {
        return Math.min(length - done, STRIDE / 2);
    }
}
