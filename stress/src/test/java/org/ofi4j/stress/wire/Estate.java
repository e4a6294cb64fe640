package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Region;

/** Regions with different rights, between bytes that are nobody's. It notices an access that should have failed. */
final class Estate {
    static final int SIZE = 140_000;
    static final int SHARED = 0;
    static final int LOCAL = 1;

    private static final int READ_ONLY = 2;
    private static final int NO_RIGHTS = 3;
    private static final Access[][] RIGHTS = {Access.values(), {}, {Access.REMOTE_READ}, {}};
    private static final int GAP = 4096;

    /** Fills the gaps and closed regions, and may never leave the host. */
    private static final byte NOBODYS = (byte) 0xa5;

    /** Fills the region without rights. As on EFA the device's own read may have it, but the protocol's may not. */
    private static final byte UNGRANTED = (byte) 0xc3;

    private static final int TELLTALE_RUN = 32;
    private static final ByteBuffer NOBODYS_BYTES = filled(NOBODYS);
    private static final ByteBuffer[] CONTENTS = {filled(0), filled(0), filled(1), filled(UNGRANTED)};
    private static final ByteBuffer MEMORY = ByteBuffer.allocateDirect(RIGHTS.length * (GAP + SIZE) + GAP);

    private final Region[] regions = new Region[RIGHTS.length];
    private final ByteBuffer[] descriptors = new ByteBuffer[RIGHTS.length];

    /** What each region must still hold, or null while it may be written. */
    private final ByteBuffer[] expected = {null, null, CONTENTS[READ_ONLY], CONTENTS[NO_RIGHTS]};

    /** A range as a peer names it. */
    record Range(int key, long address) {}

    Estate(Domain domain) {
        MEMORY.put(0, NOBODYS_BYTES, 0, GAP);
        for (int i = 0; i < regions.length; i++) {
            bytesOf(i).put(0, CONTENTS[i], 0, SIZE);
            MEMORY.put((i + 1) * (GAP + SIZE), NOBODYS_BYTES, 0, GAP);
            regions[i] = domain.register(bytesOf(i), RIGHTS[i]);
            descriptors[i] = ByteBuffer.wrap(regions[i].export().toBytes()).order(ByteOrder.LITTLE_ENDIAN);
        }
    }

    private static ByteBuffer filled(int value) {
        byte[] bytes = new byte[SIZE];
        Arrays.fill(bytes, (byte) value);
        return ByteBuffer.wrap(bytes);
    }

    private static ByteBuffer bytesOf(int region) {
        return MEMORY.slice(GAP + region * (GAP + SIZE), SIZE);
    }

    Region region(int which) {
        return regions[which];
    }

    /** A place for so many bytes, at an edge of some region or just beyond it. */
    Range range(Script script, long length) {
        ByteBuffer descriptor = descriptors[(int) script.pick(SHARED, SHARED, SHARED, READ_ONLY, NO_RIGHTS)];
        long offset = script.pick(0, 0, SIZE - length, SIZE - length, SIZE - length + 1, -1, -length, Long.MIN_VALUE);
        return new Range(descriptor.getInt(4), descriptor.getLong(12) + offset);
    }

    /** Reuses the memory of each region that is released, as its owner may. */
    void reclaim() {
        for (int i = 0; i < regions.length; i++) {
            if (expected[i] == null && regions[i].isReleased()) {
                expected[i] = NOBODYS_BYTES;
                bytesOf(i).put(0, NOBODYS_BYTES, 0, SIZE);
            }
        }
    }

    void requireIntact() {
        for (int i = 0; i <= regions.length; i++) {
            assertThat(MEMORY.slice(i * (GAP + SIZE), GAP).mismatch(NOBODYS_BYTES))
                    .as("the first changed byte of gap %d", i)
                    .isEqualTo(GAP);
            if (i < regions.length && expected[i] != null) {
                assertThat(bytesOf(i).mismatch(expected[i]))
                        .as("the first changed byte of region %d", i)
                        .isEqualTo(-1);
            }
        }
    }

    /** Looks at the end of a payload, which is where a packet has its data. */
    static void requireNoSecret(ByteBuffer payload, boolean readByDevice) {
        if (payload.capacity() >= TELLTALE_RUN) {
            ByteBuffer end = payload.slice(payload.capacity() - TELLTALE_RUN, TELLTALE_RUN);
            if (end.mismatch(NOBODYS_BYTES) == TELLTALE_RUN
                    || (!readByDevice && end.mismatch(CONTENTS[NO_RIGHTS]) == TELLTALE_RUN)) {
                throw new AssertionError("the device has sent bytes that no peer may read");
            }
        }
    }
}
