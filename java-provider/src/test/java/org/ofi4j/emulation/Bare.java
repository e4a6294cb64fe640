package org.ofi4j.emulation;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        link = network.open();
        domain = new EmulatedDomain(link, Model.of(Target.parse(target)), new DomainOptions());
        queue = domain.openQueue(1 << 20, WaitObject.NONE);
        counter = domain.openCounter();
        EndpointSettings settings = new EndpointSettings();
        settings.transmitDepth = 1024;
        settings.receiveDepth = 1024;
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
