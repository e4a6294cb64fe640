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
    final Supported supported;
    final Map<String, PlannedEndpoint> endpoints = new LinkedHashMap<>();
    final Map<String, PlannedOp> ops = new LinkedHashMap<>();
    final Map<String, Step> regions = new LinkedHashMap<>();

    /** By the index of the step that each comes before. The last comes after all steps. */
    final Map<Integer, Barrier> barriers = new HashMap<>();

    /** Closed regions whose release may come at once or later. */
    final Set<String> lingering = new HashSet<>();

    /** The memory that its buffers take. */
    int bytes;

    Plan(Scenario scenario, Supported supported) {
        this.scenario = scenario;
        this.supported = supported;
    }

    PlannedEndpoint endpoint(String name) {
        PlannedEndpoint endpoint = endpoints.get(name);
        if (endpoint == null) {
            throw new BadScenario("no earlier step opens " + name);
        }
        return endpoint;
    }

    PlannedOp op(String name) {
        PlannedOp op = ops.get(name);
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
            PlannedOp op = step.names().isEmpty() ? null : ops.get(step.name(0));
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
