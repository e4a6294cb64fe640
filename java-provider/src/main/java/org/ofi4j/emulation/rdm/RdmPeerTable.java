package org.ofi4j.emulation.rdm;

import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.SweepSchedule;
import org.ofi4j.emulation.device.WorkPool;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.spi.Entry;

/**
 * The peers that an endpoint has met. One that lives goes on counting message ids, even if the program has removed its
 * address. So a peer is forgotten only once a probe has shown that it is gone for good: silence is not enough.
 */
final class RdmPeerTable {
    private final RdmEndpoint endpoint;
    private final WorkPool pool;
    private final Long2ObjectHashMap<RdmPeer> byIdentity = new Long2ObjectHashMap<>();
    private final SweepSchedule schedule = new SweepSchedule();
    private @Nullable RdmPeer lastFound;
    private long lastIdentity;
    private boolean sweepWanted;
    private long nextForcedSweepNanos;

    RdmPeerTable(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
        pool = endpoint.device.pool;
    }

    @Nullable
    RdmPeer find(long identity) {
        if (lastFound == null || lastIdentity != identity) {
            lastFound = byIdentity.get(identity);
            lastIdentity = identity;
        }
        return lastFound;
    }

    void add(RdmPeer peer) {
        byIdentity.put(RawAddress.identity(peer.route), peer);
        if (schedule.isDue(byIdentity.size())) {
            wantSweep();
        }
    }

    /** A newcomer has found no room. The table cannot grow then, so its size would never call for a sweep. */
    void onFull() {
        long now = endpoint.device.link.recentNanoTime();
        if (now >= nextForcedSweepNanos) {
            nextForcedSweepNanos = now + endpoint.device.timeoutNanos();
            wantSweep();
        }
    }

    private void wantSweep() {
        sweepWanted = true;
        endpoint.askForProgress();
    }

    /** Call it only when all packets are taken: one from a forgotten peer would be judged by new message ids. */
    void sweepIfWanted() {
        if (!sweepWanted) {
            return;
        }
        sweepWanted = false;
        int newlyAsked = 0;
        for (RdmPeer peer : List.copyOf(byIdentity.values())) {
            if (peer.index != Entry.UNKNOWN_SOURCE) {
                continue;
            }
            if (peer.gone || !peer.hasHadPackets()) {
                if (peer.operations == 0 && peer.refused.isEmpty() && !peer.isAwaited()) {
                    forget(peer);
                }
            } else if (!peer.probing) {
                newlyAsked += peer.everProbed ? 0 : 1;
                peer.everProbed = true;
                probe(peer);
            }
        }
        schedule.onSwept(byIdentity.size(), newlyAsked);
    }

    /** Probes a peer for the endpoint's own sake. */
    void probe(RdmPeer peer) {
        peer.probing = true;
        endpoint.sender.send(peer, pool.take(0).asProbe());
    }

    private void forget(RdmPeer peer) {
        byIdentity.remove(RawAddress.identity(peer.route));
        lastFound = null;
        if (peer.unknownSender) {
            endpoint.admission.countUnknownSender(-1);
        }
        release(peer);
    }

    private void release(RdmPeer peer) {
        peer.refused.forEach(pool::give);
        if (peer.lostIds != null) {
            peer.lostIds.dropHeld();
        }
        endpoint.sender.forget(peer);
        for (WorkRequest first : peer.early.values()) {
            for (WorkRequest packet = first; packet != null; packet = packet.next) {
                endpoint.admission.countEarly(peer, packet, -1);
            }
            pool.giveAll(first);
        }
        peer.route.close();
    }

    void close() {
        byIdentity.values().forEach(this::release);
    }
}
