package org.ofi4j.internal.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** An endpoint's peers. An address stays with the provider while a handle or an operation needs it. */
final class PeerTable {
    private static final int MAX_PEERS = 1 << 20;

    private final EndpointCore endpoint;
    private final Map<FabricAddress, PeerState> byAddress = new HashMap<>();
    private @Nullable PeerState[] byIndex = {};
    /** Peers whose last operation ended during a poll, where the provider cannot be called. */
    private final List<PeerState> unused = new ArrayList<>();

    PeerTable(EndpointCore endpoint) {
        this.endpoint = endpoint;
    }

    PeerHandle open(FabricAddress address, boolean shared, Function<PeerHandle, Object> facades) {
        removeUnused();
        PeerState known = byAddress.get(address);
        PeerState state = known != null ? known : insert(address);
        PeerHandle peer = shared && state.shared != null ? state.shared : new PeerHandle(endpoint, state, facades);
        if (shared) {
            state.shared = peer;
        } else {
            state.unshared.add(peer);
        }
        state.chooseHandle();
        return peer;
    }

    private PeerState insert(FabricAddress address) {
        String fabric = endpoint.domain.capabilities.fabric();
        if (!address.fabric.equals(fabric)) {
            throw new FabricException(
                    ErrorCode.EINVAL,
                    "an endpoint on " + fabric + " cannot reach one on " + address.fabric + ": open the same fabric");
        }
        if (byAddress.size() == MAX_PEERS) {
            throw new FabricException(ErrorCode.ENOMEM, "an endpoint takes at most " + MAX_PEERS + " peers");
        }
        int index = endpoint.provider.insert(address.raw());
        if (index >= byIndex.length) {
            byIndex = Arrays.copyOf(byIndex, 2 * index + 1);
        }
        PeerState state = byIndex[index];
        if (state == null) { // Otherwise other bytes, such as padding, name an endpoint that is known.
            state = new PeerState(address, index);
            byIndex[index] = state;
            byAddress.put(address, state);
        }
        return state;
    }

    @Nullable
    PeerHandle at(int index) {
        PeerState state = index >= 0 && index < byIndex.length ? byIndex[index] : null;
        return state == null ? null : state.handle;
    }

    void close(PeerHandle peer) {
        if (peer.isOpen() && endpoint.isOpen()) {
            peer.closed = true;
            endpoint.failures.forget(peer);
            if (!peer.state.unshared.remove(peer)) {
                peer.state.shared = null;
            }
            peer.state.chooseHandle();
            noteIfUnused(peer.state);
            removeUnused();
        }
    }

    void noteIfUnused(PeerState state) {
        if (state.handle == null && state.operations == 0) {
            unused.add(state);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void removeUnused() {
        if (unused.isEmpty()) {
            return;
        }
        // Queued entries name their sender by an index that is about to be free for another.
        endpoint.receiveQueue.drain();
        for (PeerState state : unused) {
            if (state.handle == null && state.operations == 0 && byIndex[state.index] == state) {
                endpoint.provider.remove(state.index);
                byIndex[state.index] = null;
                byAddress.remove(state.address);
            }
        }
        unused.clear();
    }
}
