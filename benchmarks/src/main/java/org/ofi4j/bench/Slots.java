package org.ofi4j.bench;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/**
 * The memory of a window of operations. With {@code --verify} each has a slot of its own, whose bytes follow from a
 * serial number. Otherwise all share one, so that a trial measures the transport and not the caches.
 */
final class Slots {
    private static final long ODD = 0x9E3779B97F4A7C15L;

    private final Domain domain;
    private final int count;
    private final boolean separate;
    private final Access[] access;
    private Region region;
    private ByteBuffer bytes;
    private long size;
    private long stride;

    Slots(Domain domain, int count, boolean separate, Access... access) {
        this.domain = domain;
        this.count = separate ? count : 1;
        this.separate = separate;
        this.access = access.clone();
        region = domain.allocate(1, access);
        bytes = region.view(0, 1);
    }

    /** Call it while no operation uses the slots. */
    void resize(long slotSize) {
        size = slotSize;
        stride = separate ? slotSize : 0;
        if (count * size > region.size()) {
            region.close();
            region = domain.allocate(count * size, access);
            bytes = region.view(0, (int) region.size()).order(ByteOrder.LITTLE_ENDIAN);
        }
    }

    Region region() {
        return region;
    }

    long offset(int slot) {
        return slot * stride;
    }

    /** A slot of 8 bytes or more begins with its serial number. */
    long serial(int slot) {
        return bytes.getLong((int) offset(slot));
    }

    void fill(int slot, long serial) {
        int start = (int) offset(slot);
        int at = 0;
        for (; at + Long.BYTES <= size; at += Long.BYTES) {
            bytes.putLong(start + at, word(serial, at));
        }
        for (; at < size; at++) {
            bytes.put(start + at, tail(serial, at));
        }
    }

    void check(int slot, long serial) {
        int start = (int) offset(slot);
        int at = 0;
        while (at + Long.BYTES <= size && bytes.getLong(start + at) == word(serial, at)) {
            at += Long.BYTES;
        }
        while (at < size && size - at < Long.BYTES && bytes.get(start + at) == tail(serial, at)) {
            at++;
        }
        if (at < size) {
            throw new IllegalStateException(
                    "--verify: transfer " + serial + " of " + size + " bytes has wrong data at offset " + at);
        }
    }

    private static long word(long serial, int at) {
        return at == 0 ? serial : (serial * ODD + at) * ODD;
    }

    private static byte tail(long serial, int at) {
        return (byte) (serial + 37L * at);
    }
}
