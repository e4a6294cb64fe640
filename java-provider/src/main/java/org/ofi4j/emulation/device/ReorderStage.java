package org.ofi4j.emulation.device;

import java.util.ArrayDeque;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Makes the disorder that EFA may show, from a seed. All work passes this stage, which now and then delays one item so
 * that later ones overtake it. No item is delayed beyond the next poll. Switched off, the stage keeps every order.
 */
public final class ReorderStage {
    /* It delays one item in so many, on average. */
    private static final int ODDS = 8;
    private static final int SIMULATED_ODDS = 2;
    private static final int STREAM_ODDS = 128;
    /** After so many delays, a device is no longer in a test's first steps but in a stream, which they would slow. */
    private static final int DELAYS_BEFORE_STREAM = 1024;

    private static final int MAX_OVERTAKERS = 3;

    final boolean simulated;

    private final SplittableRandom random;
    private boolean on;
    private @Nullable WorkRequest delayed;
    private int overtakersLeft;
    private long delays;
    /** How many items pass before the next is delayed. */
    private int passing;

    /** Simulated time costs nothing, so a {@code simulated} stage delays more, and lone sends too. */
    public ReorderStage(boolean on, long seed, boolean simulated) {
        this.on = on;
        this.simulated = simulated;
        random = new SplittableRandom(seed);
        drawPassing();
    }

    public void turn(boolean to) {
        on = to;
    }

    private void drawPassing() {
        int odds = simulated ? SIMULATED_ODDS : delays++ < DELAYS_BEFORE_STREAM ? ODDS : STREAM_ODDS;
        passing = (int) (StrictMath.log(1 - random.nextDouble()) / StrictMath.log(1 - 1.0 / odds));
    }

    /** Lets the next item pass and returns true, unless it is to be delayed. Then it has no effect. */
    public boolean tryPass() {
        if (on && passing > 0) {
            passing--;
            return true;
        }
        return !on;
    }

    /** Does the same for a send, which has to go the long way while it would overtake a delayed one. */
    boolean tryPassSend(boolean alone) {
        return delayed == null && ((alone && !simulated) || tryPass());
    }

    /** Whether the next item is to be delayed. */
    boolean delaysNext() {
        if (tryPass()) {
            return false;
        }
        drawPassing();
        return true;
    }

    /** Keeps a transmit back and returns true, now and then. A send that follows no other post goes on at once. */
    boolean tryDelay(WorkRequest work, boolean alone) {
        if (!on
                || delayed != null
                || (alone && !simulated && work.opcode == WorkRequest.Opcode.SEND)
                || !delaysNext()) {
            return false;
        }
        delayed = work;
        overtakersLeft = 1 + random.nextInt(MAX_OVERTAKERS);
        return true;
    }

    /** Counts a transmit that has passed, and returns whether the delayed one is due after it. */
    boolean countOvertaker() {
        return delayed != null && --overtakersLeft == 0;
    }

    @Nullable
    WorkRequest delayed() {
        return delayed;
    }

    @Nullable
    WorkRequest takeDelayed() {
        WorkRequest work = delayed;
        delayed = null;
        return work;
    }

    /** Removes the first of the work that waits in a queue, or one of the next few. */
    WorkRequest takeNext(ArrayDeque<WorkRequest> queue) {
        WorkRequest first = queue.removeFirst();
        if (!on || queue.isEmpty() || random.nextInt(3) == 0) {
            return first;
        }
        WorkRequest later = takeNext(queue);
        queue.addFirst(first);
        return later;
    }

    void orderFragments(WorkRequest work) {
        work.firstFragment = 0;
        work.fragmentStride = 1;
        if (on && work.fragments > 1) {
            work.firstFragment = random.nextInt(work.fragments);
            do {
                work.fragmentStride = 1 + random.nextInt(work.fragments);
            } while (greatestCommonDivisor(work.fragmentStride, work.fragments) != 1);
        }
    }

    private static int greatestCommonDivisor(int one, int other) {
        return other == 0 ? one : greatestCommonDivisor(other, one % other);
    }
}
