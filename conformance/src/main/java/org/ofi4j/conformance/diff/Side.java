package org.ofi4j.conformance.diff;

import java.time.Duration;

/** One of the two targets. A run is begun and then fetched, so that both sides can work at once. */
interface Side extends AutoCloseable {
    String target();

    /** Its implementation and version. */
    String version();

    Terms terms();

    /** Begins a run, on domains that no run has used if {@code fresh}. */
    void begin(Plan plan, Duration patience, boolean fresh) throws InterruptedException;

    Trace result() throws InterruptedException;

    @Override
    void close();
}
