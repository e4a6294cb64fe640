package org.ofi4j.emulation.link.net;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.shm.Doorbell;

/** A link's doorbell, made when the first ring is parked, and each slot's connection. The link's lock guards it. */
final class ParkedRings {
    static final int NO_SLOT = -1;

    private final List<@Nullable SocketConnection> bySlot = new ArrayList<>();
    private final BitSet used = new BitSet();
    private final IntConsumer onRung;
    private @Nullable Doorbell doorbell;
    private boolean triedToCreate;

    ParkedRings(Consumer<SocketConnection> onBytes) {
        onRung = slot -> {
            SocketConnection connection = slot < bySlot.size() ? bySlot.get(slot) : null;
            if (connection != null) {
                onBytes.accept(connection);
            }
        };
    }

    /** Returns false if the ring has bytes. Otherwise its next ones show here, or failing that on its socket. */
    boolean tryPark(SocketConnection connection) {
        if (!triedToCreate) {
            triedToCreate = true;
            doorbell = Doorbell.tryCreate();
        }
        if (connection.doorbellSlot == NO_SLOT) {
            assignSlot(connection);
        }
        return (doorbell != null && connection.doorbellSlot < Doorbell.SLOTS)
                ? connection.incomingRing().prepareToPark(doorbell, connection.doorbellSlot)
                : connection.prepareToSleep();
    }

    private void assignSlot(SocketConnection connection) {
        int slot = used.nextClearBit(0);
        used.set(slot);
        connection.doorbellSlot = slot;
        if (slot == bySlot.size()) {
            bySlot.add(connection);
        } else {
            bySlot.set(slot, connection);
        }
    }

    void forget(SocketConnection connection) {
        if (connection.doorbellSlot != NO_SLOT) {
            used.clear(connection.doorbellSlot);
            bySlot.set(connection.doorbellSlot, null);
            connection.doorbellSlot = NO_SLOT;
        }
    }

    /** Reports the connections whose bits are set. */
    void poll() {
        if (doorbell != null) {
            doorbell.drain(Math.min(bySlot.size(), Doorbell.SLOTS), onRung);
        }
    }

    void close() {
        if (doorbell != null) {
            doorbell.close();
        }
    }
}
