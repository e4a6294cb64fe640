package org.ofi4j.emulation.device;

import java.util.Set;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2LongCounterMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.spi.Memory;

/**
 * What all devices of a domain share: memory keys and address handles. A device remembers what it has looked up here,
 * so ordinary traffic does not take this monitor. Threads: any; no lock is taken while the monitor is held.
 */
public final class ProtectionDomain {
    private static final int PAGE_BYTES = 4096;
    /** An exported region is registered twice. */
    private static final int MAX_REGIONS = 262_144;

    /** Part of the GID of each of its devices, by which a peer knows that they belong together. */
    final long incarnation;

    final LinkFactory links;

    private final long maxBytes;
    private final Int2ObjectHashMap<MemoryRegion> byKey = new Int2ObjectHashMap<>();
    /** For a peer's incarnation, how many sessions towards it have address handles. */
    private final Long2LongCounterMap knownPeers = new Long2LongCounterMap(0);

    private int maxRegions = MAX_REGIONS;
    private int regions;
    private long registeredBytes;

    public ProtectionDomain(LinkFactory links, long maxBytes) {
        this.links = links;
        this.maxBytes = maxBytes;
        incarnation = links.randomLong();
    }

    /** Lowers the number of registrations that it takes. */
    public synchronized void limitRegistrations(int limit) {
        maxRegions = Math.min(limit, MAX_REGIONS);
    }

    /** Registers memory under a random key, at a random remote address. */
    public synchronized MemoryRegion register(Memory memory, Set<Access> rights) {
        if (regions >= maxRegions) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes: the device has its limit of " + maxRegions
                            + " registrations; close some regions");
        }
        if (memory.size() > maxBytes - registeredBytes) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes beside the " + registeredBytes
                            + " that are registered: the limit is memlock=" + maxBytes
                            + ", and an exported region counts twice; close some regions");
        }
        regions++;
        registeredBytes += memory.size();
        long random = randomWithFreeKey();
        int withinPage = memory.window(0).alignmentOffset(memory.index(0), PAGE_BYTES);
        long address = (1L << 46) + (random >>> 32) * PAGE_BYTES + withinPage;
        MemoryRegion region = new MemoryRegion(memory, (int) random, address, rights);
        byKey.put(region.key, region);
        return region;
    }

    private long randomWithFreeKey() {
        long random;
        do {
            random = links.randomLong();
        } while ((int) random == 0 || byKey.containsKey((int) random));
        return random;
    }

    /**
     * Deregisters a region. For each device that has used it, {@code detach} gets that device's index and has to run
     * {@link Device#detach} before it returns. Then nothing touches the memory any more.
     */
    public void deregister(MemoryRegion region, IntConsumer detach) {
        int deviceBits;
        synchronized (this) {
            if (!region.live) {
                return;
            }
            region.live = false;
            deviceBits = region.deviceBits;
            byKey.remove(region.key);
            regions--;
            registeredBytes -= region.memory().size();
        }
        for (; deviceBits != 0; deviceBits &= deviceBits - 1) {
            detach.accept(Integer.numberOfTrailingZeros(deviceBits));
        }
        links.release(region.memory());
        region.memory = null;
    }

    /** The live region of a key, which from now on counts as used by the device with this bit; or null. */
    synchronized @Nullable MemoryRegion use(int key, int deviceBit) {
        MemoryRegion region = byKey.get(key);
        if (region == null || !region.live) {
            return null;
        }
        region.deviceBits |= deviceBit;
        return region;
    }

    /** Gives a region a further key, until {@link #revokeKey}. The transmit depths bound the number of these. */
    public synchronized int addKey(MemoryRegion region) {
        int key = (int) randomWithFreeKey();
        byKey.put(key, region);
        return key;
    }

    public synchronized void revokeKey(int key) {
        byKey.remove(key);
    }

    /** Counts a session that has got its first address handle, with 1, or lost its last, with -1. */
    synchronized void countKnown(Gid peer, int change) {
        knownPeers.addAndGet(peer.incarnation(), change);
    }

    /** Whether any of its devices has an address handle for any device of the peer's domain. */
    synchronized boolean knows(Gid peer) {
        return knownPeers.containsKey(peer.incarnation());
    }
}
