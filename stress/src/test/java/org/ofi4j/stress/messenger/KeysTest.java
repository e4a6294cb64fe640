package org.ofi4j.stress.messenger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.stress.messenger.Pair.LONG;
import static org.ofi4j.stress.messenger.Pair.await;
import static org.ofi4j.stress.messenger.Pair.direct;
import static org.ofi4j.stress.messenger.Pair.fill;
import static org.ofi4j.stress.messenger.Pair.heap;

import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Message;
import org.ofi4j.MessengerOptions;
import org.ofi4j.Region;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;
import org.ofi4j.spi.Target;

/** What the key of a long transmit covers, and for how long, as the provider sees it. */
class KeysTest {
    private static final int MIB = 1 << 20;

    /** The provider's registrations that are open. */
    private final Map<Object, Memory> registered = new ConcurrentHashMap<>();

    private volatile ProviderRegion lastShown;
    private volatile long lastShownBytes;

    @ParameterizedTest
    @ValueSource(strings = {"java:efa", "java:efa,profile=2.6,rdma=read,guards=partial"})
    void aKeyCoversOneTransferAndEndsWithIt(String target) throws Exception {
        Provider watched = watch(Provider.class, Provider.find(Target.parse(target)));
        try (Domain sender = Domain.open(watched, target, new DomainOptions());
                Domain receiver = Domain.open(target);
                Pair pair = new Pair(sender, receiver, new MessengerOptions())) {
            for (ByteBuffer from : List.of(
                    heap(2 * MIB), heap(MIB + 1), heap(MIB), direct(2 * MIB).limit(MIB))) {
                CompletableFuture<Message> received = pair.b.receive(heap(2 * MIB), LONG);
                await(pair.a.send(pair.toB, fill(from, from.limit()), LONG));
                assertKeyServedOnly(from);
                assertThat(await(received).bytes()).isEqualTo(from);
            }
            assertThat(registered.values())
                    .as("the pool")
                    .filteredOn(block -> block.size() == 2 * MIB)
                    .hasSize(1);

            Region shared = receiver.allocate(100_000, Access.REMOTE_WRITE);
            ByteBuffer written = fill(heap(100_000), 1);
            await(pair.a.write(pair.toB, written, shared.export(), 0, LONG));
            assertKeyServedOnly(written);
            assertThat(shared.view(0, 100_000)).isEqualTo(written);
        }
    }

    private void assertKeyServedOnly(ByteBuffer bytes) {
        assertThat(lastShownBytes).as("the bytes under the key").isEqualTo(bytes.remaining());
        assertThat(registered).as("the keys that are still valid").doesNotContainKey(lastShown);
    }

    private <T> T watch(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getName().equals("post")) {
                        Request request = (Request) arguments[0];
                        Watched region = (Watched) request.regions[0];
                        lastShown = region;
                        lastShownBytes = registered.get(region).size();
                        request.regions[0] = region.real;
                        try {
                            return method.invoke(real, arguments);
                        } finally {
                            request.regions[0] = region;
                        }
                    }
                    Object result = method.invoke(real, arguments);
                    if (result instanceof ProviderRegion region) {
                        Watched watched = new Watched(region);
                        registered.put(watched, (Memory) arguments[0]);
                        return watched;
                    } else if (result instanceof ProviderDomain domain) {
                        return watch(ProviderDomain.class, domain);
                    }
                    return result instanceof ProviderEndpoint endpoint
                            ? watch(ProviderEndpoint.class, endpoint)
                            : result;
                }));
    }

    private final class Watched implements ProviderRegion {
        final ProviderRegion real;

        Watched(ProviderRegion real) {
            this.real = real;
        }

        @Override
        public long key() {
            return real.key();
        }

        @Override
        public long address() {
            return real.address();
        }

        @Override
        public boolean tryClose() {
            boolean closed = real.tryClose();
            if (closed) {
                registered.remove(this);
            }
            return closed;
        }
    }
}
