package org.ofi4j.emulation.link;

/**
 * What a link drives: the device. Each method is called with the link's lock held and must not block. It may dial,
 * read, write, close connections and wake waiters, but not poll or wait.
 */
public interface LinkHandler {
    /** A peer has connected. The connection can be written at once. */
    void onAccepted(Connection connection);

    /** A dialled connection can now be written. */
    void onConnected(Connection connection);

    /**
     * There may be bytes to read. It is repeated for as long as any are left, so one read is enough, and a read that
     * came up short need not be followed by another. A poll may call it when there are none, because reading is the
     * cheapest way to find out.
     */
    void onReadable(Connection connection);

    /** There may be room again after a write that came up short. */
    void onWritable(Connection connection);

    /**
     * The connection has failed, or its peer has closed it and all its bytes were read. It is closed already, and this
     * is its last event.
     *
     * @param detail the cause in words, fit to show to a user
     */
    void onLost(Connection connection, DisconnectReason reason, String detail);

    /**
     * Does what needs no application: runs timers, transmits, and sends acknowledgements that found no frame to ride
     * on. The device thread calls it after delivering events and when the returned time has come, and a waiter
     * calls it before it sleeps.
     *
     * @return when to call again at the latest, by {@link Link#nanoTime()}: 0 if there is more to do at once, or {@link
     *     Link#NEVER}. Work that waits for {@link #onWritable} or for a peer is not a reason to return 0.
     */
    long work();
}
