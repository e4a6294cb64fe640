package org.ofi4j.spark.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.spark.transport.Host.MIB;
import static org.ofi4j.spark.transport.Host.block;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;
import org.ofi4j.junit.Node;

class TransportTest {
    @FabricTest(
            on = {"sim:efa", "sim:efa-direct", "sim:efa,rdma=read", "java:efa", "soft:efa", "soft:efa-direct"},
            profiles = "2.6")
    void blocksOfEverySizeArriveInBothDirections(Fabric fabric) throws InterruptedException {
        int inline = Message.MAX_PAYLOAD_BYTES - Long.BYTES;
        List<List<BlockName>> fetches = new ArrayList<>();
        for (int size : new int[] {0, 1, inline, inline + 1, 5 * MIB}) {
            fetches.add(List.of(block(3, size)));
        }
        for (int room : new int[] {0, 7, 8, 9}) { // What the first block leaves of its chunk for the next length.
            fetches.add(List.of(block(5, MIB - Long.BYTES - room), block(0, 0), block(9, 100)));
        }
        Random random = new Random(fabric.seed());
        fetches.add(random.ints(Transport.MAX_BLOCKS, 0, 9000)
                .mapToObj(size -> block(random.nextInt(MIB), size))
                .toList());
        try (Host a = new Host(fabric.domain());
                Host b = new Host(fabric.domain())) {
            List<Outcome> outcomes = new ArrayList<>();
            for (List<BlockName> names : fetches) {
                outcomes.add(a.fetch(b, new Outcome(names, false)));
                outcomes.add(b.fetch(a, new Outcome(names, true)));
            }
            for (Outcome outcome : outcomes) {
                a.await(outcome).assertWhole();
            }
            a.awaitIdle();
            b.awaitIdle();
            assertThat(a.transport.fetchedBytes()).isEqualTo(b.transport.servedBytes());
        }
    }

