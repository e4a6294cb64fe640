package org.ofi4j.conformance.faulty;

import java.util.Set;
import org.ofi4j.Access;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderRegion;

/** A registration, with its memory at hand for a bug to misuse. */
record FaultyRegion(ProviderRegion real, Memory memory, Set<Access> rights, Fault fault) implements ProviderRegion {
    @Override
    public long key() {
        return real.key();
    }

    @Override
    public long address() {
        return real.address();
    }

    @Override
    public boolean tryClose() {
        return fault.closeRegion(this);
    }
}
