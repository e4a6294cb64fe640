package org.ofi4j.conformance.diff;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    /** What is closed so far, with the endpoints that had been opened by then. */
    final Map<String, Set<PlannedEndpoint>> closed = new HashMap<>();

    /** While it is being planned, the barrier that comes next. */
    Barrier next = new Barrier();

    /** The memory that its buffers take. */
    int bytes;

    Plan(Scenario scenario, Supported supported) {
        this.scenario = scenario;
        this.supported = supported;
    }

    PlannedEndpoint endpoint(String name) {
        return Optional.ofNullable(endpoints.get(name))
                .orElseThrow(() -> new BadScenario("no earlier step opens " + name));
    }

    PlannedOp op(String name) {
        return Optional.ofNullable(ops.get(name)).orElseThrow(() -> new BadScenario("no earlier step posts " + name));
    }

    /**
     * Whether some step answers to all of these words. It answers to its verb, its options and its operation's traits,
     * and to "!" before any other word.
     */
    boolean has(List<String> words) {
        return scenario.steps().stream().anyMatch(step -> words.stream().allMatch(word -> answers(step, word)));
    }

    private boolean answers(Step step, String word) {
        if (word.startsWith("!")) {
            return !answers(step, word.substring(1));
        }
        PlannedOp op = step.names().isEmpty() ? null : ops.get(step.name(0));
        return step.verb().word.equals(word)
                || step.options().keySet().stream().anyMatch(key -> key.word.equals(word))
                || (op != null && op.is(step.verb()) && op.traits.stream().anyMatch(trait -> trait.word.equals(word)));
    }
}
