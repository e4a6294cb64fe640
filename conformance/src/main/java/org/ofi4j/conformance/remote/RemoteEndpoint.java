package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.util.List;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** An endpoint that lives at the agent. */
final class RemoteEndpoint implements ProviderEndpoint {
    private final AgentClient client;
    private final long handle;
    private final byte[] address;
    private final List<RemoteQueue> queues;

    RemoteEndpoint(AgentClient client, long handle, byte[] address, List<RemoteQueue> queues) {
        this.client = client;
        this.handle = handle;
        this.address = address;
        this.queues = queues;
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public int insert(byte[] peer) {
        return client.call(AgentCall.INSERT.on(handle).putBytes(ByteBuffer.wrap(peer)))
                .getInt();
    }

    @Override
    public void remove(int index) {
        client.callIfAlive(AgentCall.REMOVE.on(handle).putInt(index));
    }

    @Override
    public boolean post(Request request) {
        return client.call(SpiCodec.put(AgentCall.POST.on(handle), request)).getFlag();
    }

    @Override
    public void flush() {
        client.call(AgentCall.FLUSH.on(handle));
    }

    @Override
    public void cancel(long token) {
        client.call(AgentCall.CANCEL.on(handle).putLong(token));
    }

    @Override
    public void close() {
        client.callIfAlive(AgentCall.CLOSE.on(handle));
        queues.forEach(RemoteQueue::expectDrain);
    }
}
