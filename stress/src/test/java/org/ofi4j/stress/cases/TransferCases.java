package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.WaitObject;
import org.ofi4j.conformance.fixture.BackgroundCall;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.stress.Form;
import org.ofi4j.stress.Needs;

/** Reported failures of transfers and waits between peers that live. */
final class TransferCases extends Cases {
    /** aws-ofi-nccl#346 */
    @Test
    void anOlderReceiveHidesNoError() {
        fixture.require(Feature.RMA);
        assumeFalse(fixture.b().has(Guard.DEFER_KEY_CLOSE), "a closed region's key stays valid here");
        connect();
        a.post(a.blank(64).receive().context(1));
        Block target = b.blank(4 * KIB);
        Operation write = a.filled(4 * KIB).writeTo(toB, target).deliveryComplete();
        target.close();
        a.post(write.context(2));

        Event failure = a.inbox().next().assertFailed();
        assertThat(failure.context()).isEqualTo(2);
        if (failure.efa()) {
            failure.assertFailed(ErrorCode.EINVAL, EfaStatus.BAD_REMOTE_ADDRESS);
        }
        fixture.assertSilence();
    }

    /** aws-ofi-nccl#921 */
    @ParameterizedTest(name = "the receiver closes: {0}")
    @ValueSource(booleans = {true, false})
    void aCloseUnderTransfersLeavesTheBytesAlone(boolean receiverCloses) {
        connect();
        int size = longMessage();
        Block original = a.filled(size);
        Block message = a.blank(size).put(original.content()).alias();
        Block sink = b.blank(8L * size).alias();
        IntStream.range(0, 8).forEach(i -> b.post(sink.part(i, size).receive().context(i)));
        IntStream.range(0, 8).forEach(i -> a.post(message.sendTo(toB)));
        (receiverCloses ? b : a).inbox().next().assertOk();

        Block closing = receiverCloses ? sink : message;
        closing.close();
        (receiverCloses ? b : a).close();
        assertThat(closing.region().isReleased()).isTrue();
        closing.clear();
        fixture.pollFor(Duration.ofMillis(100));

        closing.assertBlank();
        if (!receiverCloses) {
            b.inbox().drain().stream()
                    .filter(Event::ok)
                    .forEach(received -> sink.part(received.context(), size).assertHolds(original));
        }
    }

    /** libfabric#5788 */
    @Test
    void aWaitWithoutAWaitObjectSaysSo() {
        Inbox polled = fixture.a().inbox(new QueueOptions().waitObject(WaitObject.NONE));
        connect(polled.port(Port.options()), fixture.b().port());

        assertThatThrownBy(() -> polled.await(1, 1, Duration.ofSeconds(-1)))
                .isInstanceOf(FabricException.class)
                .hasMessageContaining("wait object");
        assertDelivers(b, a);
    }

    /** libfabric#6068 */
    @Test
    void emptyMessagesEachWakeABlockedReader() {
        connect();
        b.inbox().polling(Inbox.Polling.NONE);
        IntStream.range(0, 9).forEach(i -> b.post(new Operation().receive(null, 0, 0)));
        BackgroundCall<List<Integer>> reader = fixture.background("the reader", () -> {
            List<Integer> data = new ArrayList<>();
            while (data.size() < 8) {
                List<Event> entries = b.inbox().await(1, 1, Duration.ofSeconds(-1));
                assertThat(entries).as("what ends a wait").hasSize(1);
                data.add(entries.get(0).assertOk(OperationKind.RECEIVE, 0).data());
            }
            return data;
        });
        for (int i = 1; i <= 8; i++) {
            fixture.pollFor(Duration.ofMillis(50));
            a.run(new Operation().send(toB, null, 0, 0).data(i)).assertOk();
        }

        assertThat(reader.result()).containsExactlyInAnyOrder(1, 2, 3, 4, 5, 6, 7, 8);
        b.inbox().polling(Inbox.Polling.TAKE);
        fixture.assertSilence();
    }

