package org.ofi4j.bench;

import org.jspecify.annotations.Nullable;

/** Where two parties swap values, beside the fabric that they measure. It is silent during a trial. */
interface Rendezvous extends AutoCloseable {
    /**
     * Gives up to 16 KiB, and returns what the other party gave.
     *
     * @param patient whether to wait for as long as the other party lives, instead of for a minute
     * @param meanwhile is called again and again while it waits; without one it sleeps
     */
    byte[] exchange(byte[] own, boolean patient, @Nullable Runnable meanwhile) throws InterruptedException;

    /** Throws if the other party is known to have failed. */
    void checkAlive();

    @Override
    void close();
}
