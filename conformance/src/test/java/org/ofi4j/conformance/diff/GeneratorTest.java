package org.ofi4j.conformance.diff;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GeneratorTest {
    private static List<Plan> plans(String target, int count, List<List<String>> avoided) {
        SearchScope scope = new SearchScope(Call.supportedBy(target), avoided);
        return LongStream.range(0, count)
                .mapToObj(seed -> Generator.generate(seed, scope))
                .toList();
    }

    private static List<String> texts(List<Plan> plans) {
        return plans.stream().map(plan -> plan.scenario.text()).toList();
    }

    @Test
    void aSeedDecidesTheScenarioWhichReadsBackAsWritten() {
        List<String> texts = texts(plans("sim:efa", 50, List.of()));
        assertThat(texts).doesNotHaveDuplicates().isEqualTo(texts(plans("sim:efa", 50, List.of())));
        assertThat(texts).allMatch(text -> ScenarioReader.parse(text).text().equals(text));
    }

    @Test
    void itReachesEveryStepOptionAndTrait() {
        List<Plan> plans = new ArrayList<>(plans("sim:efa", 1500, List.of()));
        plans.addAll(plans("sim:efa-direct", 100, List.of()));
        assertThat(Stream.of(Keywords.all(Verb.values()), Keywords.all(Key.values()), Keywords.all(Trait.values()))
                        .flatMap(List::stream))
                .allMatch(word -> plans.stream().anyMatch(plan -> plan.has(List.of(word))));
    }

    @Test
    void itAvoidsJustWhatItIsTold() {
        List<String> avoided = List.of("send", "truncated", "!tag");
        assertThat(plans("sim:efa", 100, List.of(avoided)))
                .noneMatch(plan -> plan.has(avoided))
                .anyMatch(plan -> plan.has(List.of("send", "truncated")));
    }

    /** Two seeds give two timings, so a race that the planner has missed shows as a difference. */
    @ParameterizedTest
    @ValueSource(strings = {"efa", "efa-direct", "efa,rdma=none", "efa,profile=2.6"})
    void noOutcomeDependsOnTiming(String fabric) throws InterruptedException {
        try (LocalTarget a = new LocalTarget("sim:" + fabric + ",seed=1");
                LocalTarget b = new LocalTarget("sim:" + fabric + ",seed=2")) {
            Differ differ = new Differ(a, b);
            for (Plan plan : plans(a.info().target(), 150, List.of())) {
                assertThat(differ.compare(plan, Differ.TIMEOUT, false).summary())
                        .as(plan.scenario.text())
                        .isEmpty();
            }
        }
    }
}
