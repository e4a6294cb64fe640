package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.spi.EfaStatus;

/** The RDM protocol on devices that reorder. */
class ProtocolTest {
    private static final int[] SIZES = {0, 1, 64, 8000, 8900, 9000, 65_536, 65_537, 300_000, 1 << 20, (1 << 20) + 7};
    private static final String[] TARGETS = {
        "java:efa,rdma=all", "java:efa,rdma=write", "java:efa,rdma=read", "java:efa,rdma=none"
    };

    private static Bench bench(SplittableRandom random) {
        EndpointOptions options = new EndpointOptions()
                .receiveDepth(random.nextBoolean() ? 24 : 1024)
                .deliveryComplete(random.nextBoolean());
        return new Bench(
                TARGETS[random.nextInt(TARGETS.length)],
                TARGETS[random.nextInt(TARGETS.length)],
                random.nextLong(),
                options);
    }

    private static int size(SplittableRandom random) {
        return SIZES[random.nextInt(SIZES.length)];
    }

    private static void post(Bench bench, Side side, Operation operation) {
        bench.until(() -> side.endpoint.tryPost(operation));
    }

    @Property(tries = 300, seed = "11")
    void anEmulatedReadWhoseSourceClosesFailsByItsKey(@ForAll long seed) {
        Bench bench = new Bench("java:efa,rdma=none", seed).connected();
        int size = 900_000;
        Region source = bench.b.region(size);
        post(bench, bench.a, new Operation().read(bench.a.peer, bench.a.region(size), 0, size, source.export(), 0));
        SplittableRandom random = new SplittableRandom(seed);
        for (int polls = -random.nextInt(24); polls < 8; polls++) {
            if (polls == 0) {
                source.close();
            }
            (random.nextBoolean() ? bench.a : bench.b).poll();
        }
        bench.untilSeen(1, 0);
        assertThat(bench.a.seen.get(0).providerError()).isIn(EfaStatus.OK, EfaStatus.BAD_REMOTE_ADDRESS);
        bench.closeWithoutLeaks();
    }

    @Property(tries = 40, seed = "3")
    void messagesOfAnyMixOfSizesMatchInOrder(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Bench bench = bench(random);
        List<byte[]> messages = IntStream.range(0, 12)
                .mapToObj(i -> Side.pattern(size(random), i))
                .toList();
        List<Region> inboxes =
                messages.stream().map(bytes -> bench.b.region(bytes.length)).toList();
        int sent = 0;
        int posted = 0;
        while (sent < 12 || posted < 12) {
            if (random.nextBoolean() && sent < 12) {
                byte[] bytes = messages.get(sent++);
                Region source = bench.a.region(bytes);
                int cut = random.nextInt(bytes.length + 1);
                post(
                        bench,
                        bench.a,
                        new Operation().send(bench.a.peer, source, 0, cut).segment(source, cut, bytes.length - cut));
            } else if (posted < 12) {
                int length = messages.get(posted).length;
                Region inbox = inboxes.get(posted++);
                int cut = random.nextInt(length + 1);
                post(bench, bench.b, new Operation().receive(inbox, 0, cut).segment(inbox, cut, length - cut));
            }
            IntStream.range(0, random.nextInt(4)).forEach(i -> bench.step());
        }
        bench.untilSeen(12, 12);

        for (int i = 0; i < 12; i++) {
            assertThat(ByteBuffer.wrap(Side.content(inboxes.get(i), messages.get(i).length)))
                    .isEqualTo(ByteBuffer.wrap(messages.get(i)));
        }
        assertThat(bench.a.seen).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
        bench.closeWithoutLeaks();
    }

    @Property(tries = 60, seed = "4")
    void writesAndReadsWorkBetweenAnyTwoGenerations(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Bench bench = bench(random);
        byte[] bytes = Side.pattern(size(random), seed);
        RemoteRegion target = bench.b.region(bytes.length).export();
        Region back = bench.a.region(bytes.length);

        post(
                bench,
                bench.a,
                new Operation()
                        .write(bench.a.peer, bench.a.region(bytes), 0, bytes.length, target, 0)
                        .data(1));
        bench.untilSeen(1, 1);
        post(bench, bench.a, new Operation().read(bench.a.peer, back, 0, bytes.length, target, 0));
        bench.untilSeen(2, 1);

        assertThat(bench.b.seen).extracting(Side.Seen::length).containsExactly((long) bytes.length);
        assertThat(ByteBuffer.wrap(Side.content(back, bytes.length))).isEqualTo(ByteBuffer.wrap(bytes));
        bench.closeWithoutLeaks();
    }

