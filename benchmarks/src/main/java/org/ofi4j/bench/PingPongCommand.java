package org.ofi4j.bench;

import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Limit;
import org.ofi4j.spi.Target;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ofi4j bench pingpong}. */
@Command(name = "pingpong", sortOptions = false, description = "Measures the one-way latency of a message.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields
final class PingPongCommand implements Callable<Integer> {
    private static final int FEWEST_ROUNDS = 5;
    private static final int MOST_ROUNDS = 1000;
    private static final double MOST_SECONDS = 60;

    @Spec
    CommandSpec command;

    @Option(names = "--on", required = true, paramLabel = "TARGET", description = "The target, such as java:efa.")
    String target;

    @Option(
            names = "--size",
            split = ",",
            defaultValue = "64",
            converter = Arguments.Size.class,
            paramLabel = "BYTES",
            description = "Message sizes up to 1G, such as 64,8K,1M. Default: 64.")
    List<Long> sizes;

    @Option(names = "--json", paramLabel = "FILE", description = "Also writes the results there.")
    @Nullable
    Path json;

    @Option(
            names = "--versus",
            paramLabel = "PROVIDER",
            description = "Alternates with a C program on tcp, shm, efa, efa-direct, soft:efa or soft:efa-direct.")
    @Nullable
    String versus;

    @Option(names = "--rounds", paramLabel = "N", description = "Rounds for each size, at least 5. Default: 5.")
    int rounds = FEWEST_ROUNDS;

    @Option(names = "--seconds", paramLabel = "S", description = "The length of a round. Default: 0.5.")
    double seconds = 0.5;

    @Option(
            names = "--listen",
            paramLabel = "PORT",
            description = "Serves the second party for one run from elsewhere.")
    @Nullable
    Integer listen;

    @Option(
            names = "--address",
            paramLabel = "IPV4",
            description = "Where to listen. Default: the target's bind=, else loopback.")
    @Nullable
    String address;

    @Option(
            names = "--connect",
            converter = Arguments.Connect.class,
            paramLabel = "HOST:PORT",
            description = "Meets a second party there, instead of starting one.")
    @Nullable
    InetSocketAddress connect;

    @Override
    public Integer call() {
        try {
            checkOptions();
            try (Domain domain = Domain.open(target)) {
                if (listen != null) {
                    serve(domain, listen);
                } else {
                    measure(domain);
                }
            }
            return ExitCode.OK;
        } catch (IllegalArgumentException e) {
            return report(e, ExitCode.USAGE);
        } catch (FabricException e) {
            return report(e, e.code() == ErrorCode.ENODATA ? ExitCode.USAGE : ExitCode.SOFTWARE);
        } catch (IOException e) {
            return report(e, ExitCode.SOFTWARE);
        }
    }

    private int report(Exception failure, int code) {
        command.commandLine().getErr().println("ofi4j: " + failure.getMessage());
        return code;
    }

    private void checkOptions() {
        require(rounds >= FEWEST_ROUNDS && rounds <= MOST_ROUNDS, "--rounds must be from 5 to 1000, not " + rounds);
        require(seconds > 0 && seconds <= MOST_SECONDS, "--seconds must be above 0 and at most 60, not " + seconds);
        require(listen == null || connect == null, "give --listen on one host and --connect on the other, not both");
        require(
                listen == null || (listen >= 0 && listen <= Arguments.LARGEST_PORT),
                "--listen takes a port from 0 to 65535, not " + listen);
        require(address == null || listen != null, "--address belongs to --listen");
        require(listen == null || json == null, "--json belongs to the side that has --connect");
        require(versus == null || (listen == null && connect == null), "--versus runs on one host only");
        if (json != null) {
            Path folder = json.toAbsolutePath().getParent();
            require(
                    folder != null && Files.isDirectory(folder) && !Files.isDirectory(json),
                    "--json needs a file in an existing folder, not " + json);
        }
    }

    private static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalArgumentException(complaint);
        }
    }

    private void serve(Domain domain, int port) throws IOException {
        Target binding =
                Target.parse(address == null ? target : Target.parse(target).name() + ",bind=" + address);
        try (Control control = Control.await(
                new InetSocketAddress(binding.bind(), port),
                command.commandLine().getOut())) {
            Echo.serve(domain, control);
        }
    }

    private void measure(Domain domain) throws IOException {
        long limit = domain.capabilities().limit(Limit.MESSAGE_SIZE);
        for (long size : sizes) {
            require(size <= limit, target + " sends at most " + limit + " bytes in a message, not " + size);
        }
        PrintWriter out = command.commandLine().getOut();
        Schedule schedule = new Schedule(rounds, Duration.ofNanos((long) (seconds * 1e9)));
        List<Result> results = new ArrayList<>();
        try (Contestant theirs = versus == null ? null : NativePingPong.start(versus);
                Control control = connect == null ? Control.spawn(Echo.class, target) : Control.connect(connect)) {
            Contestant ours = new JavaPingPong(domain, control);
            Report.printHeading(out, target, versus);
            for (long size : sizes) {
                Result result = schedule.run(size, ours, theirs);
                Report.printRow(out, result);
                results.add(result);
            }
            ours.close();
        }
        if (json != null) {
            Report.writeJson(json, target, versus, results);
        }
    }
}
