package org.ofi4j.bench.runner;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.bench.report.Measurement;
import org.ofi4j.bench.report.ResultTable;
import org.ofi4j.bench.report.Trial;

class MeasurementTest {
    private static final int MIB = 1 << 20;

    private final List<String> turns = new ArrayList<>();
    private long now;

    @Test
    void theRatioIsTheMedianOfEachRoundsRatio() {
        List<Measurement> results = List.of(result(1000, 2000, 4000, 4000, 8000), result(1000, 500, 2000, 4000, 1000));

        assertThat(peerOf("pingpong", results))
                .containsEntry("latency_us", 1.0)
                .containsEntry("ratio", 2.0)
                .containsEntry("ratio_min", 1.0)
                .containsEntry("ratio_max", 8.0);
        assertThat(peerOf("rate", results)).containsEntry("mb_per_s", 64.0).containsEntry("ratio", 0.5);
        assertThat(result(1000, 4000).median(Trial::medianNanos)).isEqualTo(2500);
    }

    @Test
    void turnsHaveEqualLengthHoweverLongTheirSetUpTakes() throws Exception {
        new RoundScheduler(new ScheduleOptions(2, 0.001, 0), 1, () -> now, () -> 0)
                .run(64, List.of(runner("ours", 1000), runner("theirs", 500)));

        assertThat(turns).endsWith("ours 1000", "theirs 2000", "ours 1000", "theirs 2000");
    }

    @ParameterizedTest(name = "a compiler that works for {0} s")
    @CsvSource({"0, 3, 5", "7, 7, 10", "1000, 12, 14"})
    void theWarmUpOutlastsTheCompilerUpToALimit(long compiling, long least, long most) throws Exception {
        long second = 1_000_000_000;
        new RoundScheduler(new ScheduleOptions(1, 0.001, 3000), 1, () -> now, () -> Math.min(now, compiling * second))
                .run(64, List.of(runner("ours", 1000)));

        assertThat(now).isBetween(least * second, most * second);
    }

    @Test
    void aFixedWarmUpEndsOnTimeAndRightBeforeOurFirstRound() throws Exception {
        ScheduleOptions options = new ScheduleOptions(1, 0.001, 3000);
        options.fixedWarmUp = true;

        new RoundScheduler(options, 1, () -> now, () -> now)
                .run(64, List.of(runner("ours", 1000), runner("theirs", 500)));

        assertThat(now / 1e9).isBetween(6.0, 6.3);
        assertThat(turns).endsWith("ours 250", "ours 1000", "theirs 2000");
    }

    /** One quick trial, after half a second, is not yet steady speed. */
    @ParameterizedTest(name = "a program that is slow for {0} s")
    @CsvSource({"0, 0", "2, 2", "3.2, 3"})
    void steadySpeedBeginsWhenTrialsStayNearTheRounds(double slowSeconds, double steadySeconds) throws Exception {
        ScheduleOptions options = new ScheduleOptions(21, 0.001, 3000);
        options.fixedWarmUp = true;
        TrialRunner program = (size, steps) -> {
            boolean slow = now / 1e9 < slowSeconds && now != 510_000_000;
            now += 30_000_000;
            return Trial.ofStream(slow ? 1300 : 1000, 1);
        };

        Measurement measured = new RoundScheduler(options, 1, () -> now, () -> 0)
                .run(64, List.of(program))
                .get(0);

        assertThat(measured.steadyAfterNanos() / 1e9).isBetween(steadySeconds, steadySeconds + 0.07);
    }

    @Test
    void theMeterCountsEveryThread() throws Exception {
        ExecutorService other = Executors.newSingleThreadExecutor();
        try {
            other.submit(() -> new byte[1]).get();
            AllocationMeter meter = new AllocationMeter();
            List<byte[]> kept =
                    List.of(new byte[MIB], other.submit(() -> new byte[MIB]).get());

            assertThat(meter.bytes()).isGreaterThanOrEqualTo((long) kept.size() * MIB);
        } finally {
            other.shutdown();
        }
    }

    @SuppressWarnings("unchecked")
    private static Map<String, Object> peerOf(String benchmark, List<Measurement> results) {
        ObjectNode row = JsonNodeFactory.instance.objectNode();
        new ResultTable(new PrintWriter(new StringWriter()), benchmark, "", Map.of(), List.of("tcp")).add(results, row);
        return new ObjectMapper().convertValue(row.at("/versus/0"), Map.class);
    }

    private TrialRunner runner(String name, long nanos) {
        return (size, steps) -> {
            turns.add(name + " " + steps);
            now += 30_000_000 + steps * nanos;
            return Trial.ofStream(nanos, 1);
        };
    }

    private static Measurement result(long... nanos) {
        return new Measurement(
                64,
                Arrays.stream(nanos).mapToObj(each -> Trial.ofStream(each, 1)).toList(),
                0);
    }
}
