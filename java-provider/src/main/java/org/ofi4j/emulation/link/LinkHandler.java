package org.ofi4j.emulation.link;

/**
 * What a link drives: the device. Each method, here and in a {@link Connection.Listener}, is called with the link's
 * lock held and must not block. It may dial, read, write, close connections and wake waiters, but not poll or wait.
 */
public interface LinkHandler {
    /** A peer has connected. The connection can be written at once, and has to be given a listener or be closed. */
    void onAccepted(Connection connection);

    /**
     * Does what needs no application: runs timers, transmits, and sends acknowledgements that found no frame to ride
     * on. The device thread calls it after delivering events and when the returned time has come, and a waiter
     * calls it before it sleeps.
     *
     * @return when to call again at the latest, by {@link Link#nanoTime()}: 0 if there is more to do at once, or {@link
     *     Link#NEVER}. Work that waits for room to write or for a peer is not a reason to return 0.
     */
    long work();
}
