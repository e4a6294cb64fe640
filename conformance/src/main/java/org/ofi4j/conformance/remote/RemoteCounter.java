package org.ofi4j.conformance.remote;

import java.util.concurrent.locks.ReentrantLock;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.ProviderCounter;

/** A counter that lives at the agent. */
record RemoteCounter(AgentClient client, ReentrantLock lock, long handle) implements ProviderCounter {
    @Override
    public long read(boolean errors) {
        return client.call(AgentCall.READ_COUNTER.on(handle).putFlag(errors)).getLong();
    }

    @Override
    public void add(boolean errors, long amount) {
        client.call(AgentCall.ADD_COUNTER.on(handle).putFlag(errors).putLong(amount));
    }

    @Override
    public void set(boolean errors, long value) {
        client.call(AgentCall.SET_COUNTER.on(handle).putFlag(errors).putLong(value));
    }

    @Override
    public ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException {
        return client.await(
                        lock,
                        AgentCall.AWAIT_COUNTER.on(handle).putLong(threshold).putLong(failures),
                        nanos)
                .getEnum(ErrorCode.class);
    }

    @Override
    public void close() {
        client.callIfAlive(AgentCall.CLOSE.on(handle));
    }
}
