package org.ofi4j.bench.goals;

import static org.ofi4j.bench.goals.Goal.Measure.BANDWIDTH;
import static org.ofi4j.bench.goals.Goal.Measure.LATENCY;
import static org.ofi4j.bench.goals.Goal.Measure.RATE;
import static org.ofi4j.bench.goals.Goal.Measure.RATE_MORE;
import static org.ofi4j.bench.goals.Goal.Measure.WRITE_BANDWIDTH;
import static org.ofi4j.bench.peers.PeerProgram.AERON;
import static org.ofi4j.bench.peers.PeerProgram.JUCX;
import static org.ofi4j.bench.peers.PeerProgram.RING;
import static org.ofi4j.bench.peers.PeerProgram.SHM;
import static org.ofi4j.bench.peers.PeerProgram.SOCKET;
import static org.ofi4j.bench.peers.PeerProgram.SOFT_EFA_DIRECT;
import static org.ofi4j.bench.peers.PeerProgram.TCP;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.ofi4j.bench.peers.PeerProgram;

/**
 * One row of the table of speed goals: the ratios that a target should reach beside a peer.
 *
 * @param floor the bare transport, which is shown beside them and has no goal
 */
record Goal(String name, String target, PeerProgram peer, PeerProgram floor, Map<Measure, Double> ratios) {
    private static final String SOFT = "soft:efa-direct,reorder=off,datapath=verbs";
    private static final String JAVA_TCP = "java:efa,link=tcp,reorder=off";

    static final List<Goal> ALL = List.of(
            new Goal("tcp", "native:tcp,guards=partial", TCP, SOCKET, ratios(1.05, 0.95, BANDWIDTH, 0.97)),
            new Goal("soft", SOFT, SOFT_EFA_DIRECT, SOCKET, ratios(1.05, 0.95, WRITE_BANDWIDTH, 0.97)),
            new Goal("shm", "native:shm,guards=partial", SHM, RING, ratios(1.25, 0.8, BANDWIDTH, 0.97)),
            new Goal("jucx", "native:shm,guards=partial", JUCX, RING, ratios(0.5, 4, BANDWIDTH, 0.9)),
            new Goal(
                    "java-tcp",
                    JAVA_TCP,
                    TCP,
                    SOCKET,
                    Map.of(LATENCY, 1.0, RATE, 0.9, RATE_MORE, 10.0, BANDWIDTH, 1.0)),
            new Goal("java-shm", "java:efa,link=shm,reorder=off", SHM, RING, ratios(1, 1, BANDWIDTH, 1)),
            new Goal("aeron", "java:efa-direct,link=shm,reorder=off", AERON, RING, Map.of(LATENCY, 2.0, RATE, 0.5)));

    Goal {
        ratios = new TreeMap<>(ratios);
    }

    /** Whether the whole process should allocate nothing for an operation. Over TCP, Netty and the JDK may. */
    boolean isAllocationFree() {
        return !target.equals(JAVA_TCP);
    }

    enum Measure {
        LATENCY("latency", "pingpong", 64, "latency_us", 1, "us"),
        RATE("rate", "rate", 64, "messages_per_s", 1e6, "M/s"),
        RATE_MORE("rate", "rate --more", 64, "messages_per_s", 1e6, "M/s"),
        BANDWIDTH("bandwidth", "rate", 1 << 20, "mb_per_s", 1e3, "GB/s"),
        WRITE_BANDWIDTH("bandwidth", "rma-bw", 1 << 20, "mb_per_s", 1e3, "GB/s");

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
