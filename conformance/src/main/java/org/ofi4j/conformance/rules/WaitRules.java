package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.QueueOptions;
import org.ofi4j.WaitObject;
import org.ofi4j.conformance.fixture.BackgroundCall;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;

/** WAIT: sleeping on a queue. A is the one that waits, and the fixture leaves its queue alone. */
final class WaitRules extends RuleGroup {
    private static final Duration SHORT = Duration.ofMillis(100);

    private void connectWaiting(WaitObject waitObject) {
        connect(open(waitObject).port(Port.options()), fixture.b().port());
        a.inbox().polling(Inbox.Polling.NONE);
    }

    private Inbox open(WaitObject waitObject) {
        try {
            return fixture.a().inbox(new QueueOptions().waitObject(waitObject));
        } catch (FabricException refusal) {
            // WAIT-6 says where EFA must have a descriptor.
            assumeFalse(
                    waitObject == WaitObject.DESCRIPTOR && refusal.code() == ErrorCode.ENOSYS,
                    "the target's queues have no descriptor");
            throw refusal;
        }
    }

    private BackgroundCall<List<Event>> await(int limit, int threshold, Duration timeout) {
        Inbox inbox = a.inbox();
        return fixture.background("the wait", () -> inbox.await(limit, threshold, timeout));
    }

    private BackgroundCall<List<Event>> await() {
        return await(8, 1, FOREVER);
    }

    @ParameterizedTest(name = "queued, {0}")
    @EnumSource(names = {"ANY", "DESCRIPTOR"})
    void wait1_returnsAQueuedEntryAtOnce(WaitObject waitObject) {
        connectWaiting(waitObject);
        enqueue(2);
        assertThat(await(1, 1, FOREVER).result()).as("the first wait").hasSize(1);
        assertThat(await(1, 1, Duration.ZERO).result())
                .as("a wait with no time")
                .hasSize(1);
    }

    @ParameterizedTest(name = "later, {0}")
    @EnumSource(names = {"ANY", "DESCRIPTOR"})
    void wait1_wakesForALaterEntry(WaitObject waitObject) {
        connectWaiting(waitObject);
        for (int round = 0; round < 3; round++) {
            BackgroundCall<List<Event>> wait = await().assertBlocked();
            deliver(1);
            assertThat(wait.result()).as("the entries of the wait").hasSize(1);
            Event event = wait.result().get(0).assertOk(OperationKind.RECEIVE, 64);
            if (fixture.a().has(Feature.SOURCE)) {
                assertThat(event.peer()).as("the sender").isSameAs(toB);
            }
        }
    }

    @ParameterizedTest(name = "error, {0}")
    @EnumSource(names = {"ANY", "DESCRIPTOR"})
    void wait1_wakesForAnError(WaitObject waitObject) {
        connectWaiting(waitObject);
        a.post(a.blank(8).receive().context(1));
        BackgroundCall<List<Event>> wait = await().assertBlocked();
        b.post(b.filled(64).sendTo(toA));
        assertThat(wait.result()).as("the entries of the wait").hasSize(1);
        assertThat(wait.result().get(0).assertFailed().context())
                .as("the context")
                .isEqualTo(1);
    }

    @ParameterizedTest(name = "{0} ms")
    @ValueSource(ints = {0, 1, 20, 150})
    void wait2_endsAtItsTimeout(int millis) {
        connectWaiting(WaitObject.ANY);
        Duration timeout = Duration.ofMillis(millis);
        BackgroundCall<Duration> wait = fixture.background("the wait", () -> {
            long start = fixture.nanoTime();
            assertThat(a.inbox().await(8, 1, timeout))
                    .as("entries of an empty queue")
                    .isEmpty();
            return Duration.ofNanos(fixture.nanoTime() - start);
        });
        assertThat(wait.result()).as("the time that it took").isBetween(timeout, timeout.plusSeconds(1));
    }

