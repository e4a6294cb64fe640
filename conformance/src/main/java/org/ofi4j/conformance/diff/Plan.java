package org.ofi4j.conformance.diff;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
/** A scenario that is fit to run, with what the {@link Planner} has worked out. */
final class Plan {
    final Scenario scenario;
    final Terms terms;
    final Map<String, Station> stations = new LinkedHashMap<>();
    final Map<String, Op> ops = new LinkedHashMap<>();
    final Map<String, Step> regions = new LinkedHashMap<>();

    /** By the index of the step that each comes before. The last comes after all steps. */
    final Map<Integer, Pause> pauses = new HashMap<>();

    /** Closed regions whose release may come at once or later. */
    final Set<String> lingering = new HashSet<>();

    /** The memory that its buffers take. */
    int bytes;

    Plan(Scenario scenario, Terms terms) {
        this.scenario = scenario;
        this.terms = terms;
    }

    Station station(String name) {
        Station station = stations.get(name);
        if (station == null) {
            throw new BadScenario("no earlier step opens " + name);
        }
        return station;
    }

    Op op(String name) {
        Op op = ops.get(name);
        if (op == null) {
            throw new BadScenario("no earlier step posts " + name);
        }
        return op;
    }

    /** Whether some operation answers to all of these words. */
    boolean has(List<String> words) {
        return ops.values().stream().anyMatch(op -> words.stream().allMatch(op::answersTo));
    }
}
