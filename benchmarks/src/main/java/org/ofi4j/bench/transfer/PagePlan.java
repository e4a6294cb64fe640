package org.ofi4j.bench.transfer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.ofi4j.Region;

/** Which page of the leader's pool goes with which of the follower's. Both sides make the same plan. */
final class PagePlan {
    final boolean writes;
    final int pageBytes;
    final int[] local;
    final int[] remote;

    PagePlan(boolean writes, int pages, int pageBytes) {
        this.writes = writes;
        this.pageBytes = pageBytes;
        local = shuffled(pages, 1);
        remote = shuffled(pages, 2);
    }

    private static int[] shuffled(int pages, long seed) {
        List<Integer> all = new ArrayList<>(IntStream.range(0, pages).boxed().toList());
        Collections.shuffle(all, new Random(seed));
        return all.stream().mapToInt(Integer::intValue).toArray();
    }

    long poolBytes() {
        return (long) local.length * pageBytes;
    }

    /** Fills the source's pages, each with bytes of its own. */
    void fill(Region pool, int[] pages) {
        for (int i = 0; i < pages.length; i++) {
            pool.put((long) pages[i] * pageBytes, contentOf(i));
        }
    }

    /** How many of the destination's pages differ from their source. */
    long countWrong(Region pool, int[] pages) {
        byte[] page = new byte[pageBytes];
        return IntStream.range(0, pages.length)
                .filter(i -> {
                    pool.get((long) pages[i] * pageBytes, page);
                    return !Arrays.equals(page, contentOf(i));
                })
                .count();
    }

    private byte[] contentOf(int index) {
        byte[] page = new byte[pageBytes];
        new SplittableRandom(index).nextBytes(page);
        return page;
    }
}