    @Property(tries = 120, seed = "5")
    void closingRegionsAtAnyMomentEndsEachOperationOnceAndStallsNothing(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Bench bench = random.nextBoolean() ? bench(random).connected() : bench(random);
        Side a = bench.a;
        Side b = bench.b;
        Region memoryA = a.region(2 << 20);
        Region memoryB = b.region(2 << 20);
        List<Region> doomed = new ArrayList<>();
        IntStream.range(0, 13).forEach(i -> b.endpoint.tryReceive(memoryB, 0, 2 << 20, i));
        for (int i = 0; i < 12; i++) {
            Region local = a.domain.register(memoryA, 0, 2 << 20);
            Region remote = b.domain.register(memoryB, 0, 2 << 20, Access.values());
            Operation operation = new Operation();
            switch (random.nextInt(3)) {
                case 0 -> operation.send(a.peer, local, 0, size(random));
                case 1 -> operation.write(a.peer, local, 0, size(random), remote.export(), 0);
                default -> operation.read(a.peer, local, 0, size(random), remote.export(), 0);
            }
            post(bench, a, operation.context(i));
            doomed.addAll(List.of(local, remote));
        }
        Collections.shuffle(doomed, new Random(seed));
        for (Region region : doomed) {
            IntStream.range(0, random.nextInt(2)).forEach(i -> bench.step());
            region.close();
        }
        post(bench, a, new Operation().send(a.peer, memoryA, 0, 77).context(12));
        bench.until(() -> a.seen.size() == 13 && b.seen.stream().anyMatch(seen -> seen.length() == 77));
        bench.settle();

        assertThat(a.seen.stream().map(Side.Seen::context).distinct()).hasSize(13);
        assertThat(a.seen).extracting(Side.Seen::providerError).isSubsetOf(0, 7, 4127);
        assertThat(b.seen).extracting(Side.Seen::providerError).isSubsetOf(0, 4127);
        long delivered = a.seen.stream()
                .filter(seen -> seen.kind() == OperationKind.SEND && seen.error() == ErrorCode.SUCCESS)
                .count();
        assertThat(b.seen.stream()
                        .filter(seen -> seen.error() == ErrorCode.SUCCESS)
                        .count())
                .isGreaterThanOrEqualTo(delivered);
        assertThat(doomed).allMatch(Region::isReleased);
        bench.closeWithoutLeaks();
    }

    @Test
    void theBackgroundNeverRunsTheProtocol() {
        Bench bench = new Bench("java:efa", 0);
        bench.a.endpoint.tryWrite(bench.a.peer, null, 0, 0, bench.b.region(8).export(), 0, 0);
        for (int i = 0; i < 50; i++) {
            bench.network.advance(Duration.ofMillis(10));
            assertThat(bench.a.poll()).isZero();
        }
        bench.untilSeen(1, 0);
        assertThat(bench.a.seen.get(0).error()).isEqualTo(ErrorCode.SUCCESS);
    }

    @Test
    void aSendFinishesRatherThanAbortsWhileThePeerMayBeLibfabric26() {
        Bench bench = new Bench("java:efa", 0);
        Region source = bench.a.region(Side.pattern(100_000, 0));
        bench.b.endpoint.tryReceive(bench.b.region(100_000), 0, 100_000, 0);
        bench.a.endpoint.trySend(bench.a.peer, source, 0, 100_000, 0);

        source.close();
        assertThat(source.isReleased()).isFalse();
        bench.untilSeen(1, 1);

        assertThat(bench.b.seen.get(0).error()).isEqualTo(ErrorCode.SUCCESS);
        assertThat(source.isReleased()).isTrue();
    }

    @Test
    void aSendThatWaitsForAClosedEndpointEndsOnceTheDeviceFindsOut() {
        Bench bench = new Bench("java:efa", 0).connected();
        bench.a.endpoint.trySend(bench.a.peer, bench.a.region(300_000), 0, 300_000, 1);
        bench.settle();
        bench.b.endpoint.close();
        bench.a.endpoint.trySend(bench.a.peer, null, 0, 0, 2);
        bench.untilSeen(2, 0);

        assertThat(bench.a.seen).extracting(Side.Seen::providerError).containsExactly(9, 9);
    }

    @Property(tries = 30, seed = "6")
    void garbagePacketsHarmNothing(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Bench bench = new Bench("java:efa", seed).connected();
        Side raw = Side.open(bench.network.open(), "java:efa-direct", new EndpointOptions());
        byte[] address = bench.b.endpoint.address().toBytes();
        ByteBuffer disguised =
                ByteBuffer.allocate(47).put(address, 0, 3).put((byte) 10).put((byte) 32);
        disguised.put("efa-direct".getBytes(StandardCharsets.US_ASCII)).put(address, 8, 32);
        Peer victim = raw.endpoint.peer(Address.fromBytes(disguised.array()));
        for (int i = 0; i < 400; i++) {
            ByteBuffer packet = ByteBuffer.allocate(160).order(ByteOrder.LITTLE_ENDIAN);
            while (packet.hasRemaining()) {
                packet.putInt(random.nextInt(8) == 0 ? random.nextInt() : random.nextInt(3) / 2);
            }
            int type = new int[] {0, 64, 128}[random.nextInt(3)] + random.nextInt(14);
            packet.putInt(0, type | 4 << 8 | (0x8000 | random.nextInt(4)) << 16);
            raw.endpoint.trySend(victim, raw.region(packet.array()), 0, random.nextInt(161), 0);
        }
        bench.settle();

        bench.b.seen.clear();
        post(
                bench,
                bench.b,
                new Operation().receive(null, 0, 0).from(bench.b.peer).context(9));
        post(bench, bench.a, new Operation().send(bench.a.peer, null, 0, 0));
        bench.untilSeen(1, 1);
        assertThat(bench.b.seen).extracting(Side.Seen::context).containsExactly(9L);
        bench.closeWithoutLeaks();
    }
}
