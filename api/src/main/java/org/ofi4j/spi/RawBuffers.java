package org.ofi4j.spi;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/**
 * Converts between direct buffers and raw addresses, with no JVM flag and no native code. Reflection keeps JDK 17 as
 * the baseline.
 */
final class RawBuffers {
    /** In 22, {@code java.lang.foreign} became final. Later releases warn of {@code sun.misc.Unsafe}. */
    private static final boolean HAS_SEGMENTS = Runtime.version().feature() >= 22;

    private static final String SEGMENT = "java.lang.foreign.MemorySegment";

    /** A segment gives no longer buffer. */
    private static final int MAX_BUFFER_BYTES = Integer.MAX_VALUE - 8;

    private static final MethodHandle ADDRESS_OF = addressGetter();

    private RawBuffers() {}

    /** The address of a direct buffer's first byte. */
    static long addressOf(ByteBuffer direct) {
        try {
            return (long) ADDRESS_OF.invokeExact(direct.duplicate().clear());
        } catch (Throwable e) {
            throw denied(e);
        }
    }

    private static MethodHandle addressGetter() {
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        try {
            MethodHandle getter;
            if (HAS_SEGMENTS) {
                Class<?> type = Class.forName(SEGMENT);
                getter = MethodHandles.filterReturnValue(
                        lookup.findStatic(type, "ofBuffer", methodType(type, Buffer.class)),
                        lookup.findVirtual(type, "address", methodType(long.class)));
            } else {
                Object unsafe = unsafe();
                MethodHandle getLong = lookup.bind(unsafe, "getLong", methodType(long.class, Object.class, long.class));
                getter = MethodHandles.insertArguments(getLong, 1, offsetOf(unsafe, "address"));
            }
            return getter.asType(methodType(long.class, ByteBuffer.class));
        } catch (ReflectiveOperationException e) {
            MethodHandle thrower = MethodHandles.throwException(long.class, Exception.class);
            return MethodHandles.dropArguments(thrower.bindTo(e), 0, ByteBuffer.class);
        }
    }

    /** A buffer over an address. It may be a few bytes shorter than asked for, if that is nearly 2 GiB. */
    static ByteBuffer at(long address, int wantedBytes) {
        int length = Math.min(wantedBytes, MAX_BUFFER_BYTES);
        try {
            return HAS_SEGMENTS ? bySegment(address, length) : byUnsafe(address, length);
        } catch (ReflectiveOperationException e) {
            throw denied(e);
        }
    }

    private static FabricException denied(Throwable cause) {
        return new FabricException(
                ErrorCode.EOPNOTSUPP,
                "this JVM denies access to raw addresses: before JDK 22 it needs the module jdk.unsupported, and from"
                        + " then on registerUnsafe needs --enable-native-access for ofi4j",
                cause);
    }

    private static ByteBuffer bySegment(long address, int length) throws ReflectiveOperationException {
        Class<?> type = Class.forName(SEGMENT);
        Object start = type.getMethod("ofAddress", long.class).invoke(null, address);
        Object segment = type.getMethod("reinterpret", long.class).invoke(start, (long) length);
        return (ByteBuffer) type.getMethod("asByteBuffer").invoke(segment);
    }

    /** The buffer's cleaner keeps the address that it was made with, so it never frees this one. */
    private static ByteBuffer byUnsafe(long address, int length) throws ReflectiveOperationException {
        Object unsafe = unsafe();
        Class<?> type = unsafe.getClass();
        ByteBuffer buffer = ByteBuffer.allocateDirect(0);
        type.getMethod("putLong", Object.class, long.class, long.class)
                .invoke(unsafe, buffer, offsetOf(unsafe, "address"), address);
        type.getMethod("putInt", Object.class, long.class, int.class)
                .invoke(unsafe, buffer, offsetOf(unsafe, "capacity"), length);
        return buffer.clear();
    }

    private static Object unsafe() throws ReflectiveOperationException {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return instance.get(null);
    }

    private static Object offsetOf(Object unsafe, String field) throws ReflectiveOperationException {
        return unsafe.getClass()
                .getMethod("objectFieldOffset", Field.class)
                .invoke(unsafe, Buffer.class.getDeclaredField(field));
    }
}
