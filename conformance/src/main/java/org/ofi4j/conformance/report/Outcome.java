package org.ofi4j.conformance.report;

import java.util.Locale;

/** How a case ended. A later constant outweighs an earlier one when a rule's cases are summed up. */
public enum Outcome {
    /** The target lacks what the case needs. */
    SKIP,
    /** The target kept the rule. */
    PASS,
    /** The target broke the rule in a known way, or a guard spared it the case. */
    DEVIATION,
    /** The target broke the rule, crashed or hung. */
    FAIL;

    /** Its name in reports. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
