package org.ofi4j.bench.runner;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.Scheduler;

/** The control channel in a simulation, whose sides run one at a time and must not block outside it. */
public final class SimulatedChannel extends ControlChannel {
    private static final Duration POLL_INTERVAL = Duration.ofNanos(10_000);

    private final Scheduler scheduler;
    private final Queue<byte[]> inbox = new ArrayDeque<>();
    private SimulatedChannel other = this;
    private @Nullable Future<?> follower;
    private @Nullable String closeReason;

    public interface Follower {
        void follow(Domain domain, ControlChannel control) throws IOException, InterruptedException;
    }

    private SimulatedChannel(boolean leads, Scheduler scheduler) {
        super(leads);
        this.scheduler = scheduler;
    }

    /** Starts the follower on another domain of the target, and returns the leader's side. */
    public static ControlChannel spawn(Scheduler scheduler, String target, Follower follower) {
        SimulatedChannel leaderSide = new SimulatedChannel(true, scheduler);
        SimulatedChannel followerSide = new SimulatedChannel(false, scheduler);
        leaderSide.other = followerSide;
        followerSide.other = leaderSide;
        leaderSide.follower = scheduler.spawn("second party", () -> {
            try (Domain domain = Domain.open(target)) {
                try {
                    follower.follow(domain, followerSide);
                } catch (IOException | RuntimeException e) {
                    // Before the domain closes, which fails the leader's operations.
                    followerSide.closeReason = "the second party failed: " + e.getMessage();
                }
            } finally {
                followerSide.close();
            }
            return followerSide;
        });
        return leaderSide;
    }

    @Override
    byte[] swap(byte[] own, boolean untimed, @Nullable Runnable poller) throws InterruptedException {
        other.inbox.add(own);
        while (inbox.isEmpty()) {
            checkAlive();
            if (poller != null) {
                poller.run();
            }
            scheduler.sleep(POLL_INTERVAL);
        }
        return inbox.remove();
    }

    @Override
    public void checkAlive() {
        if (other.closeReason != null) {
            throw new IllegalStateException(other.closeReason);
        }
    }

    @Override
    public void close() {
        if (closeReason == null) {
            closeReason = "the other party has left";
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
