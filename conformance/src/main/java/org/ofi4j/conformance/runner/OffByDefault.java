package org.ofi4j.conformance.runner;

import java.util.List;
import java.util.Set;
import org.ofi4j.Domain;

/** The targets that open only with {@code guards=partial}. A command that tries every target gives them that key. */
public final class OffByDefault {
    private static final Set<String> TARGETS = Set.of("native:tcp", "native:shm");

    private OffByDefault() {}

    /** The targets of the providers on the class path, each in the form in which it opens. */
    public static List<String> everyTarget() {
        return Domain.targets().stream().map(OffByDefault::enabled).toList();
    }

    /** A target without keys, in the form in which it opens. */
    public static String enabled(String target) {
        return TARGETS.contains(target) ? target + ",guards=partial" : target;
    }
}
