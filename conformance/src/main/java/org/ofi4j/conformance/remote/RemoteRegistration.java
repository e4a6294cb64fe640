package org.ofi4j.conformance.remote;

import org.ofi4j.spi.ProviderRegion;

/** A registration that lives at the agent. */
record RemoteRegistration(Driver driver, long handle, long key, long address) implements ProviderRegion {
    @Override
    public boolean tryClose() {
        Message reply = driver.callIfAlive(Call.CLOSE_REGION.on(handle));
        return reply == null || reply.getFlag();
    }
}
