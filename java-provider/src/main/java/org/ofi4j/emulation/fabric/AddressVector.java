package org.ofi4j.emulation.fabric;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.QueuePair;
import org.ofi4j.emulation.device.Route;
import org.ofi4j.spi.Entry;

/** An endpoint's inserted addresses, by index. */
public final class AddressVector {
    private final QueuePair queuePair;
    private final List<@Nullable Route> routes = new ArrayList<>();
    private final BitSet used = new BitSet();
    private final Long2LongHashMap byIdentity = new Long2LongHashMap(Entry.UNKNOWN_SOURCE);
    /** The device tells a sender's queue pair but not its Q key, so of several lives the last inserted one counts. */
    private final Long2LongHashMap byQueuePair = new Long2LongHashMap(Entry.UNKNOWN_SOURCE);

    AddressVector(QueuePair queuePair) {
        this.queuePair = queuePair;
    }

    int insert(byte[] address) {
        Route route = RawAddress.route(queuePair, address);
        int index = (int) byIdentity.get(RawAddress.identity(route));
        if (index != Entry.UNKNOWN_SOURCE) {
            route.close();
            return index;
        }
        index = used.nextClearBit(0);
        used.set(index);
        if (index == routes.size()) {
            routes.add(route);
        } else {
            routes.set(index, route);
        }
        byIdentity.put(RawAddress.identity(route), index);
        byQueuePair.put(place(route.device(), route.destinationQp), index);
        return index;
    }

    void remove(int index) {
        Route route = route(index);
        byIdentity.remove(RawAddress.identity(route));
        if (byQueuePair.get(place(route.device(), route.destinationQp)) == index) {
            byQueuePair.remove(place(route.device(), route.destinationQp));
        }
        routes.set(index, null);
        used.clear(index);
        route.close();
    }

    public Route route(int index) {
        return requireNonNull(routes.get(index));
    }

    /** The index of the sender of a receive, or {@link Entry#UNKNOWN_SOURCE}. */
    public int sourceOf(int device, int sourceQp) {
        return (int) byQueuePair.get(place(device, sourceQp));
    }

    void close() {
        used.stream().forEach(index -> route(index).close());
    }

    private static long place(int device, int queuePair) {
        return RawAddress.identity(device, queuePair, 0);
    }
}
