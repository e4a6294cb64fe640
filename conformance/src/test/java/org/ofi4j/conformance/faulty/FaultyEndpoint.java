package org.ofi4j.conformance.faulty;

import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** An endpoint whose calls pass through a fault. */
final class FaultyEndpoint implements ProviderEndpoint {
    final ProviderEndpoint real;
    final FaultyQueue transmits;
    final FaultyQueue receives;

    private final Fault fault;

    FaultyEndpoint(ProviderEndpoint real, FaultyQueue transmits, FaultyQueue receives, Fault fault) {
        this.real = real;
        this.transmits = transmits;
        this.receives = receives;
        this.fault = fault;
    }

    /** Posts to the real endpoint. */
    boolean forward(Request request) {
        Request bare = new Request().copyFrom(request);
        for (int i = 0; i < bare.segments; i++) {
            bare.regions[i] = ((FaultyRegion) bare.regions[i]).real();
        }
        return real.post(bare);
    }

    @Override
    public byte[] address() {
        return real.address();
    }

    @Override
    public int insert(byte[] address) {
        return real.insert(address);
    }

    @Override
    public void remove(int index) {
        real.remove(index);
    }

    @Override
    public boolean post(Request request) {
        boolean accepted = fault.post(this, new Request().copyFrom(request));
        if (accepted) {
            fault.outstanding.put(request.token, new Fault.Posted(this, new Request().copyFrom(request)));
        }
        return accepted;
    }

    @Override
    public void flush() {
        fault.flush(this);
    }

    @Override
    public void cancel(long token) {
        fault.cancel(this, token);
    }

    @Override
    public void close() {
        fault.closeEndpoint(this);
        fault.outstanding.values().removeIf(posted -> posted.endpoint() == this);
    }
}
