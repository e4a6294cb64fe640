package org.ofi4j.internal.guard;

import java.util.TreeSet;

/**
 * The serial numbers of a domain's open endpoints, by which a closed region knows whether a peer can still reach it.
 */
final class OpenEndpoints {
    private final TreeSet<Long> serials = new TreeSet<>();
    private long newest;

    long add() {
        serials.add(++newest);
        return newest;
    }

    void remove(long serial) {
        serials.remove(serial);
    }

    long newest() {
        return newest;
    }

    boolean hasAnyUpTo(long serial) {
        return !serials.isEmpty() && serials.first() <= serial;
    }
}
