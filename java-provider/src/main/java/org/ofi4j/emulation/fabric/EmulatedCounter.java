package org.ofi4j.emulation.fabric;

import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.QueueLock;

/** A completion counter. */
public class EmulatedCounter implements ProviderCounter {
    final ProgressEngine engine;
    private long successes;
    private long failures;
    private long wakes;
    private boolean closed;

    public EmulatedCounter(DeviceSet devices) {
        engine = new ProgressEngine(devices);
    }

    @Override
    public @Nullable QueueLock ownLock() {
        return engine.ownLock(false);
    }

    @Override
    public long read(boolean errors) {
        engine.poll();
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
        engine.wake();
    }

    @Override
    public ErrorCode await(long threshold, long failuresBefore, long nanos) throws InterruptedException {
        long deadline = engine.nanoTime() + nanos;
        long wakesBefore = wakes;
        engine.poll();
        while (successes < threshold) {
            if (failures != failuresBefore) {
                return ErrorCode.EAVAIL;
            }
            if (closed || wakes != wakesBefore || engine.nanoTime() >= deadline) {
                return ErrorCode.ETIMEDOUT;
            }
            engine.sleep(deadline - engine.nanoTime());
            engine.progress();
        }
        return ErrorCode.SUCCESS;
    }

    @Override
    public void wake() {
        wakes++;
        engine.wake();
    }

    @Override
    public void close() {
        closed = true;
        engine.close();
    }
}
