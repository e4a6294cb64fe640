package org.ofi4j.conformance.remote;

import java.util.concurrent.locks.ReentrantLock;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.ProviderCounter;

/** A counter that lives at the agent. */
record RemoteCounter(Driver driver, ReentrantLock lock, long handle) implements ProviderCounter {
    @Override
    public long read(boolean errors) {
        return driver.call(Call.READ_COUNTER.on(handle).putFlag(errors)).getLong();
    }

    @Override
    public void add(boolean errors, long amount) {
        driver.call(Call.ADD_COUNTER.on(handle).putFlag(errors).putLong(amount));
    }

    @Override
    public void set(boolean errors, long value) {
        driver.call(Call.SET_COUNTER.on(handle).putFlag(errors).putLong(value));
    }

    @Override
    public ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException {
        return driver.await(
                        lock, Call.AWAIT_COUNTER.on(handle).putLong(threshold).putLong(failures), nanos)
                .getEnum(ErrorCode.class);
    }

    @Override
    public void close() {
        driver.callIfAlive(Call.CLOSE.on(handle));
    }
}
