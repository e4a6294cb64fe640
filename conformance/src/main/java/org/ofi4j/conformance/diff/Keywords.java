package org.ofi4j.conformance.diff;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Constants as a scenario spells them: lower case, with hyphens. */
final class Keywords {
    private Keywords() {}

    static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static List<String> all(Enum<?>[] constants) {
        return Stream.of(constants).map(Keywords::of).toList();
    }
}
