package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
class DiffCommandTest {
    private static final String SOUND = "sim:efa-direct";

    @TempDir
    Path folder;

    private static String unlucky(String accident) {
        return "plain:sample,accident=" + accident + ",size=" + RunResources.QUEUE_SIZE;
    }

    private String file(String steps) throws IOException {
        return Files.writeString(folder.resolve("file"), Call.steps(steps).text())
                .toString();
    }

    @Test
    void targetsThatAgreeEndWith0() {
        Call call = Call.of("--on", "java:efa", "--on", "sim:efa", "--cases", "40", "--save", folder.toString());
        assertThat(call.out()).contains("40 scenarios from seed 0", "0 unexplained");
        assertThat(call.status()).isZero();
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aReceiveMayFailOrStayOnceItsSenderHasClosed() throws IOException {
        String steps = "open a1;open b1 counters;receive r1 b1 from=a1;close a1;send s1 b1 a1;wait b1;cancel r1";
        Call call = Call.of("--on", "java:efa", "--on", "sim:efa", "--replay", file(steps));
        assertThat(call.status()).as(call.out()).isZero();
    }

    @Test
    void aDifferenceIsSavedWithTheCommandThatReplaysIt() {
        String faulty = "faulty:efa,sim=1,bug=SendsOneSegment";
        Call search = Call.of("--on", "sim:efa", "--on", faulty, "--findings", "1", "--save", folder.toString());
        assertThat(search.status()).isEqualTo(1);
        Matcher command = Pattern.compile("Replay it: ofi4j diff (.*)").matcher(search.out());
        assertThat(command.find()).as(search.out()).isTrue();

        Call replay = Call.of(command.group(1).split(" ", -1));
        assertThat(replay.status()).isEqualTo(1);
        assertThat(replay.out())
                .containsPattern("\\d send s\\d+ .*size=\\w+\\+")
                .contains("* entry");
    }

    @Test
    void aDifferenceThatHappensOnlyOnceIsSavedAndEndsWith1() throws IOException {
        String faulty = "faulty:efa,sim=1,once=SendsOneSegment";

        Call call = Call.of("--on", "sim:efa", "--on", faulty, "--findings", "1", "--save", folder.toString());

        assertThat(call.out())
                .contains("which did not repeat", "A target has a race", "0 unexplained, 0 known, 1 unconfirmed");
        assertThat(call.status()).isEqualTo(1);
        Matcher saved = Pattern.compile("--replay (.*)").matcher(call.out());
        assertThat(saved.find()).as(call.out()).isTrue();
        Call replay =
                Call.of("--on", "sim:efa", "--on", "faulty:efa,sim=1,bug=SendsOneSegment", "--replay", saved.group(1));
        assertThat(replay.out()).as("the saved scenario, with a bug that stays").contains("The targets differ");
    }

    @Test
    void aCrashIsAFindingAndTheRunGoesOn() {
        Call call = Call.of("--on", SOUND, "--on", unlucky("segv"), "--cases", "2", "--save", folder.toString());
        assertThat(call.out()).contains("crashed: SIGSEGV", "steps to 1:", "2 scenarios", "2 unexplained");
        assertThat(call.status()).isEqualTo(1);
    }

    @Test
    void aHangIsAFindingWithItsStack() throws IOException {
        Call call = Call.of("--on", unlucky("hang"), "--on", SOUND, "--timeout", "5", "--replay", file("open a1"));
        assertThat(call.out()).contains("hung: no end after 5 s", "CompletableFuture");
        assertThat(call.status()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    --on sim:efa                                     | name two targets
                    --on sim:efa --on sim:efa --cases 0              | --cases must be at least 1
                    --on sim:efa --on sim:efa --replay none          | cannot read none: there is no such file
                    --on sim:efa --on sim:efa --replay none --seed 1 | --seed does not go with --replay
                    --on sim:efa --on missing:sample                 | missing:sample is unavailable: no sample device
                    --on efa --on sim:efa                            | wrong target 'efa'
                    """)
    void aWrongCallEndsWith2(String arguments, String cause) {
        Call call = Call.of(arguments.split(" ", -1));
        assertThat(call.err()).startsWith("ofi4j diff: ").contains(cause).hasLineCount(1);
        assertThat(call.status()).isEqualTo(2);
    }

    @Test
    void aFileThatTheTargetsCannotRunEndsWith2() throws IOException {
        Call call = Call.of("--on", "sim:efa", "--on", SOUND, "--replay", file("open a1;peek p1 a1"));
        assertThat(call.err()).contains("file, line 3: it needs TAGGED");
        assertThat(call.status()).isEqualTo(2);
    }
}
