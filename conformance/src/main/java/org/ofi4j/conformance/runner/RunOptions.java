package org.ofi4j.conformance.runner;

import java.time.Duration;
import java.util.List;

/**
 * What to run on each pairing.
 *
 * @param only the name of the cases to run, or empty for all
 * @param timeout how long a case may take before it counts as hung
 * @param exhaustive whether to run all cases of a test that is known to crash or hang
 * @param seeds how many seeds to run with, from 0; with none, the targets run as they are
 */
record RunOptions(
        List<RuleTest> tests,
        String only,
        List<Deviation> deviations,
        Duration timeout,
        boolean exhaustive,
        int seeds) {}
