package org.ofi4j;

/** What a {@link Domain} counts. */
public enum Statistic {
    /** Operations accepted. */
    POSTS,
    /** Posts that found no room. */
    REFUSED_POSTS,
    /** Successes that the provider reported. */
    COMPLETIONS,
    /** Failures, timeouts included. */
    ERRORS,
    /** Transmits that {@link DomainOptions#transmitTimeout(java.time.Duration)} ended. */
    TIMEOUTS,
    /** Entries that the provider gave for a transmit that had timed out. No listener sees them. */
    LATE_COMPLETIONS,
    /** Operations dropped by their endpoint's close. */
    DISCARDS,
    /** Entries that the provider gave for a closed endpoint. No listener sees them. */
    COMPLETIONS_AFTER_CLOSE,
    /** Entries that the provider gave for an operation that had ended, or for none. No listener sees them. */
    DUPLICATE_COMPLETIONS
}
