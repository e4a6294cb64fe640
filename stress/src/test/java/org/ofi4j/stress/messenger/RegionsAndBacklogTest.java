package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.SHORT;
import static org.ofi4j.stress.messenger.Pair.assertFails;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Message;
import org.ofi4j.MessengerOptions;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Statistic;
import org.ofi4j.junit.Fabric;

/** Transfers that take none of the messenger's memory: those on the caller's regions, and those that wait. */
class RegionsAndBacklogTest {
    @OnEveryTarget
    void aRegionIsUsedAsItIsAndStaysOpen(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric);
                Region here = pair.domainA.allocate(9000);
                Region there = pair.domainB.allocate(9000, Access.values())) {
            ByteBuffer bytes = fill(here.view(100, 1000), 1);
            assertFails(pair.b.receive(there, 0, 1000, SHORT), ErrorCode.ETIMEDOUT, "no message came");
            CompletableFuture<Message> received = pair.b.receive(there, 200, 2000, LONG);
            await(pair.a.send(pair.toB, here, 100, 1000, LONG));
            assertThat(await(received).bytes()).isEqualTo(bytes).isEqualTo(there.view(200, 1000));

            await(pair.a.write(pair.toB, here, 100, 1000, there.export(), 5000, LONG));
            await(pair.a.read(pair.toB, here, 7000, 1000, there.export(), 5000, LONG));
            assertThat(here.view(7000, 1000)).isEqualTo(bytes);
            if (pair.capabilities.has(Feature.TAGGED)) {
                await(pair.a.sendTagged(pair.toB, 7, here, 100, 1000, LONG));
                assertThat(await(pair.b.receiveTagged(7, 0, there, 3000, 1000, LONG))
                                .tag())
                        .isEqualTo(7);
                assertThat(there.view(3000, 1000)).isEqualTo(bytes);
            }
            assertThat(pair.domainA.statistic(Statistic.REGIONS)).isOne();
            assertThatIllegalArgumentException().isThrownBy(() -> pair.a.send(pair.toB, there, 0, 1, LONG));
        }
    }

    @OnEveryTarget
    void aRegionOfNoBytesWorksLikeAnyOther(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric);
                Region whole = pair.domainA.allocate(8);
                Region here = pair.domainA.register(whole, 8, 0);
                Region buffer = pair.domainA.register(Pair.direct(0).asReadOnlyBuffer());
                Region there = pair.domainB.allocate(0, Access.values())) {
            RemoteRegion remote = RemoteRegion.fromBytes(there.export().toBytes());
            assertThat(remote.size()).isZero();
            await(pair.a.write(pair.toB, buffer, 0, 0, remote, 0, LONG));
            await(pair.a.read(pair.toB, here, 0, 0, remote, 0, LONG));
            CompletableFuture<Message> received = pair.b.receive(there, 0, 0, LONG);
            await(pair.a.send(pair.toB, here, 0, 0, LONG));
            assertThat(await(received).bytes().remaining()).isZero();
            assertThatIndexOutOfBoundsException().isThrownBy(() -> pair.a.write(pair.toB, heap(1), remote, 0, LONG));
        }
    }

    @OnEveryTarget
    void beyondTheCapacityTransfersWaitTheirTurn(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().capacity(2).backlog(198))) {
            List<CompletableFuture<Message>> receives = IntStream.range(0, 199)
                    .mapToObj(i -> pair.b.receive(heap(4), LONG))
                    .toList();
            assertFails(pair.b.receive(heap(4), SHORT), ErrorCode.ETIMEDOUT, "no message came");
            CompletableFuture<Message> last = pair.b.receive(heap(4), LONG);
            assertFails(pair.b.receive(heap(4), LONG), ErrorCode.EAGAIN, "full with 200 others");
            assertThat(last.cancel(false)).isTrue();
            assertThat(pair.domainB.statistic(Statistic.REGIONS)).isLessThanOrEqualTo(3);

            List<Integer> numbers = IntStream.range(0, 199).boxed().toList();
            numbers.forEach(i -> pair.a.send(pair.toB, heap(4).putInt(0, i), LONG));
            List<Integer> received = new ArrayList<>();
            for (CompletableFuture<Message> receive : receives) {
                received.add(await(receive).bytes().getInt());
            }
            assertThat(received).containsExactlyInAnyOrderElementsOf(numbers);
            if (pair.capabilities.has(Feature.ORDERED_SENDS)) {
                assertThat(received).isSorted();
            }
        }
    }
}
