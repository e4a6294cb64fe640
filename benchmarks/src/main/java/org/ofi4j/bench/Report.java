package org.ofi4j.bench;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/** Shows one size's results, ours first and then each peer's, as lines of a table and as a JSON row. */
final class Report {
    private final String benchmark;
    private final Map<String, Object> settings;
    private final List<String> peers;
    private final boolean latency;

    Report(String benchmark, Map<String, Object> settings, List<String> peers) {
        this.benchmark = benchmark;
        this.settings = new TreeMap<>(settings);
        this.peers = peers;
        latency = benchmark.equals(PingPongCommand.NAME);
    }

    void printHeading(PrintWriter out, String target) {
        out.println(benchmark + " on " + target + (latency ? ", one way" : "")
                + settings.entrySet().stream()
                        .filter(setting -> !setting.getValue().equals(false))
                        .map(setting -> ", " + setting.getKey().replace('_', '-')
                                + (setting.getValue().equals(true) ? "" : " " + setting.getValue()))
                        .collect(Collectors.joining()));
        out.printf("%16s", "bytes");
        if (latency) {
            out.printf(" %10s %10s %10s", "median us", "p99 us", "p99.9 us");
        }
        out.printf(" %12s %10s %10s", "operations/s", "MB/s", "heap B/op");
        out.println(peers.isEmpty() ? "" : "  our " + (latency ? "latency" : "rate") + " over theirs (range)");
    }

    void printRow(PrintWriter out, List<Result> results) {
        Result ours = results.get(0);
        out.println(line(Long.toString(ours.size()), ours));
        List<Map<String, Object>> shares = shares(ours);
        for (int i = 0; shares.size() > 1 && i < shares.size(); i++) {
            Map<String, Object> share = shares.get(i);
            out.printf(
                    Locale.ROOT,
                    "%16s %12.0f %10.1f  %.1f posts for a doorbell, %d refused%n",
                    "endpoint " + i,
                    (Double) share.get("messages_per_s"),
                    (Double) share.get("mb_per_s"),
                    (Double) share.get("posts_per_doorbell"),
                    (Long) share.get("refused_posts"));
        }
        for (int i = 0; i < peers.size(); i++) {
            Result theirs = results.get(i + 1);
            var range = ratios(ours, theirs).summaryStatistics();
            out.printf(
                    Locale.ROOT,
                    "%s  %.2f (%.2f to %.2f)%n",
                    line(peers.get(i), theirs),
                    Result.medianOf(ratios(ours, theirs)),
                    range.getMin(),
                    range.getMax());
        }
        out.flush();
    }

    private String line(String label, Result result) {
        String percentiles = String.format(
                Locale.ROOT,
                " %10.2f %10.2f %10.2f",
                result.micros(Trial::medianNanos),
                result.micros(Trial::p99Nanos),
                result.micros(Trial::p999Nanos));
        return String.format(
                Locale.ROOT,
                "%16s%s %12.0f %10.1f %10.2f",
                label,
                latency ? percentiles : "",
                result.perSecond(Trial::meanNanos),
                result.megabytesPerSecond(Trial::meanNanos),
                result.median(Trial::allocatedBytes));
    }

    private DoubleStream ratios(Result ours, Result theirs) {
        return latency ? ours.timesOver(theirs) : theirs.timesOver(ours);
    }

    Map<String, Object> fields(List<Result> results) {
        Result ours = results.get(0);
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("benchmark", benchmark);
        row.put("size", ours.size());
        row.putAll(figures(ours));
        row.putAll(settings);
        if (!shares(ours).isEmpty()) {
            row.put("per_endpoint", shares(ours));
        }
        List<Map<String, Object>> versus = new ArrayList<>();
        for (int i = 0; i < peers.size(); i++) {
            Result theirs = results.get(i + 1);
            Map<String, Object> peer = new LinkedHashMap<>(Map.of("peer", peers.get(i)));
            peer.putAll(figures(theirs));
            peer.put("ratio", Result.medianOf(ratios(ours, theirs)));
            peer.put("ratio_min", ratios(ours, theirs).min().orElseThrow());
            peer.put("ratio_max", ratios(ours, theirs).max().orElseThrow());
            versus.add(peer);
        }
        if (!versus.isEmpty()) {
            row.put("versus", versus);
        }
        return row;
    }

    private Map<String, Object> figures(Result result) {
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("latency_us", result.micros(Trial::medianNanos));
        if (latency) {
            figures.put("latency_p99_us", result.micros(Trial::p99Nanos));
            figures.put("latency_p999_us", result.micros(Trial::p999Nanos));
        }
        figures.put("messages_per_s", result.perSecond(Trial::meanNanos));
        figures.put("mb_per_s", result.megabytesPerSecond(Trial::meanNanos));
        figures.put("allocated_bytes_per_op", result.median(Trial::allocatedBytes));
        return figures;
    }

    private static List<Map<String, Object>> shares(Result result) {
        List<Map<String, Object>> shares = new ArrayList<>();
        for (int i = 0; i < result.trials().get(0).endpoints().size(); i++) {
            int index = i;
            List<Trial.Share> rounds = result.trials().stream()
                    .map(trial -> trial.endpoints().get(index))
                    .toList();
            long operations = rounds.stream().mapToLong(Trial.Share::operations).sum();
            long doorbells = rounds.stream().mapToLong(Trial.Share::doorbells).sum();
            ToDoubleFunction<Trial> nanos =
                    trial -> trial.endpoints().get(index).meanNanos();
            Map<String, Object> share = new LinkedHashMap<>();
            share.put("operations", operations);
            share.put("messages_per_s", result.perSecond(nanos));
            share.put("mb_per_s", result.megabytesPerSecond(nanos));
            share.put("posts_per_doorbell", (double) operations / (double) doorbells);
            share.put(
                    "refused_posts",
                    rounds.stream().mapToLong(Trial.Share::refusals).sum());
            shares.add(share);
        }
        return shares;
    }
}
