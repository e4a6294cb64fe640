package org.ofi4j.bench.growth;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** Times one operation in a small and in a large crowd, which exist side by side and take turns. */
record Comparison(String target, int rounds, Duration turn) {
    /** Rounds of warm-up for each measured one, about 3 s by default. Uncompiled code would flatter a ratio. */
    private static final int WARM_UP = 7;

    /** One row for each number of members in use. If the device cannot hold so many, it tries with fewer. */
    List<Cost> run(Crowd crowd, int most) {
        for (int size = most; ; size = size * 3 / 10) {
            try {
                return compare(crowd, size);
            } catch (FabricException e) {
                if (e.code() != ErrorCode.ENOMEM || size * 3 / 10 < crowd.few()) {
                    throw e;
                }
            }
        }
    }

    private List<Cost> compare(Crowd crowd, int size) {
        try (Pair smallPair = new Pair(target);
                Pair largePair = new Pair(target)) {
            Runner small = new Runner(crowd.gather(smallPair, crowd.few()), crowd.few());
            Runner large = new Runner(crowd.gather(largePair, size), size);
            // The crowd moves to the old generation now, as in a program that has run for a while.
            System.gc();
            List<Cost> costs = new ArrayList<>();
            for (int inUse : crowd.inUse(size)) {
                double[] amongFew = new double[rounds];
                double[] amongMany = new double[rounds];
                for (int round = costs.isEmpty() ? -WARM_UP * rounds : -1; round < rounds; round++) {
                    amongFew[Math.max(round, 0)] = small.nanosEach(crowd.few(), turn);
                    amongMany[Math.max(round, 0)] = large.nanosEach(inUse, turn);
                }
                costs.add(Cost.of(crowd, size, inUse, amongFew, amongMany));
            }
            return costs;
        }
    }

    private static final class Runner {
        private final SplittableRandom random = new SplittableRandom(1);
        private final IntConsumer operation;
        private final int size;

        Runner(IntConsumer operation, int size) {
            this.operation = operation;
            this.size = size;
        }

        /** Picks at random from members that are spread evenly over the crowd. */
        double nanosEach(int inUse, Duration turn) {
            int stride = size / inUse;
            long start = System.nanoTime();
            long done = 0;
            long elapsed = 0;
            // The clock is read ever more seldom, because one operation may take 10 ns or 10 ms.
            while (done == 0 || elapsed < turn.toNanos()) {
                long batch = 1 + done / 8;
                for (long i = 0; i < batch; i++) {
                    operation.accept(stride * (int) (((random.nextLong() >>> Integer.SIZE) * inUse) >>> Integer.SIZE));
                }
                done += batch;
                elapsed = System.nanoTime() - start;
            }
            return (double) elapsed / (double) done;
        }
    }
}
