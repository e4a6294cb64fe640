package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.stress.messenger.Pair.LARGE;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.assertFails;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Message;
import org.ofi4j.Statistic;
import org.ofi4j.junit.Fabric;

/** Receives that have a limit in place of a buffer. */
class UnknownSizeTest {
    @OnEveryTarget
    void eachMessageComesInABufferOfItsSize(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            List<ByteBuffer> sent = IntStream.of(LARGE, 0, 9000, 1, 70_000, 8192, 20_000)
                    .map(size -> (int) Math.min(size, pair.capabilities.limit(Limit.MESSAGE_SIZE)))
                    .mapToObj(size -> fill(heap(size), size))
                    .toList();
            List<CompletableFuture<Message>> receives =
                    sent.stream().map(each -> pair.b.receive(LARGE, LONG)).toList();
            sent.forEach(each -> pair.a.send(pair.toB, each, LONG));
            List<ByteBuffer> received = new ArrayList<>();
            for (CompletableFuture<Message> receive : receives) {
                received.add(await(receive).bytes());
            }
            assertThat(received).containsExactlyInAnyOrderElementsOf(sent);
        }
    }

    @OnEveryTarget
    void itTakesAMessageThatAShorterReceiveHasMet(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            pair.need(Feature.KEEP_LONGER);
            ByteBuffer from = fill(heap(50_000), 1);
            CompletableFuture<Message> tight = pair.b.receiveTagged(5, 0, 49_999, LONG);
            CompletableFuture<Message> pending = pair.b.receiveTagged(4, 1, 1 << 30, LONG);
            assertThat(pair.domainB.statistic(Statistic.REGION_BYTES)).isLessThan(100_000);
            await(pair.a.sendTagged(pair.toB, 5, from, LONG));
            assertFails(tight, ErrorCode.ETRUNC, "message of 50000 bytes, which stays");
            assertThat(await(pending).bytes()).isEqualTo(from);

            await(pair.a.send(pair.toB, from, LONG));
            assertFails(pair.b.receive(heap(10), LONG), ErrorCode.ETRUNC, "which stays");
            await(pair.a.send(pair.toB, heap(3), LONG));
            assertThat(await(pair.b.receive(LARGE, LONG)).bytes()).isEqualTo(from);
            assertThat(await(pair.b.receive(LARGE, LONG)).bytes()).isEqualTo(heap(3));
        }
    }
}
