package org.ofi4j.bench.netty;

import io.netty.channel.epoll.Epoll;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs each workload on epoll and on the targets in alternating rounds, and prints the medians. Threads: one. */
@Command(
        name = "ofi4j bench netty",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description = "Sets ofi4j's channels beside Netty's epoll transport on loopback.")
public final class NettyCommand implements Callable<Integer> {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final double WARM_UP_STEP_SECONDS = 2;
    private static final int MAX_WARM_UP_STEPS = 30;
    /** A pair's compilers are quiet if they work for less than this during a step. */
    private static final long QUIET_COMPILER_MILLIS = 100;

    private static final String ROW = "%-14s %-32s %-5s %8s %8s %6s  %s%n";

    @Option(names = "--on", description = "A target. It may be repeated.")
    private List<String> targets =
            new ArrayList<>(List.of("java:efa,link=shm,reorder=off", "java:efa,link=tcp,reorder=off"));

    @Option(names = "--workloads", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}.")
    private List<Workload> workloads = new ArrayList<>(List.of(Workload.values()));

    @Option(names = "--rounds", description = "How many measurements each figure is the median of.")
    private int rounds = 7;

    @Option(names = "--seconds", description = "The length of a measurement.")
    private double seconds = 1.5;

    @Option(names = "--warm-up", description = "How many seconds each pair of processes runs before the first.")
    private double warmUpSeconds = 4;

    @Option(names = "--fixed-warm-up", description = "Ends the warm-up on time, even if the JIT still compiles.")
    private boolean fixedWarmUp;

    @Option(names = "--pin", description = "Keeps each server on core 0, and each client on core 1.")
    private boolean pinned;

    private record Pair(ChildProcess server, ChildProcess client) {
        long compiledMillis() {
            server.send(Party.COMPILED);
            client.send(Party.COMPILED);
            return Long.parseLong(server.receive(PATIENCE).field(0))
                    + Long.parseLong(client.receive(PATIENCE).field(0));
        }
    }

    private NettyCommand() {}

    /** Exits with 2 after a wrong call, or if epoll or a target is unavailable. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new NettyCommand()).execute(arguments));
    }

    @Override
    public Integer call() {
        try {
            if (rounds < 1 || !(seconds > 0) || !(warmUpSeconds >= 0)) {
                throw new IllegalArgumentException("--rounds and --seconds must be positive, and --warm-up at least 0");
            }
            Epoll.ensureAvailability();
            targets.forEach(target -> Domain.open(target).close());
        } catch (FabricException | IllegalArgumentException | UnsatisfiedLinkError e) {
            System.err.println("ofi4j: " + e.getMessage());
            return 2;
        }
        System.out.printf(ROW, "workload", "target", "unit", "ours", "epoll", "ratio", "least and most");
        workloads.forEach(this::compare);
        return 0;
    }

    private void compare(Workload workload) {
        List<ChildProcess> processes = new ArrayList<>();
        try {
            List<Pair> pairs = Stream.concat(Stream.of(Transport.EPOLL), targets.stream())
                    .map(transport -> startPair(transport, workload, processes))
                    .toList();
            pairs.forEach(this::warmUp);
            double[][] figures = new double[pairs.size()][rounds];
            for (int round = 0; round < rounds; round++) {
                for (int i = 0; i < pairs.size(); i++) {
                    figures[i][round] = measure(pairs.get(i).client, seconds);
                }
            }
            for (int i = 1; i < pairs.size(); i++) {
                print(workload, targets.get(i - 1), figures[i], figures[0]);
            }
        } finally {
            processes.forEach(ChildProcess::close);
        }
    }

    private void warmUp(Pair pair) {
        measure(pair.client, warmUpSeconds);
        for (int step = 0; !fixedWarmUp && step < MAX_WARM_UP_STEPS; step++) {
            long beforeMillis = pair.compiledMillis();
            measure(pair.client, WARM_UP_STEP_SECONDS);
            if (pair.compiledMillis() - beforeMillis < QUIET_COMPILER_MILLIS) {
                return;
            }
        }
    }

    private Pair startPair(String transport, Workload workload, List<ChildProcess> started) {
        ChildProcess server = start(transport, workload, 0);
        started.add(server);
        ChildProcess client = start(transport, workload, 1);
        started.add(client);
        server.send(Party.SERVE);
        client.send(Party.CONNECT, server.receive(PATIENCE).field(0));
        return new Pair(server, client);
    }

    private ChildProcess start(String transport, Workload workload, int core) {
        return ChildCommand.java(Party.class, transport, workload.name())
                .prefix(pinned ? List.of("taskset", "-c", Integer.toString(core)) : List.of())
                .tuning(ChildCommand.Tuning.LONG_LIVED)
                .options("-Dio.netty.leakDetection.level=disabled")
                .start();
    }

    private static double measure(ChildProcess client, double forSeconds) {
        long nanos = (long) (forSeconds * 1e9);
        client.send(Party.RUN, nanos);
        return Double.parseDouble(client.receive(PATIENCE.plusNanos(nanos)).field(0));
    }

    private void print(Workload workload, String target, double[] ours, double[] epoll) {
        double[] ratios = IntStream.range(0, rounds)
                .mapToDouble(i -> ours[i] / epoll[i])
                .sorted()
                .toArray();
        System.out.printf(
                ROW,
                workload,
                target,
                workload.isLatency ? "us" : "GB/s",
                text(median(ours)),
                text(median(epoll)),
                text(median(ratios)),
                text(ratios[0]) + " to " + text(ratios[rounds - 1]));
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    private static String text(double value) {
        return String.format(Locale.ROOT, "%.2f", value);
    }
}
