package org.ofi4j.emulation.link;

/**
 * One device's place on a network: a listener, its connections, a clock and a device thread.
 *
 * <p>Threads: any thread may use a link and its connections while it holds the link's lock, and the handler is always
 * called with that lock held. Methods that need no lock say so. The handler is called only from {@link #poll()}, from
 * {@link #await(long)} and by the device thread, never from another method of a link or a connection.
 */
public interface Link extends AutoCloseable {
    long NEVER = Long.MAX_VALUE;

    /** Where this link listens. Needs no lock. */
    LinkAddress address();

    /** The time in nanoseconds: never negative and never falling, so times compare with {@code <}. Needs no lock. */
    long nanoTime();

    /**
     * A time that {@link #nanoTime()} has given, which costs less than a new one. After a poll, or within the handler,
     * it is less than a millisecond old if the machine is not overloaded. It may say that something is due, but must
     * not start a timeout.
     */
    default long recentNanoTime() {
        return nanoTime();
    }

    /** Starts accepting connections and doing background work. Call it once, before dialling. Needs no lock. */
    void start(LinkHandler handler);

    /**
     * Starts connecting, and returns at once. Either {@link Connection.Listener#onConnected} or {@link
     * Connection.Listener#onLost} follows; a silent host may take minutes over that, so the caller sets its own limit.
     */
    Connection dial(LinkAddress remote);

    /**
     * Tells the handler, on this thread and without blocking, what has happened to the connections. It does not call
     * {@link LinkHandler#work()}. While somebody keeps polling, the device thread stays away.
     */
    void poll();

    /**
     * Makes sure that {@link LinkHandler#work()} runs within a millisecond of {@code dueNanos}, unless somebody polls.
     * Call it after taking on work or a timer. It is nearly free when repeated.
     */
    void requestWork(long dueNanos);

    /**
     * Calls {@link LinkHandler#work()} and then sleeps, without the lock, until {@link #wake()} is called (from within
     * that work, too) or the deadline comes. The device thread serves the connections meanwhile. It may return
     * early, so check what you wait for under the lock, and call it in a loop. Any number of threads may wait.
     *
     * @param deadline a value of {@link #nanoTime()}, or {@link #NEVER}
     */
    void await(long deadline) throws InterruptedException;

    /** Ends every {@link #await(long)} that is under way; it is not remembered. It is nearly free when none is. */
    void wake();

    /**
     * Closes the listener and all connections, ends all waits and stops the device thread. The handler hears
     * nothing more. It may be repeated, but not called by the handler.
     */
    @Override
    void close();
}
