package org.ofi4j.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Shows results as a table, and writes them as JSON. */
final class Report {
    private Report() {}

    static void printHeading(PrintWriter out, String target, @Nullable String versus) {
        out.println("ping-pong on " + target + (versus == null ? "" : ", versus " + versus + " from C") + ", one way");
        out.printf("%10s %11s %11s %11s %10s %10s", "bytes", "median us", "p99 us", "messages/s", "MB/s", "heap B/op");
        out.println(versus == null ? "" : String.format(" %11s  %s", "C median us", "ratio (range)"));
    }

    static void printRow(PrintWriter out, Result result) {
        out.printf(
                Locale.ROOT,
                "%10d %11.2f %11.2f %11.0f %10.1f %10.2f",
                result.size(),
                result.latencyMicros(),
                result.p99Micros(),
                result.messagesPerSecond(),
                result.megabytesPerSecond(),
                result.allocatedBytes());
        if (!result.theirs().isEmpty()) {
            DoubleSummaryStatistics ratios = result.ratios().summaryStatistics();
            out.printf(
                    Locale.ROOT,
                    " %11.2f  %.2f (%.2f to %.2f)",
                    result.theirLatencyMicros(),
                    result.ratio(),
                    ratios.getMin(),
                    ratios.getMax());
        }
        out.println();
    }

    static void writeJson(Path file, String target, @Nullable String versus, List<Result> results) throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        ObjectNode document = mapper.createObjectNode();
        ArrayNode rows = document.putArray("results");
        for (Result result : results) {
            ObjectNode row = rows.addObject()
                    .put("target", target)
                    .put("size", result.size())
                    .put("latency_us", result.latencyMicros())
                    .put("latency_p99_us", result.p99Micros())
                    .put("messages_per_s", result.messagesPerSecond())
                    .put("mb_per_s", result.megabytesPerSecond())
                    .put("allocated_bytes_per_op", result.allocatedBytes());
            if (versus != null) {
                row.put("versus", versus)
                        .put("versus_latency_us", result.theirLatencyMicros())
                        .put("ratio", result.ratio());
            }
        }
        mapper.writerWithDefaultPrettyPrinter().writeValue(file.toFile(), document);
    }
}
