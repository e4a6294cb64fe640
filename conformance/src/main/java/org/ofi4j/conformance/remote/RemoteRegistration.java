package org.ofi4j.conformance.remote;

import org.ofi4j.spi.ProviderRegion;

/** A registration that lives at the agent. */
record RemoteRegistration(AgentClient client, long handle, long key, long address) implements ProviderRegion {
    @Override
    public boolean tryClose() {
        AgentMessage reply = client.callIfAlive(AgentCall.CLOSE_REGION.on(handle));
        return reply == null || reply.getFlag();
    }
}
