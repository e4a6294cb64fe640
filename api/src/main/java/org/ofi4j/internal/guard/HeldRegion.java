package org.ofi4j.internal.guard;

import org.ofi4j.spi.ProviderRegion;

/** An owner's registration, which stays open while {@link FailAfterLoss} holds it. */
final class HeldRegion implements ProviderRegion {
    /** The provider's own, which its requests must name. */
    final ProviderRegion next;

    int holds;

    HeldRegion(ProviderRegion next) {
        this.next = next;
    }

    @Override
    public long key() {
        return next.key();
    }

    @Override
    public long address() {
        return next.address();
    }

    @Override
    public boolean tryClose() {
        return holds == 0 && next.tryClose();
    }
}
