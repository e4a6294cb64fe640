package org.ofi4j.internal.core;

import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.ofi4j.spi.ProviderRegion;

/** What watches a domain from outside the core: the diagnostics. */
public interface DomainObserver {
    /**
     * What looks at a new endpoint at each tick of its {@link Watchdog}, under its lock. It returns whether it wants
     * another tick.
     */
    BooleanSupplier watch(EndpointCore endpoint);

    /** An operation has failed. Its endpoint's lock is held. */
    void onFailure(CompletionRecord completion);

    /** Makes a registration, and may time it. */
    ProviderRegion register(long sizeBytes, boolean forPeers, Supplier<ProviderRegion> registration);
}
