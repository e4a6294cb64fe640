package org.ofi4j.emulation;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ofi4j.Access;
import org.ofi4j.DomainOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.emulation.link.memory.MemoryLink;
import org.ofi4j.emulation.link.memory.MemoryNetwork;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;
import org.ofi4j.spi.Target;

/** An endpoint on a network in memory, without the API: no guard, keep-alive or timeout acts on it. */
final class Bare {
    final MemoryLink link;
    final EmulatedDomain domain;
    final ProviderEndpoint endpoint;
    /** It counts every kind of operation. */
    final ProviderCounter counter;

    final List<Entry> seen = new ArrayList<>();
    private final ProviderQueue queue;

    Bare(MemoryNetwork network, String target) {
        this(network, target, 1024, new DomainOptions());
    }

    Bare(MemoryNetwork network, String target, int receiveDepth, DomainOptions options) {
        link = network.open();
        domain = new EmulatedDomain(link, EmulationSettings.of(Target.parse(target)), options);
        queue = domain.openQueue(1 << 20, WaitObject.NONE);
        counter = domain.openCounter();
        EndpointSettings settings = new EndpointSettings();
        settings.transmitDepth = 1024;
        settings.receiveDepth = receiveDepth;
        settings.rnrRetry = -1;
        settings.multiReceiveMinimum = 64;
        endpoint = domain.openEndpoint(
                queue,
                queue,
                Map.of(OperationKind.SEND, counter, OperationKind.RECEIVE, counter, OperationKind.READ, counter),
                settings);
    }

    /** A request with one segment over these bytes, or with none if there are none. */
    Request request(OperationKind kind, int flags, long token, ByteBuffer bytes) {
        Request request = new Request();
        request.kind = kind;
        request.flags = flags;
        request.token = token;
        request.peer = Request.ANY_PEER;
        request.length = bytes.capacity();
        if (request.length > 0) {
            request.segments = 1;
            request.regions[0] = domain.register(Memory.of(bytes), Set.of());
            request.lengths[0] = request.length;
        }
        return request;
    }

    boolean post(Request request, Bare peer) {
        request.peer = endpoint.insert(peer.endpoint.address());
        return endpoint.post(request);
    }

    boolean send(Bare to, int flags, long token, int length) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(length).put(0, Side.pattern(length, token));
        return post(request(OperationKind.SEND, flags, token, bytes), to);
    }

    ByteBuffer receive(int flags, long token, int length) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(length);
        endpoint.post(request(OperationKind.RECEIVE, flags, token, bytes));
        return bytes;
    }

    boolean probe(Bare peer, long token) {
        return post(request(OperationKind.READ, Request.PROBE, token, ByteBuffer.allocateDirect(0)), peer);
    }

    /** A write or read of the whole of a peer's region. */
    boolean access(OperationKind kind, int flags, Bare peer, ProviderRegion region, long token, int length) {
        Request request = request(kind, flags, token, ByteBuffer.allocateDirect(length));
        request.key = region.key();
        request.remoteAddress = region.address();
        return post(request, peer);
    }

    ProviderRegion export(int length) {
        return domain.register(Memory.of(ByteBuffer.allocateDirect(length)), Set.of(Access.values()));
    }

    /** One message to a peer, after which the handshakes are done. That peer has not inserted this address. */
    Bare greet(MemoryNetwork network, Bare peer) {
        peer.receive(Request.TAGGED, 1, 0);
        send(peer, Request.TAGGED, 1, 0);
        settle(network, this, peer);
        seen.clear();
        peer.seen.clear();
        return this;
    }

    /** The provider errors of what it has seen. */
    List<Integer> statuses() {
        return seen.stream().map(entry -> entry.providerError).toList();
    }

    void poll() {
        queue.poll(entry -> seen.add(new Entry().copyFrom(entry)), Integer.MAX_VALUE);
    }

    /** Polls these for 15 ms, which is long enough for all that waits for no timeout. */
    static void settle(MemoryNetwork network, Bare... polled) {
        run(network, 300, 50_000, polled);
    }

    static void run(MemoryNetwork network, int steps, long stepNanos, Bare... polled) {
        for (int i = 0; i < steps; i++) {
            List.of(polled).forEach(Bare::poll);
            network.advance(Duration.ofNanos(stepNanos));
        }
    }
}
