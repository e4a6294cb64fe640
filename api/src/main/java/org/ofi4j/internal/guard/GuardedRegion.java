package org.ofi4j.internal.guard;

import org.ofi4j.spi.ProviderRegion;

/** A registration that stays open while a guard holds it. */
final class GuardedRegion implements ProviderRegion {
    /** The provider's own, which its requests must name. */
    final ProviderRegion registration;

    int holds;

    private final ProviderRegion next;

    GuardedRegion(ProviderRegion registration, ProviderRegion decorated) {
        this.registration = registration;
        next = decorated;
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
