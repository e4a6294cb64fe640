/**
 * {@code ofi4j diff}: seeded scenarios, run on two targets and compared.
 *
 * <p>A {@code Scenario} is steps, as text. The {@code Planner} works out where a run must wait so that no outcome
 * depends on timing, and which outcomes the rules leave free. A {@code PlanRun} carries that plan out on one target and
 * writes a {@code Trace}. The {@code Differ} compares two traces, and the {@code Shrinker} cuts a difference down. This
 * package calls the API, the harness for its worker JVMs, and the runner's {@code UsageException}.
 */
@NullMarked
package org.ofi4j.conformance.diff;

import org.jspecify.annotations.NullMarked;
