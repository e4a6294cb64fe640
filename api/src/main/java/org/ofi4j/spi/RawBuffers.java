package org.ofi4j.spi;

import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** Makes a buffer over a raw address, with no JVM flag and no native code. Reflection keeps JDK 17 as the baseline. */
final class RawBuffers {
    /** The release in which {@code java.lang.foreign} became final. Later ones warn of {@code sun.misc.Unsafe}. */
    private static final int FOREIGN_MEMORY = 22;

    /** A segment gives no longer buffer. */
    private static final int LONGEST = Integer.MAX_VALUE - 8;

    private RawBuffers() {}

    static ByteBuffer at(long address, int wanted) {
        int length = Math.min(wanted, LONGEST);
        try {
            return Runtime.version().feature() >= FOREIGN_MEMORY
                    ? bySegment(address, length)
                    : byUnsafe(address, length);
        } catch (ReflectiveOperationException e) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "this JVM denies access to raw addresses: before JDK 22 it needs the module jdk.unsupported, and"
                            + " from then on --enable-native-access for ofi4j",
                    e);
        }
    }

    private static ByteBuffer bySegment(long address, int length) throws ReflectiveOperationException {
        Class<?> type = Class.forName("java.lang.foreign.MemorySegment");
        Object start = type.getMethod("ofAddress", long.class).invoke(null, address);
        Object segment = type.getMethod("reinterpret", long.class).invoke(start, (long) length);
        return (ByteBuffer) type.getMethod("asByteBuffer").invoke(segment);
    }

    /** The buffer's cleaner keeps the address that it was made with, so it never frees this one. */
    private static ByteBuffer byUnsafe(long address, int length) throws ReflectiveOperationException {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field instance = type.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object unsafe = instance.get(null);
        ByteBuffer buffer = ByteBuffer.allocateDirect(0);
        type.getMethod("putLong", Object.class, long.class, long.class)
                .invoke(unsafe, buffer, offsetOf(unsafe, "address"), address);
        type.getMethod("putInt", Object.class, long.class, int.class)
                .invoke(unsafe, buffer, offsetOf(unsafe, "capacity"), length);
        return buffer.clear();
    }

    private static Object offsetOf(Object unsafe, String field) throws ReflectiveOperationException {
        return unsafe.getClass()
                .getMethod("objectFieldOffset", Field.class)
                .invoke(unsafe, Buffer.class.getDeclaredField(field));
    }
}
