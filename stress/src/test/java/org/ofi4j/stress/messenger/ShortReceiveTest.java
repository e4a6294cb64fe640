package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.stress.messenger.Pair.LARGE;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.SHORT;
import static org.ofi4j.stress.messenger.Pair.assertFails;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.direct;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Message;
import org.ofi4j.MessengerOptions;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;

/** What becomes of a message that is longer than the buffer of its receive. */
class ShortReceiveTest {
    @OnEveryTarget
    void itStaysForALargerReceiveAndBlocksNoShortOne(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            assumeKeeps(pair);
            int longest = (int) Math.min(65_536, pair.capabilities.limit(Limit.MESSAGE_SIZE));
            for (int size : new int[] {11, longest}) {
                for (ByteBuffer tight : List.of(heap(0), direct(10))) {
                    ByteBuffer from = fill(heap(size), size);
                    CompletableFuture<Message> received = pair.b.receive(tight, LONG);
                    await(pair.a.send(pair.toB, from, LONG));
                    assertFails(received, ErrorCode.ETRUNC, "message of " + size + " bytes, which stays");
                    pair.greet();
                    Message message = await(pair.b.receive(direct(size), SHORT));
                    assertThat(message.bytes()).isEqualTo(from);
                    assertThat(message.sender()).isSameAs(pair.toA);
                }
            }
            assertFails(pair.b.receive(heap(longest), SHORT), ErrorCode.ETIMEDOUT, "no message came");
        }
    }

    /** A target whose receives cannot be cancelled has short messages, which the messenger keeps itself. */
    private static void assumeKeeps(Pair pair) {
        if (pair.capabilities.has(Feature.CANCEL)) {
            pair.need(Feature.KEEP_LONGER);
        }
    }

    @OnEveryTarget
    void aLongOneStaysToo(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            pair.need(Feature.KEEP_LONGER);
            ByteBuffer from = fill(direct(LARGE), 1);
            ByteBuffer tight = direct(100_000);
            CompletableFuture<Message> received = pair.b.receiveTagged(0x27, 0, tight, LONG);
            CompletableFuture<Void> sent = pair.a.sendTagged(pair.toB, 0x27, from, LONG);
            assertFails(received, ErrorCode.ETRUNC, "message of " + LARGE + " bytes, which stays");
            assertThat(tight).as("the short buffer").isEqualTo(direct(100_000));

            assertFails(pair.b.receive(heap(LARGE), SHORT), ErrorCode.ETIMEDOUT, "no message came");
            assertFails(pair.b.receiveTagged(0x10, 0xf, heap(LARGE), SHORT), ErrorCode.ETIMEDOUT, "no message came");
            Message message = await(pair.b.receiveTagged(0x20, 0xf, direct(LARGE), LONG));
            await(sent);
            assertThat(message.bytes()).isEqualTo(from);
            assertThat(message.tag()).isEqualTo(0x27);
        }
    }

    @OnEveryTarget
    void aLargerReceiveThatIsPendingGetsIt(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            pair.need(Feature.KEEP_LONGER);
            CompletableFuture<Message> tight = pair.b.receive(heap(10), LONG);
            CompletableFuture<Message> passedBy = pair.b.receive(heap(10), LONG);
            CompletableFuture<Message> roomy = pair.b.receive(direct(LARGE), LONG);
            await(pair.a.send(pair.toB, fill(heap(100), 1), LONG));
            assertFails(tight, ErrorCode.ETRUNC, "stays");
            assertThat(await(roomy).bytes()).isEqualTo(fill(heap(100), 1));
            assertThat(passedBy).isNotDone();
        }
    }

    @FabricTest(seeds = 5)
    void itGoesBeforeLaterMessagesThatAreStillArriving(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            pair.greet();
            CompletableFuture<Message> tight = pair.b.receive(heap(10), LONG);
            CompletableFuture<Message> second = pair.b.receive(direct(LARGE), LONG);
            pair.a.send(pair.toB, fill(heap(100), 1), LONG);
            pair.a.send(pair.toB, fill(heap(LARGE), 2), LONG);
            assertFails(tight, ErrorCode.ETRUNC, "stays");
            assertThat(await(second).bytes()).isEqualTo(fill(heap(100), 1));
            assertThat(await(pair.b.receive(heap(LARGE), LONG)).bytes()).isEqualTo(fill(heap(LARGE), 2));
        }
    }

    @FabricTest(on = "sim:efa-direct")
    void oneThatCameForACancelledReceiveStaysToo(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            assertThat(pair.b.receive(heap(100), LONG).cancel(false)).isTrue();
            await(pair.a.send(pair.toB, fill(heap(100), 1), LONG));
            fabric.scheduler().sleep(SHORT);
            assertFails(pair.b.receive(heap(10), LONG), ErrorCode.ETRUNC, "stays");
            assertThat(await(pair.b.receive(heap(100), SHORT)).bytes()).isEqualTo(fill(heap(100), 1));
        }
    }

    @FabricTest(on = "sim:efa-direct")
    void beyondTheBoundTheyWaitAtTheirSender(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().capacity(2))) {
            assertOverflows(pair, 101, "stays");
            assertOverflows(pair, 102, "stays");
            CompletableFuture<Void> third = pair.a.send(pair.toB, heap(103), LONG);
            assertFails(pair.b.receive(heap(10), LONG), ErrorCode.ETRUNC, "take some first");
            for (int size = 101; size <= 103; size++) {
                assertThat(await(pair.b.receive(heap(200), LONG)).bytes().remaining())
                        .isEqualTo(size);
            }
            await(third);
        }
    }

    @FabricTest(on = "native:tcp,guards=partial")
    void whereItIsLostTheReceiveSaysSo(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            assertOverflows(pair, 101, "its message, which is lost");
        }
    }

    private static void assertOverflows(Pair pair, int size, String fate) throws Exception {
        CompletableFuture<Message> received = pair.b.receive(heap(10), LONG);
        await(pair.a.send(pair.toB, heap(size), LONG));
        assertFails(received, ErrorCode.ETRUNC, fate);
    }
}
