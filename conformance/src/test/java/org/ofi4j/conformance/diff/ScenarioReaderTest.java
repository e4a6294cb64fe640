package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScenarioReaderTest {
    private static final String PLAIN = "ofi4j-scenario 1\nopen a1 no-retry\nsend s1 a1 b1 size=4k+8 tag=255 more\n";

    @TempDir
    Path folder;

    @Test
    void aFileOfVersion1OpensAndRuns() throws Exception {
        Scenario scenario = ScenarioReader.read(
                Path.of(getClass().getResource("version-1.scenario").toURI()));
        assertThat(scenario.steps().stream().map(Step::verb)).containsOnly(Verb.values());
        try (LocalTarget a = new LocalTarget("sim:efa,seed=1");
                LocalTarget b = new LocalTarget("sim:efa,seed=2")) {
            Differ differ = new Differ(a, b);
            Comparison comparison = differ.prove(Planner.plan(scenario, differ.supported()));
            assertThat(comparison.summary()).isEmpty();
            assertThat(comparison.a().get(new Trace.Subject(5, "entry")))
                    .startsWith("receive ok length=4104 tag=17 data=7 peer=a1");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ofi4j-scenario 1\r\nopen a1 no-retry\r\nsend s1 a1 b1 size=4k+8 tag=255 more\r\n",
                "ofi4j-scenario 1\ropen a1 no-retry\rsend s1 a1 b1 size=4096+8b tag=255 more",
                "\ufeff# größer\n\nofi4j-scenario 1 #\n \nopen a1 no_retry\nsend s1 a1 b1 more tag=0xff size=4KiB+8",
                "OFI4J-Scenario 1\nOPEN A1 No-Retry\nSend S1 A1 B1 SIZE=4K+8 Tag=0XFF MORE\n",
                "ofi4j-scenario\t1\n\topen\u00a0a1  no-retry \nsend s1 a1 b1 size = 4 KiB + 8 tag=255 more\n\n"
            })
    void readsWhatPeopleType(String text) {
        assertThat(ScenarioReader.parse(text).text()).isEqualTo(PLAIN);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsAFileWithAByteOrderMark(String encoding) throws IOException {
        Path file = Files.write(folder.resolve("s"), ("\ufeff" + PLAIN).getBytes(encoding));
        assertThat(ScenarioReader.read(file).text()).isEqualTo(PLAIN);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    sned s1 a1 b1                  | unknown step 'sned'
                    send s1 a1                     | PEER is missing
                    send s1 a1 size=4              | PEER is missing
                    send s1 a1 c1                  | not 'c1'
                    send 1s a1 b1                  | not '1s'
                    region m1 c                    | a domain is a or b
                    send s1 a1 b1 multi            | unknown option 'multi'
                    send s1 a1 b1 size             | size needs a value
                    send s1 a1 b1 more=1           | more takes no value
                    send s1 a1 b1 tag=1 tag=1      | tag is given twice
                    send s1 a1 b1 size=4kB         | '4kb' is not a size
                    send s1 a1 b1 size=1.5k        | '1.5k' is not a size
                    send s1 a1 b1 size=4,096       | '4,096' is not a size
                    send s1 a1 b1 size=-1          | '-1' is not a size
                    send s1 a1 b1 size=5m          | at most 4MiB
                    send s1 a1 b1 size=1+1+1+1+1   | at most 4 segments
                    send s1 a1 b1 data=0x100000000 | from 0 to 4294967295
                    send s1 a1 b1 tag=9999999999999999999 | tag must be a whole number
                    atomic x1 a1 b1 m1 op=plus     | op must be one of min
                    send s1 a1 b1 size=\uff14      | U+FF14
                    """)
    void refusesAStepWithItsLineAndCause(String step, String cause) {
        assertThatThrownBy(() -> ScenarioReader.parse("ofi4j-scenario 1\n\n# two lines on\n" + step))
                .isInstanceOf(BadScenario.class)
                .hasMessageStartingWith("line 4: ")
                .hasMessageContaining(cause);
    }

    @Test
    void refusesAWrongOrMissingBeginning() {
        assertThatThrownBy(() -> ScenarioReader.parse("")).hasMessageContaining("line 1: it lacks the first line");
        assertThatThrownBy(() -> ScenarioReader.parse("open a1")).hasMessageContaining("line 1: a scenario begins");
        assertThatThrownBy(() -> ScenarioReader.parse("ofi4j-scenario 1")).hasMessageContaining("no step");
        assertThatThrownBy(() -> ScenarioReader.parse("ofi4j-scenario 2\nopen a1"))
                .hasMessageContaining("line 1: this release reads version 1");
    }

    @Test
    void refusesWhatIsTooLong() throws IOException {
        assertThatThrownBy(() -> Call.steps("settle;".repeat(201))).hasMessageContaining("line 202: ");
        Path file = Files.write(folder.resolve("s"), new byte[1 << 20]);
        assertThatThrownBy(() -> ScenarioReader.read(file)).hasMessageContaining("at most 256 KiB");
    }

    @Test
    void damagedTextIsPlannedOrRefusedWithALine() throws Exception {
        byte[] good = Files.readAllBytes(
                Path.of(getClass().getResource("version-1.scenario").toURI()));
        Supported supported = Call.supportedBy("sim:efa");
        Random random = new Random(1);
        int refused = 0;
        for (int i = 0; i < 3000; i++) {
            byte[] damaged = good.clone();
            damaged[random.nextInt(good.length)] =
                    i % 4 == 0 ? (byte) random.nextInt() : good[random.nextInt(good.length)];
            try {
                Planner.plan(ScenarioReader.parse(new String(damaged, StandardCharsets.UTF_8)), supported);
            } catch (BadScenario e) {
                assertThat(e).hasMessageMatching("line \\d+: .+");
                refused++;
            }
        }
        assertThat(refused).isBetween(1500, 2999);
    }
}
