package org.ofi4j.spi;

import java.time.Duration;

/**
 * Lets a test stop an emulated device, to close things while operations are sure to be under way. Get it from {@link
 * Domain#extension}; hardware has none. Threads: any, with no lock. After the domain's close it does nothing.
 */
public interface DeviceControl {
    /** Keeps the device from starting further fragments of this domain's work. It still serves its peers. */
    void hold();

    /** Lets the work go on. */
    void release();

    /** Sets how long work may wait for a silent peer, or under a hold, before it fails. The default is 10 seconds. */
    void timeout(Duration timeout);
}
