package org.ofi4j.conformance.diff;

import java.io.Serializable;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;

/**
 * One line of a scenario.
 *
 * @param options values in their {@link Key#canonical} spelling
 * @param line where a file has it, or 0
 */
record Step(Verb verb, List<String> names, Map<Key, String> options, int line) implements Serializable {
    Step {
        names = List.copyOf(names);
    }

    static Step of(Verb verb, String... names) {
        return new Step(verb, List.of(names), new EnumMap<>(Key.class), 0);
    }

    Step with(Key key, Object value) {
        Map<Key, String> changed = new EnumMap<>(options);
        changed.put(key, key.canonical(value.toString()));
        return new Step(verb, names, changed, line);
    }

    Step with(Key flag) {
        return with(flag, "");
    }

    Step without(Key key) {
        Map<Key, String> changed = new EnumMap<>(options);
        changed.remove(key);
        return new Step(verb, names, changed, line);
    }

    Step renamed(String old, String name) {
        List<String> changed =
                names.stream().map(each -> each.equals(old) ? name : each).toList();
        Step step = new Step(verb, changed, options, line);
        return text(Key.FROM, "").equals(old) ? step.with(Key.FROM, name) : step;
    }

    String name(int place) {
        return names.get(place);
    }

    boolean has(Key key) {
        return options.containsKey(key);
    }

    String text(Key key, String fallback) {
        return options.getOrDefault(key, fallback);
    }

    long number(Key key) {
        return has(key) ? Long.decode(text(key, "")) : 0;
    }

    int bytes(Key key, int fallback) {
        return has(key) ? Key.bytes(text(key, "")) : fallback;
    }

    AtomicOperation atomicOperation() {
        return AtomicOperation.valueOf(
                text(Key.OP, "sum").toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    AtomicType atomicType() {
        return AtomicType.valueOf(text(Key.TYPE, "int64").toUpperCase(Locale.ROOT));
    }

    int elements() {
        return (int) Math.max(1, number(Key.COUNT));
    }

    boolean fetches() {
        return has(Key.FETCH) || atomicOperation().compares() || atomicOperation() == AtomicOperation.READ;
    }

    /** The lengths of its buffer's segments. Those of an atomic are its operands, results and comparands. */
    int[] segments() {
        if (verb == Verb.ATOMIC) {
            int each = elements() * atomicType().size();
            return new int[] {each, each, each};
        }
        if (verb == Verb.PEEK || verb == Verb.DROP) {
            return new int[0];
        }
        String[] parts = text(Key.SIZE, verb == Verb.REGION ? "4k" : "8").split("\\+", -1);
        int[] lengths = new int[parts.length];
        Arrays.setAll(lengths, i -> Key.bytes(parts[i]));
        return lengths;
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(verb.word);
        names.forEach(name -> text.append(' ').append(name));
        options.forEach((key, value) -> text.append(' ').append(key.word).append(key.isFlag() ? "" : "=" + value));
        return text.toString();
    }
}
