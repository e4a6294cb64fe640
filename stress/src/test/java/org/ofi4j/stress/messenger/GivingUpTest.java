package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.stress.messenger.Pair.LARGE;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.NEVER;
import static org.ofi4j.stress.messenger.Pair.SHORT;
import static org.ofi4j.stress.messenger.Pair.assertFails;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.direct;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Message;
import org.ofi4j.MessengerOptions;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;
import org.ofi4j.junit.Node;
import org.ofi4j.sim.DeadlockException;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;

/** Timeouts, cancels and closes, and who owns the buffer after them. */
class GivingUpTest {
    @OnEveryTarget
    void aReceiveThatIsGivenUpTakesNoMessageAndFreesItsBuffer(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            List<ByteBuffer> buffers = List.of(direct(LARGE), direct(LARGE), heap(8));
            CompletableFuture<Message> late = pair.b.receive(buffers.get(0), SHORT);
            CompletableFuture<Message> cancelled = pair.b.receive(buffers.get(1), NEVER);
            CompletableFuture<Message> byHand = pair.b.receive(buffers.get(2), NEVER);
            CompletableFuture<Message> kept = pair.b.receive(heap(4), LONG);
            assertFails(late, ErrorCode.ETIMEDOUT, "RECEIVE of " + LARGE, "no message came");
            assertThat(cancelled.cancel(true)).isTrue();
            assertThat(cancelled).isCancelled();
            assertThat(byHand.completeExceptionally(new TimeoutException())).isTrue();
            buffers.forEach(buffer -> assertThat(pair.b.whenReleased(buffer)).isDone());

            List<CompletableFuture<Void>> sends = IntStream.rangeClosed(1, 3)
                    .mapToObj(i -> pair.a.send(pair.toB, heap(4).putInt(0, i), LONG))
                    .toList();
            for (CompletableFuture<Void> send : sends) {
                await(send);
            }
            List<Message> messages =
                    List.of(await(kept), await(pair.b.receive(heap(4), LONG)), await(pair.b.receive(heap(4), LONG)));
            assertThat(messages).map(message -> message.bytes().getInt()).containsExactlyInAnyOrder(1, 2, 3);
            buffers.forEach(buffer -> assertThat(buffer.getInt(0)).isZero());
        }
    }

    @OnEveryTarget
    void timeoutsAndCancelsThatRaceWithArrivalsLoseNoMessage(Fabric fabric) throws Exception {
        raceReceivesWithArrivals(fabric);
    }

    @FabricTest(
            on = {"sim:efa", "sim:efa-direct"},
            seeds = 10)
    void norDoTheyWithAnySeed(Fabric fabric) throws Exception {
        ((Simulation) fabric.scheduler()).inject(new Fault.FullQueue("host1", 0.3));
        raceReceivesWithArrivals(fabric);
    }

    private static void raceReceivesWithArrivals(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().capacity(8).grace(LONG))) {
            int size = pair.capabilities.has(Feature.CANCEL) ? 100_000 : 1000;
            Future<?> sender = fabric.scheduler().spawn("sender", () -> {
                for (int i = 0; i < 30; i++) {
                    await(pair.a.send(pair.toB, fill(heap(size), i), LONG));
                }
                return null;
            });
            SplittableRandom random = new SplittableRandom(fabric.seed());
            ByteBuffer into = direct(size);
            List<ByteBuffer> got = new ArrayList<>();
            long start = fabric.scheduler().nanoTime();
            while (got.size() < 30 && fabric.scheduler().nanoTime() - start < LONG.toNanos()) {
                CompletableFuture<Message> receive = pair.b.receive(into, Duration.ofNanos(random.nextInt(100_000)));
                fabric.scheduler().sleep(Duration.ofNanos(random.nextInt(50_000)));
                if (random.nextBoolean() && receive.cancel(false)) {
                    continue;
                }
                try {
                    got.add(heap(size).put(await(receive).bytes()).flip());
                } catch (ExecutionException e) {
                    assertThat(e).hasMessageContaining("no message came");
                }
            }
            assertThat(got)
                    .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 30)
                            .mapToObj(i -> fill(heap(size), i))
                            .toList());
            sender.get();
        }
    }

    @OnEveryTarget
    void aSendThatTimedOutNeverCarriesBytesWrittenAfterItsRelease(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            pair.need(Feature.TAGGED);
            pair.greet();
            for (ByteBuffer from : List.of(heap(LARGE), direct(LARGE))) {
                long tag = from.isDirect() ? 1 : 2;
                CompletableFuture<Void> sent = pair.a.sendTagged(pair.toB, tag, fill(from, 1), Duration.ZERO);
                if (await(sent.handle((done, failure) -> "" + failure)).contains("never started")) {
                    continue;
                }
                CompletableFuture<?> reused = pair.a.whenReleased(from).thenRun(() -> fill(from, 2));
                assertThat(reused.isDone() || from.isDirect()).isTrue();

                CompletableFuture<Message> received =
                        pair.b.receiveTagged(tag, 0, direct(LARGE), SHORT.multipliedBy(20));
                Message message = await(received.exceptionally(aborted -> null));
                if (message != null || !pair.capabilities.closeAbortsTransmits()) {
                    message = message != null ? message : await(pair.b.receiveTagged(tag, 0, heap(LARGE), LONG));
                    assertThat(message.bytes()).isEqualTo(fill(heap(LARGE), 1));
                }
                await(reused);
            }
            pair.greet();
        }
    }

    @FabricTest(on = {"sim:efa", "sim:efa-direct"})
    void aCancelledReadKeepsItsBufferOnlyUntilItIsReleased(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric);
                Region source = pair.domainB.allocate(LARGE, Access.REMOTE_READ)) {
            pair.greet();
            fill(source.view(0, LARGE), 1);
            ByteBuffer into = direct(LARGE);
            ByteBuffer copied = heap(LARGE);
            assertThat(pair.a.read(pair.toB, into, source.export(), 0, LONG).cancel(false))
                    .isTrue();
            assertThat(pair.a.read(pair.toB, copied, source.export(), 0, LONG).cancel(false))
                    .isTrue();
            assertThat(pair.a.whenReleased(into).isDone()).isEqualTo(pair.capabilities.closeAbortsTransmits());
            await(pair.a.whenReleased(into));
            fill(into, 2);
            fabric.scheduler().sleep(LONG);
            assertThat(into).isEqualTo(fill(heap(LARGE), 2));
            assertThat(copied).isEqualTo(heap(LARGE));
        }
    }

    @Test
    void aSendThatItsDomainTimedOutIsReleasedWhenItEnds() throws Exception {
        DomainOptions brief = new DomainOptions().transmitTimeout(Duration.ofSeconds(1));
        try (Simulation simulation = new Simulation(0);
                Pair pair = new Pair(
                        simulation.open("a", "sim:efa,profile=2.6", brief),
                        simulation.open("b", "sim:efa,profile=2.6"),
                        new MessengerOptions())) {
            ByteBuffer from = direct(LARGE);
            assertFails(pair.a.send(pair.toB, from, NEVER), ErrorCode.ETIMEDOUT, "SEND");
            CompletableFuture<Void> released = pair.a.whenReleased(from);
            simulation.sleep(LONG);
            assertThat(released).isNotDone();
            await(pair.b.receive(heap(LARGE), LONG));
            await(released);
        }
    }

    @FabricTest
    void aReceiveWhoseSenderStallsEndsAfterTheGraceAndHoldsItsBuffer(Fabric fabric) throws Exception {
        Simulation simulation = (Simulation) fabric.scheduler();
        try (Pair pair = new Pair(fabric, new MessengerOptions().grace(Duration.ofMillis(100)))) {
            pair.greet();
            ByteBuffer into = direct(LARGE);
            long start = simulation.nanoTime();
            CompletableFuture<Message> received = pair.b.receive(into, SHORT);
            CompletableFuture<Void> sent = pair.a.send(pair.toB, fill(direct(LARGE), 1), LONG);
            while (into.equals(heap(LARGE))) {
                simulation.sleep(Duration.ofNanos(20_000));
            }
            simulation.inject(new Fault.Stall("host1", Duration.ofMillis(300)));
            assertThat(received.cancel(true)).isFalse();
            assertFails(received, ErrorCode.ETIMEDOUT, "its sender stalled");
            assertThat(simulation.nanoTime() - start).isBetween(110_000_000L, 111_000_000L);

            CompletableFuture<Void> released = pair.b.whenReleased(into);
            assertThat(released).isNotDone();
            assertFails(pair.b.receive(into, LONG), ErrorCode.EBUSY, "whenReleased");
            await(released);
            await(sent);
            assertThat(pair.b.receive(into, LONG)).isNotDone();
        }
    }

    @FabricTest(on = {"sim:efa", "java:efa,profile=full", "soft:efa"})
    void aPeerThatNeverPollsIsNamedAndHoldsUpNoOther(Node deaf, Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric);
                Region target = deaf.domain().allocate(8, Access.REMOTE_WRITE)) {
            pair.greet();
            Peer peer = pair.a.peer(deaf.endpoint().address());
            List<CompletableFuture<Void>> writes = IntStream.range(0, 40)
                    .mapToObj(i -> pair.a.write(peer, heap(8), target.export(), 0, LONG))
                    .toList();
            assertFails(pair.a.write(peer, heap(8), target.export(), 0, SHORT), ErrorCode.ETIMEDOUT, "peer " + peer);
            pair.greet();
            assertThat(writes).noneMatch(CompletableFuture::isDone);
        }
    }

    @OnEveryTarget
    void closingItOrItsDomainFailsWhatIsPending(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            ByteBuffer into = direct(LARGE);
            CompletableFuture<Message> atA = pair.a.receive(into, NEVER);
            CompletableFuture<Message> atB = pair.b.receive(heap(8), NEVER);
            pair.a.close();
            assertThat(atA).isDone();
            assertFails(atA, ErrorCode.ECANCELED, "the messenger is closed");
            assertFails(pair.a.send(pair.toB, heap(1), LONG), ErrorCode.ECANCELED, "the messenger is closed");
            assertThat(pair.a.whenReleased(into)).isDone();
            assertThat(pair.domainA.unclosed()).isEmpty();
            pair.domainB.close();
            assertFails(atB, ErrorCode.ECANCELED, "the messenger is closed");
        }
    }

    @FabricTest(on = {"sim:efa,profile=full", "java:efa,profile=full"})
    void aStageMayCloseItsMessenger(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            CompletableFuture<Message> other = pair.b.receiveTagged(1, 0, heap(1), NEVER);
            CompletableFuture<Void> closed = pair.b.receive(heap(1), LONG).thenRun(pair.b::close);
            pair.a.send(pair.toB, heap(1), LONG);
            await(closed);
            assertFails(other, ErrorCode.ECANCELED, "the messenger is closed");
        }
    }

    @FabricTest
    void inASimulationAWaitTakesItsTimeAndAnEndlessOneIsADeadlock(Fabric fabric) {
        try (Pair pair = new Pair(fabric)) {
            CompletableFuture<Message> never = pair.b.receive(heap(1), NEVER);
            assertThatThrownBy(() -> never.get(1, TimeUnit.HOURS)).isInstanceOf(TimeoutException.class);
            assertThat(Duration.ofNanos(fabric.scheduler().nanoTime()).toMinutes())
                    .isEqualTo(60);
            assertThatThrownBy(never::join)
                    .isInstanceOf(DeadlockException.class)
                    .hasMessageContaining("RECEIVE of 1 bytes");
        }
    }
}
