package org.ofi4j.emulation.link.memory;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkAddress;

/**
 * Links in memory, with no thread and a clock that moves only when told to. A link does nothing until it is polled, or
 * until {@link #settle()}, {@link #advance} or a wait plays the background workers. Threads: one.
 */
public final class MemoryNetwork {
    private static final int MOST_ROUNDS = 1_000_000;

    private final List<MemoryLink> links = new ArrayList<>();
    private final SplittableRandom random;
    private int capacity = 256 * 1024;
    private int nextPort = 1000;
    private long now = 1;
    private long activity;

    public MemoryNetwork() {
        this(0);
    }

    public MemoryNetwork(long seed) {
        random = new SplittableRandom(seed);
    }

    /** Opens a link on the next free port. */
    public MemoryLink open() {
        return open(new LinkAddress(LinkAddress.LOOPBACK, nextPort++));
    }

    /** Opens a link on a given address, such as that of a closed one. */
    public MemoryLink open(LinkAddress address) {
        if (find(address) != null) {
            throw new IllegalStateException(address + " is in use");
        }
        MemoryLink link = new MemoryLink(this, address, random.split());
        links.add(link);
        return link;
    }

    /** Sets how many unread bytes each direction of a later connection holds. */
    public void capacity(int bytes) {
        capacity = bytes;
    }

    public long nanoTime() {
        return now;
    }

    /** Plays every link's background worker until nothing more happens at the present time. */
    public void settle() {
        for (int round = 0; step(); round++) {
            if (round == MOST_ROUNDS) {
                throw new IllegalStateException("the handlers never come to rest");
            }
        }
    }

    /** Moves the clock, settling first and at each timer on the way. */
    public void advance(Duration time) {
        long end = now + time.toNanos();
        settle();
        while (now < end) {
            moveTowards(end);
            settle();
        }
    }

    /** Moves the clock and runs nothing. */
    public void skip(Duration time) {
        now += time.toNanos();
    }

    /** Gives each link's background worker one turn, and tells whether anything happened. */
    public boolean step() {
        long before = activity;
        List.copyOf(links).forEach(MemoryLink::runBackground);
        return activity != before || nextTimer() <= now;
    }

    void moveTowards(long deadline) {
        long next = Math.min(deadline, nextTimer());
        if (next == Link.NEVER) {
            throw new IllegalStateException("this wait has no deadline, and nothing can end it");
        }
        now = Math.max(now, next);
    }

    private long nextTimer() {
        return links.stream().mapToLong(MemoryLink::timer).min().orElse(Link.NEVER);
    }

    MemoryLink find(LinkAddress address) {
        return links.stream()
                .filter(link -> link.address().equals(address))
                .findFirst()
                .orElse(null);
    }

    void remove(MemoryLink link) {
        links.remove(link);
    }

    int capacity() {
        return capacity;
    }

    void noteActivity() {
        activity++;
    }
}
