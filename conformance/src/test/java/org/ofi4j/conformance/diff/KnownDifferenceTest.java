package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.conformance.runner.UsageException;
import org.ofi4j.harness.ChildCommand.Tuning;

/** Replays against libfabric on the soft device: its known differences, and corners where both must agree. */
@Timeout(120)
class KnownDifferenceTest {
    private static final List<String> TARGETS =
            List.of("soft:efa,guards=partial", "soft:efa,guards=off", "soft:efa,rdma=none,guards=partial");

    private static final Map<String, WorkerTarget> SIDES = new HashMap<>();

    static Stream<String> names() {
        return KnownDifference.all().stream().map(KnownDifference::name);
    }

    @AfterAll
    static void closeTheWorkers() {
        SIDES.values().forEach(DiffTarget::close);
    }

    /** A target that is unavailable skips the test, or fails it where CI is true. */
    private static DiffTarget side(String target) throws InterruptedException {
        if (!SIDES.containsKey(target)) {
            WorkerTarget side = new WorkerTarget(target, Duration.ofSeconds(8), Tuning.SHORT_LIVED);
            try {
                side.awaitOpen();
            } catch (UsageException e) {
                side.close();
                if (Boolean.parseBoolean(System.getenv("CI"))) {
                    throw e;
                }
                System.err.println("SKIPPED: " + e.getMessage());
                Assumptions.abort(e.getMessage());
            }
            SIDES.put(target, side);
        }
        return SIDES.get(target);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("names")
    void stillShows(String name) throws InterruptedException {
        KnownDifference known = KnownDifference.all().stream()
                .filter(entry -> entry.name().equals(name))
                .findFirst()
                .orElseThrow();
        String target = TARGETS.stream()
                .filter(Pattern.compile(known.target()).asPredicate())
                .findFirst()
                .orElseThrow();
        DiffTarget soft = side(target);
        Assumptions.assumeTrue(
                known.concerns(soft), name + " is not known of " + soft.info().version());
        try (LocalTarget java =
                new LocalTarget("java:" + soft.info().supported().fabric())) {
            Differ differ = new Differ(java, soft);
            Comparison comparison = known.replay(differ, Planner.plan(known.scenario(), differ.supported()));
            assertThat(known.explains(differ, comparison))
                    .as(comparison.sideBySide(java.info().target(), target))
                    .isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "receive r1 b1;send s1 a1 b1 size=64",
                "send s1 a1 b1 tag=3 data=7;peek p1 b1 tag=3 claim;drop d1 p1",
                "send s1 a1 b1 tag=3;peek p1 b1 tag=3 claim;peek p2 b1 claim;close b1",
                "receive r1 b1 size=100 multi;send s1 a1 b1;send s2 a1 b1 size=200",
                "send s1 a1 b1 tag=3 delivery;peek p1 b1 tag=3 discard",
                "send s1 a1 b1 tag=3 size=100k;peek p1 b1 tag=3 discard",
                "receive r1 b1;send s1 a1 b1;settle;receive r2 b1 size=1000;send s2 a1 b1 size=2m",
                "open a2;send s1 a1 b1 tag=1;send s2 a2 b1;send s3 a1 b1;receive r1 b1",
                "receive r1 b1 from=a1;receive r2 b1;cancel r1;send s1 a1 b1",
                "region m1 b;close b1;write w1 a1 b1 m1",
                "region m1 b;receive r1 b1;send s1 a1 b1 more;write w1 a1 b1 m1"
            })
    void theEmulationAgrees(String steps) throws InterruptedException {
        DiffTarget soft = side("soft:efa");
        try (LocalTarget java = new LocalTarget("java:efa")) {
            Differ differ = new Differ(java, soft);
            Plan plan = Planner.plan(Call.steps("open a1;open b1;" + steps), differ.supported());
            assertThat(differ.prove(plan).summary()).isEmpty();
        }
    }

    @Test
    void theProfileAgreesWhereTheDeviceOnlyReads() throws InterruptedException {
        DiffTarget soft = side("soft:efa,rdma=read");
        try (LocalTarget java = new LocalTarget("java:efa,profile=2.6,rdma=read")) {
            assertThat(java.info().supported()).isEqualTo(soft.info().supported());
            Differ differ = new Differ(java, soft);
            String steps = "open a1;open b1;region m1 b;receive r1 b1;hold;send s1 a1 b1;release;read g1 a1 b1 m1";
            assertThat(differ.prove(Planner.plan(Call.steps(steps), differ.supported()))
                            .summary())
                    .isEmpty();
        }
    }

    @Test
    void eachUsesWordsThatExistAndIsInTheManual() throws IOException {
        List<String> words = Stream.of(
                        Keywords.all(Verb.values()), Keywords.all(Key.values()), Keywords.all(Trait.values()))
                .flatMap(List::stream)
                .toList();
        String manual = Files.readString(Path.of("../docs/diff.md"));
        for (KnownDifference known : KnownDifference.all()) {
            assertThat(known.situations().stream().flatMap(List::stream).map(word -> word.replace("!", "")))
                    .isSubsetOf(words);
            assertThat(manual).contains("| `" + known.name() + "` |");
        }
    }
}
