package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Region;
import org.ofi4j.emulation.link.GatherList;

/** The device, seen through efa-direct, where one operation is one work request. */
class DeviceTest {
    private static final String DIRECT = "java:efa-direct";

    @Property(tries = 40, seed = "1")
    void brokenConnectionsLoseAndRepeatNothing(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        Bench bench = new Bench(DIRECT, seed);
        Side a = bench.a;
        Side b = bench.b;
        byte[] bytes = Side.pattern(300_000, seed);
        Region written = b.region(bytes.length);
        Region read = a.region(bytes.length);
        Region inbox = b.region(100 * 41);
        for (int i = 0; i <= 40; i++) {
            b.endpoint.tryReceive(inbox, 100L * i, 100, i);
        }
        Region source = a.region(bytes);
        for (int i = 0; i < 40; i++) {
            a.endpoint.trySend(a.peer, source, 0, 60 + i, i);
        }
        a.endpoint.tryPost(new Operation()
                .write(a.peer, source, 0, bytes.length, written.export(), 0)
                .data(7));
        a.endpoint.tryRead(a.peer, read, 0, bytes.length, b.region(bytes).export(), 0, 0);

        for (int cuts = 0; cuts < 12; cuts++) {
            bench.linkA.limitWrites(1 + random.nextInt(30_000));
            bench.linkB.limitReads(1 + random.nextInt(30_000));
            IntStream.range(0, random.nextInt(6)).forEach(i -> bench.step());
            bench.linkA.cut();
        }
        bench.linkA.limitWrites(50_000);
        bench.linkB.limitReads(50_000);
        bench.untilSeen(42, 41);
        bench.settle();

        assertThat(a.seen).hasSize(42).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
        assertThat(b.seen.stream().map(Side.Seen::length))
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.concat(LongStream.range(60, 100), LongStream.of(300_000))
                                .boxed()
                                .toList());
        assertThat(Side.content(written, bytes.length)).isEqualTo(bytes);
        assertThat(Side.content(read, bytes.length)).isEqualTo(bytes);
        bench.closeWithoutLeaks();
    }

    @Property(tries = 20, seed = "2")
    void devicesThatDialAtOnceShareOneConnection(@ForAll long seed) {
        Bench bench = new Bench(DIRECT + ",reorder=off", seed);
        for (Side side : List.of(bench.a, bench.b)) {
            side.endpoint.tryReceive(null, 0, 0, 0);
            side.endpoint.trySend(side.peer, null, 0, 0, 0);
        }
        bench.untilSeen(2, 2);
        bench.settle();

        assertThat(bench.linkA.connections()).hasSize(1);
        assertThat(bench.a.seen).hasSize(2).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
    }

    @ParameterizedTest
    @CsvSource({"false, 15", "true, 13"})
    void aSilentPeerFailsTheWorkAtTheTimeout(boolean metBefore, int status) {
        Bench bench = metBefore ? new Bench(DIRECT, 0).connected() : new Bench(DIRECT, 0);
        bench.linkB.freeze(true);
        bench.a.endpoint.trySend(bench.a.peer, null, 0, 0, 5);

        bench.network.advance(Duration.ofMillis(9_900));
        assertThat(bench.a.poll()).isZero();
        bench.network.advance(Duration.ofMillis(200));
        bench.a.poll();

        assertThat(bench.a.seen).extracting(Side.Seen::providerError).containsExactly(status);
    }

    @Test
    void heldWorkTimesOutToo() {
        Bench bench = new Bench(DIRECT, 0).connected();
        bench.a.control().timeout(Duration.ofSeconds(1));
        bench.a.control().hold();
        bench.a.endpoint.trySend(bench.a.peer, null, 0, 0, 5);
        bench.network.advance(Duration.ofMillis(1100));
        bench.a.poll();

        assertThat(bench.a.seen).extracting(Side.Seen::providerError).containsExactly(13);
    }

    @Test
    void aDeviceRestartedOnItsPortRefusesItsEarlierLifesWork() {
        Bench bench = new Bench(DIRECT, 0).connected();
        bench.b.close();
        Side reborn = Side.open(bench.network.open(bench.linkB.address()), DIRECT, new EndpointOptions());
        reborn.endpoint.tryReceive(null, 0, 0, 0);
        bench.a.endpoint.trySend(bench.a.peer, null, 0, 0, 1);
        bench.a.endpoint.trySend(bench.a.endpoint.peer(reborn.endpoint.address()), null, 0, 0, 2);
        bench.network.advance(Duration.ofMillis(1));
        bench.a.poll();

        assertThat(bench.a.seen.stream().map(seen -> seen.context() + ":" + seen.providerError()))
                .containsExactlyInAnyOrder("1:9", "2:0");
        assertThat(reborn.poll()).isOne();
    }

    @Test
    void aFrameIsFinishedFromACopyWhenItsRegionCloses() {
        Bench bench = new Bench(DIRECT, 0).connected();
        byte[] bytes = Side.pattern(60_000, 0);
        Region source = bench.a.region(bytes);
        Region target = bench.b.region(bytes.length);
        ByteBuffer view = source.view(0, bytes.length);
        bench.linkA.limitWrites(1000);
        bench.a.endpoint.tryWrite(bench.a.peer, source, 0, bytes.length, target.export(), 0, 0);
        bench.step();

        source.close();
        assertThat(source.isReleased()).isTrue();
        view.put(new byte[bytes.length]);
        bench.untilSeen(1, 0);

        assertThat(Side.content(target, bytes.length)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"region, 7", "endpoint, 9"})
    void aWriteStopsLandingWhenItsTargetCloses(String what, int status) throws Exception {
        Bench bench = new Bench(DIRECT, 0).connected();
        byte[] bytes = Side.pattern(60_000, 0);
        Region target = bench.b.region(bytes.length);
        ByteBuffer view = target.view(0, bytes.length);
        bench.linkA.limitWrites(1000);
        bench.a.endpoint.tryWrite(bench.a.peer, bench.a.region(bytes), 0, bytes.length, target.export(), 0, 0);
        bench.until(() -> view.getLong(0) != 0);

        (what.equals("region") ? target : bench.b.endpoint).close();
        ByteBuffer before = ByteBuffer.allocate(bytes.length).put(0, view, 0, bytes.length);
        bench.untilSeen(1, 0);

        assertThat(view).isEqualTo(before).isNotEqualTo(ByteBuffer.wrap(bytes));
        assertThat(bench.a.seen.get(0).providerError()).isEqualTo(status);
    }

    @Test
    void aBadFrameCostsOnlyItsSenderTheConnection() {
        Bench bench = new Bench(DIRECT, 0).connected();
        Side third = Side.open(bench.network.open(), DIRECT, new EndpointOptions());
        bench.b.control().hold();
        bench.b.endpoint.trySend(bench.b.peer, null, 0, 0, 1);
        bench.linkA.connections().get(0).write(new GatherList().add(ByteBuffer.allocateDirect(64), 0, 64));
        bench.untilSeen(0, 1);
        assertThat(bench.b.seen.get(0).providerError()).isEqualTo(12);

        bench.b.endpoint.tryReceive(null, 0, 0, 2);
        third.endpoint.trySend(third.endpoint.peer(bench.b.endpoint.address()), null, 0, 0, 0);
        bench.untilSeen(0, 2);
        assertThat(bench.b.seen.get(1).error()).isEqualTo(ErrorCode.SUCCESS);
    }

    @Test
    void acknowledgementsRideOnTheAnswersOfAPingPong() {
        Bench bench = new Bench(DIRECT + ",reorder=off", 0).connected();
        long before = bench.linkA.connections().get(0).bytesWritten();
        for (int round = 0; round < 10; round++) {
            for (Side side : List.of(bench.a, bench.b)) {
                Side other = side == bench.a ? bench.b : bench.a;
                other.endpoint.tryReceive(null, 0, 0, 0);
                side.endpoint.trySend(side.peer, null, 0, 0, 0);
                assertThat(other.poll()).isPositive();
            }
        }
        assertThat(bench.linkA.connections().get(0).bytesWritten() - before).isEqualTo(10 * 64);
    }

    @ParameterizedTest
    @CsvSource({"on, false", "off, true"})
    void messagesOvertakeEachOtherUnlessReorderIsOff(String reorder, boolean inOrder) {
        Bench bench = new Bench(DIRECT + ",reorder=" + reorder, 0).connected();
        Region bytes = bench.a.region(32);
        Region inbox = bench.b.region(32);
        for (int i = 0; i < 32; i++) {
            bench.b.endpoint.tryReceive(inbox, 0, 32, i);
            bench.a.endpoint.trySend(bench.a.peer, bytes, 0, i, i);
        }
        bench.untilSeen(32, 32);

        assertThat(bench.b.seen.stream().allMatch(seen -> seen.length() == seen.context()))
                .isEqualTo(inOrder);
    }

    @Test
    void anEndpointReachesItsOwnDevice() {
        Bench bench = new Bench(DIRECT, 0);
        Side a = bench.a;
        byte[] bytes = Side.pattern(1_000_000, 0);
        Region target = a.region(bytes.length);
        a.endpoint.tryWrite(
                a.endpoint.peer(a.endpoint.address()), a.region(bytes), 0, bytes.length, target.export(), 0, 0);
        bench.untilSeen(1, 0);

        assertThat(Side.content(target, bytes.length)).isEqualTo(bytes);
        assertThat(bench.linkA.connections()).isEmpty();
    }
}
