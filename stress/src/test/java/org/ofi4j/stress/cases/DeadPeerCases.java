package org.ofi4j.stress.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;
import org.ofi4j.conformance.fixture.BackgroundCall;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Inbox;
import org.ofi4j.conformance.fixture.Party;
import org.ofi4j.conformance.fixture.Port;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;
import org.ofi4j.stress.Form;

/** Reported failures after a peer's process has ended. */
final class DeadPeerCases extends Cases {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    /** Far more than a close or a timeout needs, also on a loaded machine, and far less than a hang. */
    private static final Duration PROMPT = Duration.ofSeconds(20);

    private static final int WINDOW = 16;
    private static final CompletionListener IGNORE = new CompletionListener() {
        @Override
        public void onCompletion(Completion completion) {}

        @Override
        public void onError(Completion completion) {}
    };

    /** libfabric#11268 */
    @Test
    void endpointsReopenWhileTheirPeerIsDead() {
        Party dying = fixture.spawned();
        connect(fixture.a().port(), dying.port());
        List<String> threadsBefore = threads();
        Block message = a.filled(longMessage());
        Block sink = b.blank(message.size());
        CountDownLatch sending = new CountDownLatch(4);
        AtomicBoolean killed = new AtomicBoolean();
        List<BackgroundCall<Duration>> senders = IntStream.range(0, 4)
                .mapToObj(i -> fixture.background("a sender", () -> sendAndReopen(message, sending, killed)))
                .toList();
        IntStream.range(0, 8).forEach(i -> b.post(sink.receive()));
        b.expectNext(8);
        fixture.until("all to send", () -> sending.getCount() == 0);
        dying.kill();
        killed.set(true);

        senders.forEach(
                sender -> assertThat(sender.result()).as("the longest close").isLessThan(PROMPT));
        // On java:, each sender's queue has started a device, which lasts as long as the domain.
        fixture.until(() -> threads() + " to be among " + threadsBefore + " and four devices", () -> {
            List<String> added = threads().stream()
                    .filter(name -> !threadsBefore.contains(name))
                    .toList();
            return added.size() <= senders.size() && added.stream().allMatch(name -> name.contains("ofi4j-device"));
        });
        fixture.until("the process to be idle", DeadPeerCases::isIdle);
        Port reborn = fixture.b().port();
        assertDelivers(fixture.a().port(), reborn);
        assertDelivers(a, reborn);
    }

    private Duration sendAndReopen(Block message, CountDownLatch sending, AtomicBoolean killed)
            throws InterruptedException {
        Domain domain = fixture.a().domain();
        long longest = 0;
        // A simulation sums each message's bytes at its post, which is slow.
        int reopenings = fixture.a().has(Feature.SIMULATED) ? Form.pick(3, 50) : 50;
        try (CompletionQueue queue = domain.completionQueue()) {
            for (int life = 0; life <= reopenings; life++) {
                Endpoint endpoint = domain.endpoint(
                        queue, new EndpointOptions().transmitDepth(WINDOW).receiveDepth(WINDOW));
                Operation send = message.sendTo(endpoint.peer(toB.address()));
                do {
                    int accepted = 0;
                    while (accepted < WINDOW && endpoint.tryPost(send)) {
                        accepted++;
                    }
                    if (life == 0 && accepted > 0) {
                        sending.countDown();
                    }
                    queue.await(IGNORE, WINDOW, Duration.ofMillis(1));
                } while (!killed.get());
                long start = fixture.nanoTime();
                endpoint.close();
                longest = Math.max(longest, fixture.nanoTime() - start);
            }
        }
        return Duration.ofNanos(longest);
    }

    /** libfabric#12016 */
    @Test
    void aDomainClosesTwiceAfterItsPeerHasGone() {
        Party leaving = fixture.spawned();
        b = leaving.port();
        fixture.b().domain(); // It keeps what a process sets up once.
        List<String> threadsBefore = threads();
        long descriptorsBefore = list("/proc/self/fd").size();
        connect(fixture.a().port(), b);
        Block message = a.filled(longMessage());
        Operation send = message.sendTo(toB).deliveryComplete();
        IntStream.range(0, 5).forEach(i -> a.endpoint().tryPost(send));
        leaving.close();
        IntStream.range(0, 5).forEach(i -> a.endpoint().tryPost(send));

        Domain domain = fixture.a().domain();
        fixture.a().close();
        assertThat(message.region().isReleased()).isTrue();
        assertThat(domain.unclosed()).isEmpty();
        assertThat(domain.statistic(Statistic.POSTS))
                .isEqualTo(Stream.of(Statistic.COMPLETIONS, Statistic.ERRORS, Statistic.DISCARDS)
                        .mapToLong(domain::statistic)
                        .sum());
        fixture.until(() -> threads() + " to be among " + threadsBefore, () -> threadsBefore.containsAll(threads()));
        fixture.until("the descriptors to close", () -> list("/proc/self/fd").size() <= descriptorsBefore);

        List<Long> before = Stream.of(Statistic.values()).map(domain::statistic).toList();
        domain.close();
        assertThat(Stream.of(Statistic.values()).map(domain::statistic)).isEqualTo(before);
    }

