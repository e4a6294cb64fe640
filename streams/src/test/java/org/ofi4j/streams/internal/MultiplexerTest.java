package org.ofi4j.streams.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.Messenger;
import org.ofi4j.Statistic;
import org.ofi4j.sim.Fault;

/** What a long-running server meets, in simulated time. */
class MultiplexerTest {
    private static final Copier ZEROS = (buffer, index, length) -> buffer.put(index, new byte[length]);
    private static final Copier NOWHERE = (buffer, index, length) -> {};
    private static final Duration MOMENT = Duration.ofMillis(20);

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct"})
    void streamsThatNobodyReadsHoldTheirLimitAndDelayNoOther(String target) throws Exception {
        try (Hosts hosts = new Hosts(target)) {
            hosts.exchange(0, 1, 100_000);
            Duration alone = hosts.exchange(0, 1, 100_000);
            List<List<Stream>> unread = new ArrayList<>();
            for (int i = 0; i < 20; i++) {
                unread.add(hosts.pair(0, 1));
                assertThat(fill(hosts, unread.get(i).get(0))).isEqualTo(2 << 20);
            }
            assertThat(unread)
                    .allSatisfy(pair -> assertThat(pair.get(1).available()).isEqualTo(1 << 20));
            assertThat(hosts.exchange(0, 1, 100_000)).isLessThan(alone.multipliedBy(3));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sim:efa", "sim:efa-direct", "sim:efa-direct,rdma=none"})
    void aDeadPeerFailsItsStreamsWithinTheTimeoutAndDelaysNoOther(String target) throws Exception {
        try (Hosts hosts = new Hosts(target)) {
            hosts.exchange(0, 1, 100_000);
            Duration alone = hosts.exchange(0, 1, 100_000);
            Stream idle = hosts.pair(0, 2).get(0);
            hosts.runFor(MOMENT);
            hosts.simulation.inject(new Fault.Kill("2"));
            hosts.polled.remove(2);
            long killedNanos = hosts.simulation.nanoTime();
            for (int i = 0; i < (target.endsWith("none") ? 0 : 50); i++) {
                hosts.pair(0, 2).get(0).write(ZEROS, 200_000);
            }
            assertThat(hosts.exchange(0, 1, 100_000)).isLessThan(alone.multipliedBy(3));
            hosts.runUntil("the stream fails", idle::isReadable);
            assertThat(Duration.ofNanos(hosts.simulation.nanoTime() - killedNanos))
                    .isLessThan(Duration.ofSeconds(13));
            assertThatThrownBy(() -> idle.read(NOWHERE, 1)).hasMessageContaining("is gone or cut off");
        }
    }

    @Test
    void aPeerThatSleptThroughABreakLearnsThatItsStreamHasFailed() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa-direct")) {
            List<Stream> pair = hosts.pair(0, 1);
            hosts.runFor(MOMENT);
            Multiplexer sleeper = hosts.polled.remove(1);
            hosts.simulation.inject(new Fault.Partition(Set.of("1")));
            hosts.runFor(Duration.ofMinutes(1));
            assertThat(pair.get(0).failure()).isNotNull();
            pair.get(0).close();
            hosts.simulation.inject(new Fault.Heal());
            hosts.polled.add(sleeper);
            hosts.runUntil("the other end fails", pair.get(1)::isReadable);
            assertThat(pair.get(1).failure()).hasMessage("Connection reset by peer");
        }
    }

