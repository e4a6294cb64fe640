package org.ofi4j.internal.guard;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * {@link org.ofi4j.Guard#FAIL_AFTER_LOSS}. libfabric's efa numbers the sends and atomics to a peer, and that peer waits
 * for each number (efa_rdm_peer_reorder_msg). It may also go on with an operation that it has failed, so the memory of
 * such an operation is held until the endpoint closes.
 */
final class FailAfterLoss extends ForwardingEndpoint implements Consumer<Entry> {
    private static final int ONE_PACKET_BYTES = 8192;

    private final Capabilities capabilities;
    private final GuardedQueue transmitQueue;
    private final Map<OperationKind, ProviderCounter> counters;
    /** The provider error of the lost message, by the index of its peer. */
    private final Map<Integer, Integer> losses = new HashMap<>();

    private final Set<HeldRegion> held = new HashSet<>();
    /** The transmits that the provider has, by token. */
    private final Map<Long, Request> transmits = new HashMap<>();

    private final Request unwrapped = new Request();

    FailAfterLoss(
            ProviderEndpoint next,
            Capabilities capabilities,
            GuardedQueue transmitQueue,
            Map<OperationKind, ProviderCounter> counters) {
        super(next);
        this.capabilities = capabilities;
        this.transmitQueue = transmitQueue;
        this.counters = counters;
        transmitQueue.observers.add(this);
    }

    @Override
    public boolean post(Request request) {
        Integer loss = losses.isEmpty() || !isNumbered(request.kind) ? null : losses.get(request.peer);
        if (loss == null) {
            boolean accepted = next.post(unwrap(request));
            if (accepted && request.kind.isTransmit()) {
                transmits.put(request.token, new Request().copyFrom(request));
            }
            return accepted;
        }
        next.flush(); // It may have been the post that ends a batch.
        transmitQueue.fail(request.token, EfaStatus.errorCode(loss), loss);
        OperationKind atomic = request.segments > 1 ? OperationKind.READ : OperationKind.WRITE;
        ProviderCounter counter = counters.get(request.kind == OperationKind.ATOMIC ? atomic : request.kind);
        if (counter != null) {
            counter.add(true, 1);
        }
        return true;
    }

    private Request unwrap(Request request) {
        unwrapped.copyFrom(request);
        for (int i = 0; i < request.segments; i++) {
            if (request.regions[i] instanceof HeldRegion region) {
                unwrapped.regions[i] = region.next;
            }
        }
        return unwrapped;
    }

    @Override
    public void accept(Entry entry) {
        Request operation = transmits.remove(entry.token);
        if (operation == null || !EfaStatus.isLoss(entry.providerError)) {
            return;
        }
        if (isNumbered(operation.kind)) {
            losses.put(operation.peer, entry.providerError);
        }
        if (entry.providerError != EfaStatus.RECEIVER_NOT_READY
                && !operation.has(Request.INJECT)
                && mayResume(operation)) {
            for (int i = 0; i < operation.segments; i++) {
                if (operation.regions[i] instanceof HeldRegion region && held.add(region)) {
                    region.holds++;
                }
            }
        }
    }

    private static boolean isNumbered(OperationKind kind) {
        return kind == OperationKind.SEND || kind == OperationKind.ATOMIC;
    }

    /**
     * Whether a packet of a peer that has returned makes libfabric use a failed operation's memory. It stores late data
     * (efa_rdm_pke_proc_ctsdata), and a late clear-to-send starts the sending (efa_rdm_pke_handle_cts_recv).
     */
    private boolean mayResume(Request operation) {
        return switch (operation.kind) {
            case SEND -> operation.length > ONE_PACKET_BYTES;
            case WRITE -> !capabilities.has(Feature.DEVICE_WRITE);
            case READ -> !capabilities.has(Feature.DEVICE_READ);
            default -> true;
        };
    }

    @Override
    public void close() {
        next.close();
        held.forEach(region -> region.holds--);
        transmitQueue.observers.remove(this);
    }
}