    /** libfabric#5701 */
    @Test
    void transmitsToAKilledPeerFailAndNameIt() {
        fixture.options().transmitTimeout(TIMEOUT);
        Party dying = fixture.spawned();
        connect(fixture.a().port(), dying.port());
        Block message = a.filled(longMessage());
        List<Operation> transmits = new ArrayList<>(List.of(message.slice(0, 64).sendTo(toB), message.sendTo(toB)));
        if (fixture.a().has(Feature.RMA)) {
            transmits.add(message.writeTo(toB, b.blank(message.size())));
        }
        if (!fixture.a().has(Feature.EFA)) { // Otherwise these succeed once a socket or the peer's queue has the bytes.
            transmits.forEach(Operation::deliveryComplete);
        }
        dying.kill();

        long start = fixture.nanoTime();
        IntStream.range(0, transmits.size())
                .forEach(i -> a.post(transmits.get(i).context(i)));
        List<Event> ends = a.inbox().next(transmits.size());
        assertThat(Duration.ofNanos(fixture.nanoTime() - start)).isLessThan(PROMPT);
        assertEachOnce(ends, transmits.size());
        ends.forEach(end -> assertThat(end.assertFailed().peer()).isSameAs(toB));
        fixture.assertSilence();
    }

    /** libfabric#5894, for an endpoint that comes back on the same device, and so on the same host and port. */
    @Test
    void aReopenedPeerIsANewOne() {
        fixture.require(Feature.EFA, Feature.DIRECTED_RECEIVE);
        connect();
        a.inbox().polling(Inbox.Polling.NONE); // The old packet stays unread.
        b.run(b.filled(64).sendTo(b.peer(a)).data(1)).assertOk();
        b.close();
        Port reborn = b.inbox().port(Port.options());
        a.peer(reborn);
        a.inbox().polling(Inbox.Polling.TAKE);

        assertThat(a.run(a.blank(64).receive()).assertData(1).peer()).isNotSameAs(a.peer(reborn));
        assertOnlyTheNewAddressWorks(reborn);
    }

    /** libfabric#5894, where the network itself delays the packet. */
    @Test
    void aRestartedHostIsANewPeer() {
        assumeTrue(fixture.a().has(Feature.SIMULATED), "only a simulation can delay one packet and choose the port");
        Simulation simulation = fixture.a().domain().extension(Simulation.class).orElseThrow();
        connect();
        String host = "host2";
        a.post(a.blank(64).receive().context(1));
        simulation.inject(new Fault.Delay(Duration.ofSeconds(1), Duration.ofSeconds(1)));
        b.post(b.filled(64).sendTo(b.peer(a)).data(1));
        fixture.settle();
        simulation.inject(new Fault.Restart(host));
        simulation.inject(new Fault.Delay(Duration.ZERO, Duration.ofMillis(1)));
        try (Domain restarted = simulation.open(host, fixture.a().domain().toString())) {
            CompletionQueue queue = restarted.completionQueue();
            Endpoint reborn = restarted.endpoint(queue);
            Peer toReborn = a.endpoint().peer(reborn.address());
            assertThat(placeOf(toReborn)).isEqualTo(placeOf(toB));
            reborn.tryReceive(restarted.allocate(64), 0, 64, 0);
            queue.poll(IGNORE, 0);
            a.run(a.filled(64).sendTo(toReborn)).assertOk();

            assertThat(a.expect(1).assertData(1).peer())
                    .as("the old packet's sender")
                    .isSameAs(toB);
            assertThat(a.run(a.filled(64).sendTo(toB)).assertFailed().peer()).isSameAs(toB);
        }
    }

    private void assertOnlyTheNewAddressWorks(Port reborn) {
        assertThat(placeOf(a.peer(reborn))).isEqualTo(placeOf(toB));
        assertThat(a.run(a.filled(64).sendTo(toB)).assertFailed().peer()).isSameAs(toB);
        assertDelivers(a, reborn);
        assertDelivers(reborn, a);
    }

    /** The host and port, which follow the address in a peer's text. */
    private static String placeOf(Peer peer) {
        Address address = peer.address();
        return peer.toString().substring(address.toString().length());
    }

    /** Whether the process uses less than half a core for a moment. */
    private static boolean isIdle() {
        Duration before = cpuTime();
        LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        return cpuTime().minus(before).toMillis() < 50;
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    /** The ids and names of the kernel's threads, so native code's too, without the JVM's pools and the one timer. */
    private static List<String> threads() {
        return list("/proc/self/task").stream()
                .map(DeadPeerCases::nameOf)
                .filter(name -> !name.matches("|\\d+ (C[12] Compiler|process reaper|ofi4j-timer|ForkJoinPool).*"))
                .toList();
    }

    private static String nameOf(Path task) {
        try {
            return task.getFileName() + " "
                    + Files.readString(task.resolve("comm")).strip();
        } catch (IOException ended) {
            return "";
        }
    }

    private static List<Path> list(String folder) {
        try (Stream<Path> files = Files.list(Path.of(folder))) {
            return files.toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
