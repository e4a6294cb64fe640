package org.ofi4j.conformance.rules;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;
import org.ofi4j.Access;
import org.ofi4j.RemoteRegion;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Party;

/** Descriptors that lie, made from {@link RemoteRegion}'s documented bytes, to reach a provider's own checks. */
enum ForgedDescriptor {
    WRONG_KEY,
    MISSING_RIGHT,
    PAST_THE_END;

    static final int RIGHTS = 3;
    static final int KEY = 4;
    static final int ADDRESS = 12;
    static final int SIZE = 20;

    static ByteBuffer fields(RemoteRegion region) {
        return ByteBuffer.wrap(region.toBytes()).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Registers a party's block, and returns a descriptor for all of it that the provider must not honour. */
    RemoteRegion of(Party owner, Block block) {
        Access[] rights = this == MISSING_RIGHT ? new Access[0] : Access.values();
        long size = this == PAST_THE_END ? block.size() - 1 : block.size();
        ByteBuffer fields = fields(owner.domain()
                .register(block.region(), block.offset(), size, rights)
                .export());
        fields.put(RIGHTS, (byte) 3).putLong(SIZE, block.size());
        if (this == WRONG_KEY) {
            fields.putLong(KEY, fields.getLong(KEY) ^ 0x5555_5555);
        }
        return RemoteRegion.readFrom(fields);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
