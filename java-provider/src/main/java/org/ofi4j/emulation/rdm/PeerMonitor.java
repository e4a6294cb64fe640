package org.ofi4j.emulation.rdm;

import org.ofi4j.emulation.link.Link;
import org.ofi4j.internal.NodeList;

/**
 * Probes the silent peers that an endpoint waits for. The device has no work for such a peer, and so would never find
 * out that it has gone. The peer's device answers a probe, so a program that only polls late is not given up.
 */
final class PeerMonitor {
    /** A peer is probed at the second look after it was last heard. */
    private static final long PERIOD_NANOS = 400_000_000;

    private final RdmEndpoint endpoint;
    private final Link link;
    private final NodeList<RdmPeer> awaited = new NodeList<>();
    private long nextCheckNanos = Link.NEVER;

    PeerMonitor(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        link = endpoint.device.link;
    }

    /** Call it when {@link RdmPeer#isAwaited()} may have changed. */
    void update(RdmPeer peer) {
        if (!peer.isAwaited()) {
            peer.inMonitor.unlink();
            if (awaited.first() == null) {
                nextCheckNanos = Link.NEVER;
            }
        } else if (!peer.inMonitor.isLinked()) {
            peer.heard = true;
            awaited.add(peer.inMonitor);
            if (nextCheckNanos == Link.NEVER) {
                nextCheckNanos = link.recentNanoTime() + PERIOD_NANOS;
                endpoint.askForProgress(); // A thread that sleeps already has to shorten its sleep.
            }
        }
    }

    long nextCheckNanos() {
        return nextCheckNanos;
    }

    void checkIfDue() {
        if (nextCheckNanos == Link.NEVER || link.nanoTime() < nextCheckNanos) {
            return;
        }
        nextCheckNanos = link.nanoTime() + PERIOD_NANOS;
        for (NodeList.Node<RdmPeer> node = awaited.first(); node != null; node = node.next()) {
            RdmPeer peer = node.item;
            if (!peer.heard && !peer.probing) {
                endpoint.peers.probe(peer);
            }
            peer.heard = false;
        }
    }
}