    @Test
    void wait2_goesOnWithANegativeTimeout() {
        connectWaiting(WaitObject.ANY);
        BackgroundCall<List<Event>> wait = await();
        fixture.pollFor(SHORT.multipliedBy(2));
        wait.assertBlocked();
        deliver(1);
        assertThat(wait.result()).as("the entries of the wait").hasSize(1);
    }

    @Test
    void wait3_aSignalEndsABlockedWait() {
        connectWaiting(WaitObject.ANY);
        for (int round = 0; round < 3; round++) {
            BackgroundCall<List<Event>> wait = await().assertBlocked();
            a.inbox().queue().signal();
            assertThat(wait.result()).as("the entries of a signalled wait").isEmpty();
        }
    }

    @Test
    void wait4_aSignalIsKeptForOneWaitThatWouldSleep() {
        connectWaiting(WaitObject.ANY);
        enqueue(1);
        a.inbox().queue().signal();
        assertThat(await().result()).as("a wait that finds an entry").hasSize(1);
        assertThat(await().result()).as("the wait that takes the signal").isEmpty();
        BackgroundCall<List<Event>> third = await().assertBlocked();
        deliver(1);
        assertThat(third.result()).as("the wait after that").hasSize(1);
    }

    @Test
    void wait5_aQueueWithoutAWaitObjectIsOnlyPolled() {
        connect(open(WaitObject.NONE).port(Port.options()), fixture.b().port());
        CompletionQueue queue = a.inbox().queue();
        assertRefused(ErrorCode.ENOSYS, () -> a.inbox().await(1, 1, SHORT));
        assertRefused(ErrorCode.EINVAL, queue::signal);
        assertRefused(ErrorCode.EINVAL, queue::tryWait);
        assertRefused(ErrorCode.ENODATA, queue::descriptor);
        assertDelivers(b, a, 64);
    }

    @Test
    void wait6_theSameHostPeerTakesAwayTheDescriptor() {
        requireScope(EFA);
        Domain domain = fixture.a().domain();
        QueueOptions withDescriptor = new QueueOptions().waitObject(WaitObject.DESCRIPTOR);
        CompletionQueue any = domain.completionQueue();
        if (fixture.a().has(Feature.SAME_HOST_PEER)) {
            assertRefused(ErrorCode.ENOSYS, () -> domain.completionQueue(withDescriptor));
            assertRefused(ErrorCode.ENODATA, any::descriptor);
        } else {
            assertThat(any.descriptor().isOpen()).as("the descriptor with ANY").isTrue();
            assertThat(domain.completionQueue(withDescriptor).descriptor().isOpen())
                    .as("the descriptor with DESCRIPTOR")
                    .isTrue();
        }
    }

    @Test
    void wait7_theDescriptorIsReadyAfterTryWait() throws IOException {
        connectWaiting(WaitObject.DESCRIPTOR);
        CompletionQueue queue = a.inbox().queue();
        queue.tryWait(); // This uses up the wake-up that is owed for a post that the handshake refused.
        fixture.settle();
        enqueue(1);
        try (Selector selector = Selector.open()) {
            queue.descriptor().register(selector, SelectionKey.OP_READ);
            for (int round = 0; round < 3; round++) {
                assertThat(queue.tryWait()).as("tryWait with an entry queued").isFalse();
                assertThat(a.inbox().poll(8)).as("the queued entries").hasSize(1);
                assertThat(queue.tryWait()).as("tryWait on an empty queue").isTrue();
                fixture.settle();
                assertThat(isReady(selector)).as("ready with nothing queued").isFalse();
                deliver(1);
                fixture.until("the descriptor to become ready", () -> isReady(selector));
            }
        }
    }

