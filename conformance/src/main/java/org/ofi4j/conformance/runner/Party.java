package org.ofi4j.conformance.runner;

import java.util.List;
import org.ofi4j.spi.Target;

/** One side of a run, as it described itself when it was opened. */
record Party(Target target, String version, String ioPath, List<String> quirks, boolean tested) {
    /** Whether libfabric is behind it. Only such a target has known deviations. */
    boolean isNative() {
        return target.provider().equals("native") || target.provider().equals("soft");
    }

    /** Whether a guard may spare it a case. The Java provider has guards only to imitate the bridge. */
    boolean mayBeSpared() {
        return isNative() || target.value("profile", "full").equals("2.6");
    }
}
