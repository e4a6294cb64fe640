package org.ofi4j.cli;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.Scheduler;

/** One side of the doctor's transfer: it sends one message, receives one, and checks its bytes. */
final class TrialEndpoint implements CompletionListener {
    /** It fits one send on every fabric, and is too long to be copied into a work request. */
    static final int BYTES = 4096;

    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private final Scheduler scheduler;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Region region;
    private final byte[] message = new byte[BYTES];
    private @Nullable Peer peer;
    private boolean receivePosted;
    private boolean sendPosted;
    private int completions;

    TrialEndpoint(Domain domain) {
        scheduler = domain.scheduler();
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue);
        region = domain.allocate(2 * BYTES);
        new SplittableRandom(BYTES).nextBytes(message);
        region.put(0, message);
    }

    Address address() {
        return endpoint.address();
    }

    void connectTo(Address other) {
        peer = endpoint.peer(other);
    }

    /**
     * Drives the parties of this process until each is done.
     *
     * @throws FabricException with ETIMEDOUT if one is not done in time, or with what made it fail
     */
    static void finish(List<TrialEndpoint> parties, Duration timeout) throws InterruptedException {
        Scheduler clock = parties.get(0).scheduler;
        long deadline = clock.nanoTime() + timeout.toNanos();
        while (true) {
            boolean done = true;
            for (TrialEndpoint party : parties) {
                done &= party.step();
            }
            if (done) {
                return;
            }
            if (clock.nanoTime() - deadline > 0) {
                throw new FabricException(ErrorCode.ETIMEDOUT, "no transfer within " + timeout.toSeconds() + " s");
            }
            TimeUnit.NANOSECONDS.sleep(PAUSE_NANOS);
        }
    }

    private boolean step() {
        receivePosted = receivePosted || endpoint.tryReceive(region, BYTES, BYTES, 0);
        sendPosted = sendPosted || (peer != null && endpoint.trySend(peer, region, 0, BYTES, 0));
        queue.poll(this, 2);
        return completions == 2;
    }

    @Override
    public void onCompletion(Completion completion) {
        if (++completions == 2) {
            byte[] got = new byte[BYTES];
            region.get(BYTES, got);
            if (!Arrays.equals(got, message)) {
                throw new FabricException(ErrorCode.EIO, "the bytes that arrived are not those that were sent");
            }
        }
    }

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
