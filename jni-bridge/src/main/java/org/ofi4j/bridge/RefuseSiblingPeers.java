package org.ofi4j.bridge;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Set;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Guard;
import org.ofi4j.internal.guard.ForwardingEndpoint;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * {@link Guard#REFUSE_SIBLING_PEERS}. libfabric lists all endpoints that it ever had on shared memory, and crashes on a
 * peer that is in that list. So this guard belongs to a library, not to a domain.
 */
final class RefuseSiblingPeers extends ForwardingEndpoint {
    private final Fabric fabric;
    private final Set<ByteBuffer> siblings;
    private final byte[] own;

    RefuseSiblingPeers(ProviderEndpoint next, Fabric fabric, Set<ByteBuffer> siblings) {
        super(next);
        this.fabric = fabric;
        this.siblings = siblings;
        own = fabric.checkAddress(next.address(), next.address());
        siblings.add(ByteBuffer.wrap(own));
    }

    @Override
    public boolean post(Request request) {
        return next.post(request);
    }

    @Override
    public int insert(byte[] address) {
        byte[] checked = fabric.checkAddress(address, own);
        if (siblings.contains(ByteBuffer.wrap(checked)) && !Arrays.equals(checked, own)) {
            throw new FabricException(
                    ErrorCode.EOPNOTSUPP,
                    "that endpoint is closed, or " + Guard.REFUSE_SIBLING_PEERS.description()
                            + ": libfabric would crash. Open the two in domains of their own");
        }
        return next.insert(address);
    }
}
