package org.ofi4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The core over a provider whose queues have their own locks, and in whose posts a test can hold a thread. */
@Timeout(30)
class LocksOfQueuesTest {
    private final StubProvider provider = new StubProvider();
    private final Domain domain = Domain.open(provider, "stub:stub", new DomainOptions());
    private final CompletionQueue first = domain.completionQueue();
    private final CompletionQueue second = domain.completionQueue();
    private final Endpoint one = domain.endpoint(first);
    private final Endpoint other = domain.endpoint(second);
    private final Region region = domain.allocate(8);
    private final Semaphore letGo = new Semaphore(0);

    @AfterEach
    void close() {
        letGo.release();
        domain.close();
    }

    private Future<Boolean> holdInsidePost(Endpoint endpoint) throws InterruptedException {
        Semaphore inside = new Semaphore(0);
        provider.inNextPost = () -> {
            inside.release();
            letGo.acquireUninterruptibly();
        };
        Future<Boolean> post = Scheduler.system().spawn("post", () -> endpoint.tryReceive(region, 0, 8, 1));
        inside.acquire();
        return post;
    }

    private static Thread blockedIn(Runnable call) throws InterruptedException {
        Thread thread = new Thread(call);
        thread.start();
        while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
            thread.join(1);
        }
        assertThat(thread.isAlive()).as("the call waits").isTrue();
        return thread;
    }

    @Test
    void aThreadInsideOneQueueHoldsUpNothingElse() throws Exception {
        holdInsidePost(one);

        Peer peer = other.peer(one.address());
        assertThat(other.trySend(peer, region, 0, 8, 2)).isTrue();
        assertThat(second.await(StubProvider.IGNORE, 1, Duration.ZERO)).isEqualTo(1);
        domain.allocate(8).close();
        domain.endpoint(domain.completionQueue()).close();
        other.close();
        second.close();
        assertThat(domain.statistic(Statistic.POSTS)).isEqualTo(1);
    }

    @Test
    void aRegionsCloseWaitsOutAPostAndIsHeldByEachQueue() throws Exception {
        other.tryReceive(region, 0, 8, 2);
        Future<Boolean> post = holdInsidePost(one);
        Thread closer = blockedIn(region::close);

        letGo.release();
        closer.join();

        assertThat(post.get()).isTrue();
        second.poll(StubProvider.IGNORE, 1);
        assertThat(region.isReleased()).isFalse();
        first.poll(StubProvider.IGNORE, 1);
        assertThat(region.isReleased()).isTrue();
    }

    @Test
    void anEndpointWithTwoQueuesJoinsTheirLocks() throws Exception {
        domain.endpoint(first, new EndpointOptions().receiveQueue(second));
        holdInsidePost(one);

        Thread poller = blockedIn(() -> second.poll(StubProvider.IGNORE, 1));

        letGo.release();
        poller.join();
    }

    @Test
    void queuesShareNoSlot() {
        for (int i = 0; i < 1000; i++) {
            one.tryReceive(region, 0, 8, i);
            other.tryReceive(region, 0, 8, i);
        }

        assertThat(provider.slots).hasSize(2000);
    }

    @Test
    void deferLocalCloseHoldsARegionUntilItsTransmitsHaveEndedOrTheirEndpointHasClosed() {
        one.trySend(one.peer(other.address()), region, 0, 8, 1);
        other.trySend(other.peer(one.address()), region, 0, 8, 2);
        other.tryPost(
                new Operation().send(other.peer(one.address()), region, 0, 8).inject());
        region.close();
        domain.endpoint(domain.completionQueue()).close();
        assertThat(region.isReleased()).isFalse();

        one.close();
        assertThat(region.isReleased()).isFalse();
        second.poll(StubProvider.IGNORE, 1);

        assertThat(region.isReleased()).isTrue();
    }
}
