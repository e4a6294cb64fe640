package org.ofi4j.spark.cluster;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a driver tells of one step, as named values. Threads: any. */
final class Report {
    private final Map<String, String> values = new TreeMap<>();

    Report() {}

    /** Takes what {@link #fields()} gave. */
    Report(List<String> fields) {
        for (String field : fields) {
            String[] parts = field.split("=", 2);
            values.put(parts[0], parts[1]);
        }
    }

    synchronized void set(String name, Object value) {
        values.put(name, value.toString());
    }

    synchronized void add(String name, long amount) {
        set(name, number(name) + amount);
    }

    /** It is empty if the value is missing. */
    synchronized String text(String name) {
        return values.getOrDefault(name, "");
    }

    /** It is 0 if the value is missing. */
    synchronized long number(String name) {
        return Long.parseLong(values.getOrDefault(name, "0"));
    }

    synchronized List<String> fields() {
        return values.entrySet().stream().map(Object::toString).toList();
    }

    @Override
    public String toString() {
        return String.join(" ", fields());
    }
}
