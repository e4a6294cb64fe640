package org.ofi4j.conformance.diff;

import java.time.Duration;

/** One of the two targets. A run is begun and then fetched, so that both sides can work at once. */
interface DiffTarget extends AutoCloseable {
    String target();

    /** Its implementation and version. */
    String version();

    Supported supported();

    /** Begins a run, on domains that no run has used if {@code fresh}. */
    void begin(Plan plan, Duration timeout, boolean fresh) throws InterruptedException;

    Trace result() throws InterruptedException;

    @Override
    void close();
}
