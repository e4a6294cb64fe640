package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command as a user calls it, with real worker JVMs and a provider that really crashes and hangs. */
@Timeout(120)
class ConformanceCommandTest {
    private static final String KNOWN =
            "{'rule':'SIZE-1','case':'unlucky','fabrics':['sample'],'versions':['9.10'],'what':'13 kills it'%s}";

    @TempDir
    Path folder;

    private Run run(String words, String... more) throws IOException {
        return Run.of(
                folder,
                Stream.concat(Stream.of(words.split(" ")), Stream.of(more)).toArray(String[]::new));
    }

    private Run runKnown(String words, String fields) throws IOException {
        return run(words, "--deviations", Run.deviations(folder, KNOWN.formatted(fields)));
    }

    private Run runPlain(String words, String... more) throws IOException {
        return run(words + " --deviations " + Run.deviations(folder, ""), more);
    }

    @Test
    void withoutATargetItRunsTheAvailableOnesAndExplainsTheOthers() throws IOException {
        Run run = runPlain("--rules size");

        assertThat(run.status()).as(run.err()).isZero();
        assertThat(run.out())
                .contains("missing:sample is unavailable: no sample device: plug one in")
                .containsPattern("rule +plain:sample\nSIZE-1 +pass 5\nSIZE-2 +skip\nSIZE-10 +pass\n")
                .endsWith("\n6 passed, 0 failed, 1 skipped\n");
        assertThat(run.err()).contains("SIZE  .s. 7 cases");
        assertThat(run.column("reason")).contains("the target lacks LUCK");
    }

    @Test
    void aFailureIsEscapedAndItsRerunCommandRunsJustThatCase() throws Exception {
        Run run = runPlain("--on plain:sample,accident=refuse --rules SIZE-1");

        assertThat(run.status()).isOne();
        assertThat(run.out())
                .contains("FAIL SIZE-1", "unlucky \\u001b[2J<size>")
                .doesNotContain("\u001b");
        String rerun = run.rows().get(2).get("rerun").asText();
        assertThat(run.out()).contains("rerun: " + rerun);
        Process shell = new ProcessBuilder("sh", "-c", rerun.replace("./ofi4j conformance", "printf '%s\\n'")).start();
        Run again = runPlain("--timeout 60", shell.inputReader().lines().toArray(String[]::new));
        assertThat(again.column("case")).containsExactly("size1_opensAQueue it's unlucky b");
        assertThat(again.column("outcome")).containsExactly("fail");
    }

    @Test
    void seedsShareAColumnAndAFailureNamesItsOwn() throws IOException {
        Run run = runPlain("--on plain:sample --rules SIZE-10 --seeds 3");

        assertThat(run.column("outcome")).containsExactly("pass", "fail", "pass");
        assertThat(run.out())
                .containsPattern("SIZE-10 +FAIL 1/3")
                .contains(
                        "size10_comesAfterTheOthers (seed 1)",
                        "--on plain:sample,seed=1 --rules SIZE-10 --case size10_comesAfterTheOthers\n");
    }

    @Test
    void aHaltIsTheResultOfOneCaseAndTheRestStillRun() throws IOException {
        Run run = runPlain("--on plain:sample,accident=halt --rules SIZE");

        assertThat(run.status()).isOne();
        assertThat(run.column("outcome")).containsExactly("pass", "fail", "fail", "fail", "pass", "skip", "pass");
        assertThat(run.column("reason").get(1)).isEqualTo("crashed: the JVM exited with status 7, after: last words");
    }

    @Test
    void aCrashNamesItsSignalAndFrameAndLeavesNoFile() throws IOException {
        Run run = runPlain("--on plain:sample,accident=segv --case *b");

        assertThat(run.column("reason")).singleElement().asString().startsWith("crashed: SIGSEGV in [libjvm.so");
        assertThat(run.column("detail").get(0)).contains("Native frames:");
        assertThat(new File(".").list()).noneMatch(name -> name.startsWith("hs_err") || name.startsWith("core"));
    }

