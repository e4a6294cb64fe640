package org.ofi4j.conformance.runner;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A line between the runner and its worker. Its fields are in Base64, so that no provider's text can break it. */
public record Note(Kind kind, List<String> fields) {
    private static final String MARK = "@ofi4j ";
    private static final int LONGEST_FIELD = 16_384;

    /** What a note says. The fields are named in the comments. */
    public enum Kind {
        /** To the worker: target, agent. Open and close it. */
        PROBE,
        /** To the worker: name, value. A JUnit configuration parameter. */
        CONFIGURE,
        /** To the worker: name. Run only the cases with this name. */
        ONLY,
        /** To the worker: id. That case already has a result. */
        OMIT,
        /** To the worker: pattern, reason. Skip the next test's cases that match. */
        AVOID,
        /** To the worker: selector. Run this test method. */
        RUN,
        /** To the worker of a diff: terms, patience, whether on fresh domains, and the lines of a scenario. */
        PLAY,
        /** To the worker: say where the case is stuck. */
        WHERE,
        /** To the worker: exit. */
        QUIT,
        /** To the runner: version, I/O path, quirks and whether it is tested; or for a diff, version and terms. */
        OPENED,
        /** To the runner: cause. */
        UNAVAILABLE,
        /** To the runner: id, name. */
        STARTED,
        /** To the runner: id, name, {@link Ending}, reason, detail. */
        ENDED,
        /** To the runner: the test method is done. */
        RAN,
        /** To the parent of a diff: the facts of a trace. */
        PLAYED,
        /** To the runner: stack trace. */
        STACK,
        /** Never sent: the worker's output has ended. */
        GONE
    }

    /** A note with these fields. */
    public static Note of(Kind kind, String... fields) {
        return new Note(kind, List.of(fields));
    }

    /** The note in a line, or null if the line is something that native code printed. */
    static @Nullable Note parse(String line) {
        int start = line.indexOf(MARK);
        if (start < 0) {
            return null;
        }
        List<String> words = List.of(line.substring(start + MARK.length()).split(" ", -1));
        try {
            return new Note(
                    Kind.valueOf(words.get(0)),
                    words.stream()
                            .skip(1)
                            .map(word -> new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8))
                            .toList());
        } catch (IllegalArgumentException e) {
            return null; // A crash cut it short.
        }
    }

    /** A field, or the empty string if it has no such one. */
    public String field(int index) {
        return index < fields.size() ? fields.get(index) : "";
    }

    /** The line, with each field cut to 16,384 characters. */
    String line() {
        StringBuilder line = new StringBuilder(MARK).append(kind);
        for (String field : fields) {
            String cut = field.length() > LONGEST_FIELD ? field.substring(0, LONGEST_FIELD) + "..." : field;
            line.append(' ').append(Base64.getEncoder().encodeToString(cut.getBytes(StandardCharsets.UTF_8)));
        }
        return line.append('\n').toString();
    }
}
