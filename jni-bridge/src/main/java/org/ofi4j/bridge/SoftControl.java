package org.ofi4j.bridge;

import java.time.Duration;
import org.ofi4j.spi.DeviceControl;

/** Controls the soft device's work for one domain. Threads: any, without the domain's lock. */
final class SoftControl implements DeviceControl {
    private static final Duration MAX_TIMEOUT = Duration.ofDays(365);

    /** 0 once the domain is closed. */
    private long domain;

    SoftControl(long domain, TargetSettings settings) {
        this.domain = domain;
        Shim.softDeviceConfigure(domain, Shim.bit(settings.reorder()), settings.seed());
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
        if (domain != 0) {
            Shim.softDeviceHold(domain, Shim.bit(held));
        }
    }

    @Override
    public synchronized void kill() {
        if (domain != 0) {
            Shim.softDeviceKill(domain);
        }
    }

    @Override
    public synchronized void timeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("a device's timeout must be positive, not " + timeout);
        }
        if (domain != 0) {
            long milliseconds = (timeout.compareTo(MAX_TIMEOUT) < 0 ? timeout : MAX_TIMEOUT).toMillis();
            Shim.softDeviceTimeout(domain, Math.max(1, milliseconds));
        }
    }

    synchronized void detach() {
        domain = 0;
    }
}
