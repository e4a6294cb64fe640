package org.ofi4j.conformance.runner;

import java.util.List;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.spi.Target;

/** One side of a run, as it described itself when it was opened. */
record TargetInfo(Target target, String version, String ioPath, List<String> quirks, boolean tested) {
    /** From a worker's answer. */
    static TargetInfo of(Target target, ChildMessage opened) {
        List<String> quirks = List.of(opened.field(2).split(" "));
        return new TargetInfo(target, opened.field(0), opened.field(1), quirks, Boolean.parseBoolean(opened.field(3)));
    }

    /** Whether libfabric is behind a target. Only such a target has known deviations. */
    static boolean isNative(Target target) {
        return target.provider().equals("native") || target.provider().equals("soft");
    }

    /** Whether a guard may stop a case. The Java provider has guards only to imitate the bridge. */
    boolean mayHaveGuards() {
        return isNative(target) || target.value("profile", "full").equals("2.6");
    }

    String description() {
        return version + (tested ? "" : " (untested)") + " over " + ioPath;
    }
}
