package org.ofi4j.stress.transfers;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.ofi4j.stress.Form;

/** Batches under aborts and failing adapters lose no byte, repeat no notice, and land nothing late. */
class TransferSeedsTest {
    private static final int QUICK_SEEDS = 20;

    private final SeededRun.Memory memory = new SeededRun.Memory();

    @Test
    void eachSeedIsClean() {
        long first = Long.getLong("ofi4j.seed", 0);
        long seeds = Long.getLong("ofi4j.seeds", Form.pick(QUICK_SEEDS, 10_000));
        Map<String, Long> tally = new TreeMap<>();
        for (long seed = first; seed < first + seeds; seed++) {
            try {
                new SeededRun(seed, memory, null).play().forEach(what -> tally.merge(what, 1L, Long::sum));
            } catch (InterruptedException | RuntimeException | AssertionError e) {
                throw new AssertionError("replay it with -Dofi4j.seed=" + seed + " -Dofi4j.seeds=1", e);
            }
        }
        System.out.println(seeds + " seeds: " + tally);
        if (seeds >= QUICK_SEEDS) {
            assertThat(tally)
                    .containsKeys(
                            "landed", "landed after a failover", "aborted", "aborted after a failover", "timed out");
        }
    }

    @Test
    void theSeedWhoseEmulatedReadIsGivenUpAfterABreakIsClean() throws InterruptedException {
        assertThat(new SeededRun(2074, memory, null).play()).doesNotContain("timed out");
    }

    @Test
    void aSeedReplays() throws InterruptedException {
        List<String> first = new ArrayList<>();
        List<String> second = new ArrayList<>();
        new SeededRun(7, memory, first::add).play();
        new SeededRun(7, memory, second::add).play();
        assertThat(first).anyMatch(line -> line.contains("AdapterDown")).isEqualTo(second);
    }
}
