package org.ofi4j.bench.growth;

import static org.ofi4j.bench.report.Measurement.median;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.bench.runner.RoundOptions;

/** Times one operation among few members and among many. The two sets exist side by side, and share each round. */
record GrowthComparison(String target, GrowthCase measured, RoundOptions rounds) {
    /** Rounds of warm-up for each measured one, about 3 s by default. Uncompiled code would flatter a ratio. */
    private static final int WARM_UP_FACTOR = 7;

    /** Nanoseconds for one operation, in one round or as the medians of several. */
    record Cost(int many, int inUse, double fewNanos, double manyNanos, double ratio) {}

    /** One cost for each number of members in use. If the device cannot hold so many, it tries with fewer. */
    List<Cost> run(int maxMembers) {
        for (int many = maxMembers; ; many = many * 3 / 10) {
            try (DomainPair smallPair = new DomainPair(target);
                    DomainPair largePair = new DomainPair(target)) {
                return compare(
                        new Members(measured, smallPair, GrowthCase.FEW), new Members(measured, largePair, many));
            } catch (FabricException e) {
                if (e.code() != ErrorCode.ENOMEM || many * 3 / 10 < GrowthCase.FEW) {
                    throw e;
                }
            }
        }
    }

    private List<Cost> compare(Members small, Members large) {
        // The members move to the old generation now, as in a program that has run for a while.
        System.gc();
        long turnNanos = (long) (rounds.seconds * 1e9) / 2;
        List<Cost> costs = new ArrayList<>();
        for (int inUse : measured.inUse(large.count)) {
            large.useEachOnce(inUse);
            List<Cost> each = new ArrayList<>();
            for (int round = costs.isEmpty() ? -WARM_UP_FACTOR * rounds.count : -1; round < rounds.count; round++) {
                double fewNanos = small.nanosPerOperation(small.count, turnNanos);
                double manyNanos = large.nanosPerOperation(inUse, turnNanos);
                if (round >= 0) {
                    each.add(new Cost(large.count, inUse, fewNanos, manyNanos, manyNanos / fewNanos));
                }
            }
            // The ratio is taken round by round, because neighbours in time meet the same state of the machine.
            double ratio = median(each, Cost::ratio);
            costs.add(new Cost(large.count, inUse, median(each, Cost::fewNanos), median(each, Cost::manyNanos), ratio));
        }
        return costs;
    }

    private static final class Members {
        final int count;
        private final SplittableRandom random = new SplittableRandom(1);
        private final IntConsumer operation;
        private final int operationsPerCall;
        private final DomainPair pair;

        Members(GrowthCase measured, DomainPair pair, int count) {
            this.count = count;
            this.pair = pair;
            operation = measured.setUp(pair, count);
            operationsPerCall = measured.operationsPerCall();
        }

        /** What only a member's first use costs is left out, as it is for the small set. */
        void useEachOnce(int inUse) {
            for (int i = 0; i < inUse; i++) {
                operation.accept(count / inUse * i);
            }
        }

        /** Picks at random from so many members, which are spread evenly over all. */
        double nanosPerOperation(int inUse, long turnNanos) {
            int stride = count / inUse;
            long pausedBeforeNanos = pair.pausedNanos();
            long start = System.nanoTime();
            long done = 0;
            long elapsedNanos = 0;
            // The clock is read ever more seldom, because one operation may take 10 ns or 10 ms.
            while (done == 0 || elapsedNanos < turnNanos) {
                long batch = 1 + done / 8;
                for (long i = 0; i < batch; i++) {
                    operation.accept(stride * (int) (((random.nextLong() >>> Integer.SIZE) * inUse) >>> Integer.SIZE));
                }
                done += batch;
                elapsedNanos = System.nanoTime() - start;
            }
            return (double) (elapsedNanos - (pair.pausedNanos() - pausedBeforeNanos)) / (done * operationsPerCall);
        }
    }
}
