package org.ofi4j.bench;

import org.ofi4j.FabricException;

/** Leads or follows a {@link Game}, trial by trial. */
final class Match implements Contestant {
    private final Rendezvous place;
    private final Game game;

    Match(Rendezvous place, Game game) {
        this.place = place;
        this.game = game;
    }

    @Override
    public Trial run(long size, int steps) throws InterruptedException {
        Party.swap(place, new long[] {size, steps}, false, null);
        long allocated = play(size, steps);
        return game.result(steps).allocating((double) allocated / (double) (steps * game.operationsInAStep()));
    }

    /** Tells the follower that there are no more trials. */
    void end() throws InterruptedException {
        Party.swap(place, new long[0], false, null);
    }

    /** Plays the trials that the leader asks for, at sizes up to the one that both have checked. */
    void follow(long largestSize) throws InterruptedException {
        for (long[] order = hear(); order.length > 0; order = hear()) {
            if (order.length != 2 || order[0] < 0 || order[0] > largestSize || order[1] < 1 || order[1] > MOST_STEPS) {
                throw new IllegalStateException("the other party asked for a trial that its options do not allow");
            }
            play(order[0], (int) order[1]);
        }
    }

    private long[] hear() throws InterruptedException {
        return Party.swap(place, new long[0], true, null);
    }

    /** Returns the heap bytes that both sides allocated. */
    private long play(long size, int steps) throws InterruptedException {
        game.prepare(size, steps);
        AllocationMeter meter = new AllocationMeter();
        Party.swap(place, new long[0], false, null);
        meter.restart();
        try {
            game.play(steps);
        } catch (FabricException e) {
            // If the other party has failed, that is the cause.
            place.checkAlive();
            throw e;
        }
        long own = meter.bytes();
        return own + Party.swap(place, new long[] {own}, false, game::poll)[0];
    }
}
