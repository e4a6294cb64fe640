package org.ofi4j.emulation.fabric;

import org.ofi4j.ErrorCode;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.spi.ProviderCounter;

/** A completion counter. */
public final class EmulatedCounter implements ProviderCounter {
    final ProgressEngine driver;
    private long successes;
    private long failures;
    private long wakes;
    private boolean closed;

    /** A counter at 0. */
    public EmulatedCounter(Device device) {
        driver = new ProgressEngine(device);
    }

    @Override
    public long read(boolean errors) {
        driver.poll();
        return errors ? failures : successes;
    }

    @Override
    public void add(boolean errors, long amount) {
        set(errors, (errors ? failures : successes) + amount);
    }

    @Override
    public void set(boolean errors, long value) {
        if (errors) {
            failures = value;
        } else {
            successes = value;
        }
        driver.wake();
    }

    @Override
    public ErrorCode await(long threshold, long failuresBefore, long nanos) throws InterruptedException {
        long deadline = driver.now() + nanos;
        long wakesBefore = wakes;
        driver.poll();
        while (successes < threshold) {
            if (failures != failuresBefore) {
                return ErrorCode.EAVAIL;
            }
            if (closed || wakes != wakesBefore || driver.now() >= deadline) {
                return ErrorCode.ETIMEDOUT;
            }
            driver.sleep(deadline - driver.now());
            driver.progress();
        }
        return ErrorCode.SUCCESS;
    }

    @Override
    public void wake() {
        wakes++;
        driver.wake();
    }

    @Override
    public void close() {
        closed = true;
        driver.wake();
    }
}
