package org.ofi4j.bench.growth;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;

/** One run of the measurements, which it prints as they end. Threads: one. */
public final class Growth {
    /** What can be measured. */
    public static final List<String> PARTS = List.of("endpoints", "tags", "unexpected", "regions", "peers");
    /** The tags, messages or regions of a small crowd. */
    public static final int FEW = 10;
    /** Those of the largest. */
    public static final int MOST = 100_000;

    private static final int IDLE_PEERS = 16;
    private static final int MOST_PEER_ROUNDS = 21;
    private static final double KIB = 1024;
    private static final String NAMES = "%-20s %-18s ";

    private final String target;
    private final Comparison comparison;
    private final PrintWriter out;

    /** Both crowds share each round. */
    public Growth(String target, int rounds, Duration round, PrintWriter out) {
        this.target = target;
        this.out = out;
        comparison = new Comparison(target, rounds, round.dividedBy(2));
    }

    /** Measures some of {@link #PARTS}, and returns the rows for a file. */
    public List<Map<String, Object>> run(List<String> parts, int most) throws IOException {
        Capabilities capabilities;
        try (Domain domain = Domain.open(target)) {
            capabilities = domain.capabilities();
        }
        out.println("growth on " + target + ", both sides on one thread");
        out.printf(
                NAMES + "%4s %7s %7s %9s %9s %7s%n",
                "among",
                "one",
                "few",
                "many",
                "in use",
                "few, ns",
                "many, ns",
                "ratio");
        List<Map<String, Object>> rows = new ArrayList<>();
        for (Crowd crowd : Crowd.values()) {
            Optional<Feature> lack = crowd.lack(capabilities);
            if (parts.contains(crowd.part) && lack.isPresent()) {
                out.printf(NAMES + "skipped: the target lacks %s%n", crowd.members, crowd.operation, lack.get());
            } else if (parts.contains(crowd.part)) {
                comparison.run(crowd, crowd.many(capabilities, most)).forEach(cost -> rows.add(report(cost)));
            }
        }
        if (parts.contains("peers")) {
            rows.add(report(IdlePeers.measure(target, IDLE_PEERS, Math.min(comparison.rounds(), MOST_PEER_ROUNDS))));
        }
        return rows;
    }

    private Map<String, Object> report(Cost cost) {
        Crowd crowd = cost.crowd();
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("among", crowd.members);
        row.put("operation", crowd.operation);
        row.put("few", crowd.few());
        row.put("many", cost.size());
        row.put("in_use", cost.inUse());
        row.put("few_ns", cost.fewNanos());
        row.put("many_ns", cost.manyNanos());
        row.put("ratio", cost.ratio());
        out.printf(
                Locale.ROOT,
                NAMES + "%4d %7d %7d %9.0f %9.0f %7.2f%n",
                row.values().toArray());
        return row;
    }

    private Map<String, Object> report(Footprint peer) {
        out.printf(
                Locale.ROOT,
                "an idle peer: %.1f KiB (heap %.1f, direct and C %.1f, shared %.1f)%n",
                peer.total() / KIB,
                peer.heap() / KIB,
                peer.direct() / KIB,
                peer.shared() / KIB);
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("idle_peer_bytes", peer.total());
        row.put("heap_bytes", peer.heap());
        row.put("direct_bytes", peer.direct());
        row.put("shared_bytes", peer.shared());
        return row;
    }
}
