package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ofi4j.stress.messenger.Pair.LARGE;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.NEVER;
import static org.ofi4j.stress.messenger.Pair.assertFails;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Message;
import org.ofi4j.Messenger;
import org.ofi4j.MessengerOptions;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Statistic;
import org.ofi4j.junit.Fabric;
import org.ofi4j.junit.FabricTest;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** Transfers that run to their end, and those that are refused. */
class MessengerTest {
    private static final int[] SIZES = {0, 1, 8928, 65_535, 65_536, LARGE + 1};
    private static final List<IntFunction<ByteBuffer>> KINDS = List.of(Pair::heap, Pair::direct);
    /** Its pool is smaller than the largest size. */
    private static final MessengerOptions SMALL =
            new MessengerOptions().capacity(64).poolSize(1 << 20);

    @OnEveryTarget
    void messagesOfAnySizeArriveFromHeapAndDirectBuffers(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, SMALL)) {
            for (int size : SIZES) {
                for (IntFunction<ByteBuffer> kind : KINDS) {
                    ByteBuffer from =
                            fill(kind.apply(size + 3).position(3), size).asReadOnlyBuffer();
                    CompletableFuture<Void> sent = pair.a.send(pair.toB, from, LONG);
                    if (size > pair.capabilities.limit(Limit.MESSAGE_SIZE)) {
                        assertFails(sent, ErrorCode.EMSGSIZE, "limit of 8928");
                        continue;
                    }
                    ByteBuffer into = kind.apply(size + 9).position(5);
                    Message message = await(pair.b.receive(into, LONG));
                    await(sent);
                    assertThat(message.bytes()).isEqualTo(from).isEqualTo(into.slice(5, size));
                    assertThat(message.sender()).isSameAs(pair.toA);
                    assertThat(List.of(from.position(), into.position())).containsExactly(3, 5);
                }
            }
        }
    }

    @OnEveryTarget
    void writesHaveLandedWhenTheySucceedAndReadsBringThemBack(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, SMALL);
                Region shared = pair.domainB.allocate(LARGE + 8, Access.values())) {
            long seed = 0;
            for (int size : SIZES) {
                for (IntFunction<ByteBuffer> kind : KINDS) {
                    ByteBuffer from = fill(kind.apply(size), seed++);
                    await(pair.a.write(pair.toB, from, shared.export(), 7, LONG));
                    assertThat(shared.view(7, size)).isEqualTo(from);
                    ByteBuffer into = kind.apply(size);
                    await(pair.a.read(pair.toB, into, shared.export(), 7, LONG));
                    assertThat(into).isEqualTo(from);
                }
            }
        }
    }

    @Test
    void aWriteOrReadAboveTheLimitGoesInPieces() throws Exception {
        try (Domain limited = openWithRmaLimit("java:efa-direct", 40_000);
                Domain other = Domain.open("java:efa-direct");
                Pair pair = new Pair(limited, other, SMALL)) {
            for (IntFunction<ByteBuffer> kind : KINDS) {
                RemoteRegion shared = other.allocate(100_001, Access.values()).export();
                ByteBuffer from = fill(kind.apply(100_000), 1);
                ByteBuffer into = kind.apply(100_000);
                await(pair.a.write(pair.toB, from, shared, 1, LONG));
                await(pair.a.read(pair.toB, into, shared, 1, LONG));
                assertThat(into).isEqualTo(from);
            }
            assertThat(limited.statistic(Statistic.POSTS)).isEqualTo(4 * 3);
        }
    }

    @OnEveryTarget
    void tagsMatchOrAreRefusedWithTheReason(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            CompletableFuture<Message> low = pair.b.receiveTagged(0x10, 0xf, heap(8), LONG);
            CompletableFuture<Void> first = pair.a.sendTagged(pair.toB, 0x27, heap(1), LONG);
            if (!pair.capabilities.has(Feature.TAGGED)) {
                assertFails(low, ErrorCode.EOPNOTSUPP, "lacks TAGGED");
                assertFails(first, ErrorCode.EOPNOTSUPP, "lacks TAGGED");
                return;
            }
            await(pair.a.sendTagged(pair.toB, 0x13, heap(2), LONG));
            assertThat(await(low).tag()).isEqualTo(0x13);
            assertThat(await(pair.b.receiveTagged(0x27, 0, heap(8), LONG)).bytes())
                    .isEqualTo(heap(1));
        }
    }

    @OnEveryTarget
    void aMessageThatDoesNotFitFailsOnlyItsReceive(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            ByteBuffer tight = heap(10);
            CompletableFuture<Message> received = pair.b.receive(tight, LONG);
            await(pair.a.send(pair.toB, fill(heap(100), 1), LONG));
            assertFails(received, ErrorCode.ETRUNC, "RECEIVE");
            assertThat(tight).isEqualTo(heap(10));
            pair.greet();
        }
    }

    @FabricTest(seeds = 3)
    void sendsKeepTheirOrderAcrossTheHandlesOfOnePeer(Fabric fabric) throws Exception {
        ((Simulation) fabric.scheduler()).inject(new Fault.FullQueue("host1", 0.5));
        try (Pair pair = new Pair(fabric);
                Peer own = pair.a.openPeer(pair.b.address())) {
            for (int i = 0; i < 20; i++) {
                pair.a.send(i % 2 == 0 ? own : pair.toB, heap(4).putInt(0, i), LONG);
            }
            for (int i = 0; i < 20; i++) {
                assertThat(await(pair.b.receive(heap(4), LONG)).bytes().getInt())
                        .isEqualTo(i);
            }
        }
    }

    @FabricTest(on = "sim:efa-direct,rdma=none,profile=full")
    void wrongCallsAreRefusedAndCostNoPlace(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().capacity(1));
                Region shared = pair.domainB.allocate(8, Access.values())) {
            RemoteRegion remote = shared.export();
            assertFails(pair.a.read(pair.toB, heap(8), remote, 0, LONG), ErrorCode.EOPNOTSUPP, "lacks RMA");
            assertThatThrownBy(() -> pair.a.write(pair.toB, heap(8), remote, 1, LONG))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            assertThatIllegalArgumentException().isThrownBy(() -> pair.a.send(pair.toA, heap(1), LONG));
            assertThatIllegalArgumentException().isThrownBy(() -> pair.a.receive(heap(1).asReadOnlyBuffer(), LONG));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Messenger.open(pair.domainA, new MessengerOptions().capacity(1 << 30)))
                    .withMessageContaining("from 1 to 4096");
            pair.greet();
        }
    }

    @OnEveryTarget
    void beyondTheCapacityATransferFailsAtOnce(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().capacity(2));
                Region unwritable = pair.domainA.allocate(8, Access.REMOTE_READ)) {
            CompletableFuture<Message> first = pair.b.receive(heap(8), NEVER);
            pair.b.receive(heap(8), NEVER);
            assertFails(pair.b.receive(heap(8), NEVER), ErrorCode.EAGAIN, "MessengerOptions.capacity");
            for (int i = 0; i < 3; i++) {
                assertFails(pair.b.write(pair.toA, heap(8), unwritable.export(), 0, LONG), ErrorCode.EACCES, "WRITE");
            }
            assertThat(first.cancel(false)).isTrue();
            assertThat(pair.b.receive(heap(8), NEVER)).isNotDone();
        }
    }

    @FabricTest(on = "sim:efa,profile=full")
    void thePoolIsReusedAndKeepsNoMoreThanItsSize(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric, new MessengerOptions().poolSize(4 * 4096))) {
            for (int round = 0; round < 2; round++) {
                List<CompletableFuture<Message>> receives = Stream.generate(() -> pair.b.receive(heap(4000), NEVER))
                        .limit(10)
                        .toList();
                assertThat(pair.domainB.unclosed()).hasSize(1 + 10);
                receives.forEach(receive -> receive.cancel(false));
                assertThat(pair.domainB.unclosed()).hasSize(1 + 4);
            }
        }
    }

    @OnEveryTarget
    void manyThreadsShareAMessenger(Fabric fabric) throws Exception {
        Set<Integer> seen = ConcurrentHashMap.newKeySet();
        try (Pair pair = new Pair(fabric)) {
            List<Future<?>> threads = new ArrayList<>();
            for (int thread = 0; thread < 4; thread++) {
                int first = thread * 50;
                threads.add(fabric.scheduler().spawn("user", () -> {
                    for (int i = first; i < first + 50; i++) {
                        CompletableFuture<Message> received = pair.b.receive(heap(4), LONG);
                        pair.a.send(pair.toB, heap(4).putInt(0, i), LONG).join();
                        seen.add(received.thenApply(Message::bytes).get().getInt());
                    }
                    return null;
                }));
            }
            for (Future<?> thread : threads) {
                thread.get();
            }
        }
        assertThat(seen).hasSize(200);
    }

    @FabricTest(on = {"java:efa,profile=full", "soft:efa", "native:tcp,guards=partial"})
    void itsThreadSleepsWhenIdleAndWillNotWaitForItself(Fabric fabric) throws Exception {
        try (Pair pair = new Pair(fabric)) {
            CompletableFuture<Message> idle = pair.b.receiveTagged(1, 0, heap(1), LONG);
            CompletableFuture<Message> received = pair.b.receive(heap(1), LONG);
            CompletableFuture<Message> blocking = received.thenApply(message -> idle.join());
            CompletableFuture<Long> thread = received.thenApply(message -> {
                Thread.currentThread().interrupt();
                return Thread.currentThread().getId();
            });
            await(pair.a.send(pair.toB, heap(1), LONG));
            long id = await(thread);
            assertThatThrownBy(() -> await(blocking)).hasMessageContaining("would wait for itself");

            long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(id);
            Thread.sleep(250);
            long used = ManagementFactory.getThreadMXBean().getThreadCpuTime(id) - before;
            assertThat(used).as("CPU nanoseconds in 250 ms").isLessThan(50_000_000);
            assertThat(idle).isNotDone();
        }
    }

    private static Domain openWithRmaLimit(String target, long bytes) {
        UnaryOperator<Object> lower = result -> {
            if (!(result instanceof Capabilities all)) {
                return result;
            }
            Map<Limit, Long> limits = Stream.of(Limit.values()).collect(Collectors.toMap(each -> each, all::limit));
            limits.put(Limit.RMA_SIZE, bytes);
            return new Capabilities(all.fabric(), all.version(), all.ioPath(), all.features(), limits, all.guards());
        };
        Provider provider = changing(
                Provider.class,
                Provider.find(Target.parse(target)),
                result -> result instanceof ProviderDomain real ? changing(ProviderDomain.class, real, lower) : result);
        return Domain.open(provider, target, new DomainOptions());
    }

    private static <T> T changing(Class<T> type, T real, UnaryOperator<Object> change) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (proxy, method, arguments) -> change.apply(method.invoke(real, arguments))));
    }
}
