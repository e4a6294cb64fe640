package org.ofi4j.conformance.diff;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What one run showed, as facts about its steps. Two runs agree if they have the same facts, and none is a fault. */
final class Trace {
    /** Begins a fact that is wrong whatever the other target did. */
    static final String FAULT = "! ";

    /** The step of facts about the whole run. */
    static final int END = Scenario.MAX_STEPS;

    private static final String LOST = "target";

    /** What a fact is about. */
    record Subject(int step, String facet) implements Comparable<Subject> {
        @Override
        public int compareTo(Subject other) {
            return step != other.step ? Integer.compare(step, other.step) : facet.compareTo(other.facet);
        }
    }

    private final Map<Subject, String> facts = new TreeMap<>();

    /** The run of a target that crashed or hung. */
    static Trace lost(String reason, String detail) {
        Trace trace = new Trace();
        trace.fault(END, LOST, (reason + "\n" + detail).strip());
        return trace;
    }

    void put(int step, String facet, String text) {
        facts.merge(new Subject(step, facet), text, (earlier, later) -> earlier + "\n" + later);
    }

    void fault(int step, String facet, String text) {
        put(step, facet, FAULT + text);
    }

    String get(Subject subject) {
        return facts.getOrDefault(subject, "");
    }

    Set<Subject> subjects() {
        return facts.keySet();
    }

    boolean isLost() {
        return facts.containsKey(new Subject(END, LOST));
    }

    boolean isFault(Subject subject) {
        return get(subject).startsWith(FAULT) || get(subject).contains("\n" + FAULT);
    }

    List<String> encode() {
        return facts.entrySet().stream()
                .map(fact -> fact.getKey().step + ";" + fact.getKey().facet + ";" + fact.getValue())
                .toList();
    }

    static Trace decode(List<String> fields) {
        Trace trace = new Trace();
        for (String field : fields) {
            String[] parts = field.split(";", 3);
            trace.put(Integer.parseInt(parts[0]), parts[1], parts[2]);
        }
        return trace;
    }
}