    @Test
    void aHangSaysWhereAndItsWorkerIsKilled() throws IOException {
        Run run = runPlain("--on plain:sample,accident=hang --timeout 6 --case *b");

        assertThat(run.column("reason")).singleElement().asString().startsWith("hung: no end after 6 s");
        assertThat(run.column("detail").get(0)).contains("SampleProvider.meet");
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Test
    void aCrashWhileOpeningIsAFailure() throws IOException {
        Run run = runPlain("--on plain:sample,accident=open");

        assertThat(run.status()).isOne();
        assertThat(run.column("reason")).singleElement().asString().contains("opening", "status 9");
    }

    @Test
    void aKnownCrashIsADeviationAndIsNotRepeatedMoreThanTwice() throws IOException {
        Run run = runKnown("--on native:sample,accident=halt --rules SIZE-1", ",'symptom':'^crashed'");

        assertThat(run.status()).isZero();
        assertThat(run.column("outcome")).containsExactly("pass", "deviation", "deviation", "skip", "pass");
        assertThat(run.column("reason").get(3)).contains("--exhaustive", "13 kills it");
        assertThat(run.out()).endsWith("guard: 2\n2 passed, 0 failed, 1 skipped\n");
    }

    @Test
    void anExhaustiveRunOfAMixedPairMeetsEveryKnownCrash() throws IOException {
        Run run = runKnown("--on plain:sample+native:sample,accident=halt --rules SIZE-1 --exhaustive", "");

        assertThat(run.column("outcome")).containsExactly("pass", "deviation", "deviation", "deviation", "pass");
    }

    @Test
    void aDeviationThatStopsHappeningFailsTheRunUnlessCasesAreFilteredOut() throws IOException {
        Run run = runKnown("--on native:sample --rules SIZE-1", "");

        assertThat(run.status()).isOne();
        assertThat(run.out()).contains("expected the known deviation '13 kills it', but saw it in none of 3 cases");
        assertThat(runKnown("--on native:sample --case *b", "").status()).isZero();
    }

    @Test
    void aGuardMaySpareOnlyANativeTargetOrItsImitation() throws IOException {
        Run run = runPlain("--on native:sample --on plain:sample,profile=2.6 --on plain:sample --rules SPARE");

        assertThat(run.column("outcome")).containsExactly("deviation", "deviation", "fail");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
                    --rules SIZE-3 | unknown rule 'SIZE-3': that group has tests for SIZE-1, SIZE-2, SIZE-10
                    --rules NOPE | one of the groups SIZE, SPARE
                    --rules , | names no rule
                    --on nonsense | must begin with provider:fabric
                    --on no:such | unknown target no:such
                    --on plain:sample --on missing:sample | missing:sample is unavailable: no sample device
                    --on plain:sample,accident=x | accident must be one of
                    --on plain:sample+ | must begin with provider:fabric
                    --on a:b+a:b+a:b | more than two targets
                    --on java:efa+java:efa-direct | their fabrics differ
                    --case nothing | no case of these rules is named 'nothing'
                    --on plain:sample --case *nothing | no case of these rules is named
                    --html /no/such/folder/page.html | its folder does not exist
                    --junit . | it is a folder
                    --seeds 2 | needs --on
                    --seeds 2 --on plain:sample,seed=5 | take seed= out of
                    --timeout 0 | 1 second or more
                    --address 127.0.0.1 | --address needs --listen
                    --listen 0 | --json does not go with --listen
                    --connect 127.0.0.1:1 | --connect needs --on
                    --connect 127.0.0.1 --on plain:sample | is not HOST:PORT
                    """)
    void aWrongCallNamesItsCauseAndRunsNothing(String words, String cause) throws IOException {
        Run run = runPlain(words);

        assertThat(run.status()).isEqualTo(2);
        assertThat(run.err()).contains(cause).doesNotContain("\tat ", " cases, ");
        assertThat(folder.resolve("results.json")).doesNotExist();
    }
}
