package org.ofi4j.emulation.rdm;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.ofi4j.emulation.fabric.EmulatedRegion;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Request;

/** The writes and reads that wait for their peers' handshakes, which decide how they travel. */
final class HandshakeWaitList {
    /** libfabric has so many for all peers together, so that one which does not poll can take them from the others. */
    private static final int MAX_PER_PEER = 16;

    private final RdmEndpoint endpoint;
    private final Map<RdmPeer, List<Request>> byPeer = new LinkedHashMap<>();

    HandshakeWaitList(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    boolean isEmpty() {
        return byPeer.isEmpty();
    }

    boolean tryAdd(RdmPeer peer, Request request) {
        if (request.segments > 0) {
            endpoint.device.use(EmulatedRegion.regionOf(request, 0));
        }
        List<Request> waiting = byPeer.computeIfAbsent(peer, key -> new ArrayList<>());
        return waiting.size() < MAX_PER_PEER && waiting.add(new Request().copyFrom(request));
    }

    List<Request> take(RdmPeer peer) {
        List<Request> waiting = byPeer.remove(peer);
        return waiting == null ? List.of() : waiting;
    }

    void fail(RdmPeer peer, int status) {
        take(peer).forEach(request -> endpoint.bindings.transmitted(request.kind, request.token, status));
    }

    void abortOnClosedRegions() {
        for (List<Request> waiting : byPeer.values()) {
            List<Request> aborted = waiting.stream()
                    .filter(request -> request.segments > 0
                            && !EmulatedRegion.regionOf(request, 0).isLive())
                    .toList();
            waiting.removeAll(aborted);
            aborted.forEach(
                    request -> endpoint.bindings.transmitted(request.kind, request.token, EfaStatus.PEER_ABORTED));
        }
        byPeer.values().removeIf(List::isEmpty);
    }

    void forEach(BiConsumer<RdmPeer, Request> action) {
        byPeer.forEach((peer, waiting) -> waiting.forEach(request -> action.accept(peer, request)));
    }
}
