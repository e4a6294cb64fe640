package org.ofi4j.conformance.diff;

import java.io.Serializable;
import java.time.Duration;

/** One of the two targets. A run is begun and then fetched, so that both sides can work at once. */
interface DiffTarget extends AutoCloseable {
    /** An open target, with its implementation and version. */
    record Info(String target, String version, Supported supported) implements Serializable {
        @Override
        public String toString() {
            return target + " (" + version + ")";
        }
    }

    Info info();

    /** Begins a run, on domains that no run has used if {@code fresh}. */
    void begin(Plan plan, Duration timeout, boolean fresh) throws InterruptedException;

    Trace result() throws InterruptedException;

    @Override
    void close();
}
