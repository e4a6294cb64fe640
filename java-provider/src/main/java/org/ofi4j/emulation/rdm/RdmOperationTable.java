package org.ofi4j.emulation.rdm;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.NodeList;

/** An endpoint's operations that are under way, by id, and those that wait to be used again. */
final class RdmOperationTable {
    /** With so many under way, further writes and reads of peers are refused. */
    private static final int MAX_OPERATIONS = 1 << 21;

    private final RdmEndpoint endpoint;
    private final NodeList<RdmOperation> active = new NodeList<>();
    /** Unexpected messages use no region, so a region's close need not look at them, however many they are. */
    private final NodeList<RdmOperation> unexpected = new NodeList<>();

    private final Int2ObjectHashMap<RdmOperation> byId = new Int2ObjectHashMap<>();
    private final ArrayDeque<TxOperation> freeTx = new ArrayDeque<>();
    private final ArrayDeque<RxOperation> freeRx = new ArrayDeque<>();
    private final ArrayDeque<DeviceRmaOperation> freeDeviceRma = new ArrayDeque<>();
    private int lastId;

    RdmOperationTable(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    TxOperation tx() {
        return activate(freeTx.isEmpty() ? new TxOperation(endpoint) : freeTx.removeLast());
    }

    RxOperation rx() {
        return activate(freeRx.isEmpty() ? new RxOperation(endpoint) : freeRx.removeLast());
    }

    DeviceRmaOperation deviceRma() {
        return activate(freeDeviceRma.isEmpty() ? new DeviceRmaOperation(endpoint) : freeDeviceRma.removeLast());
    }

    private <T extends RdmOperation> T activate(T operation) {
        active.add(operation.inEndpoint);
        return operation;
    }

    boolean isFull() {
        return byId.size() >= MAX_OPERATIONS;
    }

    /** An operation's id. Ids are not reused soon, so a late packet for one that has ended finds nothing. */
    int idOf(RdmOperation operation) {
        while (operation.id == 0) {
            if (++lastId != 0 && !byId.containsKey(lastId)) {
                operation.id = lastId;
                byId.put(lastId, operation);
            }
        }
        return operation.id;
    }

    @Nullable
    RdmOperation find(int id, RdmPeer peer) {
        RdmOperation operation = byId.get(id);
        return operation != null && operation.peer() == peer ? operation : null;
    }

    void noteUnexpected(RxOperation message, boolean is) {
        message.inEndpoint.unlink();
        (is ? unexpected : active).add(message.inEndpoint);
    }

    List<RdmOperation> all() {
        List<RdmOperation> all = active.toList();
        all.addAll(unexpected.toList());
        return all;
    }

    /**
     * Those with a peer, but for its unexpected messages of one packet. It looks at no other peer's unexpected ones.
     */
    Set<RdmOperation> unfinishedWith(RdmPeer peer) {
        Set<RdmOperation> found = new LinkedHashSet<>(active.toList());
        found.removeIf(operation -> operation.peer() != peer);
        found.addAll(peer.arriving.values());
        return found;
    }

    boolean anyWithRegions() {
        return active.first() != null;
    }

    List<RdmOperation> withRegions() {
        return active.toList();
    }

    void retire(RdmOperation operation) {
        assert operation.outstanding == 0 : "the device still has work of an operation that ends";
        operation.inEndpoint.unlink();
        operation.peer().operations--;
        operation.stopMonitoring();
        operation.bytes.clear();
        if (operation.id != 0) {
            byId.remove(operation.id);
            operation.id = 0;
        }
        if (operation instanceof TxOperation tx) {
            freeTx.addLast(tx);
        } else if (operation instanceof RxOperation rx) {
            freeRx.addLast(rx);
        } else {
            freeDeviceRma.addLast((DeviceRmaOperation) operation);
        }
    }
}
