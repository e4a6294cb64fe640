package org.ofi4j;

import java.time.Duration;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.core.CounterCore;

/**
 * Counts the successes and, apart from them, the failures of the operations that {@link EndpointOptions#counter} binds
 * to it. Reading or awaiting it drives their transfers. Their queues must still be polled. Threads: any.
 */
public final class Counter implements AutoCloseable {
    final CounterCore core;

    Counter(CounterCore core) {
        this.core = core;
    }

    /** The count of successes. */
    public long value() {
        return core.read(false);
    }

    /** The count of failures. */
    public long errors() {
        return core.read(true);
    }

    /** Adds to the count of successes. */
    public void add(long amount) {
        core.add(false, amount);
    }

    /** Sets the count of successes. */
    public void set(long value) {
        core.set(false, value);
    }

    /** Adds to the count of failures. */
    public void addErrors(long amount) {
        core.add(true, amount);
    }

    /** Sets the count of failures. */
    public void setErrors(long value) {
        core.set(true, value);
    }

    /**
     * Sleeps until the count of successes reaches a threshold. A negative timeout never ends.
     *
     * @return true at the threshold; false after the timeout or a close
     * @throws FabricException with EAVAIL if the count of failures changes first. A failure from before the call ends
     *     it too, unless {@link #errors()} or an earlier wait has reported that one.
     */
    public boolean await(long threshold, Duration timeout) throws InterruptedException {
        ErrorCode outcome = core.await(threshold, Checks.nanos(timeout));
        if (outcome != ErrorCode.SUCCESS && outcome != ErrorCode.ETIMEDOUT) {
            throw new FabricException(outcome, "a counted operation failed: its queue has the error");
        }
        return outcome == ErrorCode.SUCCESS;
    }

    /**
     * Closes it and ends all waits on it. It may be repeated.
     *
     * @throws FabricException with EBUSY if an open endpoint uses it; it then stays usable
     */
    @Override
    public void close() {
        core.close();
    }
}
