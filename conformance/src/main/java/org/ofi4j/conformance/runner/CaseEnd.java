package org.ofi4j.conformance.runner;

import java.util.List;
import org.ofi4j.harness.ChildException;

/**
 * How a case has ended, before the known deviations are consulted.
 *
 * @param id JUnit's id of the case
 * @param reason what was expected and seen, why it was skipped, or the remarks of a pass
 * @param detail a stack trace or native frames, or empty
 */
record CaseEnd(String id, String name, Status status, String reason, String detail) {
    enum Status {
        PASSED,
        SKIPPED,
        STOPPED_BY_GUARD,
        FAILED,
        CRASHED,
        HUNG
    }

    /** The end of a case whose worker has crashed or hung. */
    static CaseEnd lost(String id, String name, String when, ChildException e) {
        Status status = e.isHang() ? Status.HUNG : Status.CRASHED;
        return new CaseEnd(id, name, status, when + e.reason(), CaseListener.withoutJUnitFrames(e.detail()));
    }

    static CaseEnd of(List<String> fields) {
        return new CaseEnd(fields.get(0), fields.get(1), Status.valueOf(fields.get(2)), fields.get(3), fields.get(4));
    }

    List<String> fields() {
        return List.of(id, name, status.name(), reason, detail);
    }

    boolean losesTheWorker() {
        return status == Status.CRASHED || status == Status.HUNG;
    }
}
