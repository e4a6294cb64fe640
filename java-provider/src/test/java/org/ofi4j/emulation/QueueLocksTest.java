package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.DomainOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.emulation.fabric.DeviceSet;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.QueueLock;
import org.ofi4j.spi.Request;
import org.ofi4j.spi.Target;

/** Each queue has its own lock and device. These tests play the API, so that they can stop inside a lock. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class QueueLocksTest {
    private static final String DIRECT = "java:efa-direct";
    private static final long WAIT_NANOS = TimeUnit.MINUTES.toNanos(10);

    private final List<ProviderDomain> domains = new ArrayList<>();

    @AfterEach
    void close() {
        domains.forEach(domain -> under(domain.lock(), domain::close));
    }

    @ParameterizedTest
    @ValueSource(strings = {"java:efa", DIRECT})
    void aThreadThatIsStuckInOneQueuesLockHoldsUpNothingOnAnother(String target) throws Exception {
        ProviderDomain domain = open(target);
        Queue stuck = new Queue(domain);
        Queue free = new Queue(domain);
        ProviderEndpoint own = stuck.endpoint();
        stuck.post(own, request(OperationKind.RECEIVE, register(domain, Memory.allocate(64)), 64), null);
        ProviderEndpoint sender = free.endpoint();
        Queue remote = new Queue(open(target));
        ProviderEndpoint receiver = remote.endpoint();
        CountDownLatch inside = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(1);
        FutureTask<Object> holder = spawn(() -> under(stuck.lock, () -> {
            inside.countDown();
            return done.await(2, TimeUnit.MINUTES);
        }));
        inside.await();

        ProviderRegion source = register(domain, Memory.allocate(64));
        remote.post(receiver, request(OperationKind.RECEIVE, register(remote.domain, Memory.allocate(64)), 64), null);
        free.post(sender, request(OperationKind.SEND, source, 64), receiver);
        until(() -> free.poll() + remote.poll() == 2);
        assertThat(under(domain.lock(), () -> source.tryClose())).isTrue();

        assertThat(holder).isNotDone();
        done.countDown();
        assertThat(Stream.concat(free.statuses.stream(), remote.statuses.stream()))
                .containsOnly(EfaStatus.OK);
    }

    @Test
    void aRegionClosesAlthoughAUserOfItHoldsItsQueuesLockAndWaitsForTheDomains() throws Exception {
        ProviderDomain domain = open(DIRECT);
        Queue queue = new Queue(domain);
        ProviderRegion region = register(domain, Memory.allocate(64));
        queue.post(queue.endpoint(), request(OperationKind.RECEIVE, region, 64), null);

        FutureTask<Object> other = under(domain.lock(), () -> {
            FutureTask<Object> task = spawn(() -> under(queue.lock, () -> under(domain.lock(), () -> "entered")));
            until(((ReentrantLock) domain.lock())::hasQueuedThreads);
            assertThat(region.tryClose()).isTrue();
            return task;
        });

        assertThat(other.get()).isEqualTo("entered");
    }

    /** Both queues send from the region, and peers write to it through both. Each queue's thread closes it in turn. */
    @ParameterizedTest
    @ValueSource(strings = {DIRECT + ",link=shm", DIRECT + ",link=tcp", "java:efa,link=shm"})
    void nothingTouchesARegionOnAnyQueueOnceItHasClosed(String target) throws Exception {
        int bytes = 256 * 1024;
        byte forbidden = 0x55;
        ProviderDomain domain = open(target);
        Queue remote = new Queue(open(target));
        ProviderEndpoint peer = remote.endpoint();
        ProviderRegion zeros = register(remote.domain, Memory.allocate(bytes));
        Memory copied = Memory.allocate(bytes);
        ProviderRegion copies = register(remote.domain, copied);
        List<Queue> queues = List.of(new Queue(domain), new Queue(domain));
        List<ProviderEndpoint> endpoints = queues.stream().map(Queue::endpoint).toList();
        AtomicBoolean stop = new AtomicBoolean();
        AtomicReference<ProviderRegion> doomed = new AtomicReference<>();
        AtomicLong closes = new AtomicLong();
        List<FutureTask<Object>> pollers = queues.stream()
                .map(queue -> spawn(() -> {
                    while (!stop.get()) {
                        under(queue.lock, () -> {
                            queue.poll();
                            ProviderRegion region = doomed.getAndSet(null);
                            if (region != null && under(domain.lock(), region::tryClose)) {
                                closes.incrementAndGet();
                            }
                        });
                        Thread.yield();
                    }
                    return null;
                }))
                .toList();

        ByteBuffer expected = ByteBuffer.allocate(bytes);
        Arrays.fill(expected.array(), forbidden);
        for (int round = 1; round <= 40; round++) {
            Memory memory = domain.allocate(bytes);
            ProviderRegion region = register(domain, memory);
            for (int i = 0; i < 4; i++) {
                queues.get(i % 2).post(endpoints.get(i % 2), write(region, copies, bytes), peer);
                remote.post(peer, write(zeros, region, bytes), endpoints.get(i % 2));
            }
            for (int polls = round % 8; polls > 0; polls--) {
                remote.poll();
            }
            doomed.set(region);
            int closed = round;
            until(() -> remote.poll() >= 0 && closes.get() == closed);
            memory.put(0, expected.array(), 0, bytes);
            until(() -> remote.poll() == 4 * closed && queues.stream().allMatch(queue -> queue.count() == 2 * closed));

            assertThat(memory.view(0, bytes).equals(expected))
                    .as("nothing was written after the close")
                    .isTrue();
            assertThat(copied.view(0, bytes).equals(ByteBuffer.allocate(bytes)))
                    .as("nor read")
                    .isTrue();
        }
        stop.set(true);
        for (FutureTask<Object> poller : pollers) {
            poller.get();
        }
    }

    /** With {@code usedBefore}, each queue has a device already, and the new endpoint can be on only one of them. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void threadsThatWaitOnTwoQueuesHearOfAnEndpointThatTiesThem(boolean usedBefore) throws Exception {
        ProviderDomain domain = open("java:efa");
        List<Queue> queues = List.of(new Queue(domain), new Queue(domain));
        if (usedBefore) {
            queues.forEach(Queue::endpoint);
        }
        CountDownLatch waiting = new CountDownLatch(2);
        List<FutureTask<Object>> waiters = queues.stream()
                .map(queue -> spawn(() -> under(queue.lock, () -> {
                    waiting.countDown();
                    while (queue.statuses.isEmpty()) {
                        queue.provider.await(queue::take, 1, WAIT_NANOS);
                    }
                    return queue.statuses;
                })))
                .toList();
        waiting.await();
        Queue remote = new Queue(open("java:efa"));
        ProviderEndpoint peer = remote.endpoint();

        ProviderEndpoint tied = queues.get(0).endpoint(queues.get(1));
        queues.get(0).post(tied, request(OperationKind.RECEIVE, null, 0), null);
        queues.get(0).post(tied, request(OperationKind.SEND, null, 0), peer);
        remote.post(peer, request(OperationKind.SEND, null, 0), tied);
        until(() -> remote.poll() == 1 && waiters.stream().allMatch(FutureTask::isDone));

        for (FutureTask<Object> waiter : waiters) {
            assertThat(waiter.get()).isEqualTo(List.of(EfaStatus.OK));
        }
    }

    @Test
    void anAddressHandleBetweenAnyEndpointsOfTwoDomainsLetsAllOfThemWrite() {
        ProviderDomain targets = open(DIRECT);
        ProviderDomain initiators = open(DIRECT);
        Queue introduced = new Queue(targets);
        ProviderEndpoint knowing = introduced.endpoint();
        ProviderEndpoint known = new Queue(initiators).endpoint();
        ProviderEndpoint target = new Queue(targets).endpoint();
        Queue queue = new Queue(initiators);
        ProviderEndpoint initiator = queue.endpoint();
        Request write = write(register(initiators, Memory.allocate(8)), register(targets, Memory.allocate(8)), 8);

        int index = under(introduced.lock, () -> knowing.insert(known.address()));
        queue.post(initiator, write, target);
        until(() -> queue.poll() == 1);
        under(introduced.lock, () -> knowing.remove(index));
        queue.post(initiator, write, target);
        until(() -> queue.poll() == 2);

        assertThat(queue.statuses).containsExactly(EfaStatus.OK, EfaStatus.UNKNOWN_PEER);
    }

    @Test
    void aHoldAndATimeoutReachEveryDeviceAndLaterOnesToo() {
        ProviderDomain domain = open(DIRECT);
        Queue earlier = new Queue(domain);
        ProviderEndpoint first = earlier.endpoint();
        DeviceControl control = domain.extension(DeviceControl.class);
        control.hold();
        control.timeout(Duration.ofMillis(50));
        Queue later = new Queue(domain);
        ProviderEndpoint second = later.endpoint();

        earlier.post(first, request(OperationKind.SEND, null, 0), second);
        later.post(second, request(OperationKind.SEND, null, 0), first);
        until(() -> earlier.poll() + later.poll() == 2);

        assertThat(List.of(earlier.statuses, later.statuses)).containsOnly(List.of(EfaStatus.UNRESPONSIVE));
    }

    @Test
    void locksAndDevicesAreBoundedAndUsedAgain() {
        ProviderDomain domain = open(DIRECT);
        List<Queue> queues = Stream.generate(() -> new Queue(domain))
                .limit(DeviceSet.MAX_SHARDS)
                .toList();
        assertThat(queues.stream().map(queue -> queue.lock)).doesNotHaveDuplicates();
        assertThat(new Queue(domain).lock).isSameAs(queues.get(0).lock);

        Queue old = queues.get(1);
        ProviderEndpoint endpoint = old.endpoint();
        String listener = domain.hostOf(endpoint.address());
        under(
                old.lock,
                () -> under(
                        domain.lock(),
                        () -> List.<Runnable>of(endpoint::close, old.provider::close)
                                .forEach(Runnable::run)));

        assertThat(domain.hostOf(new Queue(domain).endpoint().address())).isEqualTo(listener);
    }

    @Test
    void aDomainWithGuardsHasOneLock() {
        ProviderDomain domain = open("java:efa,profile=2.6");

        assertThat(domain.openQueue(1, WaitObject.ANY).ownLock()).isNull();
        assertThat(domain.openCounter().ownLock()).isNull();
    }

    private static final class Queue {
        final ProviderDomain domain;
        final ProviderQueue provider;
        final QueueLock lock;
        /** How its operations have ended. Its lock guards this. */
        final List<Integer> statuses = new ArrayList<>();

        Queue(ProviderDomain domain) {
            this.domain = domain;
            provider = under(domain.lock(), () -> domain.openQueue(1024, WaitObject.ANY));
            lock = provider.ownLock();
        }

        ProviderEndpoint endpoint() {
            return endpoint(this);
        }

        ProviderEndpoint endpoint(Queue receives) {
            EndpointSettings settings = new EndpointSettings();
            settings.transmitDepth = 64;
            settings.receiveDepth = 64;
            settings.rnrRetry = -1;
            lock.join(receives.lock);
            return under(
                    lock,
                    () -> under(
                            domain.lock(), () -> domain.openEndpoint(provider, receives.provider, Map.of(), settings)));
        }

        void post(ProviderEndpoint endpoint, Request request, ProviderEndpoint peer) {
            under(lock, () -> {
                request.peer = peer == null ? Request.ANY_PEER : endpoint.insert(peer.address());
                assertThat(endpoint.post(request)).isTrue();
            });
        }

        void take(Entry entry) {
            statuses.add(entry.providerError);
        }

        /** Polls, and returns how many operations have ended so far. */
        int poll() {
            under(lock, () -> provider.poll(this::take, 64));
            return count();
        }

        int count() {
            return under(lock, statuses::size);
        }
    }

    private ProviderDomain open(String target) {
        domains.add(new JavaProvider().open(Target.parse(target), new DomainOptions()));
        return domains.get(domains.size() - 1);
    }

    private static ProviderRegion register(ProviderDomain domain, Memory memory) {
        return under(domain.lock(), () -> domain.register(memory, Set.of(Access.values())));
    }

    private static Request request(OperationKind kind, ProviderRegion region, int length) {
        Request request = new Request();
        request.kind = kind;
        request.token = 1;
        request.segments = length > 0 ? 1 : 0;
        request.regions[0] = region;
        request.lengths[0] = length;
        request.length = length;
        return request;
    }

    private static Request write(ProviderRegion from, ProviderRegion to, int length) {
        Request request = request(OperationKind.WRITE, from, length);
        request.key = to.key();
        request.remoteAddress = to.address();
        return request;
    }

    private static <T> T under(Lock lock, Callable<T> action) {
        lock.lock();
        try {
            return action.call();
        } catch (Exception e) {
            throw new AssertionError(e);
        } finally {
            lock.unlock();
        }
    }

    private static void under(Lock lock, Runnable action) {
        under(lock, Executors.callable(action));
    }

    private static FutureTask<Object> spawn(Callable<Object> body) {
        FutureTask<Object> task = new FutureTask<>(body);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    private static void until(BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime()).as("time left").isPositive();
            Thread.yield();
        }
    }
}
