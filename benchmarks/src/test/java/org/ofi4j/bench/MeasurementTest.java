package org.ofi4j.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.ofi4j.bench.Contestant.Trial;

class MeasurementTest {
    private static final int MIB = 1 << 20;

    private final List<String> turns = new ArrayList<>();

    @Test
    void theRatioIsTheMedianOfEachRoundsRatio() {
        Result result = new Result(64, trials(1000, 2000, 3000, 4000, 9000), trials(1000, 500, 1000, 4000, 1000));

        assertThat(result.latencyMicros()).isEqualTo(3);
        assertThat(result.theirLatencyMicros()).isEqualTo(1);
        assertThat(result.ratios()).containsExactly(1.0, 4.0, 3.0, 1.0, 9.0);
        assertThat(result.ratio()).isEqualTo(3);
        assertThat(new Result(64, trials(1000, 4000), trials(1000, 2000)).ratio())
                .isEqualTo(1.5);
    }

    @Test
    void contestantsTakeTurnsOfEqualLength() throws IOException {
        new Schedule(2, Duration.ofMillis(1)).run(64, contestant("ours", 1000), contestant("theirs", 500));

        assertThat(turns).endsWith("ours 500", "theirs 1000", "ours 500", "theirs 1000");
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

    private Contestant contestant(String name, double nanos) {
        return new Contestant() {
            @Override
            public Trial run(long size, int trips) {
                turns.add(name + " " + trips);
                return trials(nanos).get(0);
            }

            @Override
            public void close() {}
        };
    }

    private static List<Trial> trials(double... nanos) {
        return Arrays.stream(nanos)
                .mapToObj(each -> new Trial(each, each, each, 0))
                .toList();
    }
}
