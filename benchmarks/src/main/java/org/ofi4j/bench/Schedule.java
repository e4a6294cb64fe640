package org.ofi4j.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.bench.Contestant.Trial;

/** Warms the contestants up, then lets them take turns. */
record Schedule(int rounds, Duration round) {
    /** The warm-up lasts as long as this many rounds. */
    private static final int WARM_UP_ROUNDS = 6;
    /** It is cut into short trials, so that the JIT compiles whole methods, their ends included. */
    private static final int TRIALS_IN_A_WARM_UP_ROUND = 10;
    /** Fewer would time little but the start of a trial. */
    private static final int FEWEST_TRIPS = 8;

    Result run(long size, Contestant ours, @Nullable Contestant theirs) throws IOException {
        int ourTrips = warmUp(ours, size);
        int theirTrips = theirs == null ? 0 : warmUp(theirs, size);
        List<Trial> ourTrials = new ArrayList<>();
        List<Trial> theirTrials = new ArrayList<>();
        for (int i = 0; i < rounds; i++) {
            ourTrials.add(ours.run(size, ourTrips));
            if (theirs != null) {
                theirTrials.add(theirs.run(size, theirTrips));
            }
        }
        return new Result(size, ourTrials, theirTrials);
    }

    /** Returns the number of round trips that fill a round. */
    private int warmUp(Contestant contestant, long size) throws IOException {
        // The first trip makes the connection, which says nothing about the rest.
        contestant.run(size, 1);
        long end = System.nanoTime() + WARM_UP_ROUNDS * round.toNanos();
        int trips = FEWEST_TRIPS;
        do {
            double tripNanos = 2
                    * contestant
                            .run(size, Math.max(FEWEST_TRIPS, trips / TRIALS_IN_A_WARM_UP_ROUND))
                            .meanNanos();
            trips = (int) Math.max(FEWEST_TRIPS, Math.min(Contestant.MOST_TRIPS, (double) round.toNanos() / tripNanos));
        } while (System.nanoTime() - end < 0);
        return trips;
    }
}
