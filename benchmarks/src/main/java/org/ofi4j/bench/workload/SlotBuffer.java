package org.ofi4j.bench.workload;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/**
 * The memory of a window of operations. With {@code --verify} each has a slot of its own, whose bytes follow from a
 * serial number. Otherwise all share one, so that a trial measures the transport and not the caches.
 */
public final class SlotBuffer {
    private static final long HASH_MULTIPLIER = 0x9E3779B97F4A7C15L;

    private final Domain domain;
    private final int count;
    private final boolean separate;
    private final Access[] access;
    private Region region;
    private ByteBuffer bytes;
    private long sizeBytes;
    private long strideBytes;

    public SlotBuffer(Domain domain, int count, boolean separate, Access... access) {
        this.domain = domain;
        this.count = separate ? count : 1;
        this.separate = separate;
        this.access = access.clone();
        region = domain.allocate(1, access);
        bytes = region.view(0, 1);
    }

    /** Call it while no operation uses the slots. */
    public void resize(long slotBytes) {
        sizeBytes = slotBytes;
        strideBytes = separate ? slotBytes : 0;
        if (count * sizeBytes > region.size()) {
            region.close();
            region = domain.allocate(count * sizeBytes, access);
            bytes = region.view(0, (int) region.size()).order(ByteOrder.LITTLE_ENDIAN);
        }
    }

    public Region region() {
        return region;
    }

    public long offset(int slot) {
        return slot * strideBytes;
    }

    /** A slot of 8 bytes or more begins with its serial number. */
    long serial(int slot) {
        return bytes.getLong((int) offset(slot));
    }

    public void fill(int slot, long serial) {
        int start = (int) offset(slot);
        int at = 0;
        for (; at + Long.BYTES <= sizeBytes; at += Long.BYTES) {
            bytes.putLong(start + at, word(serial, at));
        }
        for (; at < sizeBytes; at++) {
            bytes.put(start + at, tail(serial, at));
        }
    }

    public void check(int slot, long serial) {
        int start = (int) offset(slot);
        int at = 0;
        while (at + Long.BYTES <= sizeBytes && bytes.getLong(start + at) == word(serial, at)) {
            at += Long.BYTES;
        }
        while (at < sizeBytes && sizeBytes - at < Long.BYTES && bytes.get(start + at) == tail(serial, at)) {
            at++;
        }
        if (at < sizeBytes) {
            throw new IllegalStateException(
                    "--verify: transfer " + serial + " of " + sizeBytes + " bytes has wrong data at offset " + at);
        }
    }

    private static long word(long serial, int at) {
        return at == 0 ? serial : (serial * HASH_MULTIPLIER + at) * HASH_MULTIPLIER;
    }

    private static byte tail(long serial, int at) {
        return (byte) (serial + 37L * at);
    }
}
