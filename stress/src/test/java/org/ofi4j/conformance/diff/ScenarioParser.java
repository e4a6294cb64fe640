package org.ofi4j.conformance.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Lets the fuzzers reach the reader of scenario files, and the planner that checks what it has read. */
public final class ScenarioParser {
    private static final List<Supported> TERMS = List.of(supportedBy("sim:efa"), supportedBy("sim:efa-direct"));

    private ScenarioParser() {}

    private static Supported supportedBy(String target) {
        try (LocalTarget local = new LocalTarget(target)) {
            return local.info().supported();
        }
    }

    /** The scenarios of the known differences. */
    public static List<byte[]> samples() {
        Path folder =
                Path.of(System.getProperty("ofi4j.root"), "conformance/src/main/resources/org/ofi4j/conformance/diff");
        try (Stream<Path> files = Files.list(folder).sorted()) {
            List<byte[]> samples = new ArrayList<>();
            for (Path file :
                    files.filter(file -> file.toString().endsWith(".scenario")).toList()) {
                samples.add(Files.readString(file).replaceAll("(?m)^#.*\n", "").getBytes(UTF_8));
            }
            return samples;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void play(byte[] input) {
        Scenario scenario;
        try {
            scenario = ScenarioReader.parse(new String(input, UTF_8));
        } catch (BadScenario e) {
            assertThat(e.getMessage()).startsWith("line ");
            return;
        }
        assertThat(ScenarioReader.parse(scenario.text()).text()).isEqualTo(scenario.text());
        for (Supported supported : TERMS) {
            try {
                Planner.plan(scenario, supported);
            } catch (BadScenario e) {
                assertThat(e.getMessage()).isNotBlank();
            }
        }
    }
}
