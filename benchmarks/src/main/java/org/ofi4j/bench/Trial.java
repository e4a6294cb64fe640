package org.ofi4j.bench;

import java.util.List;
import org.HdrHistogram.Histogram;

/**
 * One round's nanoseconds and heap bytes for each operation. Only a ping-pong times single operations; elsewhere the
 * percentiles are the mean.
 */
record Trial(
        double medianNanos,
        double p99Nanos,
        double p999Nanos,
        double meanNanos,
        double allocatedBytes,
        List<Share> endpoints) {
    /** One endpoint's part. A doorbell is a post that ends a batch, and a refusal one that met a full queue. */
    record Share(double meanNanos, long operations, long doorbells, long refusals) {}

    static Trial ofRoundTrips(Histogram times) {
        return new Trial(
                times.getValueAtPercentile(50) / 2.0,
                times.getValueAtPercentile(99) / 2.0,
                times.getValueAtPercentile(99.9) / 2.0,
                times.getMean() / 2,
                0,
                List.of());
    }

    static Trial ofStream(long nanos, long operations, List<Share> endpoints) {
        double mean = (double) nanos / (double) operations;
        return new Trial(mean, mean, mean, mean, 0, endpoints);
    }

    Trial allocating(double bytes) {
        return new Trial(medianNanos, p99Nanos, p999Nanos, meanNanos, bytes, endpoints);
    }
}
