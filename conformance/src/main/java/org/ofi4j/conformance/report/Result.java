package org.ofi4j.conformance.report;

/**
 * One case on one target.
 *
 * @param target the target or pair, as the user wrote it
 * @param rule the rule's id, such as {@code SRX-3}
 * @param name the test method's name, and then its arguments if it has any
 * @param outcome how it ended
 * @param reason what was expected and seen, or why it was skipped; empty for a pass
 * @param detail a stack trace or native frames, or empty
 * @param rerun the command that runs this case again
 * @param seconds how long it took
 */
public record Result(
        String target,
        String rule,
        String name,
        Outcome outcome,
        String reason,
        String detail,
        String rerun,
        double seconds) {}