    @FabricTest(
            on = {"sim:efa-direct", "sim:efa-direct,memlock=10M"},
            profiles = "full")
    void sinksThatKeepMoreThanTheCapHoldUpNoFetch(Fabric fabric) throws InterruptedException {
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain())) {
            List<Outcome> outcomes = client.fetchMany(server, 5);
            client.await(() -> outcomes.stream().allMatch(Outcome::hasEnded));
            assertThat(client.transport.usedBytes()).isPositive();
            assertThat(client.transport.registeredBytes()).isLessThanOrEqualTo(Transport.MIN_MEMORY_BYTES);
            outcomes.forEach(Outcome::assertWhole);
            client.awaitIdle();
        }
    }

    @FabricTest(on = "sim:efa-direct", profiles = "full", seeds = 6)
    void cancelledFetchesGiveTheirBuffersBackAtOnce(Fabric fabric) throws InterruptedException {
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain())) {
            long startNanos = fabric.scheduler().nanoTime();
            Outcome inMemory = client.fetch(server, block(0, 8 * MIB));
            Outcome onDisk = client.fetch(server, new Outcome(List.of(block(1, 7 * MIB)), true));
            client.await(() -> client.transport.fetchedBytes() >= fabric.seed() / 2 * MIB);
            client.transport.cancel(inMemory);
            client.transport.cancel(onDisk);
            assertThat(client.await(inMemory).check()).isInstanceOf(CancellationException.class);
            assertThat(client.await(onDisk).check()).isInstanceOf(CancellationException.class);
            client.await(client.fetch(server, block(2, MIB))).assertWhole();
            client.awaitIdle();
            server.awaitIdle();
            assertThat(fabric.scheduler().nanoTime() - startNanos).isLessThan(Host.TIMEOUT.toNanos() / 4);
        }
    }

    @FabricTest(on = "sim:efa-direct", profiles = "full")
    void aBlockThatCannotBeServedFailsOnlyItsFetch(Fabric fabric) throws InterruptedException {
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain())) {
            for (BlockName malformed : List.of(new BlockName(0, -1, 0, 1), new BlockName(0, 0, -8, 1), block(5, -1))) {
                assertThat(client.await(client.fetch(server, malformed)).check())
                        .hasMessageContaining("no block has such a name");
            }
            assertThat(server.located).isEmpty();
            Outcome unknown = client.fetch(server, block(0, 3 * MIB), new BlockName(7, 8, 9, 10));
            Outcome cutShort = client.fetch(server, block(7 * MIB, 2 * MIB));
            Outcome sound = client.fetch(server, block(0, 2 * MIB));
            assertThat(client.await(unknown).check())
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContainingAll("shuffle_7_8_9", "no such shuffle");
            assertThat(client.await(cutShort).check()).hasMessageContaining("shorter than its index");
            client.await(sound).assertWhole();
            server.awaitIdle();
        }
    }

    @FabricTest(on = "sim:efa", profiles = "full")
    void aSinkThatThrowsFailsItsFetch(Fabric fabric) throws InterruptedException {
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain())) {
            Outcome outcome = client.fetch(server, new Outcome(List.of(block(0, 6 * MIB)), true) {
                @Override
                public void accept(ByteBuf part, boolean endsBlock) throws IOException {
                    throw new IOException("the disk is full");
                }
            });
            assertThat(client.await(outcome).check()).hasMessage("the disk is full");
            client.awaitIdle();
            server.awaitIdle();
        }
    }

    @FabricTest(on = "sim:efa-direct", profiles = "full")
    void aClientWithoutTheSecretGetsNothing(Fabric fabric) throws InterruptedException {
        byte[] wrong = Host.SECRET.clone();
        wrong[wrong.length - 1]++;
        try (Host stranger = new Host(fabric.domain(), wrong);
                Host server = new Host(fabric.domain())) {
            assertThat(stranger.await(stranger.fetch(server, block(0, 100))).check())
                    .isInstanceOf(IOException.class)
                    .hasMessageContaining("stood still");
            assertThat(server.located).isEmpty();
            assertThat(server.transport.rejectedMessages()).isPositive();
        }
    }

    @FabricTest(on = "sim:efa", profiles = "full")
    void malformedMessagesAreDropped(Fabric fabric, Node sender) throws InterruptedException {
        ByteBuffer request = request(sender, block(0, 1));
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain());
                var region = sender.domain().allocate(request.capacity())) {
            region.put(0, request.array());
            var peer = sender.endpoint().peer(server.transport.address());
            for (int length = 0; length <= request.position(); length++) {
                int sent = length < request.position() ? length : request.capacity();
                assertThat(sender.endpoint().trySend(peer, region, 0, sent, 0)).isTrue();
            }
            fabric.pollUntil(new Endings(), Host.TIMEOUT, () -> {
                return server.transport.rejectedMessages() == request.position() + 1;
            });
            assertThat(server.located).isEmpty();
            client.await(client.fetch(server, block(0, 100))).assertWhole();
        }
    }

    @FabricTest(
            on = {"sim:efa", "soft:efa"},
            profiles = "full")
    void aCloseFailsTheFetchesAndLeavesTheKeptBytes(Fabric fabric) throws InterruptedException {
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain());
                Host silent = new Host(fabric.domain(), Host.SECRET, neverRun -> {})) {
            Outcome kept = client.await(client.fetch(server, block(0, 2 * MIB)));
            Outcome underWay = client.fetch(silent, block(0, 1));
            client.close();
            kept.assertWhole();
            assertThat(underWay.check()).hasMessageContaining("has stopped");
            assertThat(client.fetch(server, block(0, 1)).check()).hasMessageContaining("has stopped");
        }
    }

    @FabricTest(on = {"sim:efa", "sim:efa-direct"})
    void anOfferThatHasExpiredCannotBeRead(Fabric fabric, Node slow) throws InterruptedException {
        ByteBuffer request = request(slow, block(0, 100_000));
        try (Host server = new Host(fabric.domain());
                var region = slow.domain().allocate(3 * Message.MAX_BYTES)) {
            Endings endings = new Endings();
            var peer = slow.endpoint().peer(server.transport.address());
            region.put(0, request.array());
            slow.endpoint().tryReceive(region, 2 * Message.MAX_BYTES, Message.MAX_BYTES, 1);
            slow.endpoint().trySend(peer, region, 0, request.position(), 2);
            fabric.pollUntil(endings, Host.TIMEOUT, () -> endings.byContext.size() == 2);
            ByteBuffer answer = region.view(2 * Message.MAX_BYTES, Message.MAX_BYTES);
            Address.readFrom(answer.position(Transport.SECRET_BYTES));
            var source = ((Message.Offer) Message.readFrom(answer)).source();
            for (long context : new long[] {3, 4}) {
                fabric.pollUntil(endings, Host.TIMEOUT, () -> {
                    return slow.endpoint().tryRead(peer, region, 0, 100, source, 0, context);
                });
                fabric.pollUntil(endings, Host.TIMEOUT, () -> endings.byContext.containsKey(context));
                server.awaitIdle();
            }
            assertThat(endings.byContext).containsEntry(3L, ErrorCode.SUCCESS).containsEntry(4L, ErrorCode.EINVAL);
        }
    }

    @FabricTest(on = "sim:efa-direct", profiles = "full")
    void aServerRefusesFetchesBeyondItsLimit(Fabric fabric) throws InterruptedException {
        try (Host client = new Host(fabric.domain());
                Host server = new Host(fabric.domain(), Host.SECRET, neverRun -> {})) {
            List<Throwable> failures = new ArrayList<>();
            for (int count = 0; count <= BlockServer.MAX_FETCHES; count++) {
                client.fetch(server, new Outcome(List.of(block(0, 1)), false) {
                    @Override
                    public void fail(Throwable cause) {
                        failures.add(cause);
                    }
                });
            }
            client.await(() -> !failures.isEmpty());
            assertThat(failures).singleElement().isInstanceOf(IOException.class);
            assertThat(failures.get(0)).hasMessageContaining("65536 fetches already");
        }
    }

    @Test
    void aDomainWithoutReadsIsRefused() {
        try (Domain domain = Domain.open("sim:efa-direct,rdma=none")) {
            assertThatThrownBy(() -> new Host(domain)).hasMessageContaining("has no RDMA reads");
        }
    }

    @Test
    void theLongestRequestFitsAMessageBesideTheLongestAddress() {
        ByteBuffer out = ByteBuffer.allocate(Message.MAX_BYTES).position(Transport.SECRET_BYTES + 515);
        Message request = new Message.Request(2, 1, Collections.nCopies(Transport.MAX_BLOCKS, block(1, 2)));
        request.writeTo(out);
        assertThat(Message.readFrom(out.flip().position(Transport.SECRET_BYTES + 515)))
                .isEqualTo(request);
    }

    /** A whole message up to its position, in a buffer that is too long for one. */
    private static ByteBuffer request(Node sender, BlockName block) {
        ByteBuffer request = ByteBuffer.allocate(Message.MAX_BYTES + 1).put(Host.SECRET);
        sender.endpoint().address().writeTo(request);
        new Message.Request(1, 1, List.of(block)).writeTo(request);
        return request;
    }

    private static final class Endings implements CompletionListener {
        final Map<Long, ErrorCode> byContext = new HashMap<>();

        @Override
        public void onCompletion(Completion completion) {
            byContext.put(completion.context(), completion.error());
        }

        @Override
        public void onError(Completion completion) {
            onCompletion(completion);
        }
    }
}
