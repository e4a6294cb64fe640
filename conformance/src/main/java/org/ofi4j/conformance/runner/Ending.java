package org.ofi4j.conformance.runner;

/** What happened to a case, before the known deviations are consulted. */
public enum Ending {
    PASSED,
    SKIPPED,
    SPARED,
    FAILED,
    CRASHED,
    HUNG;

    boolean costsTheWorker() {
        return this == CRASHED || this == HUNG;
    }
}
