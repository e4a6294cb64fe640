package org.ofi4j.stress.seeds;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.ofi4j.stress.Form;
import org.ofi4j.stress.soak.Pool;

/** Simulated traffic under random faults keeps its data, and flows again once they heal. */
class SeedsTest {
    private static final int LARGEST = 80 << 10;
    private static final int BATCH = 2500;

    @Test
    void eachSeedIsClean() {
        long first = Long.getLong("ofi4j.seed", 0);
        long seeds = Long.getLong("ofi4j.seeds", Form.pick(500, 100_000));
        Map<String, Long> tally = new ConcurrentSkipListMap<>();
        LongStream.range(0, (seeds + BATCH - 1) / BATCH)
                .parallel()
                .map(batch -> first + batch * BATCH)
                .forEach(from -> play(from, Math.min(from + BATCH, first + seeds), tally));
        System.out.println(seeds + " seeds: " + tally);
        assertThat(tally).containsKeys("RECEIVE", "checked bytes");
    }

    private static void play(long from, long to, Map<String, Long> tally) {
        Pool pool = new Pool(LARGEST);
        for (long seed = from; seed < to; seed++) {
            try {
                new Story(seed).play(pool).forEach((what, count) -> tally.merge(what, count, Long::sum));
            } catch (InterruptedException | RuntimeException | AssertionError e) {
                throw new AssertionError("replay it with -Dofi4j.seed=" + seed + " -Dofi4j.seeds=1", e);
            }
        }
        System.out.println("seeds " + from + " to " + (to - 1) + " are clean");
    }

    @Test
    void theSeedWithTwoLongPartitionsInARowIsClean() throws InterruptedException {
        assertThat(new Story(98_073).play(new Pool(LARGEST))).containsKey("checked bytes");
    }

    @Test
    void aSeedReplays() throws InterruptedException {
        assertThat(new Story(7).play(new Pool(LARGEST))).isEqualTo(new Story(7).play(new Pool(LARGEST)));
    }
}
