package org.ofi4j.internal.guard;

import org.ofi4j.spi.ProviderRegion;

/** {@link org.ofi4j.Guard#HOLD_EXPORTED_MEMORY}: the key closes at once, but an access that has begun goes on. */
final class HoldExportedMemory extends ExportGuard {
    private boolean deregistered;

    HoldExportedMemory(ProviderRegion next, OpenEndpoints endpoints) {
        super(next, endpoints);
    }

    @Override
    public boolean tryClose() {
        boolean reachable = isReachable();
        deregistered = deregistered || next.tryClose();
        return deregistered && !reachable;
    }
}
