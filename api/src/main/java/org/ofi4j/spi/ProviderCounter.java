package org.ofi4j.spi;

import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;

/** A count of successes and, with {@code errors} set, one of failures. */
public interface ProviderCounter {
    /** The lock of this counter, as {@link ProviderQueue#ownLock()} describes it. */
    default @Nullable QueueLock ownLock() {
        return null;
    }

    /** Drives transfers and reads a count. */
    long read(boolean errors);

    /** Adds to a count. */
    void add(boolean errors, long amount);

    /** Sets a count. */
    void set(boolean errors, long value);

    /**
     * Drives transfers and sleeps, without the lock, until the successes reach the threshold.
     *
     * @return SUCCESS; ETIMEDOUT after {@code nanos}, a {@link #wake()} or a close; or EAVAIL if, below the threshold,
     *     the count of failures is not {@code failures}
     */
    ErrorCode await(long threshold, long failures, long nanos) throws InterruptedException;

    /** Makes the waits that are under way return, so that the API can time out transmits. It is not remembered. */
    default void wake() {}

    /** Closes it. */
    void close();
}
