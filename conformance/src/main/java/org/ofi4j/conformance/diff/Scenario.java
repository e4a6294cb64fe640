package org.ofi4j.conformance.diff;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/** Steps, which are the same on any target. */
record Scenario(List<Step> steps) implements Serializable {
    static final String HEADER = "ofi4j-scenario";
    static final int VERSION = 1;
    static final int MAX_STEPS = 200;

    Scenario {
        steps = List.copyOf(steps);
    }

    /** The text of its file, with comments after the first line. */
    String text(String... comments) {
        StringBuilder text = new StringBuilder(HEADER + " " + VERSION + "\n");
        Stream.of(comments).flatMap(String::lines).forEach(line -> text.append("# " + line + "\n"));
        steps.forEach(step -> text.append(step).append('\n'));
        return text.toString();
    }
}
