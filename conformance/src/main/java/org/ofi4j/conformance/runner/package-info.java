/**
 * The command {@code ofi4j conformance}. It runs each target's cases in a worker JVM, so that a crash or a hang is the
 * result of one case, and holds the results against the known deviations. It finds the rules by reflection, and calls
 * the API, the harness, the fixture's {@code StoppedByGuard}, the agent and the reports.
 */
@NullMarked
package org.ofi4j.conformance.runner;

import org.jspecify.annotations.NullMarked;
