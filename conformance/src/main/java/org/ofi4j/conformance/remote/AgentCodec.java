package org.ofi4j.conformance.remote;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/**
 * Writes and reads the arguments and results of {@link AgentCalls}. Both sides know each value's declared type, so only
 * the values travel, and a message cannot choose a class. The SPI's structures travel as their fields.
 */
interface AgentCodec {
    /** The number, never 0, of an object that stays at the agent. */
    long handleOf(Object object, Class<?> type);

    Object objectOf(long handle, Class<?> type);

    default void write(AgentMessage to, Type type, @Nullable Object value) throws ReflectiveOperationException {
        if (value == null) {
            to.put(0);
        } else if (type instanceof ParameterizedType generic) {
            Collection<?> keys = value instanceof Map<?, ?> map ? map.keySet() : (Collection<?>) value;
            to.put(keys.size());
            for (Object key : keys) {
                write(to, generic.getActualTypeArguments()[0], key);
                if (value instanceof Map<?, ?> map) {
                    write(to, generic.getActualTypeArguments()[1], map.get(key));
                }
            }
        } else if (((Class<?>) type).isInterface()) {
            to.put(handleOf(value, (Class<?>) type));
        } else if (value instanceof Record) {
            for (RecordComponent part : value.getClass().getRecordComponents()) {
                write(to, part.getGenericType(), part.getAccessor().invoke(value));
            }
        } else if (isStructure(type)) {
            for (Field field : fieldsOf((Class<?>) type)) {
                write(to, field.getGenericType(), field.get(value));
            }
        } else if (value.getClass().isArray() && type != byte[].class) {
            for (int i = 0; i < Array.getLength(value); i++) {
                write(to, value.getClass().getComponentType(), Array.get(value, i));
            }
        } else {
            to.put(value);
        }
    }

    default @Nullable Object read(AgentMessage from, Type type) throws ReflectiveOperationException {
        if (type instanceof ParameterizedType generic) {
            Type[] parts = generic.getActualTypeArguments();
            List<@Nullable Object> keys = new ArrayList<>();
            Map<@Nullable Object, @Nullable Object> map = new HashMap<>();
            for (int left = from.get(int.class); left > 0; left--) {
                keys.add(read(from, parts[0]));
                if (parts.length > 1) {
                    map.put(keys.get(keys.size() - 1), read(from, parts[1]));
                }
            }
            return parts.length > 1 ? map : generic.getRawType() == Set.class ? Set.copyOf(keys) : keys;
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isInterface()) {
            long handle = from.get(long.class);
            return handle == 0 ? null : objectOf(handle, plain);
        } else if (plain.isRecord()) {
            List<@Nullable Object> parts = new ArrayList<>();
            for (RecordComponent part : plain.getRecordComponents()) {
                parts.add(read(from, part.getGenericType()));
            }
            return plain.getDeclaredConstructors()[0].newInstance(parts.toArray());
        }
        return isStructure(plain) ? readFields(from, plain) : from.get(plain);
    }

    private Object readFields(AgentMessage from, Class<?> type) throws ReflectiveOperationException {
        Object structure = type.getConstructor().newInstance();
        for (Field field : fieldsOf(type)) {
            if (field.getType().isArray()) {
                Object array = field.get(structure);
                for (int i = 0; i < Array.getLength(array); i++) {
                    Array.set(array, i, read(from, field.getType().getComponentType()));
                }
            } else {
                field.set(structure, read(from, field.getType()));
            }
        }
        return structure;
    }

    private static boolean isStructure(Type type) {
        return type == Request.class || type == Entry.class || type == EndpointSettings.class;
    }

    private static List<Field> fieldsOf(Class<?> structure) {
        return Stream.of(structure.getFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .sorted(Comparator.comparing(Field::getName))
                .toList();
    }
}
