package org.ofi4j.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.Scheduler;

/** Two parties of one simulation. They run one at a time and must not block outside it, so they use plain queues. */
final class SimulatedRendezvous implements Rendezvous {
    private static final Duration NAP = Duration.ofNanos(10_000);

    private final Scheduler scheduler;
    private final Queue<byte[]> inbox = new ArrayDeque<>();
    private SimulatedRendezvous other = this;
    private @Nullable Future<?> follower;
    private @Nullable String whyGone;

    interface Follower {
        void follow(Domain domain, Rendezvous place) throws IOException, InterruptedException;
    }

    private SimulatedRendezvous(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Starts the follower on another domain of the target, and returns the leader's side. */
    static Rendezvous spawn(Scheduler scheduler, String target, Follower follower) {
        SimulatedRendezvous near = new SimulatedRendezvous(scheduler);
        SimulatedRendezvous far = new SimulatedRendezvous(scheduler);
        near.other = far;
        far.other = near;
        near.follower = scheduler.spawn("second party", () -> {
            try (Domain domain = Domain.open(target)) {
                try {
                    follower.follow(domain, far);
                } catch (IOException | RuntimeException e) {
                    // Before the domain closes, which fails the leader's operations.
                    far.whyGone = "the second party failed: " + e.getMessage();
                }
            } finally {
                far.close();
            }
            return far;
        });
        return near;
    }

    @Override
    public byte[] exchange(byte[] own, boolean patient, @Nullable Runnable meanwhile) throws InterruptedException {
        other.inbox.add(own);
        while (inbox.isEmpty()) {
            checkAlive();
            if (meanwhile != null) {
                meanwhile.run();
            }
            scheduler.sleep(NAP);
        }
        return inbox.remove();
    }

    @Override
    public void checkAlive() {
        if (other.whyGone != null) {
            throw new IllegalStateException(other.whyGone);
        }
    }

    @Override
    public void close() {
        if (whyGone == null) {
            whyGone = "the other party has left";
        }
        try {
            if (follower != null) {
                follower.get();
            }
        } catch (ExecutionException e) {
            throw new IllegalStateException("the second party failed: " + e.getCause(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
