package org.ofi4j.emulation.link.shm;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * A mapped file that can be unmapped at once. A server that allocates nothing has no garbage collections, which would
 * otherwise be the only end of its mappings. The JDK's means differ by release, hence the reflection.
 *
 * @param bytes touching them, or a slice of them, after {@link #unmap()} can crash the JVM
 */
record FileMapping(ByteBuffer bytes, AutoCloseable unmapper) {
    /** From this release on there are arenas, and from 24 on {@code Unsafe} prints a warning. */
    private static final boolean HAS_ARENAS = Runtime.version().feature() >= 22;

    /** Maps the start of a file. The caller has to unmap it. */
    static FileMapping of(FileChannel file, FileChannel.MapMode mode, long size) throws IOException {
        if (!HAS_ARENAS) {
            ByteBuffer bytes = file.map(mode, 0, size);
            return new FileMapping(bytes, () -> invokeCleaner(bytes));
        }
        try {
            Class<?> arenas = Class.forName("java.lang.foreign.Arena");
            AutoCloseable arena = (AutoCloseable) arenas.getMethod("ofShared").invoke(null);
            Object segment = FileChannel.class
                    .getMethod("map", FileChannel.MapMode.class, long.class, long.class, arenas)
                    .invoke(file, mode, 0L, size, arena);
            Object bytes = Class.forName("java.lang.foreign.MemorySegment")
                    .getMethod("asByteBuffer")
                    .invoke(segment);
            return new FileMapping((ByteBuffer) bytes, arena);
        } catch (InvocationTargetException e) {
            throw new IOException("cannot map a file: " + e.getCause(), e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK's java.lang.foreign is not that of JDK 22", e);
        }
    }

    private static void invokeCleaner(ByteBuffer bytes) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), bytes);
    }

    /** Unmaps it unless it has proved to be the right file, and returns that verdict. */
    boolean keepIf(boolean right) {
        if (!right) {
            unmap();
        }
        return right;
    }

    /** Call it once. */
    void unmap() {
        try {
            unmapper.close();
        } catch (Exception e) {
            SharedFiles.log("cannot unmap a file", e);
        }
    }
}
