package org.ofi4j.conformance.remote;

import java.nio.ByteBuffer;
import java.util.List;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** An endpoint that lives at the agent. */
final class RemoteEndpoint implements ProviderEndpoint {
    private final Driver driver;
    private final long handle;
    private final byte[] address;
    private final List<RemoteQueue> queues;

    RemoteEndpoint(Driver driver, long handle, byte[] address, List<RemoteQueue> queues) {
        this.driver = driver;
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
        return driver.call(Call.INSERT.on(handle).putBytes(ByteBuffer.wrap(peer)))
                .getInt();
    }

    @Override
    public void remove(int index) {
        driver.callIfAlive(Call.REMOVE.on(handle).putInt(index));
    }

    @Override
    public boolean post(Request request) {
        return driver.call(Codec.put(Call.POST.on(handle), request)).getFlag();
    }

    @Override
    public void flush() {
        driver.call(Call.FLUSH.on(handle));
    }

    @Override
    public void cancel(long token) {
        driver.call(Call.CANCEL.on(handle).putLong(token));
    }

    @Override
    public void close() {
        driver.callIfAlive(Call.CLOSE.on(handle));
        queues.forEach(RemoteQueue::expectDrain);
    }
}
