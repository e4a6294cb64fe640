package org.ofi4j.conformance.runner;

import java.io.Serializable;
import java.util.stream.Collectors;
import org.ofi4j.harness.ChildException;

/**
 * How a case has ended, before the known deviations are consulted.
 *
 * @param id JUnit's id of the case
 * @param reason what was expected and seen, why it was skipped, or the remarks of a pass
 * @param detail a stack trace or native frames, or empty
 */
record CaseEnd(String id, String name, Status status, String reason, String detail) implements Serializable {
    private static final int MAX_TEXT_CHARS = 16_384;

    enum Status {
        PASSED,
        SKIPPED,
        STOPPED_BY_GUARD,
        FAILED,
        CRASHED,
        HUNG
    }

    CaseEnd {
        reason = reason.substring(0, Math.min(reason.length(), MAX_TEXT_CHARS));
        detail = detail.substring(0, Math.min(detail.length(), MAX_TEXT_CHARS));
    }

    /** The end of a case whose worker has crashed or hung. */
    static CaseEnd lost(String id, String name, String when, ChildException e) {
        Status status = e.isHang() ? Status.HUNG : Status.CRASHED;
        return new CaseEnd(id, name, status, when + e.reason(), withoutJUnitFrames(e.detail()));
    }

    boolean losesTheWorker() {
        return status == Status.CRASHED || status == Status.HUNG;
    }

    /** A stack trace without the frames of JUnit and of the JDK's collections and reflection, which it calls. */
    static String withoutJUnitFrames(String trace) {
        return trace.lines()
                .filter(line -> !line.matches(
                        "\\s*at (org\\.junit|(java\\.base[^/]*/)?(java\\.util\\.(?!conc)|[\\w.]*reflect)).*"))
                .collect(Collectors.joining("\n"));
    }
}
