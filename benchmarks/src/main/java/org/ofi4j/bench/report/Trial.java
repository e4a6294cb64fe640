package org.ofi4j.bench.report;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * One round's nanoseconds and heap bytes for each operation. Only a ping-pong times single operations; elsewhere the
 * percentiles are the mean.
 */
public record Trial(
        double medianNanos,
        double p99Nanos,
        double p999Nanos,
        double meanNanos,
        double allocatedBytes,
        List<EndpointShare> endpoints) {
    /** One endpoint's part. A doorbell is a post that ends a batch, and a refusal one that met a full queue. */
    public record EndpointShare(double meanNanos, long operations, long doorbells, long refusals) {}

    /** For round trips in nanoseconds. It does not grow, so recording allocates nothing. */
    public static Histogram newHistogram() {
        return new Histogram(TimeUnit.HOURS.toNanos(1), 3);
    }

    public static Trial ofRoundTrips(Histogram nanos) {
        return new Trial(
                nanos.getValueAtPercentile(50) / 2.0,
                nanos.getValueAtPercentile(99) / 2.0,
                nanos.getValueAtPercentile(99.9) / 2.0,
                nanos.getMean() / 2,
                0,
                List.of());
    }

    public static Trial ofStream(long nanos, long operations, EndpointShare... endpoints) {
        double mean = (double) nanos / (double) operations;
        return new Trial(mean, mean, mean, mean, 0, List.of(endpoints));
    }

    public Trial withAllocation(long bytes, long operations) {
        return new Trial(medianNanos, p99Nanos, p999Nanos, meanNanos, (double) bytes / (double) operations, endpoints);
    }
}
