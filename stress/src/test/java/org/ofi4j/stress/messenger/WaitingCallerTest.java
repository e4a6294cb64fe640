package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.assertFails;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.direct;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.ofi4j.ErrorCode;
import org.ofi4j.Message;
import org.ofi4j.MessengerOptions;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;

/** A caller that waits polls in place of the messenger's thread, and a transfer keeps no view of its buffer. */
class WaitingCallerTest {
    private static final String JAVA = "java:efa,profile=full";
    private static final String TCP = "native:tcp,guards=partial";

    private final ByteBuffer bytes = direct(64);

    @FabricTest(on = {JAVA, TCP})
    void aCallerRunsNoStageOfAnotherTransfer(Fabric fabric) throws Exception {
        List<UnaryOperator<CompletableFuture<?>>> ways = List.of(future -> future, CompletableFuture::allOf);
        try (Pair pair = new Pair(fabric)) {
            for (UnaryOperator<CompletableFuture<?>> way : ways) {
                exchange(pair, 100);
                CompletableFuture<Thread> stage =
                        way.apply(pair.b.receiveTagged(1, 0, heap(64), LONG)).thenApply(any -> Thread.currentThread());
                pair.a.sendTagged(pair.toB, 1, bytes, LONG);
                exchange(pair, 1);
                assertThat(await(stage).getName()).isEqualTo("ofi4j: messenger");
            }
        }
    }

    @FabricTest(on = {JAVA, TCP})
    void theMessengersThreadTakesOverWhenNobodyWaits(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            exchange(pair, 100);
            long startNanos = System.nanoTime();
            CompletableFuture<Message> late = pair.b.receiveTagged(1, 0, heap(1), Duration.ofSeconds(1));
            CompletableFuture<Message> received = pair.b.receive(heap(64), LONG);
            pair.a.send(pair.toB, bytes, LONG);
            while (!(received.isDone() && late.isDone()) && System.nanoTime() - startNanos < LONG.toNanos()) {
                Thread.sleep(1);
            }
            assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isBetween(Duration.ofSeconds(1), LONG);
            assertThat(received).isCompleted();
            assertFails(late, ErrorCode.ETIMEDOUT, "no message came");
        }
    }

    @FabricTest(on = JAVA)
    void aShortTransferAllocatesOnlyItsFutureAndItsMessage(Fabric fabric) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Pair pair = new Pair(fabric)) {
            long leastBytes = Long.MAX_VALUE;
            for (int round = 0; round < 2000; round++) { // A wait that has to sleep allocates more.
                long beforeBytes = threads.getCurrentThreadAllocatedBytes();
                exchange(pair, 1);
                leastBytes = Math.min(leastBytes, threads.getCurrentThreadAllocatedBytes() - beforeBytes);
            }
            assertThat(leastBytes).as("for a send and a receive").isLessThan(450);
        }
    }

    @OnEveryTarget
    void aBufferMayBeMovedOnceTheCallHasReturned(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().capacity(1).backlog(1))) {
            ByteBuffer into = direct(100).order(ByteOrder.LITTLE_ENDIAN);
            CompletableFuture<Message> first = pair.b.receive(into.position(60), LONG);
            CompletableFuture<Message> second = pair.b.receive(into.position(10).limit(50), LONG);
            into.limit(0).order(ByteOrder.BIG_ENDIAN);
            ByteBuffer from = fill(heap(30), 1);
            pair.a.send(pair.toB, from, LONG);
            pair.a.send(pair.toB, from, LONG);
            from.limit(0);
            for (Message message : List.of(await(first), await(second))) {
                assertThat(message.bytes()).isEqualTo(fill(heap(30), 1));
                assertThat(message.bytes().order()).isEqualTo(ByteOrder.LITTLE_ENDIAN);
            }
            assertThat(into.clear().slice(60, 30)).isEqualTo(into.slice(10, 30)).isEqualTo(from.clear());
        }
    }

    private void exchange(Pair pair, int messages) {
        for (int i = 0; i < messages; i++) {
            CompletableFuture<Message> received = pair.b.receive(bytes, LONG);
            pair.a.send(pair.toB, bytes, LONG).join();
            received.join();
        }
    }
}
