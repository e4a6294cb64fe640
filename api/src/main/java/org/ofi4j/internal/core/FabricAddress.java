package org.ofi4j.internal.core;

import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;

/** An endpoint's address: the name of its fabric, and the provider's own bytes. It is immutable. */
public final class FabricAddress {
    private static final int MAX_PART_BYTES = 255;

    public final String fabric;
    private final byte[] raw;

    public FabricAddress(String fabric, byte[] raw) {
        Checks.inRange("the length of an address's fabric name", fabric.length(), 1, MAX_PART_BYTES);
        Checks.inRange("the length of a provider's address", raw.length, 1, MAX_PART_BYTES);
        if (!fabric.chars().allMatch(letter -> letter >= ' ' && letter <= '~')) {
            throw new IllegalArgumentException("an address's fabric name must be printable ASCII");
        }
        this.fabric = fabric;
        this.raw = raw.clone();
    }

    public byte[] raw() {
        return raw.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FabricAddress that && fabric.equals(that.fabric) && Arrays.equals(raw, that.raw);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(raw);
    }

    @Override
    public String toString() {
        return fabric + "://" + HexFormat.of().formatHex(raw);
    }
}
