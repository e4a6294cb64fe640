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

    /**
     * Whether some step answers to all of these words. It answers to its verb, its options and its operation's traits,
     * and to "!" before any other word.
     */
    boolean has(List<String> words) {
        for (Step step : scenario.steps()) {
            Op op = step.names().isEmpty() ? null : ops.get(step.name(0));
            Set<Trait> traits = op != null && op.step.verb() == step.verb() ? op.traits : Set.of();
            if (answers(step, traits, words)) {
                return true;
            }
        }
        return false;
    }

    private static boolean answers(Step step, Set<Trait> traits, List<String> words) {
        for (String term : words) {
            boolean negated = term.startsWith("!");
            String word = negated ? term.substring(1) : term;
            boolean has = step.verb().word.equals(word);
            for (Trait trait : traits) {
                has |= trait.word.equals(word);
            }
            for (Key key : step.options().keySet()) {
                has |= key.word.equals(word);
            }
            if (has == negated) {
                return false;
            }
        }
        return true;
    }
}
