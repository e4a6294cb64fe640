package org.ofi4j.cli.soak;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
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
import org.ofi4j.conformance.runner.Subcommand;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ChildProcess;

/** One run: it starts the processes, stops and kills those of the clients, and measures the server twice. */
record Soak(String target, int clients, long seed, Path folder, PrintWriter progress, SoakReport report) {
    /** The heap is touched at the start, so that the resident size changes only with what lies outside it. */
    private static final String[] SERVER_OPTIONS = {
        "-Xms128m",
        "-Xmx128m",
        "-XX:+AlwaysPreTouch",
        // The default is the heap's size, and the clients' regions need more.
        "-XX:MaxDirectMemorySize=8g",
        // Otherwise a collection may leave garbage in place, which would count as live.
        "-XX:MarkSweepDeadRatio=0"
    };

    private static final String[] CLIENT_OPTIONS = {"-Xmx512m", "-XX:MaxDirectMemorySize=2g"};
    /** Begins a line on which a child tells of something that fails the soak. */
    private static final String FAULT = "soak fault: ";

    private static final int PROCESSES_AT_ONCE = 3;
    private static final int RUN_AFTER_STOP_MILLIS = 100;
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    /** The processes' logs go to the folder. */
    Soak(String target, int clients, long seed, Path folder, PrintWriter progress) {
        this(target, clients, seed, folder, progress, new SoakReport(target, clients, seed));
    }

    /** In a child, tells of something that fails the soak, which goes on. */
    static void reportFault(String text) {
        System.err.println(FAULT + text.replace('\n', ' '));
    }

    SoakReport run() throws InterruptedException {
        ChildCommand command = ChildCommand.java(ServerMain.class, target).tuning(Tuning.LONG_LIVED);
        try (ChildProcess server = start("the server", command.options(SERVER_OPTIONS), "server.log")) {
            String port = server.receive(TIMEOUT).field(0);
            command = ChildCommand.java(SteadyMain.class, target, port, seed).options(CLIENT_OPTIONS);
            try (ChildProcess steady = start("the steady client", command, "steady.log")) {
                steady.receive(TIMEOUT);
                ask(server);
                serve(server, steady, port);
            }
        } catch (ChildException | UncheckedIOException | IllegalStateException e) {
            fault(String.valueOf(e.getMessage()).lines().findFirst().orElseThrow());
        }
        return report;
    }

    private void serve(ChildProcess server, ChildProcess steady, String port) throws InterruptedException {
        SplittableRandom random = new SplittableRandom(seed);
        List<ClientBatch> batches = new ArrayList<>();
        int first = 0;
        for (int end : new int[] {clients / 10, clients}) {
            int done = batches.size();
            ClientBatch.plan(batches, target, first, end, random);
            runAll(batches.subList(done, batches.size()), server, steady, port);
            report.measured(ask(server).field(0, Footprint.class));
            report.waited(ask(steady).field(0, ExchangeTimes.class));
            first = end;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The completion service gives them again.
    private void runAll(List<ClientBatch> batches, ChildProcess server, ChildProcess steady, String port)
            throws InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(PROCESSES_AT_ONCE);
        try {
            CompletionService<ClientBatch> ended = new ExecutorCompletionService<>(threads);
            for (ClientBatch batch : batches) {
                ended.submit(() -> runOne(batch, port));
            }
            for (int left = batches.size(); left > 0; ) {
                Future<ClientBatch> batch = ended.poll(1, TimeUnit.SECONDS);
                server.requireAlive();
                ExchangeTimes waits = ask(steady).field(0, ExchangeTimes.class);
                report.waited(waits);
                if (batch != null) {
                    left--;
                    tell(report.served(batch.get()), batch.get(), waits);
                }
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof ChildException lost ? lost : new IllegalStateException(e);
        } finally {
            threads.shutdownNow();
            threads.awaitTermination(1, TimeUnit.MINUTES);
        }
    }

    private ClientBatch runOne(ClientBatch batch, String port) throws InterruptedException {
        ChildCommand command = ChildCommand.java(
                        BatchMain.class, batch.target(), port, seed, batch.first(), batch.end())
                .options(CLIENT_OPTIONS);
        String name = "the process of clients " + (batch.first() + 1) + " to " + batch.end();
        try (ChildProcess host = start(name, command, "clients.log")) {
            host.receive(TIMEOUT);
            if (!batch.stop().isZero()) {
                host.suspend();
                Thread.sleep(batch.stop().toMillis());
            }
            if (batch.continues()) {
                host.resume();
                Thread.sleep(RUN_AFTER_STOP_MILLIS);
            }
            host.requireAlive();
        }
        return batch;
    }

    private static ChildMessage ask(ChildProcess child) {
        child.send("ask");
        return child.receive(TIMEOUT);
    }

    private ChildProcess start(String name, ChildCommand command, String log) {
        command.keepCrashLogIn(folder).onErrorLine(line -> {
            if (line.startsWith(FAULT)) {
                fault(line.substring(FAULT.length()));
            }
            try {
                Files.writeString(
                        folder.resolve(log), line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            } catch (IOException e) {
                fault("cannot write " + log + ": " + e);
            }
        });
        return command.name(name).start();
    }

    /** Writes a line for each tenth of the clients. */
    private void tell(int served, ClientBatch last, ExchangeTimes waits) {
        if (served * 10L / clients > (served - last.clients()) * 10L / clients) {
            progress.printf(
                    "%d clients in %d s; the steady client's longest wait is %d ms%n",
                    served, report.seconds(), waits.longestMillis());
            progress.flush();
        }
    }

    private void fault(String text) {
        if (report.fault(text)) {
            Subcommand.say(progress, "after " + report.seconds() + " s: " + text);
        }
    }
}
