package org.ofi4j.stress.peers;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Message;
import org.ofi4j.Messenger;
import org.ofi4j.MessengerOptions;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.Statistic;
import org.ofi4j.sim.DeadlockException;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;

/** Peers that die, stall or are slow, with the default intervals, in simulated time. */
class SimulatedPeersTest implements CompletionListener {
    private static final Duration NEVER = Duration.ofSeconds(-1);
    /** Two intervals, the device's timeout, and the moment after which operations are ended. */
    private static final Duration NOTICED = Duration.ofSeconds(13);

    private final Simulation simulation = new Simulation(1);
    private final List<ErrorCode> outcomes = new ArrayList<>();

    @AfterEach
    void close() {
        simulation.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa,profile=2.6", "sim:efa-direct"})
    void anIdleMessengerLearnsOfADeathAndOfNothingElse(String target) throws Exception {
        Messenger a = Messenger.open(simulation.open("a", target));
        Peer toB = a.peer(Messenger.open(simulation.open("b", target)).address());
        CompletableFuture<FabricException> failure = toB.whenFailed();
        simulation.inject(Duration.ofSeconds(30), new Fault.Stall("b", Duration.ofSeconds(3)));
        simulation.inject(Duration.ofSeconds(90), new Fault.Kill("b"));

        assertThat(failure.join().peer()).isSameAs(toB);
        assertThat(now()).isBetween(Duration.ofSeconds(90), NOTICED.plusSeconds(90));
    }

    @Test
    void aPeerThatReturnsWorksAgainAndANewHandleIsFresh() throws Exception {
        Messenger a = Messenger.open(simulation.open("a", "sim:efa"));
        Messenger b = Messenger.open(simulation.open("b", "sim:efa"));
        Peer old = a.openPeer(b.address());
        simulation.inject(new Fault.Partition(Set.of("b")));
        old.whenFailed().get(NOTICED.toSeconds(), SECONDS);
        simulation.inject(new Fault.Heal());

        CompletableFuture<FabricException> fresh = a.openPeer(b.address()).whenFailed();
        a.send(old, ByteBuffer.allocate(1), NEVER).join();
        assertThat(b.receive(ByteBuffer.allocate(1), NEVER).join().bytes().remaining())
                .isOne();
        simulation.sleep(NOTICED);
        assertThat(fresh).isNotDone();
        a.close();
        assertThatThrownBy(fresh::join).isInstanceOf(CancellationException.class);
    }

    /** Ended by the API, it would land after the program had been told that it failed. */
    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void aWriteThatTheDeviceStillWorksOnIsLeftToIt(String target) throws InterruptedException {
        Station a = new Station("a", target);
        Station b = new Station("b", target);
        b.peer(a);
        Operation write = new Operation().write(a.peer(b), a.memory, 0, 1, b.memory.export(), 0);
        assertThat(a.endpoint.tryPost(write)).isTrue();
        while (a.queue.poll(this, 1) == 0) {
            b.queue.poll(this, 0);
        }
        simulation.inject(new Fault.Partition(Set.of("b")));
        assertThat(a.endpoint.tryPost(write)).isTrue();
        simulation.sleep(NOTICED);

        assertThat(a.endpoint.tryPost(write)).as("before the error is read").isTrue();
        simulation.inject(Duration.ofSeconds(2), new Fault.Heal());
        while (outcomes.size() < 3) {
            a.queue.await(this, 1, NEVER);
        }
        assertThat(outcomes).containsExactly(ErrorCode.SUCCESS, ErrorCode.ECONNABORTED, ErrorCode.SUCCESS);
    }

    @Test
    void anEventLoopSleepsThroughProbesAndIsWokenForItsReceive() throws InterruptedException {
        Station a = new Station("a");
        Station b = new Station("b");
        assertThat(a.endpoint.tryPost(new Operation().receive(null, 0, 0).from(a.peer(b))))
                .isTrue();
        AtomicBoolean woken = new AtomicBoolean();
        assertThat(a.queue.tryWait(() -> woken.set(true))).isTrue();
        simulation.sleep(Duration.ofSeconds(30));
        assertThat(woken).isFalse();

        simulation.inject(new Fault.Kill("b"));
        simulation.sleep(NOTICED);
        assertThat(woken).isTrue();
        a.queue.poll(this, 2);
        assertThat(outcomes).containsExactly(ErrorCode.ECONNABORTED);
        assertThat(a.domain.statistic(Statistic.STALLS)).isZero();
    }

    @Test
    void probesHideNoDeadlockAndGoOnAfterIt() throws InterruptedException {
        Station a = new Station("a");
        Station b = new Station("b");
        CompletableFuture<FabricException> failure = a.peer(b).whenFailed();
        assertThatThrownBy(() -> a.queue.await(this, 1, NEVER)).isInstanceOf(DeadlockException.class);

        simulation.inject(new Fault.Kill("b"));
        assertThat(a.queue.await(this, 1, NOTICED)).isZero();
        assertThat(failure).isCompleted();
    }

    @Test
    void aThousandWatchedPeersAreEachProbedInTime() throws InterruptedException {
        Station a = new Station("a");
        Station b = new Station("b");
        List<Endpoint> others = IntStream.range(0, 1000)
                .mapToObj(i -> b.domain.endpoint(b.queue))
                .toList();
        List<CompletableFuture<FabricException>> failures = others.stream()
                .map(other -> a.endpoint.peer(other.address()).whenFailed())
                .toList();
        others.forEach(Endpoint::close);

        a.queue.await(this, 1, Duration.ofMillis(1500));
        assertThat(failures).allMatch(CompletableFuture::isDone);
    }

    @Test
    void postsThatAreRefusedFailWithTheirPeer() throws InterruptedException {
        Station a = new Station("a");
        Station b = new Station("b");
        Operation inject = new Operation()
                .write(a.peer(b), a.memory, 0, 1, b.memory.export(), 0)
                .inject();
        assertThat(a.endpoint.tryPost(inject)).as("before the handshake").isFalse();
        a.queue.await(this, 1, Duration.ofSeconds(5));
        b.endpoint.close();
        while (!a.endpoint.tryPost(inject)) {
            a.queue.await(this, 1, Duration.ofMillis(10));
        }

        a.queue.await(this, 1, NEVER);
        assertThat(outcomes).containsExactly(ErrorCode.ENOTCONN);
        assertThat(now()).isLessThan(NOTICED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void frozenPeersLeaveAMessengerRoomForAnother(String target) throws Exception {
        int capacity = 64;
        Messenger a = Messenger.open(simulation.open("a", target), new MessengerOptions().capacity(capacity));
        List<CompletableFuture<Void>> waiting = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            Peer frozen =
                    a.peer(Messenger.open(simulation.open("frozen" + i, target)).address());
            simulation.inject(new Fault.Kill("frozen" + i));
            CompletableFuture<Void> sent = a.send(frozen, ByteBuffer.allocate(1), NEVER);
            for (; !sent.isDone(); sent = a.send(frozen, ByteBuffer.allocate(1), NEVER)) {
                waiting.add(sent);
            }
            assertThatThrownBy(sent::join).hasMessageContaining("EAGAIN");
        }
        assertThat(waiting).hasSizeBetween(capacity, 2 * capacity);

        Messenger b = Messenger.open(simulation.open("b", target));
        CompletableFuture<Message> received = b.receive(ByteBuffer.allocate(1), NEVER);
        a.send(a.peer(b.address()), ByteBuffer.allocate(1), NEVER).join();
        received.join();
        assertThat(now()).isLessThan(Duration.ofMillis(100));
        simulation.sleep(NOTICED);
        assertThat(waiting).allMatch(CompletableFuture::isCompletedExceptionally);
    }

    /** With windows of 32 packets, the first two take longer than their size allows for. */
    @ParameterizedTest(name = "{0}, {1} KiB, {2} ms each way")
    @CsvSource({"'sim:efa,rdma=none', 1000, 150", "'sim:efa,rdma=none', 4096, 200", "sim:efa, 16384, 100"})
    void aSlowTransferOutlastsTheTimeout(String target, int kib, int delayMillis) throws Exception {
        Duration timeout = Duration.ofMillis(600);
        DomainOptions options = new DomainOptions().transmitTimeout(timeout);
        Messenger a = Messenger.open(simulation.open("a", target, options));
        Messenger b = Messenger.open(simulation.open("b", target, options));
        Peer toB = a.peer(b.address());
        a.send(toB, ByteBuffer.allocate(1), NEVER).join();
        b.receive(ByteBuffer.allocate(1), NEVER).join();
        simulation.sleep(Duration.ofMillis(10));
        simulation.inject(new Fault.Delay(Duration.ofMillis(delayMillis), Duration.ofMillis(delayMillis)));

        CompletableFuture<Message> received = b.receive(ByteBuffer.allocate(kib << 10), NEVER);
        a.send(toB, ByteBuffer.allocate(kib << 10), NEVER).join();
        received.join();
        assertThat(now()).isGreaterThan(timeout.multipliedBy(2));
    }

    private Duration now() {
        return Duration.ofNanos(simulation.nanoTime());
    }

    @Override
    public void onCompletion(Completion completion) {
        outcomes.add(completion.error());
    }

    @Override
    public void onError(Completion completion) {
        outcomes.add(completion.error());
    }

    private final class Station {
        final Domain domain;
        final CompletionQueue queue;
        final Endpoint endpoint;
        final Region memory;

        Station(String host) {
            this(host, "sim:efa");
        }

        Station(String host, String target) {
            domain = simulation.open(host, target);
            queue = domain.completionQueue();
            endpoint = domain.endpoint(queue);
            memory = domain.allocate(64, Access.REMOTE_WRITE);
        }

        Peer peer(Station other) {
            return endpoint.peer(other.endpoint.address());
        }
    }
}
