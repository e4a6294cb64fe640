package org.ofi4j.conformance.diff;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The scenarios that a search may make.
 *
 * @param avoided for each known difference, the words that a step in it answers to
 */
record SearchScope(Supported supported, List<List<String>> avoided) {
    /** The plan of some steps, or null if they are outside the scope. */
    @Nullable
    Plan plan(List<Step> steps) {
        try {
            Plan plan = Planner.plan(new Scenario(steps), supported);
            return avoided.stream().anyMatch(plan::has) ? null : plan;
        } catch (BadScenario e) {
            return null;
        }
    }
}