    /** libfabric#7103 */
    @ParameterizedTest(name = "resource management: {0}")
    @ValueSource(booleans = {true, false})
    void aRefusedSendFailsOrIsRetriedButNotBoth(boolean managed) {
        fixture.options().resourceManagement(managed);
        fixture.require(Feature.EFA);
        int depth = 16;
        connect(
                fixture.a().inbox().port(Port.options().rnrRetry(0)),
                fixture.b().inbox().port(Port.options().receiveDepth(depth)));
        boolean retries = managed && fixture.bothHave(Feature.UNEXPECTED_MESSAGES);
        Block sink = b.blank(64);
        IntStream.range(0, depth).forEach(i -> b.post(sink.receive()));
        fixture.settle();
        b.inbox().polling(Inbox.Polling.NONE);

        Block message = a.filled(64);
        List<Event> sends = new ArrayList<>();
        int posted = 0;
        while (posted < 3 * depth
                && a.endpoint().tryPost(message.sendTo(toB).data(posted).context(posted))) {
            posted++;
            if (!retries) { // One by one, since an ordered receiver would keep back all that follows a failed send.
                sends.add(a.inbox().next());
            }
        }
        assertThat(posted).isGreaterThan(depth);
        fixture.settle();
        b.inbox().polling(Inbox.Polling.TAKE);
        sends.addAll(a.inbox().next(posted - sends.size()));

        assertEachOnce(sends, posted);
        List<Integer> succeeded = sends.stream()
                .filter(Event::ok)
                .map(send -> (int) send.context())
                .toList();
        assertThat(succeeded.size() == posted).as("all of %s succeed", sends).isEqualTo(retries);
        List<Integer> arrived = new ArrayList<>();
        while (arrived.size() < succeeded.size()) {
            arrived.add(b.inbox().next().assertOk().data());
            b.post(sink.receive());
        }
        assertThat(arrived).containsExactlyInAnyOrderElementsOf(succeeded);
        fixture.assertSilence();
    }

    /** nixl#1862 */
    @ParameterizedTest(name = "{0} writes")
    @ValueSource(ints = {1, 15, 16, 17, 96})
    void batchesEndWhileAnotherThreadPolls(int count) {
        fixture.require(Feature.RMA);
        List<Port> senders = List.of(fixture.a().port(), fixture.a().port());
        List<Port> targets = List.of(fixture.b().port(), fixture.b().port());
        Block source = fixture.a().filled(count * 64L);
        List<Block> sinks =
                List.of(fixture.b().blank(source.size()), fixture.b().blank(source.size()));
        BackgroundCall<Boolean> poster = startBatches(senders, targets, source, sinks);

        for (int pair = 0; pair < 2; pair++) {
            assertEachOnce(senders.get(pair).expectNext(count), count);
            assertThat(targets.get(pair).expectNext(count))
                    .extracting(Event::data)
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.range(0, count).boxed().toList());
            sinks.get(pair).assertHolds(source);
        }
        assertThat(poster.result()).isTrue();
        fixture.assertSilence();
    }

    /** The pairs have not talked yet, so on efa the first writes also wait for the handshake. */
    private BackgroundCall<Boolean> startBatches(
            List<Port> senders, List<Port> targets, Block source, List<Block> sinks) {
        List<Peer> peers = new ArrayList<>();
        for (int pair = 0; pair < 2; pair++) {
            targets.get(pair).peer(senders.get(pair));
            peers.add(senders.get(pair).peer(targets.get(pair)));
        }
        long count = source.size() / 64;
        return fixture.background("the poster", () -> {
            for (int i = 0; i < count; i++) {
                for (int pair = 0; pair < 2; pair++) {
                    Operation write = source.part(i, 64)
                            .writeTo(peers.get(pair), sinks.get(pair).part(i, 64))
                            .data(i)
                            .context(i);
                    while (!senders.get(pair).endpoint().tryPost(i + 1 < count ? write.more() : write)) {
                        fixture.a().domain().scheduler().sleep(Duration.ofNanos(100_000));
                    }
                }
            }
            return true;
        });
    }

    /** ucx#3337 */
    @Test
    void nullChecksStillWorkUnderLibfabric() {
        assumeTrue(fixture.a().capabilities().version().startsWith("libfabric"), "it does not load libfabric");
        connect();
        int count = Form.isLong() || fixture.a().capabilities().fabric().equals("shm") ? 100_000 : 1000;
        try (Domain shm = Needs.openInChild("native:shm,guards=partial")) {
            shm.endpoint(shm.completionQueue()); // This is where shm installs its handler for SIGSEGV.
            BackgroundCall<Integer> faults = fixture.background("the null checks", () -> {
                IntStream.range(0, 1_000_000).forEach(i -> faultsOn(new int[1]));
                return IntStream.range(0, count).map(i -> faultsOn(null)).sum();
            });
            assertThat(faults.result()).isEqualTo(count);
        }

        Port late = fixture.another().port();
        assertDelivers(late, a);
        assertDelivers(a, late);
    }

    /** Compiled code leaves the check to the processor, and the JVM turns the signal into the exception. */
    @SuppressWarnings("NullAway")
    private static int faultsOn(int @Nullable [] array) {
        try {
            return array[0];
        } catch (NullPointerException expected) {
            return 1;
        }
    }
}
