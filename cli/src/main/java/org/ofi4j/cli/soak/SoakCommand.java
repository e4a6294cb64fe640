package org.ofi4j.cli.soak;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.conformance.runner.Subcommand;
import org.ofi4j.conformance.runner.UsageException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code ofi4j soak}. Threads: one. */
@Command(
        name = "soak",
        description = "Runs a server whose clients come, stall, flood, leave and are killed, beside a steady one.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields
public final class SoakCommand extends Subcommand {
    private static final int MIN_CLIENTS = 10;
    private static final int MAX_CLIENTS = 10_000_000;

    @Option(names = "--on", paramLabel = "TARGET", required = true, description = "The server's target.")
    String target;

    @Option(names = "--clients", paramLabel = "N", description = "How many clients come. Default: 10000.")
    int clients = 10_000;

    @Option(names = "--seed", paramLabel = "N", description = "Chooses what each client does. Default: 0.")
    long seed;

    @Option(names = "--json", paramLabel = "FILE", description = "Writes the figures as JSON.")
    @Nullable
    Path json;

    @Override
    protected int run() throws IOException, InterruptedException {
        checkCall();
        Path folder = Files.createTempDirectory("ofi4j-soak");
        SoakReport report = new Soak(target, clients, seed, folder, err()).run();
        report.print(out());
        if (json != null) {
            new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(json.toFile(), report.toJson());
        }
        if (!report.failures().isEmpty()) {
            say(err(), "the processes' logs are in " + folder);
            return ExitCode.SOFTWARE;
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
        UsageException.unless(
                clients >= MIN_CLIENTS && clients <= MAX_CLIENTS,
                "--clients must be from " + MIN_CLIENTS + " to " + MAX_CLIENTS + ", not " + clients);
        UsageException.unless(
                Files.isReadable(Footprint.STATUS), "it needs Linux's /proc, where it reads the server's size");
        try (Domain domain = UsageException.ifRefused(() -> Domain.open(target))) {
            boolean simulated = domain.capabilities().has(Feature.SIMULATED);
            UsageException.unless(!simulated, target + " is simulated in one process; use a java: target");
        }
        if (json != null) {
            try {
                Files.write(json, new byte[0]); // A wrong path should not show only after minutes.
            } catch (IOException e) {
                throw new UsageException("cannot write " + json + ": " + e, e);
            }
        }
    }
}
