package org.ofi4j.bench.goals;

import static org.ofi4j.bench.goals.Goal.Measure.BANDWIDTH;
import static org.ofi4j.bench.goals.Goal.Measure.LATENCY;
import static org.ofi4j.bench.goals.Goal.Measure.MESSENGER_BANDWIDTH;
import static org.ofi4j.bench.goals.Goal.Measure.MESSENGER_RATE;
import static org.ofi4j.bench.goals.Goal.Measure.MESSENGER_ROUND_TRIPS;
import static org.ofi4j.bench.goals.Goal.Measure.RATE;
import static org.ofi4j.bench.goals.Goal.Measure.RATE_MORE;
import static org.ofi4j.bench.goals.Goal.Measure.WRITE_BANDWIDTH;
import static org.ofi4j.bench.peers.PeerProgram.AERON;
import static org.ofi4j.bench.peers.PeerProgram.JUCX;
import static org.ofi4j.bench.peers.PeerProgram.RING;
import static org.ofi4j.bench.peers.PeerProgram.SHM;
import static org.ofi4j.bench.peers.PeerProgram.SOCKET;
import static org.ofi4j.bench.peers.PeerProgram.SOFT_EFA;
import static org.ofi4j.bench.peers.PeerProgram.SOFT_EFA_DIRECT;
import static org.ofi4j.bench.peers.PeerProgram.TCP;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.bench.peers.PeerProgram;

/**
 * One row of the table of speed goals: the ratios that a target should reach beside a peer.
 *
 * @param floor the bare transport, which is shown beside them and has no goal
 */
record Goal(
        String name, String target, Baseline peer, @Nullable Baseline floor, Map<Measure, Double> ratios) {
    private static final String LIKE_C = ",reorder=off,datapath=verbs";
    private static final String JAVA_TCP = "java:efa,link=tcp,reorder=off";
    private static final Map<Measure, Double> JAVA_TCP_RATIOS =
            Map.of(LATENCY, 1.0, RATE, 3.0, RATE_MORE, 10.0, BANDWIDTH, 1.0);
    private static final Map<Measure, Double> MESSENGER_RATIOS =
            Map.of(MESSENGER_ROUND_TRIPS, 0.67, MESSENGER_RATE, 0.5, MESSENGER_BANDWIDTH, 0.9);

    static final List<Goal> ALL = List.of(
            of("tcp", "native:tcp,guards=partial", TCP, SOCKET, ratios(1.05, 0.95, BANDWIDTH, 0.97)),
            of("soft", "soft:efa-direct" + LIKE_C, SOFT_EFA_DIRECT, SOCKET, ratios(1.05, 0.95, WRITE_BANDWIDTH, 0.97)),
            of("soft-efa", "soft:efa" + LIKE_C, SOFT_EFA, SOCKET, ratios(1.05, 0.95, BANDWIDTH, 0.97)),
            of("shm", "native:shm,guards=partial", SHM, RING, ratios(1.25, 0.8, BANDWIDTH, 0.97)),
            of("jucx", "native:shm,guards=partial", JUCX, RING, ratios(0.5, 4, BANDWIDTH, 0.9)),
            of("java-tcp", JAVA_TCP, TCP, SOCKET, JAVA_TCP_RATIOS),
            of("java-shm", "java:efa,link=shm,reorder=off", SHM, RING, ratios(1, 1, BANDWIDTH, 1)),
            of("java-default", "java:efa", SHM, RING, ratios(1.5, 0.67, BANDWIDTH, 0.9)),
            of("aeron", "java:efa-direct,link=shm,reorder=off", AERON, RING, Map.of(LATENCY, 2.0, RATE, 0.5)),
            new Goal("messenger", "java:efa,reorder=off", Baseline.POLLING, null, MESSENGER_RATIOS));

    Goal {
        ratios = new TreeMap<>(ratios);
    }

    private static Goal of(
            String name, String target, PeerProgram peer, PeerProgram floor, Map<Measure, Double> ratios) {
        return new Goal(name, target, Baseline.of(peer), Baseline.of(floor), ratios);
    }

    boolean isOfMessenger() {
        return peer.equals(Baseline.POLLING);
    }

    /** Whether the whole process should allocate nothing for an operation, and not only our own code. */
    boolean isAllocationFree() {
        return !target.equals(JAVA_TCP) && !isOfMessenger();
    }

    enum Measure {
        LATENCY("latency", "pingpong", 64, "latency_us", 1, "us"),
        RATE("rate", "rate", 64, "messages_per_s", 1e6, "M/s"),
        RATE_MORE("rate", "rate --more", 64, "messages_per_s", 1e6, "M/s"),
        BANDWIDTH("bandwidth", "rate", 1 << 20, "mb_per_s", 1e3, "GB/s"),
        WRITE_BANDWIDTH("bandwidth", "rma-bw", 1 << 20, "mb_per_s", 1e3, "GB/s"),
        /** With a window of 1, each message waits for its answer. So this rate is the inverse of a latency. */
        MESSENGER_ROUND_TRIPS("latency", "messenger --window 1", 64, "messages_per_s", 1e6, "M/s"),
        MESSENGER_RATE("rate", "messenger", 64, "messages_per_s", 1e6, "M/s"),
        MESSENGER_BANDWIDTH("bandwidth", "messenger", 1 << 20, "mb_per_s", 1e3, "GB/s");

        /** Its name in {@code --measures}. */
        final String group;

        final String benchmark;
        final long sizeBytes;
        /** Its field in the benchmark's JSON row. */
        final String field;

        private final double perUnit;
        private final String unit;

        Measure(String group, String benchmark, long sizeBytes, String field, double perUnit, String unit) {
            this.group = group;
            this.benchmark = benchmark;
            this.sizeBytes = sizeBytes;
            this.field = field;
            this.perUnit = perUnit;
            this.unit = unit;
        }

        String show(JsonNode row) {
            return String.format(Locale.ROOT, "%.2f %s", row.path(field).asDouble() / perUnit, unit);
        }
    }

    private static Map<Measure, Double> ratios(double latency, double rate, Measure bulk, double bandwidth) {
        return Map.of(LATENCY, latency, RATE, rate, bulk, bandwidth);
    }
}
