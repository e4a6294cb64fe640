package org.ofi4j.emulation.fabric;

import static java.util.Objects.requireNonNull;

import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.ProtectionDomain;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** A registration, as the API sees it. Its close waits only for the devices that have used the region. */
public record EmulatedRegion(MemoryRegion region, ProtectionDomain domain, DeviceSet devices)
        implements ProviderRegion {
    /** The region of one of a request's segments. */
    public static MemoryRegion regionOf(Request request, int segment) {
        return ((EmulatedRegion) requireNonNull(request.regions[segment])).region;
    }

    @Override
    public long key() {
        return Integer.toUnsignedLong(region.key);
    }

    @Override
    public long address() {
        return region.address;
    }

    @Override
    public boolean tryClose() {
        if (region.isPinned()) {
            return false;
        }
        domain.deregister(region, index -> devices.runOn(index, device -> device.detach(region)));
        return true;
    }
}
