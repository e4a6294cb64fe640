package org.ofi4j.internal.guard;

import org.ofi4j.spi.ProviderRegion;

/** {@link org.ofi4j.Guard#DEFER_KEY_CLOSE}: the provider cannot refuse an access with a closed key safely. */
final class DeferKeyClose extends ExportGuard {
    DeferKeyClose(ProviderRegion next, OpenEndpoints endpoints) {
        super(next, endpoints);
    }

    @Override
    public boolean tryClose() {
        return !isReachable() && next.tryClose();
    }
}
