package org.ofi4j.emulation.link;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Makes a call that the JIT compiler does not inline, for a few nanoseconds.
 *
 * <p>The compiler would otherwise compile a post or a poll in one piece with all that they ever do. Its time grows
 * faster than the piece, and it starts again whenever any branch in there is first taken. So the steps that not every
 * message needs are called from here, and are compiled by themselves.
 */
public final class OutOfLine {
    /** It is not final, so its target is no constant to the compiler. */
    @SuppressWarnings("FieldCanBeFinal")
    private static MethodHandle accept = findAccept();

    private OutOfLine() {}

    private static MethodHandle findAccept() {
        try {
            MethodType type = MethodType.methodType(void.class, Object.class, Object.class);
            return MethodHandles.publicLookup().findVirtual(BiConsumer.class, "accept", type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("BiConsumer.accept", e);
        }
    }

    /** Runs a step. One that captures nothing, such as a reference to an instance method, allocates nothing. */
    public static <T, U> void call(BiConsumer<T, U> step, T first, U second) {
        try {
            accept.invokeExact(step, (Object) first, (Object) second);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("a step declares no exception", e);
        }
    }

    public static <T> void call(Consumer<T> step, T target) {
        OutOfLine.<Consumer<T>, T>call(Consumer::accept, step, target);
    }
}
