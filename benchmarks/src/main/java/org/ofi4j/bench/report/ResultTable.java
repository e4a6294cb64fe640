package org.ofi4j.bench.report;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.ofi4j.bench.report.Trial.EndpointShare;

/** Shows each size's measurements, ours first and then each peer's, as lines of a table and as a JSON row. */
public final class ResultTable {
    private final PrintWriter out;
    private final String benchmark;
    private final Map<String, Object> settings;
    private final List<String> peers;
    private final boolean latency;

    /** Prints the heading. */
    public ResultTable(
            PrintWriter out, String benchmark, String where, Map<String, Object> settings, List<String> peers) {
        this.out = out;
        this.benchmark = benchmark;
        this.settings = new TreeMap<>(settings);
        this.peers = peers;
        latency = benchmark.equals("pingpong");
        out.print(benchmark + " on " + where + (latency ? ", one way" : ""));
        this.settings.forEach((name, value) -> {
            if (!value.equals(false)) {
                out.print(", " + name.replace('_', '-') + (value.equals(true) ? "" : " " + value));
            }
        });
        out.printf("%n%16s", "bytes");
        if (latency) {
            out.printf(" %10s %10s %10s", "median us", "p99 us", "p99.9 us");
        }
        out.printf(" %12s %10s %10s", "operations/s", "MB/s", "heap B/op");
        out.println(peers.isEmpty() ? "" : "  our " + (latency ? "latency" : "rate") + " over theirs (range)");
    }

    /** Prints one size's lines, and fills its row. */
    public void add(List<Measurement> measurements, ObjectNode row) {
        Measurement ours = measurements.get(0);
        row.put("benchmark", benchmark).put("size", ours.sizeBytes());
        addFigures(Long.toString(ours.sizeBytes()), ours, row);
        out.println();
        row.put("steady_after_s", ours.steadyAfterNanos() / 1e9);
        settings.forEach(row::putPOJO);
        for (int i = 0; i < ours.trials().get(0).endpoints().size(); i++) {
            addEndpoint(i, ours, row.withArray("per_endpoint").addObject());
        }
        for (int i = 0; i < peers.size(); i++) {
            Measurement theirs = measurements.get(i + 1);
            ObjectNode peer = row.withArray("versus").addObject().put("peer", peers.get(i));
            addFigures(peers.get(i), theirs, peer);
            List<Double> ratios = latency ? ours.timesOver(theirs) : theirs.timesOver(ours);
            add(peer, "ratio", "  %.2f", Measurement.median(ratios, ratio -> ratio));
            add(peer, "ratio_min", " (%.2f", Collections.min(ratios));
            add(peer, "ratio_max", " to %.2f)%n", Collections.max(ratios));
        }
        out.flush();
    }

    private void addFigures(String label, Measurement measurement, ObjectNode row) {
        out.printf("%16s", label);
        add(row, "latency_us", latency ? " %10.2f" : "", measurement.median(Trial::medianNanos) / 1e3);
        if (latency) {
            add(row, "latency_p99_us", " %10.2f", measurement.median(Trial::p99Nanos) / 1e3);
            add(row, "latency_p999_us", " %10.2f", measurement.median(Trial::p999Nanos) / 1e3);
        }
        double perSecond = 1e9 / measurement.median(Trial::meanNanos);
        add(row, "messages_per_s", " %12.0f", perSecond);
        add(row, "mb_per_s", " %10.1f", perSecond * (double) measurement.sizeBytes() / 1e6);
        add(row, "allocated_bytes_per_op", " %10.2f", measurement.median(Trial::allocatedBytes));
    }

    private void addEndpoint(int index, Measurement ours, ObjectNode row) {
        List<EndpointShare> rounds = ours.trials().stream()
                .map(trial -> trial.endpoints().get(index))
                .toList();
        long operations = rounds.stream().mapToLong(EndpointShare::operations).sum();
        long doorbells = rounds.stream().mapToLong(EndpointShare::doorbells).sum();
        long refusals = rounds.stream().mapToLong(EndpointShare::refusals).sum();
        double perSecond = 1e9 / Measurement.median(rounds, EndpointShare::meanNanos);
        double megabytes = perSecond * (double) ours.sizeBytes() / 1e6;
        double batch = (double) operations / (double) doorbells;
        row.put("operations", operations).put("messages_per_s", perSecond).put("mb_per_s", megabytes);
        row.put("posts_per_doorbell", batch).put("refused_posts", refusals);
        if (ours.trials().get(0).endpoints().size() > 1) {
            out.printf(Locale.ROOT, "%16s %12.0f %10.1f", "endpoint " + index, perSecond, megabytes);
            out.printf(Locale.ROOT, "  %.1f posts for a doorbell, %d refused%n", batch, refusals);
        }
    }

    private void add(ObjectNode row, String field, String format, double figure) {
        row.put(field, figure);
        out.printf(Locale.ROOT, format, figure);
    }
}
