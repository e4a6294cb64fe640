package org.ofi4j.bench;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.ofi4j.Domain;

/** Our contestant: this process serves, and an {@link Echo} returns. */
final class JavaPingPong implements Contestant {
    private static final int SIGNIFICANT_DIGITS = 3;

    private final Control control;
    private final Player player;
    private final Histogram times = new Histogram(TimeUnit.HOURS.toNanos(1), SIGNIFICANT_DIGITS);

    JavaPingPong(Domain domain, Control control) throws IOException {
        this.control = control;
        player = new Player(domain, control);
    }

    @Override
    public Trial run(long size, int trips) throws IOException {
        control.write(trips);
        control.write(size);
        times.reset();
        player.begin(size);
        AllocationMeter meter = new AllocationMeter();
        player.ping(trips, times);
        long allocated = meter.bytes();
        allocated += player.meet(0);
        return new Trial(
                times.getValueAtPercentile(50) / 2.0,
                times.getValueAtPercentile(99) / 2.0,
                times.getMean() / 2,
                allocated / (2.0 * trips));
    }

    /** Tells the echo that the run is over. */
    @Override
    public void close() throws IOException {
        control.write(0);
    }
}
