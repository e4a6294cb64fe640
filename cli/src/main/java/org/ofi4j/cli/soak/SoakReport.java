package org.ofi4j.cli.soak;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/** What a soak has seen, and whether that passes. Threads: any. */
final class SoakReport {
    private static final int MAX_FAULTS = 20;
    private static final int MAX_GROWTH_PERCENT = 10;
    private static final String ROW = "%-22s %19s %19s %8s%n";

    private record Figure(String name, String key, int unit, ToLongFunction<Footprint> of) {}

    private static final Figure MEMORY = new Figure("memory", "memory_bytes", SoakProtocol.KIB, Footprint::memoryBytes);
    private static final Figure DESCRIPTORS = new Figure("descriptors", "descriptors", 1, Footprint::descriptors);
    private static final List<Figure> FIGURES = List.of(
            MEMORY,
            new Figure("  resident size", "resident_bytes", SoakProtocol.KIB, Footprint::residentBytes),
            new Figure("  live heap", "live_heap_bytes", SoakProtocol.KIB, Footprint::liveHeapBytes),
            DESCRIPTORS);

    private final String target;
    private final int clients;
    private final long seed;
    private final long startNanos = System.nanoTime();
    /** After a tenth of the clients, and after the last. */
    private final List<Footprint> footprints = new ArrayList<>();

    private final List<String> faults = new ArrayList<>();
    private long faultCount;
    private ExchangeTimes waits = ExchangeTimes.NONE;
    private int served;
    private int stopped;
    private int killed;

    SoakReport(String target, int clients, long seed) {
        this.target = target;
        this.clients = clients;
        this.seed = seed;
    }

    long seconds() {
        return TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - startNanos);
    }

    /** Counts a batch that has ended, and returns the number of clients so far. */
    synchronized int served(ClientBatch batch) {
        int victims = BatchMain.victims(batch.clients());
        killed += victims;
        stopped += batch.stop().isZero() ? 0 : victims;
        served += batch.clients();
        return served;
    }

    synchronized void measured(Footprint footprint) {
        footprints.add(footprint);
    }

    synchronized void waited(ExchangeTimes soFar) {
        waits = soFar;
    }

    /** Counts a fault, and returns whether it is among the first few, whose texts are kept. */
    synchronized boolean fault(String text) {
        return ++faultCount <= MAX_FAULTS && faults.add(text);
    }

    /** Why the soak fails. It is empty for one that passes. */
    synchronized List<String> failures() {
        List<String> failures = new ArrayList<>(faults);
        if (faultCount > MAX_FAULTS) {
            failures.add((faultCount - MAX_FAULTS) + " more faults");
        }
        if (waits.slow() > 0) {
            failures.add("the steady client waited a second or more in " + waits.slow() + " of its exchanges");
        }
        if (footprints.size() < 2) {
            failures.add("the run ended after " + served + " of " + clients + " clients, before its last measurement");
            return failures;
        }
        for (Figure figure : List.of(MEMORY, DESCRIPTORS)) {
            if (after(figure, 1) * 100 > after(figure, 0) * (100 + MAX_GROWTH_PERCENT)) {
                failures.add("the server's " + figure.name + " grew by more than " + MAX_GROWTH_PERCENT + "%");
            }
        }
        return failures;
    }

    synchronized void print(PrintWriter out) {
        out.printf(
                "soak on %s, seed %d: %d clients in %d s; %d were killed, %d of them after a SIGSTOP%n",
                target, seed, served, seconds(), killed, stopped);
        out.printf(
                "the steady client: %d checked exchanges; the longest took %d ms (%s)%n",
                waits.exchanges(), waits.longestMillis(), waits.longest());
        if (footprints.size() == 2) {
            out.printf(ROW, "the server's", "after client " + clients / 10, "after client " + clients, "change");
            for (Figure figure : FIGURES) {
                double percent = 100.0 * after(figure, 1) / after(figure, 0) - 100;
                out.printf(
                        ROW,
                        figure.name + (figure.unit == 1 ? "" : ", KiB"),
                        after(figure, 0) / figure.unit,
                        after(figure, 1) / figure.unit,
                        String.format(Locale.ROOT, "%+.1f%%", percent));
            }
        }
        List<String> failures = failures();
        failures.forEach(failure -> out.println("FAILED: " + failure));
        if (failures.isEmpty()) {
            out.println("passed");
        }
        out.flush();
    }

    synchronized Map<String, Object> toJson() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("target", target);
        json.put("seed", seed);
        json.put("clients", served);
        json.put("killed", killed);
        json.put("stopped", stopped);
        json.put("seconds", seconds());
        json.put("steady_exchanges", waits.exchanges());
        json.put("steady_slow_exchanges", waits.slow());
        json.put("steady_longest_wait_ms", waits.longestMillis());
        for (Figure figure : FIGURES) {
            json.put(figure.key, footprints.stream().mapToLong(figure.of).toArray());
        }
        json.put("failures", failures());
        json.put("passed", failures().isEmpty());
        return json;
    }

    private long after(Figure figure, int measurement) {
        return figure.of.applyAsLong(footprints.get(measurement));
    }
}
