package org.ofi4j.emulation.fabric;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;

/** The queues and counters that an endpoint reports to, and that drive it in turn. */
public final class EndpointBindings {
    /** The device that the endpoint is to be on. */
    final Device device;

    private final EmulatedQueue transmits;
    private final EmulatedQueue receives;
    private final ProgressEngine transmitEngine;
    private final ProgressEngine receiveEngine;
    private final boolean counts;
    private final @Nullable EmulatedCounter[] counters = new EmulatedCounter[OperationKind.values().length];
    private final Set<ProgressEngine> engines = new LinkedHashSet<>();
    private ProgressEngine.Member[] members = {};

    /** Finds or starts the device. The locks of the queues and counters must be joined, and held. */
    public EndpointBindings(
            DeviceSet devices,
            EmulatedQueue transmits,
            EmulatedQueue receives,
            Map<OperationKind, ProviderCounter> counted) {
        this.transmits = transmits;
        this.receives = receives;
        counts = !counted.isEmpty();
        transmitEngine = transmits.engine;
        receiveEngine = receives.engine;
        engines.add(receiveEngine);
        engines.add(transmitEngine);
        counted.forEach((kind, counter) -> {
            counters[kind.ordinal()] = (EmulatedCounter) counter;
            engines.add(((EmulatedCounter) counter).engine);
        });
        List<DeviceSet.Shard> joined =
                engines.stream().flatMap(engine -> engine.shards.stream()).toList();
        engines.forEach(engine -> engine.hold(joined));
        device = devices.deviceAmong(joined.isEmpty() ? List.of(devices.common) : joined);
    }

    /** Makes the queues and counters drive an endpoint. */
    public void bind(EmulatedEndpoint endpoint) {
        engines.forEach(engine -> engine.attach(device));
        members = engines.stream().map(engine -> engine.new Member(endpoint)).toArray(ProgressEngine.Member[]::new);
        askForProgress();
    }

    /** Makes the next read of any of the queues and counters drive the endpoint, and wakes those who wait there. */
    void askForProgress() {
        for (ProgressEngine.Member member : members) {
            member.ask();
        }
    }

    void unbind() {
        List.of(members).forEach(ProgressEngine.Member::leave);
    }

    boolean isPolled() {
        return receiveEngine.isPolling() || transmitEngine.isPolling();
    }

    /** How many more entries the receive queue has room for. */
    public int receiveRoom() {
        return receives.room();
    }

    /** Reports and counts the end of a send, write or read, with one of {@link EfaStatus}. */
    public void transmitted(OperationKind kind, long token, int status) {
        count(kind, status != EfaStatus.OK);
        withStatus(transmits.add(token), status);
    }

    /** Reports the end of a probe, which no counter sees. */
    public void probed(long token, int status) {
        withStatus(transmits.add(token), status);
    }

    /** Names the operations that have ended, and whose entries are not read yet. */
    public void explain(ObjLongConsumer<WaitCause> causes) {
        transmits.explain(causes);
        receives.explain(causes);
    }

    /** Counts an operation, if its kind has a counter. */
    public void count(OperationKind kind, boolean failed) {
        EmulatedCounter counter = counts ? counters[kind.ordinal()] : null;
        if (counter != null) {
            counter.add(failed, 1);
        }
    }

    /** Appends an entry to the receive queue, for the caller to fill in and count. */
    public Entry received(long token, int status) {
        return withStatus(receives.add(token), status);
    }

    private static Entry withStatus(Entry entry, int status) {
        if (status != EfaStatus.OK) {
            entry.error = EfaStatus.errorCode(status);
            entry.providerError = status;
        }
        return entry;
    }
}
