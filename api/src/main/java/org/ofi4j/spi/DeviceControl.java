package org.ofi4j.spi;

import java.time.Duration;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/**
 * Lets a test stop an emulated device, to close things while operations are sure to be under way. Get it from {@link
 * org.ofi4j.Domain#extension}; hardware has none. Threads: any, with no lock. After the domain's close it does nothing.
 */
public interface DeviceControl {
    /** Keeps the device from starting further fragments of this domain's work. It still serves its peers. */
    void hold();

    /** Lets the work go on. */
    void release();

    /**
     * Ends this domain's part of the device for good, as the death of its process would. Peers' work towards it fails
     * with ENOTCONN, and its own transmits with ECANCELED. The domain must still be closed.
     */
    default void kill() {
        throw new FabricException(ErrorCode.ENOSYS, "this device cannot be killed");
    }

    /**
     * Like {@link #kill()}, but as if its host had vanished: peers hear nothing, and their work times out.
     *
     * @return false, with no effect, if this device cannot do that
     */
    default boolean trySilence() {
        return false;
    }

    /** Sets how long work may wait for a silent peer, or under a hold, before it fails. The default is 10 seconds. */
    void timeout(Duration timeout);
}
