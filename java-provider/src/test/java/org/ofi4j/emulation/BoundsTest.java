package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Address;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** What a peer can make an endpoint keep is bounded, and at each bound the peer waits and nothing is lost. */
class BoundsTest {
    private static final int DEPTH = 64;
    private static final int EAGER_TAGGED_WITH_CONNECTION = 65 | 4 << 8 | 0x800c << 16;

    private final Bench bench = new Bench(
                    "java:efa,reorder=off,rdma=none",
                    "java:efa,reorder=off",
                    0,
                    new EndpointOptions().transmitDepth(DEPTH).receiveDepth(DEPTH))
            .connected();
    private final Side a = bench.a;
    private final Side b = bench.b;
    private final Region source = a.region(Side.pattern(300_000, 1));
    private final Region inbox = b.region(300_000);
    private final List<Side> sides = new ArrayList<>(List.of(a, b));
    private Region packets;
    private int rawPosts;

    @AfterEach
    void close() {
        bench.closeWithoutLeaks();
        sides.forEach(Side::close);
    }

    private Side open(String target) {
        Side side = Side.open(bench.network.open(), target, new EndpointOptions());
        sides.add(side);
        return side;
    }

    /** Posts until the posts are refused for good, and returns how many were taken. */
    private int flood(Side sender, IntPredicate post) {
        int posted = 0;
        for (int refusals = 0; refusals < 100; refusals++) {
            while (post.test(posted)) {
                assertThat(++posted).isLessThan(140_000);
                refusals = 0;
            }
            sender.poll();
            bench.step();
        }
        return posted;
    }

    private void until(Side third, BooleanSupplier condition) {
        bench.until(() -> third.poll() >= 0 && condition.getAsBoolean());
    }

    private void receiveAll(int count, int length) {
        b.seen.clear();
        for (int i = 0; i < count; i++) {
            bench.until(() -> b.endpoint.tryReceiveTagged(0, -1, inbox, 0, length, 0));
        }
        bench.untilSeen(0, count);
        assertThat(b.seen.stream().mapToLong(Side.Seen::tag).toArray())
                .isEqualTo(LongStream.range(0, count).toArray());
    }

    @ParameterizedTest
    @CsvSource({"8000, 7490", "0, 131072"})
    void unexpectedMessages(int length, int bound) {
        int posted = flood(a, i -> a.endpoint.trySendTagged(a.peer, i, source, 0, length, 0));
        assertThat(a.seen.size()).isBetween(bound, bound + DEPTH);
        receiveAll(posted, length);
    }

    @Test
    void atThatBoundAllThatNeedsNoRoomStillPasses() {
        a.endpoint.trySendTagged(a.peer, 1, source, 0, 300_000, 0);
        flood(a, i -> a.endpoint.trySend(a.peer, source, 0, 8000, 0));
        Side other = open("java:efa");
        other.peer = other.endpoint.peer(b.endpoint.address());

        b.endpoint.tryReceiveTagged(1, 0, inbox, 0, 300_000, 0);
        bench.untilSeen(0, 1);
        assertThat(Side.content(inbox, 300_000)).isEqualTo(Side.pattern(300_000, 1));

        b.endpoint.tryReceiveTagged(2, 0, inbox, 0, 300_000, 0);
        other.endpoint.trySendTagged(other.peer, 2, other.region(40_000), 0, 40_000, 0);
        until(other, () -> b.seen.size() == 2);

        other.endpoint.tryReceive(other.region(300_000), 0, 300_000, 0);
        b.endpoint.trySend(b.endpoint.peer(other.endpoint.address()), inbox, 0, 300_000, 0);
        until(other, () -> b.seen.size() == 3);
        assertThat(b.seen).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
    }

    @Test
    void messagesThatOvertakeAnEarlierOne() {
        Side raw = rawSender();
        int posted = flood(raw, i -> sendRaw(raw, 7, i + 1));
        assertThat(raw.seen.size()).isBetween(32_768, 32_768 + DEPTH);

        IntStream.range(0, DEPTH / 2).forEach(i -> a.endpoint.trySend(a.peer, null, 0, 0, 0));
        bench.network.settle();
        a.poll();
        assertThat(a.seen).as("another peer's, which are in order").hasSize(DEPTH / 2);

        assertThat(raw.endpoint.tryPost(packet(raw, 7, 0))).isTrue();
        until(raw, () -> raw.seen.size() == posted + 1);
        receiveAll(posted + 1, 0);
    }

