package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A difference that is libfabric's, with a scenario that shows it.
 *
 * @param name its scenario's file, without the extension
 * @param versions of libfabric, such as 2.6
 * @param target a pattern to find in the name of the target that shows it
 * @param when lists of words: the difference can show where a step answers to all words of one list
 * @param symptom a pattern to find in that target's differing facts
 */
record KnownDifference(
        String name, List<String> versions, String target, List<String> when, String symptom, String what) {
    static List<KnownDifference> all() {
        try {
            return List.of(new ObjectMapper().readValue(resource("known.json"), KnownDifference[].class));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(KnownDifference.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Scenario scenario() {
        return ScenarioReader.parse(resource(name + ".scenario"));
    }

    List<List<String>> situations() {
        return when.stream().map(words -> List.of(words.split(" "))).toList();
    }

    boolean concerns(DiffTarget side) {
        String version = side.info().version() + ".";
        return versions.stream().anyMatch(prefix -> version.startsWith("libfabric " + prefix + "."))
                && Pattern.compile(target).matcher(side.info().target()).find();
    }

    /** Runs its plan, and takes the time for a proof only if the outcome is not the known one. */
    Comparison replay(Differ differ, Plan plan) throws InterruptedException {
        Comparison comparison = differ.compare(plan, Differ.SHORT_TIMEOUT, true);
        return explains(differ, comparison) ? comparison : differ.prove(plan);
    }

    /** Whether libfabric shows this symptom in this situation, and a target that it does not concern has no fault. */
    boolean explains(Differ differ, Comparison comparison) {
        Set<Trace.Subject> differences = comparison.differences();
        boolean shown = false;
        for (DiffTarget side : List.of(differ.a(), differ.b())) {
            Trace trace = side.equals(differ.a()) ? comparison.a() : comparison.b();
            if (concerns(side)) {
                String facts = differences.stream()
                        .map(subject -> subject.facet() + ": " + trace.get(subject))
                        .collect(Collectors.joining("\n"));
                shown |= Pattern.compile(symptom, Pattern.MULTILINE)
                        .matcher(facts)
                        .find();
            } else if (trace.subjects().stream().anyMatch(trace::isFault)) {
                return false;
            }
        }
        return shown && situations().stream().anyMatch(comparison.plan()::has);
    }
}
