package org.ofi4j;

/**
 * What a {@link Domain} counts: events since it opened, and from {@link #OUTSTANDING_OPERATIONS} on, what it holds now.
 * Threads: it is immutable.
 */
public enum Statistic {
    /** Operations accepted. */
    POSTS("Operations accepted"),
    /** Posts that found no room. */
    REFUSED_POSTS("Posts that found no room"),
    /** Successes that the provider reported. */
    COMPLETIONS("Successes that the provider reported"),
    /** Failures, timeouts included. */
    ERRORS("Failures, timeouts included"),
    /** Transmits that {@link DomainOptions#transmitTimeout(java.time.Duration)} ended. */
    TIMEOUTS("Transmits that the transmit timeout ended"),
    /** Warnings because of {@link DomainOptions#stallThreshold(java.time.Duration)}. */
    STALLS("Stalls logged"),
    /** Entries for transmits that a timeout or a peer's failure had ended. No listener sees them. */
    LATE_COMPLETIONS("Hidden entries for transmits that had timed out, or whose peer had failed"),
    /** Operations dropped by their endpoint's close. */
    DISCARDS("Operations dropped by their endpoint's close"),
    /** Entries that the provider gave for a closed endpoint. No listener sees them. */
    COMPLETIONS_AFTER_CLOSE("Hidden entries for closed endpoints"),
    /** Entries that the provider gave for an operation that had ended, or for none. No listener sees them. */
    DUPLICATE_COMPLETIONS("Hidden entries for operations that had ended, or for none"),
    /** How many {@link Domain#outstanding()} would list now. */
    OUTSTANDING_OPERATIONS("Operations outstanding now"),
    /** Endpoints that are open now. */
    ENDPOINTS("Endpoints open now"),
    /** Regions that are not {@linkplain Region#isReleased() released} yet. */
    REGIONS("Regions not released yet"),
    /** The sum of those regions' sizes. */
    REGION_BYTES("Bytes in regions not released yet");

    private final String description;

    Statistic(String description) {
        this.description = description;
    }

    /** What it counts, in a few words, such as for a metric's help text. */
    public String description() {
        return description;
    }
}
