package org.ofi4j.conformance.faulty;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.ofi4j.Access;
import org.ofi4j.Adapter;
import org.ofi4j.Capabilities;
import org.ofi4j.DeviceMemory;
import org.ofi4j.ErrorCode;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/**
 * The hooks through which one domain of the Java provider is wrapped. Each passes its call on unchanged, and a bug
 * overrides one or two. Each runs under the lock that its call of the SPI has.
 */
public class Fault {
    /** The accepted operations that have not ended, by token. */
    final Map<Long, Posted> outstanding = new LinkedHashMap<>();

    record Posted(FaultyEndpoint endpoint, Request request) {
        /** Where its entry belongs. */
        FaultyQueue queue() {
            return request.kind == OperationKind.RECEIVE ? endpoint.receives : endpoint.transmits;
        }
    }

    /** No bug. */
    public Fault() {}

    /** Wraps a domain. */
    public final ProviderDomain around(ProviderDomain real) {
        return new FaultyDomain(real, this);
    }

    protected Capabilities capabilities(Capabilities real) {
        return real;
    }

    protected void beforeOpenQueue(int size) {}

    void settings(EndpointSettings settings) {}

    Set<Access> rights(Set<Access> asked) {
        return asked;
    }

    List<Adapter> adapters(List<Adapter> real) {
        return real;
    }

    /** Whether the adapter of this name can be opened. */
    boolean opens(String name, List<String> listed) {
        return listed.contains(name);
    }

    Memory attach(ProviderDomain real, DeviceMemory memory) {
        return real.attach(memory);
    }

    ProviderRegion register(ProviderDomain real, Memory memory, Set<Access> asked) {
        return real.register(memory, rights(asked));
    }

    boolean closeRegion(FaultyRegion region) {
        return region.real().tryClose();
    }

    /** The request is the hook's own copy. */
    boolean post(FaultyEndpoint endpoint, Request request) {
        return endpoint.forward(request);
    }

    void flush(FaultyEndpoint endpoint) {
        endpoint.real.flush();
    }

    void cancel(FaultyEndpoint endpoint, long token) {
        endpoint.real.cancel(token);
    }

    void closeEndpoint(FaultyEndpoint endpoint) {
        endpoint.real.close();
    }

    /** Hands on an entry, with the request that it is about, or null if there is none. */
    void deliver(Entry entry, Request request, Consumer<Entry> sink) {
        sink.accept(entry);
    }

    void beforePoll() {}

    boolean await(FaultyQueue queue, Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        return queue.real.await(sink, limit, nanos);
    }

    void signal(FaultyQueue queue) {
        queue.real.signal();
    }

    long read(ProviderCounter real, boolean errors) {
        return real.read(errors);
    }

    ErrorCode awaitCount(ProviderCounter real, long threshold, long failures, long nanos) throws InterruptedException {
        return real.await(threshold, failures, nanos);
    }

    final List<Posted> outstandingAt(FaultyEndpoint endpoint) {
        return outstanding.values().stream()
                .filter(posted -> posted.endpoint == endpoint)
                .toList();
    }

    /** The bytes of a request's first segment. */
    static ByteBuffer bytesOf(Request request) {
        return request.segments == 0
                ? ByteBuffer.allocate(0)
                : ((FaultyRegion) request.regions[0]).memory().view(request.offsets[0], (int) request.lengths[0]);
    }
}
