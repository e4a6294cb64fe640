package org.ofi4j.bridge;

import java.time.Duration;
import org.ofi4j.spi.DeviceControl;

/** Controls the soft device's work for one domain. Threads: any, without the domain's lock. */
final class SoftControl implements DeviceControl {
    private static final Duration LONGEST = Duration.ofDays(365);

    /** 0 once the domain is closed. */
    private long protectionDomain = Shim.softDeviceLast();

    SoftControl(Settings settings) {
        Shim.softDeviceConfigure(protectionDomain, Shim.bit(settings.reorder()), settings.seed());
        timeout(settings.timeout());
    }

    @Override
    public void hold() {
        setHeld(true);
    }

    @Override
    public void release() {
        setHeld(false);
    }

    private synchronized void setHeld(boolean held) {
        if (protectionDomain != 0) {
            Shim.softDeviceHold(protectionDomain, Shim.bit(held));
        }
    }

    @Override
    public synchronized void kill() {
        if (protectionDomain != 0) {
            Shim.softDeviceKill(protectionDomain);
        }
    }

    @Override
    public synchronized void timeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("a device's timeout must be positive, not " + timeout);
        }
        if (protectionDomain != 0) {
            long milliseconds = (timeout.compareTo(LONGEST) < 0 ? timeout : LONGEST).toMillis();
            Shim.softDeviceTimeout(protectionDomain, Math.max(1, milliseconds));
        }
    }

    synchronized void detach() {
        protectionDomain = 0;
    }
}
