package org.ofi4j.internal.core;

import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.ProviderRegion;

/** One queue's operations on one region. The queue's lock guards it, and once it is sealed the domain's does too. */
final class RegionUse {
    final RegionCore region;
    final QueueCore queue;
    /** The owner's registration, or null if this queue has not needed it yet. */
    @Nullable
    ProviderRegion local;

    private int transmits;
    private int receives;
    private boolean sealed;

    RegionUse(RegionCore region, QueueCore queue, @Nullable ProviderRegion local) {
        this.region = region;
        this.queue = queue;
        this.local = local;
    }

    ProviderRegion registration(OperationKind kind) {
        return local != null ? local : region.registrationFor(this, kind);
    }

    void begin(boolean transmit) {
        assert !sealed : "an operation begins on a closed region";
        add(transmit, 1);
    }

    void end(boolean transmit) {
        if (sealed) {
            endAfterClose(transmit);
        } else {
            add(transmit, -1);
        }
    }

    private void endAfterClose(boolean transmit) {
        region.domain.lock.lock();
        try {
            add(transmit, -1);
            region.tryRelease();
        } finally {
            region.domain.lock.unlock();
        }
    }

    private void add(boolean transmit, int change) {
        if (transmit) {
            transmits += change;
        } else {
            receives += change;
        }
        assert transmits >= 0 && receives >= 0;
    }

    /** Waits out a post that is in progress, and starts transmits that a provider holds back for an open batch. */
    void seal() {
        Locks.run(queue.lock, () -> {
            if (!sealed && transmits > 0) {
                queue.endpoints.forEach(EndpointCore::endBatch);
            }
            sealed = true;
        });
    }

    /** Whether the owner's registration must stay. A posted receive is never aborted. */
    boolean holdsRegistration(boolean closeAbortsTransmits) {
        assert sealed;
        return receives > 0 || (transmits > 0 && !closeAbortsTransmits);
    }
}
