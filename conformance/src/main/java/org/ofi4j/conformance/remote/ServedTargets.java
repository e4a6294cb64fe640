package org.ofi4j.conformance.remote;

import java.util.List;
import java.util.stream.Stream;
import org.ofi4j.spi.Target;

/** The targets that an agent opens for its clients. With an empty list, it opens any. */
record ServedTargets(List<String> served) {

    /** What a client asks for, with the keys of the served target that it left out. */
    Target complete(String asked) {
        Target target = Target.parse(asked);
        if (served.isEmpty() || served.contains(asked)) {
            return target;
        }
        for (String text : served) {
            if (Target.parse(text).name().equals(target.name())) {
                StringBuilder whole = new StringBuilder(asked);
                Stream.of(text.split(","))
                        .skip(1)
                        .filter(pair ->
                                target.value(pair.split("=", 2)[0].strip(), "").isEmpty())
                        .forEach(pair -> whole.append(',').append(pair));
                return Target.parse(whole.toString());
            }
        }
        throw new IllegalArgumentException("the agent serves " + String.join(" and ", served) + ", not " + asked);
    }
}
