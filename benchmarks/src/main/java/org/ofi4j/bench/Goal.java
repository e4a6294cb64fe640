package org.ofi4j.bench;

import static org.ofi4j.bench.Goal.Measure.BANDWIDTH;
import static org.ofi4j.bench.Goal.Measure.LATENCY;
import static org.ofi4j.bench.Goal.Measure.RATE;
import static org.ofi4j.bench.Goal.Measure.RATE_MORE;
import static org.ofi4j.bench.Goal.Measure.WRITE_BANDWIDTH;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * One row of the table of speed goals: the ratios that a target should reach beside a rival.
 *
 * @param floor the bare transport, which is shown beside them and has no goal
 * @param allocationFree whether the whole process should allocate nothing for an operation, and not only our code
 */
record Goal(String name, String target, Rival rival, Rival floor, boolean allocationFree, Map<Measure, Double> ratios) {
    static final List<Goal> ALL = List.of(
            new Goal(
                    "tcp",
                    "native:tcp,guards=partial",
                    Rival.TCP,
                    Rival.SOCKET,
                    true,
                    ratios(1.05, 0.95, BANDWIDTH, 0.97)),
            new Goal(
                    "soft",
                    "soft:efa-direct,reorder=off,datapath=verbs",
                    Rival.SOFT_EFA_DIRECT,
                    Rival.SOCKET,
                    true,
                    ratios(1.05, 0.95, WRITE_BANDWIDTH, 0.97)),
            new Goal(
                    "shm",
                    "native:shm,guards=partial",
                    Rival.SHM,
                    Rival.RING,
                    true,
                    ratios(1.25, 0.8, BANDWIDTH, 0.97)),
            new Goal("jucx", "native:shm,guards=partial", Rival.JUCX, Rival.RING, true, ratios(0.5, 4, BANDWIDTH, 0.9)),
            new Goal(
                    "java-tcp",
                    "java:efa,link=tcp,reorder=off",
                    Rival.TCP,
                    Rival.SOCKET,
                    false,
                    Map.of(LATENCY, 1.0, RATE, 0.9, RATE_MORE, 10.0, BANDWIDTH, 1.0)),
            new Goal(
                    "java-shm",
                    "java:efa,link=shm,reorder=off",
                    Rival.SHM,
                    Rival.RING,
                    true,
                    ratios(1, 1, BANDWIDTH, 1)),
            new Goal(
                    "aeron",
                    "java:efa-direct,link=shm,reorder=off",
                    Rival.AERON,
                    Rival.RING,
                    true,
                    Map.of(LATENCY, 2.0, RATE, 0.5)));

    Goal {
        ratios = new TreeMap<>(ratios);
    }

    enum Measure {
        LATENCY("latency", "pingpong", 64),
        RATE("rate", "rate", 64),
        RATE_MORE("rate", "rate --more", 64),
        BANDWIDTH("bandwidth", "rate", 1 << 20),
        WRITE_BANDWIDTH("bandwidth", "rma-bw", 1 << 20);

        /** Its name in {@code --measures}. */
        final String group;

        final String benchmark;
        final long size;

        Measure(String group, String benchmark, long size) {
            this.group = group;
            this.benchmark = benchmark;
            this.size = size;
        }

        String id() {
            return name().toLowerCase(Locale.ROOT);
        }

        /** The field of a benchmark's JSON row. */
        String field() {
            return switch (this) {
                case LATENCY -> "latency_us";
                case RATE, RATE_MORE -> "messages_per_s";
                case BANDWIDTH, WRITE_BANDWIDTH -> "mb_per_s";
            };
        }

        String show(double figure) {
            return switch (this) {
                case LATENCY -> String.format(Locale.ROOT, "%.2f us", figure);
                case RATE, RATE_MORE -> String.format(Locale.ROOT, "%.2f M/s", figure / 1e6);
                case BANDWIDTH, WRITE_BANDWIDTH -> String.format(Locale.ROOT, "%.2f GB/s", figure / 1e3);
            };
        }

        boolean reaches(double ratio, double goal) {
            return this == LATENCY ? ratio <= goal : ratio >= goal;
        }
    }

    private static Map<Measure, Double> ratios(double latency, double rate, Measure bulk, double bandwidth) {
        return Map.of(LATENCY, latency, RATE, rate, bulk, bandwidth);
    }
}
