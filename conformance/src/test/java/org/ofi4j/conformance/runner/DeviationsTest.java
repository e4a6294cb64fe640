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
import org.ofi4j.spi.Target;

/** Which targets an entry applies to, and which files are refused. */
class DeviationsTest {
    private static final Catalogue SAMPLES = Catalogue.of(Run.SAMPLES);
    private static final String ENTRY = "{'rule':'SIZE-1','fabrics':['efa'],'versions':['2.6'],'what':'it breaks'%s}";

    @TempDir
    Path folder;

    private List<Deviation> read(String entries) throws IOException {
        return Deviations.from(Path.of(Run.deviations(folder, entries)), SAMPLES);
    }

    private Judge judge(String on, String version, String fields) throws IOException {
        Pairing pairing = Pairing.parse(on, "");
        Party a = new Party(pairing.a(), "libfabric " + version, "", List.of("LEAKS"), !version.equals("2.7"));
        Party b = new Party(pairing.b(), "libfabric " + version, "", List.of("LEAKS"), !version.equals("2.7"));
        return new Judge(pairing, a, b, read(ENTRY.formatted(fields)));
    }

    private static Judge.Event event(Ending ending) {
        return new Judge.Event(
                Pairing.parse("soft:efa", ""),
                SAMPLES.tests().get(0),
                "size1_opensAQueue last",
                ending,
                "saw EINVAL",
                "",
                0);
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
                    soft:efa; 2.6; ,'symptom':'EINVAL'; DEVIATION
                    soft:efa; 2.6; ,'symptom':'crashed'; FAIL
                    """)
    void anEntryExcusesOnlyWhatItDescribes(String on, String version, String fields, Outcome expected)
            throws IOException {
        assertThat(judge(on, version, fields).judge(event(Ending.FAILED)).outcome())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"false, PASSED, 1", "true, PASSED, 0", "false, SKIPPED, 0", "false, HUNG, 0"})
    void anEntryIsStaleIfItsCasesPassAndItIsNoRace(boolean race, Ending ending, int stale) throws IOException {
        Judge judge = judge("soft:efa", "2.6", ",'race':" + race);
        judge.judge(event(ending));

        assertThat(judge.stale()).hasSize(stale);
    }

    @ParameterizedTest
    @CsvSource({"true, 1", "false, 0"})
    void aQuirkAloneSaysWhereAnEntryHoldsAndIsStaleOnlyOnATestedRelease(boolean tested, int stale) throws IOException {
        Party soft = new Party(Target.parse("soft:efa"), "libfabric 9.1", "", List.of("LEAKS"), tested);
        List<Deviation> known = read("{'rule':'SIZE-1','quirk':'LEAKS','what':'it breaks'}");
        Judge failing = new Judge(Pairing.parse("soft:efa", ""), soft, soft, known);
        Judge passing = new Judge(Pairing.parse("soft:efa", ""), soft, soft, known);
        passing.judge(event(Ending.PASSED));

        assertThat(failing.judge(event(Ending.FAILED)).outcome()).isEqualTo(Outcome.DEVIATION);
        assertThat(passing.stale()).hasSize(stale);
    }

    @Test
    void anEntryIsNotStaleIfAnotherOnesCrashesCutItsCasesShort() throws IOException {
        Party soft = new Party(Target.parse("soft:efa"), "libfabric 2.6", "", List.of(), true);
        List<Deviation> two = read(ENTRY.formatted("") + "," + ENTRY.formatted(",'symptom':'not yet seen'"));
        Judge judge = new Judge(Pairing.parse("soft:efa", ""), soft, soft, two);
        Stream.of(Ending.PASSED, Ending.CRASHED, Ending.CRASHED).forEach(ending -> judge.judge(event(ending)));
        assertThat(judge.stale()).hasSize(1);

        judge.judge(event(Ending.SKIPPED));

        assertThat(judge.stale()).isEmpty();
    }

    @Test
    void aKnownHangIsWaitedForLess() throws IOException {
        Judge judge = judge("soft:efa", "2.6", ",'case':'last','hangSeconds':3");
        RuleTest test = SAMPLES.tests().get(0);

        assertThat(judge.patience(test, "the last", Duration.ofMinutes(1))).hasSeconds(3);
        assertThat(judge.patience(test, "the first", Duration.ofMinutes(1))).hasMinutes(1);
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
                .isInstanceOf(WrongCall.class)
                .hasMessageContaining(cause);
    }

    @Test
    void theBuiltInEntriesAreValidAndEachRuleIsStatedInTheManual() {
        Catalogue rules = Catalogue.of(Catalogue.RULES);

        assertThatCode(() -> Deviations.builtIn(rules)).doesNotThrowAnyException();
        assertThat(Catalogue.statements().keySet())
                .containsAll(rules.tests().stream().map(RuleTest::rule).toList());
    }
}
