package org.ofi4j.cli.soak;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ofi4j soak}. Threads: one. */
@Command(
        name = "soak",
        description = "Runs a server whose clients come, stall, flood, leave and are killed, beside a steady one.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields
public final class SoakCommand implements Callable<Integer> {
    private static final int FAILED = 1;
    private static final int MIN_CLIENTS = 10;
    private static final int MAX_CLIENTS = 10_000_000;

    @Spec
    CommandSpec command;

    @Option(names = "--on", paramLabel = "TARGET", required = true, description = "The server's target.")
    String target;

    @Option(names = "--clients", paramLabel = "N", description = "How many clients come. Default: 10000.")
    int clients = 10_000;

    @Option(names = "--seed", paramLabel = "N", description = "Chooses what each client does. Default: 0.")
    long seed;

    @Option(names = "--json", paramLabel = "FILE", description = "Writes the figures as JSON.")
    @Nullable
    Path json;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    /** For picocli. */
    public SoakCommand() {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        PrintWriter err = command.commandLine().getErr();
        try {
            checkCall();
        } catch (FabricException | IllegalArgumentException e) {
            err.println("ofi4j soak: " + e.getMessage());
            return ExitCode.USAGE;
        }
        Path folder = Files.createTempDirectory("ofi4j-soak");
        SoakReport report = new Soak(target, clients, seed, folder, err).run();
        report.print(command.commandLine().getOut());
        if (json != null) {
            new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(json.toFile(), report.toJson());
        }
        if (!report.failures().isEmpty()) {
            err.println("the processes' logs are in " + folder);
            return FAILED;
        }
        try (Stream<Path> logs = Files.list(folder)) {
            for (Path log : logs.toList()) {
                Files.delete(log);
            }
        }
        Files.delete(folder);
        return ExitCode.OK;
    }

    private void checkCall() {
        if (clients < MIN_CLIENTS || clients > MAX_CLIENTS) {
            throw new IllegalArgumentException(
                    "--clients must be from " + MIN_CLIENTS + " to " + MAX_CLIENTS + ", not " + clients);
        }
        if (!Files.isReadable(Footprint.STATUS)) {
            throw new IllegalArgumentException("it needs Linux's /proc, where it reads the server's size");
        }
        try (Domain domain = Domain.open(target)) {
            if (domain.capabilities().has(Feature.SIMULATED)) {
                throw new IllegalArgumentException(target + " is simulated in one process; use a java: target");
            }
        }
        if (json != null) {
            try {
                Files.write(json, new byte[0]); // A wrong path should not show only after minutes.
            } catch (IOException e) {
                throw new IllegalArgumentException("cannot write " + json + ": " + e, e);
            }
        }
    }
}
