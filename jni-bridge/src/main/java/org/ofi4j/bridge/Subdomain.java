package org.ofi4j.bridge;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A further libfabric domain, which holds one endpoint of a {@link NativeDomain}. See {@link Subdomains}. */
final class Subdomain {
    final long handle;

    private final Map<QueueGroup, NativeQueue> queues = new HashMap<>();
    private final Map<NativeRegion, Long> registrations = new HashMap<>();

    /** Any of the queues, once there is one. */
    private @Nullable NativeQueue driver;

    Subdomain(long handle) {
        this.handle = handle;
    }

    /** The queue through which its endpoint reports to a program's queue. */
    NativeQueue queueFor(QueueGroup group) {
        driver = queues.computeIfAbsent(group, any -> group.addMemberIn(handle));
        return driver;
    }

    /** Drives its transfers, unless the poll of that queue does. */
    void driveBeside(@Nullable QueueGroup polled) {
        if (driver != null && !queues.containsKey(polled)) {
            driver.drive();
        }
    }

    void register(NativeRegion region) {
        registrations.put(region, region.registerAlsoIn(handle));
    }

    void deregister(NativeRegion region) {
        Long registration = registrations.remove(region);
        if (registration != null) {
            closeRegistration(registration);
        }
    }

    /** Its endpoint must be closed. */
    void close() {
        queues.forEach(QueueGroup::removeMember);
        registrations.values().forEach(Subdomain::closeRegistration);
        ShimResults.warnIfFailed(Shim.domainClose(handle), "close an endpoint's domain");
    }

    private static void closeRegistration(long registration) {
        ShimResults.warnIfFailed(Shim.regionClose(registration), "close a region");
    }
}
