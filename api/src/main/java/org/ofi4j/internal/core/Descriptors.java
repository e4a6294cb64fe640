package org.ofi4j.internal.core;

import java.lang.reflect.Field;
import java.nio.channels.SelectableChannel;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** Finds a pipe's file descriptor. The JDK has no API for that, and this way needs no JVM flag and no native code. */
public final class Descriptors {
    private Descriptors() {}

    public static int numberOf(SelectableChannel pipeEnd) {
        try {
            Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Object unsafe = instance.get(null);
            Object offset = unsafe.getClass()
                    .getMethod("objectFieldOffset", Field.class)
                    .invoke(unsafe, pipeEnd.getClass().getDeclaredField("fdVal"));
            return (int) unsafe.getClass()
                    .getMethod("getInt", Object.class, long.class)
                    .invoke(unsafe, pipeEnd, offset);
        } catch (ReflectiveOperationException e) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "this JVM hides a channel's number: allow sun.misc.Unsafe, or use tryWait with a callback",
                    e);
        }
    }
}
