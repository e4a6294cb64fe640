package org.ofi4j.emulation.rdm;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** An endpoint's transfers that are under way, by id, and those that wait to be used again. */
final class Transfers {
    /** With so many under way, further writes and reads of peers are refused. */
    private static final int MOST = 1 << 21;

    private final RdmEndpoint endpoint;
    private final Chain<Transfer> active = new Chain<>();
    /** Unexpected messages use no region, so a region's close need not look at them, however many they are. */
    private final Chain<Transfer> unexpected = new Chain<>();

    private final Int2ObjectHashMap<Transfer> byId = new Int2ObjectHashMap<>();
    private final ArrayDeque<Outgoing> spareOutgoing = new ArrayDeque<>();
    private final ArrayDeque<Incoming> spareIncoming = new ArrayDeque<>();
    private final ArrayDeque<DeviceTransfer> spareDevice = new ArrayDeque<>();
    private int lastId;

    Transfers(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    Outgoing outgoing() {
        return activate(spareOutgoing.isEmpty() ? new Outgoing(endpoint) : spareOutgoing.removeLast());
    }

    Incoming incoming() {
        return activate(spareIncoming.isEmpty() ? new Incoming(endpoint) : spareIncoming.removeLast());
    }

    DeviceTransfer onDevice() {
        return activate(spareDevice.isEmpty() ? new DeviceTransfer(endpoint) : spareDevice.removeLast());
    }

    private <T extends Transfer> T activate(T transfer) {
        active.add(transfer.inEndpoint);
        return transfer;
    }

    boolean isFull() {
        return byId.size() >= MOST;
    }

    /** A transfer's id. Ids are not reused soon, so a late packet for one that has ended finds nothing. */
    int idOf(Transfer transfer) {
        while (transfer.id == 0) {
            if (++lastId != 0 && !byId.containsKey(lastId)) {
                transfer.id = lastId;
                byId.put(lastId, transfer);
            }
        }
        return transfer.id;
    }

    @Nullable
    Transfer find(int id, RdmPeer peer) {
        Transfer transfer = byId.get(id);
        return transfer != null && transfer.peer() == peer ? transfer : null;
    }

    void noteUnexpected(Incoming message, boolean is) {
        message.inEndpoint.unlink();
        (is ? unexpected : active).add(message.inEndpoint);
    }

    List<Transfer> all() {
        List<Transfer> all = active.toList();
        all.addAll(unexpected.toList());
        return all;
    }

    /**
     * Those with a peer, but for its unexpected messages of one packet. It looks at no other peer's unexpected ones.
     */
    Set<Transfer> unfinishedWith(RdmPeer peer) {
        Set<Transfer> found = new LinkedHashSet<>(active.toList());
        found.removeIf(transfer -> transfer.peer() != peer);
        found.addAll(peer.arriving.values());
        return found;
    }

    boolean anyWithRegions() {
        return active.first() != null;
    }

    List<Transfer> withRegions() {
        return active.toList();
    }

    void retire(Transfer transfer) {
        transfer.inEndpoint.unlink();
        transfer.peer().transfers--;
        transfer.stopWatching();
        transfer.bytes.clear();
        if (transfer.id != 0) {
            byId.remove(transfer.id);
            transfer.id = 0;
        }
        if (transfer instanceof Outgoing outgoing) {
            spareOutgoing.addLast(outgoing);
        } else if (transfer instanceof Incoming incoming) {
            spareIncoming.addLast(incoming);
        } else {
            spareDevice.addLast((DeviceTransfer) transfer);
        }
    }
}
