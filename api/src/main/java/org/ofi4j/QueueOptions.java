package org.ofi4j;

import static java.util.Objects.requireNonNull;

import org.ofi4j.internal.Checks;

/** Choices for {@link Domain#completionQueue(QueueOptions)}. Threads: one at a time. */
public final class QueueOptions {
    private static final int MAX_ENTRIES = 1 << 20;

    private int size = 8192;
    private WaitObject waitObject = WaitObject.ANY;

    /** The defaults. */
    public QueueOptions() {}

    /**
     * How many entries it holds, from 1 to 1,048,576; the default is 8192. No size loses an entry. On an
     * adapter, {@link CompletionQueue#await} wakes sooner if this or 16,384 is at least the sum of the depths of the
     * endpoints that use it.
     */
    public QueueOptions size(int entries) {
        size = Checks.inRange("a queue's size", entries, 1, MAX_ENTRIES);
        return this;
    }

    /** See {@link #size(int)}. */
    public int size() {
        return size;
    }

    /** How it can be waited for. The default is {@link WaitObject#ANY}. */
    public QueueOptions waitObject(WaitObject kind) {
        waitObject = requireNonNull(kind, "waitObject");
        return this;
    }

    /** See {@link #waitObject(WaitObject)}. */
    public WaitObject waitObject() {
        return waitObject;
    }
}
