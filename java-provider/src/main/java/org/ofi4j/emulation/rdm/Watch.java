package org.ofi4j.emulation.rdm;

import org.ofi4j.emulation.link.Link;

/**
 * Probes the silent peers that an endpoint waits for. The device has no work for such a peer, and so would never find
 * out that it has gone. The peer's device answers a probe, so a program that only polls late is not given up.
 */
final class Watch {
    /** A peer is probed at the second look after it was last heard. */
    private static final long PERIOD_NANOS = 400_000_000;

    private final RdmEndpoint endpoint;
    private final Link link;
    private final Chain<RdmPeer> awaited = new Chain<>();
    private long nextLook = Link.NEVER;

    Watch(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        link = endpoint.device.link();
    }

    /** Call it when {@link RdmPeer#isAwaited()} may have changed. */
    void update(RdmPeer peer) {
        if (!peer.isAwaited()) {
            peer.inWatch.unlink();
            if (awaited.first() == null) {
                nextLook = Link.NEVER;
            }
        } else if (!peer.inWatch.isLinked()) {
            peer.heard = true;
            awaited.add(peer.inWatch);
            if (nextLook == Link.NEVER) {
                nextLook = link.recentTime() + PERIOD_NANOS;
                endpoint.bindings.askForProgress();
                link.wake(); // A thread that sleeps already has to shorten its sleep.
            }
        }
    }

    long nextLook() {
        return nextLook;
    }

    void lookIfDue() {
        if (nextLook == Link.NEVER || link.nanoTime() < nextLook) {
            return;
        }
        nextLook = link.nanoTime() + PERIOD_NANOS;
        for (Chain.Node<RdmPeer> node = awaited.first(); node != null; node = node.next()) {
            RdmPeer peer = node.item;
            if (!peer.heard && !peer.probing) {
                endpoint.peers.probe(peer);
            }
            peer.heard = false;
        }
    }
}
