package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ofi4j.Access;
import org.ofi4j.Address;
import org.ofi4j.Capabilities;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Scheduler;
import org.ofi4j.spi.DeviceControl;

/** The API objects of one run, by their names in the scenario. */
final class RunResources {
    static final List<OperationKind> COUNTED =
            List.of(OperationKind.SEND, OperationKind.RECEIVE, OperationKind.WRITE, OperationKind.READ);

    /** Room for every entry of four endpoints, since EFA does not protect its queue. */
    static final int QUEUE_SIZE = 512;

    /** Where a serialised {@link RemoteRegion} has its rights and its key. */
    private static final int RIGHTS_AT = 3;

    private static final int KEY_AT = 4;

    /** An endpoint with what belongs to it. */
    record Port(
            Endpoint endpoint,
            CompletionQueue transmits,
            CompletionQueue receives,
            Map<OperationKind, Counter> counters,
            Map<String, Peer> peers) {}

    final List<Domain> domains;
    final List<CompletionQueue> queues = new ArrayList<>();
    final Map<String, ScenarioBuffer> buffers = new LinkedHashMap<>();

    private final ByteBuffer arena;
    private final Map<String, Port> ports = new LinkedHashMap<>();
    private final Set<String> closed = new HashSet<>();
    private final Map<Address, String> names = new HashMap<>();
    private final Map<String, RemoteRegion> exported = new HashMap<>();
    private final Map<Domain, CompletionQueue> shared = new HashMap<>();
    private final Map<Domain, Region> handshakeRegions = new LinkedHashMap<>();

    RunResources(List<Domain> domains, ByteBuffer arena) {
        this.domains = domains;
        this.arena = arena;
    }

    Scheduler scheduler() {
        return domains.get(0).scheduler();
    }

    Capabilities capabilities() {
        return domains.get(0).capabilities();
    }

    Port port(String name) {
        return requireNonNull(ports.get(name));
    }

    Endpoint endpoint(PlannedEndpoint endpoint) {
        return port(endpoint.name).endpoint;
    }

    ScenarioBuffer buffer(String name) {
        return requireNonNull(buffers.get(name));
    }

    String nameOf(Address address) {
        return names.getOrDefault(address, "an address of no endpoint");
    }

    boolean isOpen(String name) {
        return ports.containsKey(name) && !closed.contains(name);
    }

    void open(PlannedEndpoint planned) {
        Domain domain = domains.get(planned.domain());
        CompletionQueue transmits =
                planned.has(Key.SHARED) ? shared.computeIfAbsent(domain, this::newQueue) : newQueue(domain);
        CompletionQueue receives = planned.has(Key.SPLIT) ? newQueue(domain) : transmits;
        EndpointOptions options = new EndpointOptions()
                .receiveQueue(receives)
                .transmitDepth(Planner.DEPTH)
                .receiveDepth(Planner.DEPTH)
                .multiReceiveMinimum(planned.minimum())
                .deliveryComplete(planned.has(Key.DELIVERY))
                .unsolicitedWriteReceive(!planned.has(Key.SOLICITED));
        if (planned.has(Key.NO_RETRY)) {
            options.rnrRetry(0);
        }
        Map<OperationKind, Counter> counters = new EnumMap<>(OperationKind.class);
        if (planned.has(Key.COUNTERS)) {
            COUNTED.forEach(kind -> counters.put(kind, domain.counter()));
            counters.forEach((kind, counter) -> options.counter(counter, kind));
        }
        Endpoint endpoint = domain.endpoint(transmits, options);
        List<String> others = ports.keySet().stream().filter(this::isOpen).toList();
        ports.put(planned.name, new Port(endpoint, transmits, receives, counters, new HashMap<>()));
        names.put(endpoint.address(), planned.name);
        for (String other : others) {
            peer(planned.name, other);
            if (!planned.has(Key.STRANGER)) {
                peer(other, planned.name);
            }
        }
    }

    private CompletionQueue newQueue(Domain domain) {
        CompletionQueue queue = domain.completionQueue(new QueueOptions().size(QUEUE_SIZE));
        queues.add(queue);
        return queue;
    }

    Peer peer(String at, String other) {
        Port port = port(at);
        return port.peers.computeIfAbsent(
                other, name -> port.endpoint.peer(port(name).endpoint.address()));
    }

    void forget(String at, String other) {
        requireNonNull(port(at).peers.remove(other)).close();
    }

    ScenarioBuffer allocate(int domain, Step step) {
        ScenarioBuffer buffer = new ScenarioBuffer(domains.get(domain), arena, step);
        buffers.put(step.name(0), buffer);
        if (step.verb() == Verb.REGION) {
            exported.put(step.name(0), buffer.region.export());
        }
        return buffer;
    }

    /** The descriptor that an access uses. A forged one gets past the API, to the provider's own check. */
    RemoteRegion descriptor(PlannedOp access) {
        RemoteRegion honest = requireNonNull(exported.get(access.region()));
        if (!access.has(Key.FORGE)) {
            return honest;
        }
        ByteBuffer fields = ByteBuffer.wrap(honest.toBytes()).order(ByteOrder.LITTLE_ENDIAN);
        fields.put(RIGHTS_AT, (byte) 3);
        if (access.step.text(Key.FORGE, "").equals("key")) {
            fields.putLong(KEY_AT, fields.getLong(KEY_AT) ^ 0x5555_5555);
        }
        return RemoteRegion.readFrom(fields);
    }

    /** A region for the empty write that brings about a handshake. */
    RemoteRegion handshakeRegion(PlannedEndpoint endpoint) {
        return handshakeRegions
                .computeIfAbsent(domains.get(endpoint.domain()), domain -> domain.allocate(1, Access.values()))
                .export();
    }

    void hold(boolean held) {
        for (Domain domain : domains) {
            domain.extension(DeviceControl.class).ifPresent(held ? DeviceControl::hold : DeviceControl::release);
        }
    }

    void closeEndpoint(String name) {
        closed.add(name);
        port(name).endpoint.close();
    }

    void closeEndpoints() {
        ports.keySet().forEach(this::closeEndpoint);
    }

    /** Leaves the domains as they were. The endpoints must be closed. */
    void closeTheRest() {
        buffers.values().forEach(buffer -> buffer.region.close());
        handshakeRegions.values().forEach(Region::close);
        queues.forEach(CompletionQueue::close);
        ports.values().forEach(port -> port.counters.values().forEach(Counter::close));
    }
}
