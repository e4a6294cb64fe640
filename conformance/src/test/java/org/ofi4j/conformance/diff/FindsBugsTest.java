package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.conformance.faulty.Bug;
import org.ofi4j.conformance.faulty.FaultyProvider;

/** Proof that a search can fail: it finds the bug of each faulty provider, and shrinks it to a few steps. */
@Timeout(60)
class FindsBugsTest {
    /** The bugs that show in no completion, call result or byte of a scenario, and why. */
    private static final Map<String, String> UNSEEN = Map.of(
            "LeaksItsPacketPool", "it shows only in the heap",
            "SpinsInAwait", "it shows only in CPU time",
            "PromisesOrder", "it shows only in the capabilities, and a scenario uses what both targets offer",
            "DeliversPartOfAMessage", "no scenario closes a sender inside a message",
            "LosesItsPagesToAChild", "no scenario starts a process");

    /** No scenario lists adapters or has device memory. */
    private static final String UNSEEN_GROUPS = "(ADAPTER|HMEM)-.*";

    @TempDir
    Path folder;

    static Stream<String> bugs() {
        assertThat(FaultyProvider.bugs()).containsKeys(UNSEEN.keySet().toArray(String[]::new));
        return FaultyProvider.bugs().keySet().stream()
                .filter(name -> !UNSEEN.containsKey(name))
                .filter(name -> !bug(name).rule().matches(UNSEEN_GROUPS))
                .sorted();
    }

    private static Bug bug(String name) {
        return FaultyProvider.bugs().get(name).getAnnotation(Bug.class);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("bugs")
    void findsAndShrinks(String bug) throws Exception {
        String fabric = bug(bug).fabric();
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        try (LocalTarget sound = new LocalTarget("sim:" + fabric + ",seed=1");
                LocalTarget faulty = new LocalTarget("faulty:" + fabric + ",sim=2,bug=" + bug);
                LocalTarget mended = new LocalTarget("faulty:" + fabric + ",sim=3,bug=none")) {
            Differ differ = new Differ(sound, faulty);
            assertThat(new Search(differ, List.of(), out, folder).run(0, 500, 1, out))
                    .as("all is well")
                    .isFalse();

            Scenario saved;
            try (Stream<Path> files = Files.list(folder)) {
                saved = ScenarioReader.read(files.findFirst().orElseThrow());
            }
            assertThat(saved.steps()).as(text.toString()).hasSizeBetween(1, 10);
            Plan plan = Planner.plan(saved, differ.supported());
            assertThat(differ.prove(plan).differs()).as("with the bug").isTrue();
            assertThat(new Differ(sound, mended).prove(plan).summary())
                    .as("without the bug")
                    .isEmpty();
        }
    }
}
