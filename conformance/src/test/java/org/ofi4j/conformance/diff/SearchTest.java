package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchTest {
    private static final String DATA_LOST = "faulty:efa,sim=2,bug=DropsRemoteData";
    private static final Scenario WITH_DATA = Call.steps("open a1;open b1;receive r1 b1;send s1 a1 b1 data=7");

    @TempDir
    Path folder;

    private final StringWriter text = new StringWriter();
    private final PrintWriter out = new PrintWriter(text);

    /** A side that passes for a libfabric, and whose first runs end as if the machine had stalled. */
    private static final class FakeLibfabric implements DiffTarget {
        private final LocalTarget local;
        private int stalls;

        FakeLibfabric(String target, int stalls) {
            local = new LocalTarget(target);
            this.stalls = stalls;
        }

        @Override
        public Info info() {
            return new Info(
                    local.info().target(), "libfabric 9.10.1", local.info().supported());
        }

        @Override
        public void begin(Plan plan, Duration patience, boolean fresh) throws InterruptedException {
            local.begin(plan, patience, fresh);
        }

        @Override
        public Trace result() {
            return stalls-- > 0 ? Trace.lost("hung: no end", "") : local.result();
        }

        @Override
        public void close() {
            local.close();
        }
    }

    @Test
    void aHangThatDoesNotRepeatFailsTheSearch() throws InterruptedException {
        try (DiffTarget a = new LocalTarget("sim:efa,seed=1");
                DiffTarget b = new FakeLibfabric("sim:efa,seed=2", 1)) {
            assertThat(new Search(new Differ(a, b), List.of(), out, folder).run(7, 3, 10, out))
                    .isFalse();
        }

        assertThat(text.toString()).contains("seed-7, which did not repeat", "3 scenarios", "0 known, 1 unconfirmed");
        assertThat(folder.resolve("seed-7.scenario")).content().contains("hung: no end");
    }

    @ParameterizedTest
    @CsvSource({
        "9.10, faulty, send data, receive ok, true",
        "9.1,  faulty, send data, receive ok, false",
        "9.10, soft,   send data, receive ok, false",
        "9.10, faulty, send tag,  receive ok, false",
        "9.10, faulty, send data, crashed,    false"
    })
    void aKnownDifferenceNeedsItsVersionTargetSituationAndSymptom(
            String version, String target, String when, String symptom, boolean excused) throws InterruptedException {
        KnownDifference known =
                new KnownDifference("sample", List.of(version), target, List.of(when), symptom, "it drops data");
        try (DiffTarget a = new LocalTarget("sim:efa,seed=1");
                DiffTarget b = new FakeLibfabric(DATA_LOST, 0)) {
            Differ differ = new Differ(a, b);
            assertThat(new Search(differ, List.of(known), out, folder)
                            .replay(Planner.plan(WITH_DATA, differ.supported())))
                    .isEqualTo(excused);
        }
        assertThat(text.toString())
                .containsPattern("\\* entry +receive ok length=8 data=7 .*\\| receive ok length=8 p");
    }

    @Test
    void aFaultThatBothTargetsShareIsADifference() throws InterruptedException {
        try (DiffTarget a = new LocalTarget("faulty:efa,sim=1,bug=StrandsAMatchedReceive");
                DiffTarget b = new LocalTarget("faulty:efa,sim=2,bug=StrandsAMatchedReceive")) {
            Differ differ = new Differ(a, b);
            Plan plan = Planner.plan(Call.steps("open a1;receive r1 a1;cancel r1"), differ.supported());
            assertThat(differ.prove(plan).summary()).contains("step 2, wait: ! an entry that is due never came");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "BlamesTheLocalKey, m1, 'EINVAL/5 is not among [EINVAL/7, ok]'",
        "ReleasesARegionThatIsInUse, w1, its bytes never landed"
    })
    void aFreeOutcomeIsStillHeldToTheRules(String bug, String closed, String complaint) throws InterruptedException {
        try (DiffTarget a = new LocalTarget("sim:efa-direct,seed=1");
                DiffTarget b = new LocalTarget("faulty:efa-direct,bug=" + bug)) {
            Differ differ = new Differ(a, b);
            Scenario abort = Call.steps("open a1;open b1;region m1 b;hold;write w1 a1 b1 m1;close " + closed);
            assertThat(differ.prove(Planner.plan(abort, differ.supported())).summary())
                    .contains(complaint);
        }
    }
}
