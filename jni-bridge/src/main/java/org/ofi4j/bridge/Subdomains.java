package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;

/**
 * For {@link Quirk#SIBLINGS_SHARE_MESSAGES}: keeps each endpoint alone in a libfabric domain. One endpoint has the main
 * domain, and each further one a {@link Subdomain}. The regions that peers may reach are registered in all of them,
 * under one key.
 */
final class Subdomains {
    private final boolean needed;
    private final LongSupplier opener;
    private final List<Subdomain> open = new ArrayList<>();
    private final Set<NativeRegion> exposed = new HashSet<>();
    private boolean mainIsTaken;

    Subdomains(boolean needed, LongSupplier opener) {
        this.needed = needed;
        this.opener = opener;
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    /** The place for a new endpoint, or null if that is the main domain. */
    @Nullable
    Subdomain take() {
        if (!needed || !mainIsTaken) {
            mainIsTaken = true;
            return null;
        }
        Subdomain subdomain = new Subdomain(ShimResults.check(opener.getAsLong(), "open an endpoint"));
        try {
            exposed.forEach(subdomain::register);
        } catch (FabricException e) {
            subdomain.close();
            throw e;
        }
        open.add(subdomain);
        return subdomain;
    }

    void giveBack(@Nullable Subdomain subdomain) {
        if (subdomain == null) {
            mainIsTaken = false;
        } else {
            open.remove(subdomain);
            subdomain.close();
        }
    }

    /** Lets peers reach a region through every endpoint. After a failure, the caller closes the region. */
    void expose(NativeRegion region) {
        if (needed) {
            exposed.add(region);
            open.forEach(subdomain -> subdomain.register(region));
        }
    }

    void withdraw(NativeRegion region) {
        if (needed && exposed.remove(region)) {
            open.forEach(subdomain -> subdomain.deregister(region));
        }
    }

    /** Drives what a poll of this queue, or with null of a counter, would also drive if all were in one domain. */
    void driveBeside(@Nullable QueueGroup polled) {
        for (int i = 0; i < open.size(); i++) {
            open.get(i).driveBeside(polled);
        }
    }
}
