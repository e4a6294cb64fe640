package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.conformance.report.Outcome;
import org.ofi4j.conformance.runner.CaseEnd.Status;
import org.ofi4j.spi.Target;

/** Which targets an entry applies to, and which files are refused. */
class DeviationsTest {
    private static final RuleCatalog SAMPLES = RuleCatalog.of(Run.SAMPLES);
    private static final String ENTRY = "{'rule':'SIZE-1','fabrics':['efa'],'versions':['2.6'],'what':'it breaks'%s}";

    @TempDir
    Path folder;

    private List<Deviation> read(String entries) throws IOException {
        return Deviations.from(Path.of(Run.deviations(folder, entries)), SAMPLES);
    }

    private DeviationTracker tracker(String on, String version, String fields) throws IOException {
        TargetPair pair = TargetPair.parse(on, "");
        TargetInfo a = new TargetInfo(pair.a(), "libfabric " + version, "", List.of("LEAKS"), !version.equals("2.7"));
        TargetInfo b = new TargetInfo(pair.b(), "libfabric " + version, "", List.of("LEAKS"), !version.equals("2.7"));
        return new DeviationTracker(pair, a, b, read(ENTRY.formatted(fields)));
    }

    private static Outcome classify(DeviationTracker tracker, Status status) {
        CaseEnd end = new CaseEnd("id", "size1_opensAQueue last", status, "saw EINVAL", "");
        return tracker.classify(SAMPLES.tests().get(0), end, 0).outcome();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
                    soft:efa; 2.6.0; ""; DEVIATION
                    native:efa; 2.6; ""; DEVIATION
                    soft:efa; 2.60; ""; FAIL
                    soft:efa; 2.7; ""; FAIL
                    soft:efa-direct; 2.6; ""; FAIL
                    java:efa; 2.6; ""; FAIL
                    java:efa,profile=2.6; 2.6; ""; FAIL
                    sim:efa; 2.6; ""; FAIL
                    java:efa+soft:efa; 2.6; ""; DEVIATION
                    java:efa+soft:efa; 2.6; ,'party':'B'; DEVIATION
                    java:efa+soft:efa; 2.6; ,'party':'A'; FAIL
                    soft:efa; 2.6; ,'when':{'guards':'off'}; FAIL
                    soft:efa; 2.6; ,'when':{'guards':'on'}; DEVIATION
                    soft:efa,guards=off; 2.6; ,'when':{'guards':'off'}; DEVIATION
                    soft:efa,rdma=none; 2.6; ,'when':{'rdma':'read|none'}; DEVIATION
                    soft:efa; 2.6; ,'quirk':'LEAKS'; DEVIATION
                    soft:efa; 2.6; ,'quirk':'HANGS'; FAIL
                    soft:efa; 2.6; ,'case':'first'; FAIL
                    soft:efa; 2.6; ,'case':' open'; FAIL
                    soft:efa; 2.6; ,'symptom':'EINVAL'; DEVIATION
                    soft:efa; 2.6; ,'symptom':'crashed'; FAIL
                    """)
    void anEntryExcusesOnlyWhatItDescribes(String on, String version, String fields, Outcome expected)
            throws IOException {
        assertThat(classify(tracker(on, version, fields), Status.FAILED)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"false, PASSED, 1", "true, PASSED, 0", "false, SKIPPED, 0", "false, HUNG, 0"})
    void anEntryIsStaleIfItsCasesPassAndItIsNoRace(boolean race, Status ending, int stale) throws IOException {
        DeviationTracker tracker = tracker("soft:efa", "2.6", ",'race':" + race);
        classify(tracker, ending);

        assertThat(tracker.stale()).hasSize(stale);
    }

    @ParameterizedTest
    @CsvSource({"true, 1", "false, 0"})
    void aQuirkAloneSaysWhereAnEntryHoldsAndIsStaleOnlyOnATestedRelease(boolean tested, int stale) throws IOException {
        TargetInfo soft = new TargetInfo(Target.parse("soft:efa"), "libfabric 9.1", "", List.of("LEAKS"), tested);
        List<Deviation> known = read("{'rule':'SIZE-1','quirk':'LEAKS','what':'it breaks'}");
        DeviationTracker failing = new DeviationTracker(TargetPair.parse("soft:efa", ""), soft, soft, known);
        DeviationTracker passing = new DeviationTracker(TargetPair.parse("soft:efa", ""), soft, soft, known);
        classify(passing, Status.PASSED);

        assertThat(classify(failing, Status.FAILED)).isEqualTo(Outcome.DEVIATION);
        assertThat(passing.stale()).hasSize(stale);
    }

    @Test
    void anEntryIsNotStaleIfAnotherOnesCrashesCutItsCasesShort() throws IOException {
        TargetInfo soft = new TargetInfo(Target.parse("soft:efa"), "libfabric 2.6", "", List.of(), true);
        List<Deviation> two = read(ENTRY.formatted("") + "," + ENTRY.formatted(",'symptom':'not yet seen'"));
        DeviationTracker tracker = new DeviationTracker(TargetPair.parse("soft:efa", ""), soft, soft, two);
        Stream.of(Status.PASSED, Status.CRASHED, Status.CRASHED).forEach(ending -> classify(tracker, ending));
        assertThat(tracker.stale()).hasSize(1);

        classify(tracker, Status.SKIPPED);

        assertThat(tracker.stale()).isEmpty();
    }

    @Test
    void aKnownHangIsWaitedForLess() throws IOException {
        DeviationTracker tracker = tracker("soft:efa", "2.6", ",'case':'last','hangSeconds':3");
        RuleTest test = SAMPLES.tests().get(0);

        assertThat(tracker.timeout(test, "the last", Duration.ofMinutes(1))).hasSeconds(3);
        assertThat(tracker.timeout(test, "the first", Duration.ofMinutes(1))).hasMinutes(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
                    'what'; 'wat'; entry 1: unknown field "wat"
                    SIZE-1; SIZE-9; not 'SIZE-9'
                    ['efa']; ['java:efa']; only native: and soft: targets
                    ['2.6']; [2.6]; "versions" must be an array
                    }; ,'case':'('}; Unclosed group
                    }; ,'when':{'guard':'off'}}; not "guard"
                    }; ,'quirk':'leaks'}; "quirk" must be a name
                    }; ,'race':'yes'}; true or false
                    }; ,'rule':'SIZE-2'}; Duplicate field
                    """)
    void aWrongEntryIsRefused(String right, String wrong, String cause) {
        assertThatThrownBy(() -> read(ENTRY.formatted("").replace(right, wrong)))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void theBuiltInEntriesAreValidAndEachRuleIsStatedInTheManual() {
        RuleCatalog rules = RuleCatalog.of(RuleCatalog.RULES);

        assertThatCode(() -> Deviations.builtIn(rules)).doesNotThrowAnyException();
        assertThat(RuleCatalog.statements().keySet())
                .containsAll(rules.tests().stream().map(RuleTest::rule).toList());
    }
}
