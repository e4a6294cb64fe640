package org.ofi4j.cli.soak;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One run: it starts the processes, stops and kills those of the clients, and measures the server twice. */
final class Soak {
    /** The heap is touched at the start, so that the resident size changes only with what lies outside it. */
    private static final List<String> SERVER_OPTIONS = List.of(
            "-Xms128m",
            "-Xmx128m",
            "-XX:+AlwaysPreTouch",
            // The default is the heap's size, and the clients' regions need more.
            "-XX:MaxDirectMemorySize=8g",
            // Otherwise a collection may leave garbage in place, which would count as live.
            "-XX:MarkSweepDeadRatio=0");

    private static final List<String> CLIENT_OPTIONS = List.of("-Xmx512m", "-XX:MaxDirectMemorySize=2g");
    private static final int PROCESSES_AT_ONCE = 3;
    private static final int RUN_AFTER_STOP_MILLIS = 100;
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final String target;
    private final int clients;
    private final long seed;
    private final Path folder;
    private final PrintWriter progress;
    private final Report report;

    /** The processes' logs go to the folder. */
    Soak(String target, int clients, long seed, Path folder, PrintWriter progress) {
        this.target = target;
        this.clients = clients;
        this.seed = seed;
        this.folder = folder;
        this.progress = progress;
        report = new Report(target, clients, seed);
    }

    Report run() throws InterruptedException {
        ProcessBuilder command = Child.command(ServerMain.class, folder, true, SERVER_OPTIONS, target);
        try (Child server = start("the server", command, "server.log")) {
            String port = server.answer(PATIENCE);
            command = Child.command(SteadyMain.class, folder, false, CLIENT_OPTIONS, target, port, seed);
            try (Child steady = start("the steady client", command, "steady.log")) {
                steady.answer(PATIENCE);
                server.ask(PATIENCE);
                serve(server, steady, port);
            }
        } catch (IOException e) {
            fault(String.valueOf(e.getMessage()));
        }
        return report;
    }

    private void serve(Child server, Child steady, String port) throws IOException, InterruptedException {
        SplittableRandom random = new SplittableRandom(seed);
        List<Batch> batches = new ArrayList<>();
        int first = 0;
        for (int end : new int[] {clients / 10, clients}) {
            int done = batches.size();
            Batch.plan(batches, target, first, end, random);
            runAll(batches.subList(done, batches.size()), server, steady, port);
            report.measured(Footprint.fromLine(server.ask(PATIENCE)));
            report.waited(Waits.fromLine(steady.ask(PATIENCE)));
            first = end;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The completion service gives them again.
    private void runAll(List<Batch> batches, Child server, Child steady, String port)
            throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(PROCESSES_AT_ONCE);
        try {
            CompletionService<Batch> ended = new ExecutorCompletionService<>(threads);
            for (Batch batch : batches) {
                ended.submit(() -> runOne(batch, port));
            }
            for (int left = batches.size(); left > 0; ) {
                Future<Batch> batch = ended.poll(1, TimeUnit.SECONDS);
                server.requireAlive();
                Waits waits = Waits.fromLine(steady.ask(PATIENCE));
                report.waited(waits);
                if (batch != null) {
                    left--;
                    tell(report.served(batch.get()), batch.get(), waits);
                }
            }
        } catch (ExecutionException e) {
            throw new IOException(e.getCause() instanceof IOException cause ? cause.getMessage() : e.toString(), e);
        } finally {
            threads.shutdownNow();
            threads.awaitTermination(1, TimeUnit.MINUTES);
        }
    }

    private Batch runOne(Batch batch, String port) throws IOException, InterruptedException {
        ProcessBuilder command = Child.command(
                BatchMain.class, folder, false, CLIENT_OPTIONS, batch.target(), port, seed, batch.first(), batch.end());
        String name = "the process of clients " + (batch.first() + 1) + " to " + batch.end();
        try (Child host = start(name, command, "clients.log")) {
            host.answer(PATIENCE);
            if (!batch.stop().isZero()) {
                host.signal("STOP");
                Thread.sleep(batch.stop().toMillis());
            }
            if (batch.continues()) {
                host.signal("CONT");
                Thread.sleep(RUN_AFTER_STOP_MILLIS);
            }
            host.requireAlive();
        }
        return batch;
    }

    private Child start(String name, ProcessBuilder command, String log) throws IOException {
        return new Child(name, command, folder.resolve(log), this::fault);
    }

    /** Writes a line for each tenth of the clients. */
    private void tell(int served, Batch last, Waits waits) {
        if (served * 10L / clients > (served - last.clients()) * 10L / clients) {
            progress.printf(
                    "%d clients in %d s; the steady client's longest wait is %d ms%n",
                    served, report.seconds(), waits.longestMillis());
            progress.flush();
        }
    }

    private void fault(String text) {
        if (report.fault(text)) {
            progress.println("after " + report.seconds() + " s: " + text);
            progress.flush();
        }
    }
}
