package org.ofi4j.conformance.diff;

import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What one run showed, as facts about its steps. Two runs agree if they have the same facts, and none is a fault. */
record Trace(Map<Subject, String> facts) implements Serializable {
    /** Begins a fact that is wrong whatever the other target did. */
    static final String FAULT = "! ";

    /** The step of facts about the whole run. */
    static final int END = Scenario.MAX_STEPS;

    private static final String LOST = "target";

    /** What a fact is about. */
    record Subject(int step, String facet) implements Comparable<Subject>, Serializable {
        @Override
        public int compareTo(Subject other) {
            return step != other.step ? Integer.compare(step, other.step) : facet.compareTo(other.facet);
        }
    }

    Trace() {
        this(new TreeMap<>());
    }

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
}
