package org.ofi4j.internal.memory;

import java.lang.ref.Reference;
import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;

/**
 * Memory that a domain has allocated or attached, and the number of regions in all domains that use it. Its pages go
 * back when the last is released. Threads: any.
 */
public final class Allocation {
    /** Those that are in use and have a page discarder, by address. A view does not tell where it came from. */
    private static final NavigableMap<Long, Allocation> BY_ADDRESS =
            Collections.synchronizedNavigableMap(new TreeMap<>());

    private final @Nullable Runnable pageDiscarder;
    private final CollectionTrigger.@Nullable Entry untilCollected;
    /** It is boxed ahead, because a release may be part of a poll. */
    private final Long address;

    private final long size;
    /** It is null once the last user has gone. */
    private @Nullable Memory memory;

    private int users = 1;

    private Allocation(Memory memory) {
        this.memory = memory;
        size = memory.size();
        pageDiscarder = memory.pageDiscarder();
        address = memory.address();
        untilCollected =
                pageDiscarder == null && memory.kind() == Memory.Kind.HOST ? CollectionTrigger.entryFor(memory) : null;
    }

    /** Begins with one user. */
    public static Allocation of(Memory memory) {
        Allocation allocation = new Allocation(memory);
        if (allocation.pageDiscarder != null && memory.kind() == Memory.Kind.HOST) {
            BY_ADDRESS.put(allocation.address, allocation);
        }
        return allocation;
    }

    /** Adds a user to the allocation that holds an address, if that has pages to lose. */
    public static @Nullable Allocation retainAt(long address) {
        Map.Entry<Long, Allocation> below = BY_ADDRESS.floorEntry(address);
        Allocation found = below == null ? null : below.getValue();
        return found != null && address - found.address < found.size && found.tryRetain() ? found : null;
    }

    /** Adds a user. It returns false if the last has gone, and by then the pages have too. */
    public synchronized boolean tryRetain() {
        if (memory != null) {
            users++;
        }
        return memory != null;
    }

    public synchronized void release() {
        if (--users > 0) {
            return;
        }
        try {
            if (pageDiscarder != null) {
                pageDiscarder.run();
            } else if (untilCollected != null) {
                CollectionTrigger.add(untilCollected);
            }
        } finally {
            BY_ADDRESS.remove(address, this);
            Reference.reachabilityFence(memory); // After a collection, the addresses could be someone else's.
            memory = null;
        }
    }
}