    private static boolean isReady(Selector selector) {
        try {
            selector.selectedKeys().clear();
            return selector.selectNow() > 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest(name = "limit {0}, threshold {1}")
    @CsvSource({"8, 3", "3, 8"})
    void wait8_waitsForTheThreshold(int limit, int threshold) {
        connectWaiting(WaitObject.ANY);
        BackgroundCall<List<Event>> wait = await(limit, threshold, FOREVER);
        deliver(2);
        wait.assertBlocked();
        deliver(1);
        assertThat(wait.result()).as("the entries at the threshold").hasSize(3);
    }

    @Test
    void wait8_endsEarlyWithWhatItHas() {
        connectWaiting(WaitObject.ANY);
        enqueue(2);
        assertThat(await(8, 8, SHORT).result()).as("the entries at a timeout").hasSize(2);
        enqueue(2);
        BackgroundCall<List<Event>> signalled = await(8, 8, FOREVER).assertBlocked();
        a.inbox().queue().signal();
        assertThat(signalled.result()).as("the entries at a signal").hasSize(2);
        enqueue(2);
        BackgroundCall<List<Event>> failing = await(8, 8, FOREVER).assertBlocked();
        a.post(a.blank(8).receive());
        b.post(b.filled(64).sendTo(toA));
        assertThat(failing.result())
                .as("the entries at an error")
                .extracting(Event::ok)
                .containsExactly(true, true, false);
    }

    @Test
    void wait9_anIdleWaitSleeps() throws InterruptedException {
        connectWaiting(WaitObject.ANY);
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        assumeTrue(threads.isCurrentThreadCpuTimeSupported(), "this JVM cannot measure a thread's CPU time");
        Duration idle = Duration.ofMillis(400);
        a.inbox().await(8, 1, Duration.ofMillis(10)); // Loading classes is not part of sleeping.
        long before = threads.getCurrentThreadCpuTime();
        assertThat(a.inbox().await(8, 1, idle)).as("entries of an idle queue").isEmpty();
        assertThat(Duration.ofNanos(threads.getCurrentThreadCpuTime() - before))
                .as("the CPU time of a wait of %s", idle)
                .isLessThan(idle.dividedBy(5));
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {64, 64 * KIB})
    void wait10_aWaitAloneDrivesTheSameHostPeer(int size) {
        fixture.require(Feature.SAME_HOST_PEER);
        connectWaiting(WaitObject.ANY);
        Block sink = a.blank(size);
        Block message = b.filled(size);
        a.post(sink.receive());
        BackgroundCall<List<Event>> wait = await().assertBlocked();
        b.run(message.sendTo(toA).deliveryComplete()).assertOk();
        wait.result().get(0).assertOk(OperationKind.RECEIVE, size);
        sink.assertHolds(message);
    }

    @ParameterizedTest(name = "{0} B")
    @ValueSource(ints = {64, 4 * KIB, 64 * KIB, MIB})
    void wait11_bothWaitOnlyOnTheirTransmitQueues(int size) {
        requireScope(EFA_FABRICS);
        TransferKind.SEND.require(fixture, size);
        introduce(withUnpolledReceiveQueue(fixture.a()), withUnpolledReceiveQueue(fixture.b()));
        List<Port> ports = List.of(a, b);
        ports.forEach(port -> port.post(port.blank(size).receive()));
        a.post(a.filled(size).sendTo(toB).deliveryComplete());
        b.post(b.filled(size).sendTo(toA).deliveryComplete());
        List<Event> sends = new CopyOnWriteArrayList<>(a.inbox().drain());
        for (Port port : ports) {
            port.inbox().polling(Inbox.Polling.NONE);
            fixture.background("a wait", () -> {
                sends.addAll(port.inbox().await(1, 1, FOREVER));
                // It waits on, because the one that finishes first may still owe the other its receipt.
                return port.inbox().await(1, 1, FOREVER);
            });
        }
        fixture.until(() -> "both sends to end, not only " + sends, () -> sends.size() >= 2);
        sends.forEach(send -> send.assertOk(OperationKind.SEND, size));
    }

    private static Port withUnpolledReceiveQueue(Party party) {
        return party.inbox().port(Port.options().receiveQueue(party.domain().completionQueue()));
    }
}