    @Test
    void thoseThatOvertakeCountTowardTheBoundOfUnexpectedOnes() {
        Side raw = rawSender();
        int late = 120_000;
        int posted = flood(raw, i -> sendRaw(raw, 7, i < late ? i : i + 1));
        assertThat(raw.seen.size()).isBetween(131_072, 131_072 + DEPTH);

        assertThat(raw.endpoint.tryPost(packet(raw, 7, late))).isTrue();
        receiveAll(posted + 1, 0);
    }

    @Test
    void sendersThatTheProgramDoesNotKnow() {
        Side raw = rawSender();
        flood(raw, i -> sendRaw(raw, i, 0));
        assertThat(raw.seen.size()).isBetween(65_536, 65_536 + DEPTH);

        a.endpoint.trySend(a.peer, null, 0, 0, 0);
        bench.untilSeen(1, 0);
        assertThat(a.seen.get(0).error()).isEqualTo(ErrorCode.SUCCESS);

        // No endpoint has those senders' Q keys, so they make room once their messages are taken.
        int taken = raw.seen.size();
        for (int i = 0; i < taken; i++) {
            bench.until(() -> b.endpoint.tryReceiveTagged(0, 0, null, 0, 0, 0));
        }
        until(raw, () -> {
            bench.network.skip(Duration.ofMillis(10));
            return raw.seen.size() == rawPosts;
        });
        assertThat(raw.seen).extracting(Side.Seen::error).containsOnly(ErrorCode.SUCCESS);
    }

    @Test
    void otherDevices() {
        ByteBuffer address = ByteBuffer.wrap(b.endpoint.address().toBytes());
        // Each other incarnation of B's device is another device. Naming one sends nothing.
        IntFunction<Peer> meet =
                i -> a.endpoint.peer(Address.fromBytes(address.putLong(16, i).array()));
        IntStream.range(1, 65_536).forEach(meet::apply);
        assertThatThrownBy(() -> meet.apply(0)).hasMessageContainingAll("at most 65536", "ENOMEM");

        a.endpoint.trySendTagged(a.peer, 0, null, 0, 0, 0);
        receiveAll(1, 0);
    }

    @Test
    void emulatedWritesWithDataThatNobodyPolls() {
        CompletionQueue unread = b.domain.completionQueue(new QueueOptions().size(100));
        EndpointOptions options = new EndpointOptions().transmitDepth(8).receiveDepth(8);
        Endpoint second = b.domain.endpoint(b.queue, options.receiveQueue(unread));
        Peer target = a.endpoint.peer(second.address());
        RemoteRegion remote = inbox.export();
        int posted = flood(
                a,
                i -> a.endpoint.tryPost(
                        new Operation().write(target, source, 0, 8, remote, 0).data(i)));
        assertThat(a.seen.size()).isBetween(100, 108);

        bench.until(() -> unread.poll(b, 64) >= 0 && b.seen.size() == posted && a.seen.size() == posted);
        second.close();
    }

    @Test
    void framesForAPeerThatDoesNotRead() {
        bench.linkB.freeze(true);
        int posted = 0;
        for (int i = 0; i < 1000; i++) {
            posted += a.endpoint.trySendTagged(a.peer, posted, source, 0, 8000, 0) ? 1 : 0;
            a.poll();
            bench.network.advance(Duration.ofMillis(1));
        }
        assertThat(posted).isEqualTo(DEPTH);
        assertThat(a.workInUse()).isEqualTo(DEPTH);

        bench.linkB.freeze(false);
        receiveAll(posted, 8000);
    }

    /** An endpoint of efa-direct, which sends whatever packets a test makes. */
    private Side rawSender() {
        Side raw = open("java:efa-direct,reorder=off");
        raw.peer = raw.endpoint.peer(b.addressAsDirect());
        packets = raw.region(20);
        return raw;
    }

    private boolean sendRaw(Side raw, int sender, int id) {
        if (rawPosts - raw.seen.size() == DEPTH) {
            return false;
        }
        rawPosts++;
        return raw.endpoint.tryPost(packet(raw, sender, id));
    }

    /** An empty message whose tag is its id. */
    private Operation packet(Side raw, int sender, int id) {
        ByteBuffer bytes = packets.view(0, 20).order(ByteOrder.LITTLE_ENDIAN);
        bytes.putInt(EAGER_TAGGED_WITH_CONNECTION).putInt(id).putLong(id).putInt(sender);
        return new Operation().send(raw.peer, packets, 0, 20);
    }
}