    @Test
    void aCloseDeliversWhatIsBufferedUnlessThePeerTakesNothingForAMinute() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa")) {
            List<Stream> late = hosts.pair(0, 1);
            List<Stream> never = hosts.pair(0, 1);
            long written = fill(hosts, late.get(0));
            fill(hosts, never.get(0));
            late.get(0).close();
            never.get(0).close();
            hosts.runFor(Duration.ofSeconds(50));
            assertThat(drain(hosts, late.get(1))).isEqualTo(written);
            hosts.runUntil("both are finished", () -> hosts.all.get(0).streams().isEmpty());
            assertThatThrownBy(() -> drain(hosts, never.get(1))).hasMessage("Connection reset by peer");
            assertThatThrownBy(() -> fill(hosts, late.get(1))).hasMessageContaining("Broken pipe");
        }
    }

    @Test
    void aStreamThatFallsIdleGivesItsRingsBackAndGetsNewOnes() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa-direct")) {
            List<Stream> pair = hosts.pair(0, 1);
            for (int round = 0; round < 2; round++) {
                assertThat(fill(hosts, pair.get(0))).isEqualTo(2 << 20);
                while (pair.get(1).read(NOWHERE, 1 << 20) > 0) {
                    hosts.runFor(MOMENT);
                }
                long busyBytes = hosts.all.get(1).domain.statistic(Statistic.REGION_BYTES);
                hosts.runFor(Duration.ofSeconds(15));
                assertThat(hosts.all.get(1).domain.statistic(Statistic.REGION_BYTES))
                        .isEqualTo(busyBytes - (2 << 20));
                assertThat(hosts.all)
                        .allSatisfy(host -> assertThat(host.nanosUntilDue()).isEqualTo(Multiplexer.NEVER));
            }
        }
    }

    @Test
    void aClientThatNeverFollowsItsIntroductionCostsItsStreamOnlyForAWhile() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa")) {
            Stream client = hosts.open(0);
            Stream server = hosts.open(1);
            server.connect(client.greeting());
            client.close();
            hosts.runUntil("it fails", server::isReadable);
            assertThat(server.failure()).hasMessageContaining("within 30 s of the introduction");
        }
    }

    @Test
    void framesWithoutTheSecretOfAnOpenStreamAreDropped() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa");
                Messenger stranger = Messenger.open(hosts.all.get(2).domain)) {
            List<Stream> old = hosts.pair(0, 1);
            old.forEach(Stream::close);
            hosts.runFor(MOMENT);
            List<Stream> pair = hosts.pair(0, 1);
            Stream target = pair.get(1);
            assertThat(target.id).isEqualTo(old.get(1).id);
            Address address = hosts.all.get(1).address;
            for (int i = 0; i < 600; i++) {
                int length = List.of(0, 31, 32, 100, 9000).get(i % 5);
                int id = List.of(target.id, -1, 1 << 30).get(i % 3);
                send(
                        stranger,
                        address,
                        frame(i % 8, id, old.get(1).token, 0, 0, 9000).limit(length));
            }
            hosts.runFor(Duration.ofSeconds(1));
            assertThat(target.isReadable()).isFalse();
            pair.get(0).write(ZEROS, 5);
            pair.get(0).close();
            assertThat(drain(hosts, target)).isEqualTo(5);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "99, 0,                   0, 0,  unknown type",
        "0,  131077,              0, 1,  beyond its credit",
        "0,  9223372036854775807, 0, 8,  beyond its credit",
        "0,  -9,                  0, 8,  beyond its credit",
        "0,  4,                   0, 8,  some bytes twice",
        "0,  5,                   1, 0,  credit for bytes",
        "1,  5,                   0, 4,  a write that cannot have been made",
        "3,  5,                   0, 0,  a ring that it did not have",
        "4,  0,                   0, 28, an answer to no question",
        "5,  4,                   0, 0,  an end that contradicts"
    })
    void aBadFrameWithTheSecretCostsOnlyItsStream(int type, long offset, long consumed, int payloadBytes, String why)
            throws Exception {
        try (Hosts hosts = new Hosts("sim:efa-direct");
                Messenger forger = Messenger.open(hosts.all.get(2).domain)) {
            List<Stream> pair = hosts.pair(0, 1);
            Stream target = pair.get(1);
            pair.get(0).write(ZEROS, 5);
            hosts.runUntil("the bytes arrive", target::isReadable);
            send(
                    forger,
                    hosts.all.get(1).address,
                    frame(type, target.id, target.token, offset, consumed, payloadBytes));
            hosts.runUntil("the other end fails", pair.get(0)::isReadable);
            assertThat(target.read(NOWHERE, 100)).isEqualTo(5);
            assertThatThrownBy(() -> target.read(NOWHERE, 100)).hasMessageContaining(why);
            hosts.exchange(0, 1, 1000);
        }
    }

    @Test
    void aGreetingOfAnotherVersionOrFabricIsRefusedWithTheReason() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa");
                Domain direct = hosts.simulation.open("other", "sim:efa-direct")) {
            Greeting valid = hosts.open(1).greeting();
            ByteBuffer newer = ByteBuffer.allocate(40)
                    .put(valid.payload())
                    .put(2, (byte) 2)
                    .clear();
            assertThatThrownBy(() -> hosts.open(0).connect(new Greeting(valid.address(), newer)))
                    .hasMessageContaining("streams of version 2");
            assertThatThrownBy(() -> hosts.open(0).connect(new Greeting(valid.address(), ByteBuffer.allocate(3))))
                    .hasMessageContaining("not that of an ofi4j stream");
            Greeting foreign = new Multiplexer(direct, 1, 0)
                    .open(Buffering.DEFAULT, Buffering.DEFAULT)
                    .greeting();
            assertThatThrownBy(() -> hosts.open(0).connect(foreign)).hasMessageContaining("efa-direct");
            assertThat(hosts.all.get(0).streams()).isEmpty();
        }
    }

    @Test
    void aRingForAPeerHoldsNothingOfEarlierStreams() {
        try (Hosts hosts = new Hosts("sim:efa")) {
            RingPool pool = hosts.all.get(0).rings;
            byte[] secret = new byte[4096];
            Arrays.fill(secret, (byte) 7);
            Ring earlier = new Ring(pool);
            earlier.reserve(0, secret.length);
            earlier.put(0, ByteBuffer.wrap(secret), 0, secret.length);
            assertThat(earlier.tryRegister(1 << 20, false, 0, secret.length)).isTrue();
            earlier.free();

            Ring ring = new Ring(pool);
            ring.reserve(0, 1);
            ring.put(0, ByteBuffer.wrap(new byte[] {1}), 0, 1);
            assertThat(ring.tryRegister(1 << 20, true, 0, 1)).isTrue();
            assertThat(ring.lease().bytes())
                    .isEqualTo(ByteBuffer.allocate(1 << 20).put(0, (byte) 1));
            ring.free();
        }
    }

    @Test
    void aSourceThatThrowsHoldsUpNoOtherStream() throws Exception {
        try (Hosts hosts = new Hosts("sim:efa-direct,rdma=none")) {
            Stream stream = hosts.pair(0, 1).get(0);
            Copier broken = (buffer, index, length) -> {
                throw new ArithmeticException();
            };
            assertThatThrownBy(() -> stream.write(broken, 10)).isInstanceOf(ArithmeticException.class);
            hosts.exchange(0, 1, 2_000_000);
        }
    }

    /** Writes until no more is taken, and returns how much was. */
    private static long fill(Hosts hosts, Stream stream) throws IOException, InterruptedException {
        long total = 0;
        for (long taken = 1; taken > 0; total += taken) {
            taken = stream.write(ZEROS, 1 << 20);
            hosts.runFor(MOMENT);
        }
        return total;
    }

    private static long drain(Hosts hosts, Stream stream) throws IOException, InterruptedException {
        long total = 0;
        for (int length = 0; length >= 0; length = stream.read(NOWHERE, 1 << 20)) {
            total += length;
            hosts.runUntil("there is more", stream::isReadable);
        }
        return total;
    }

    private static ByteBuffer frame(int type, int id, long token, long offset, long consumed, int payloadBytes) {
        return ByteBuffer.allocate(Frame.HEADER_BYTES + payloadBytes)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Frame.TYPE, type)
                .putInt(Frame.STREAM, id)
                .putLong(Frame.TOKEN, token)
                .putLong(Frame.OFFSET, offset)
                .putLong(Frame.CONSUMED, consumed);
    }

    private static void send(Messenger from, Address to, ByteBuffer frame) {
        from.send(from.peer(to), frame, Duration.ofSeconds(5));
    }
}
