package org.ofi4j.emulation.fabric;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.Segments;
import org.ofi4j.spi.ProviderRegion;
import org.ofi4j.spi.Request;

/** A region of a domain, whose close its endpoints hear of. */
public final class EmulatedRegion implements ProviderRegion {
    private final Device device;
    private final MemoryRegion region;
    private final List<EmulatedEndpoint> endpoints;

    /** A registration in the domain that has these endpoints. */
    public EmulatedRegion(Device device, MemoryRegion region, List<EmulatedEndpoint> endpoints) {
        this.device = device;
        this.region = region;
        this.endpoints = endpoints;
    }

    /** Appends a request's segments to a run. */
    public static Segments gather(Request request, Segments into) {
        if (request.segments == 1) { // A loop would cost more than its body.
            return into.add(regionOf(request, 0), request.offsets[0], request.lengths[0]);
        }
        for (int i = 0; i < request.segments; i++) {
            into.add(regionOf(request, i), request.offsets[i], request.lengths[i]);
        }
        return into;
    }

    /** The region of one of a request's segments. */
    public static MemoryRegion regionOf(Request request, int segment) {
        return ((EmulatedRegion) requireNonNull(request.regions[segment])).region;
    }

    @Override
    public long key() {
        return Integer.toUnsignedLong(region.key());
    }

    @Override
    public long address() {
        return region.address();
    }

    @Override
    public boolean tryClose() {
        for (EmulatedEndpoint endpoint : endpoints) {
            if (endpoint.mustFinishWith(region)) {
                return false;
            }
        }
        device.deregister(region);
        endpoints.forEach(EmulatedEndpoint::onRegionClosed);
        device.link().wake();
        return true;
    }
}
