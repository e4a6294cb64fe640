package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.DomainOptions;
import org.ofi4j.emulation.link.memory.MemoryNetwork;
import org.ofi4j.spi.Request;

/** Message ids that were lost are filled with empty atomics. */
class LostMessageIdsTest {
    private static final int SILENT = 4124;

    private final MemoryNetwork network = new MemoryNetwork();
    private final Bare a = new Bare(network, "java:efa,reorder=off");

    private void loseThree(Bare sender, Bare receiver) {
        receiver.link.freeze(true);
        receiver.link.cut();
        IntStream.range(0, 3).forEach(i -> sender.send(receiver, 0, 1, 0));
        network.advance(Duration.ofSeconds(11));
    }

    @Test
    void libfabricGetsEachLostIdAfterTheOneBeforeAndThenWhatWaited() {
        Forger peer = new Forger(network, a);
        loseThree(a, peer.bare);
        peer.bare.link.freeze(false);
        a.send(peer.bare, 0, 2, 10_000); // It has not polled, and so has not seen the failures.
        a.send(peer.bare, Request.INJECT, 3, 100);

        network.advance(Duration.ofSeconds(1));
        assertThat(peer.numbered()).containsExactly("74#0");
        Bare.settle(network, a);
        assertThat(peer.numbered()).containsExactly("74#0", "74#1", "74#2", "66#3", "66#3", "64#4");
        assertThat(a.statuses()).containsExactly(SILENT, SILENT, SILENT, 0, 0);
    }

    @Test
    void whileThePeerIsSilentLaterSendsFailAndTakeNoId() {
        Forger peer = new Forger(network, a);
        loseThree(a, peer.bare);
        for (int length : new int[] {0, 30_000, 300_000}) {
            a.send(peer.bare, 0, 2, length);
            Bare.run(network, 11, 1_000_000_000, a);
        }
        assertThat(a.statuses()).hasSize(6).containsOnly(SILENT);

        peer.bare.link.freeze(false);
        a.send(peer.bare, 0, 3, 0);
        Bare.run(network, 300, 1_000_000, a);
        assertThat(peer.numbered()).containsExactly("74#0", "74#1", "74#2", "64#3");
    }

    @Test
    void libfabricIsToldOfALongMessageThatWasGivenUp() {
        Forger peer = new Forger(network, a);
        a.send(peer.bare, 0, 1, 300_000);
        Bare.settle(network, a);
        peer.bare.link.freeze(true);
        peer.bare.link.cut();
        Bare.run(network, 300, 100_000_000, a);
        peer.bare.link.freeze(false);
        a.send(peer.bare, 0, 2, 0);
        Bare.run(network, 300, 1_000_000, a);

        assertThat(a.statuses()).containsExactly(SILENT, 0);
        assertThat(peer.numbered()).containsExactly("68#0", "65#1", "64#2");
        assertThat(peer.tags()).containsExactly(Forger.GIVEN_UP);
    }

    @Test
    void thatNoticeEndsOnlyTheEarlierMessagesThatAreNotWhole() {
        Forger peer = new Forger(network, a);
        peer.half(0, 0);
        peer.half(1, 0);
        peer.emptyTagged(2, Forger.GIVEN_UP);
        peer.half(1, 4);
        peer.half(3, 0);
        IntStream.rangeClosed(1, 3).forEach(token -> a.receive(0, token, 8));
        network.settle();
        Bare.settle(network, a, peer.bare);
        peer.half(3, 4);
        Bare.settle(network, a, peer.bare);

        assertThat(a.seen)
                .extracting(entry -> entry.token + ":" + entry.providerError)
                .containsExactlyInAnyOrder("1:4127", "2:0", "3:0");
    }

    @Test
    void withoutResourceManagementAMessageThatLibfabricHasBegunIsFinished() {
        Bare sender = new Bare(network, "java:efa,reorder=off", 1024, new DomainOptions().resourceManagement(false));
        Forger peer = new Forger(network, sender);
        IntStream.range(0, 60).forEach(i -> sender.send(peer.bare, 0, 1, 0));
        sender.send(peer.bare, 0, 2, 60_000);
        Bare.settle(network, sender);
        IntStream.range(0, 8).forEach(i -> peer.bare.receive(0, 100, 8928));
        Bare.run(network, 300, 1_000_000, sender);

        assertThat(sender.statuses()).hasSize(61).containsOnly(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ",profile=2.6", ",rdma=none", ",rdma=read,profile=2.6"})
    void messagesOfEachProtocolFlowAgain(String keys) {
        Bare receiver = new Bare(network, "java:efa" + keys);
        Bare sender = new Bare(network, "java:efa" + keys).greet(network, receiver);
        loseThree(sender, receiver);
        sender.poll();
        receiver.link.freeze(false);
        int[] lengths = {8, 30_000, 300_000, 2_000_000};
        IntStream.of(lengths).forEach(length -> sender.send(receiver, 0, length, length));
        for (int length : lengths) {
            ByteBuffer inbox = receiver.receive(0, 1, length);
            Bare.run(network, 300, 1_000_000, sender, receiver);
            assertThat(inbox).isEqualTo(ByteBuffer.wrap(Side.pattern(length, length)));
        }
        assertThat(sender.statuses()).containsExactly(SILENT, SILENT, SILENT, 0, 0, 0, 0);
    }

    @Test
    void withoutResourceManagementARefusedMessageLeavesNoGap() {
        Bare sender = new Bare(network, "java:efa", 1024, new DomainOptions().resourceManagement(false));
        Bare receiver = new Bare(network, "java:efa,profile=2.6");
        sender.send(receiver, 0, 1, 1);
        Bare.settle(network, sender);
        receiver.receive(0, 1, 8);
        Bare.settle(network, sender, receiver);
        sender.send(receiver, 0, 2, 2);
        Bare.settle(network, sender, receiver);

        assertThat(sender.statuses()).containsExactly(10, 0);
        assertThat(receiver.seen).extracting(entry -> entry.length).containsExactly(2L);
    }

    @Test
    void aFillerTakesItsIdAndOneThatComesLateIsDropped() {
        Forger peer = new Forger(network, a);
        IntStream.range(0, 3).forEach(i -> a.receive(0, 1, 8));
        peer.message(1, 0);
        peer.filler(0);
        peer.filler(0);
        peer.filler(1);
        peer.message(2, 0);
        Bare.settle(network, a, peer.bare);

        assertThat(a.statuses()).containsExactly(0, 0);
        assertThat(a.counter.read(false)).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFillerSparesAWholeMessageThatWaitsForItsTurn(boolean fillerFirst) {
        Forger peer = new Forger(network, a);
        a.receive(0, 1, 8);
        if (fillerFirst) {
            peer.filler(1);
        }
        peer.half(1, 0);
        peer.half(1, 4);
        if (!fillerFirst) {
            peer.filler(1);
        }
        peer.filler(0);
        Bare.settle(network, a, peer.bare);

        assertThat(a.statuses()).containsExactly(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFillerEndsAMessageThatHasArrivedInPart(boolean matched) {
        Forger peer = new Forger(network, a);
        if (matched) {
            a.receive(0, 1, 8);
        }
        peer.half(0, 0);
        Bare.settle(network, a, peer.bare);
        peer.filler(0);
        peer.message(1, 0);
        Bare.settle(network, a, peer.bare);
        a.receive(0, 2, 8);
        a.poll();

        assertThat(a.statuses()).containsExactly(matched ? new Integer[] {4127, 0} : new Integer[] {0});
    }
}
