package org.ofi4j.internal.guard;

import java.util.function.ObjLongConsumer;
import org.ofi4j.WaitCause;
import org.ofi4j.spi.ProviderEndpoint;

/**
 * The base of a decorator of an endpoint. It passes on each call but the post. Each decorator makes that call itself,
 * because the JIT compiler cannot inline through one call site that all of them share.
 */
public abstract class ForwardingEndpoint implements ProviderEndpoint {
    /** The endpoint that it decorates. */
    protected final ProviderEndpoint next;

    /** Decorates an endpoint. */
    protected ForwardingEndpoint(ProviderEndpoint next) {
        this.next = next;
    }

    @Override
    public byte[] address() {
        return next.address();
    }

    @Override
    public int insert(byte[] address) {
        return next.insert(address);
    }

    @Override
    public void remove(int index) {
        next.remove(index);
    }

    @Override
    public void flush() {
        next.flush();
    }

    @Override
    public void cancel(long token) {
        next.cancel(token);
    }

    @Override
    public void explain(ObjLongConsumer<WaitCause> causes) {
        next.explain(causes);
    }

    @Override
    public void close() {
        next.close();
    }
}
