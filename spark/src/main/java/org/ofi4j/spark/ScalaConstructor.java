package org.ofi4j.spark;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;

/**
 * Calls the constructor of one of Spark's internal classes. Releases add parameters with default values at the end,
 * which Scala's compiler would fill in and this class looks up. Threads: any.
 */
final class ScalaConstructor<T> {
    private final Class<T> type;
    private final Constructor<?> constructor;
    private final Object companion;
    private final List<Method> defaults = new ArrayList<>();

    /** It throws an {@link IllegalStateException} unless {@code given} arguments are enough. */
    ScalaConstructor(Class<T> type, int given) {
        this.type = type;
        try {
            Constructor<?>[] all = type.getConstructors();
            if (all.length != 1 || all[0].getParameterCount() < given) {
                throw new NoSuchMethodException("a sole constructor with " + given + " parameters or more");
            }
            constructor = all[0];
            Class<?> companionType = Class.forName(type.getName() + "$", true, type.getClassLoader());
            companion = companionType.getField("MODULE$").get(null);
            for (int position = given + 1; position <= constructor.getParameterCount(); position++) {
                defaults.add(companionType.getMethod("$lessinit$greater$default$" + position));
            }
        } catch (ReflectiveOperationException e) {
            throw unsupported(e);
        }
    }

    T call(Object... given) {
        List<Object> arguments = new ArrayList<>(List.of(given));
        try {
            for (Method method : defaults) {
                arguments.add(method.invoke(companion));
            }
            return type.cast(constructor.newInstance(arguments.toArray()));
        } catch (InvocationTargetException e) {
            throw ScalaConstructor.<RuntimeException>rethrow(e.getTargetException());
        } catch (ReflectiveOperationException | IllegalArgumentException e) {
            throw unsupported(e);
        }
    }

    private IllegalStateException unsupported(Exception cause) {
        return new IllegalStateException(
                "ofi4j's shuffle is for Spark 3.5 and 4, and does not fit this release's " + type.getSimpleName(),
                cause);
    }

    /** Spark tells a fetch failure from other failures by its type, which is a checked exception. */
    @SuppressWarnings("unchecked")
    private static <E extends Throwable> RuntimeException rethrow(Throwable cause) throws E {
        throw (E) cause;
    }
}
