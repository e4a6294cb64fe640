package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.emulation.fabric.DeviceSet;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** One domain with one endpoint, and what its queue has delivered. */
final class Side implements AutoCloseable, CompletionListener {
    record Seen(OperationKind kind, long context, long length, long tag, ErrorCode error, int providerError) {}

    final Domain domain;
    final CompletionQueue queue;
    final Endpoint endpoint;
    final List<Seen> seen = new ArrayList<>();
    Peer peer;

    Side(Domain domain, EndpointOptions options) {
        this.domain = domain;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue, options);
    }

    static Side open(String target) {
        return new Side(Domain.open(target), new EndpointOptions());
    }

    /** A side on a link in memory, where nothing runs but what the test calls. */
    static Side open(LinkFactory link, String target, EndpointOptions options) {
        Provider provider = new Provider() {
            @Override
            public List<String> targets() {
                return List.of();
            }

            @Override
            public ProviderDomain open(Target parsed, DomainOptions domainOptions) {
                return new EmulatedDomain(link, EmulationSettings.of(parsed), domainOptions) {
                    @Override
                    public <T> T extension(Class<T> type) {
                        return type == DeviceSet.class ? type.cast(devices) : super.extension(type);
                    }
                };
            }

            @Override
            public List<String> devices(Target parsed) {
                return List.of();
            }
        };
        return new Side(Domain.open(provider, target, new DomainOptions().unsafeAtomics(true)), options);
    }

    static void introduce(Side a, Side b) {
        a.peer = a.endpoint.peer(b.endpoint.address());
        b.peer = b.endpoint.peer(a.endpoint.address());
    }

    static byte[] pattern(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static byte[] content(Region region, int length) {
        byte[] bytes = new byte[length];
        region.get(0, bytes);
        return bytes;
    }

    /** The address of this side's efa endpoint, in a form that one of efa-direct takes. */
    Address addressAsDirect() {
        byte[] address = endpoint.address().toBytes();
        ByteBuffer disguised =
                ByteBuffer.allocate(47).put(address, 0, 3).put((byte) 10).put((byte) 32);
        disguised.put("efa-direct".getBytes(StandardCharsets.US_ASCII)).put(address, 8, 32);
        return Address.fromBytes(disguised.array());
    }

    Region region(int length) {
        return domain.allocate(Math.max(length, 1), Access.REMOTE_READ, Access.REMOTE_WRITE);
    }

    Region region(byte[] content) {
        Region region = region(content.length);
        region.put(0, content);
        return region;
    }

    /** The work requests that a side on a link in memory has taken from its pool. */
    int workInUse() {
        AtomicInteger count = new AtomicInteger();
        domain.extension(DeviceSet.class).orElseThrow().forEach(device -> count.addAndGet(device.pool.inUse()));
        return count.get();
    }

    int poll() {
        return queue.poll(this, 64);
    }

    DeviceControl control() {
        return domain.extension(DeviceControl.class).orElseThrow();
    }

    /** Polls both sides on real links until something holds. */
    static void until(Side a, Side b, BooleanSupplier condition) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left; seen %s and %s", a.seen, b.seen)
                    .isPositive();
            a.poll();
            b.poll();
        }
    }

    @Override
    public void onCompletion(Completion c) {
        seen.add(new Seen(c.kind(), c.context(), c.length(), c.tag(), c.error(), c.providerError()));
    }

    @Override
    public void onError(Completion completion) {
        onCompletion(completion);
    }

    @Override
    public void close() {
        domain.close();
    }
}
