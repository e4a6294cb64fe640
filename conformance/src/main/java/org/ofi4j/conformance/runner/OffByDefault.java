package org.ofi4j.conformance.runner;

import java.util.Set;

/** The targets that open only with {@code guards=partial}. A command that tries every target gives them that key. */
public final class OffByDefault {
    private static final Set<String> TARGETS = Set.of("native:tcp", "native:shm");

    private OffByDefault() {}

    /** Whether a target without keys is one of them. */
    public static boolean includes(String target) {
        return TARGETS.contains(target);
    }

    /** A target without keys, in the form in which it opens. */
    public static String enabled(String target) {
        return includes(target) ? target + ",guards=partial" : target;
    }
}
