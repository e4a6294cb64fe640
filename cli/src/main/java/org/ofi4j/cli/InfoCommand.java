package org.ofi4j.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.ofi4j.Adapter;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.Limit;
import org.ofi4j.conformance.runner.OffByDefault;
import org.ofi4j.conformance.runner.Subcommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code ofi4j info}. */
@Command(name = "info", description = "Shows what each target can do, or why it is unavailable.")
final class InfoCommand extends Subcommand {

    @Option(names = "--on", paramLabel = "TARGET", description = "A target to show. Default: all of them.")
    List<String> named = new ArrayList<>();

    @Override
    protected int run() {
        PrintWriter out = out();
        boolean allAvailable = true;
        for (String target : named.isEmpty() ? everyTarget() : named) {
            try (Domain domain = Domain.open(target)) {
                describe(out, target, domain.capabilities());
            } catch (FabricException e) {
                String cause = String.valueOf(e.getMessage());
                out.println(cause.contains(" is unavailable") ? cause : target + " is unavailable: " + cause);
                allAvailable = false;
            } catch (IllegalArgumentException e) {
                err().println("ofi4j: " + e.getMessage());
                allAvailable = false;
            }
        }
        return allAvailable || named.isEmpty() ? ExitCode.OK : ExitCode.USAGE;
    }

    /** One that is off by default comes twice: to say why, and with what it offers once it is asked for. */
    private static List<String> everyTarget() {
        return Domain.targets().stream()
                .flatMap(target -> Stream.of(target, OffByDefault.enabled(target)))
                .distinct()
                .toList();
    }

    private static void describe(PrintWriter out, String target, Capabilities capabilities) {
        out.println(target + ": " + capabilities);
        out.println("  devices: " + joined(Domain.adapters(target).stream().map(Adapter::toString)));
        out.println("  features: " + joined(capabilities.features().stream().map(InfoCommand::words)));
        out.println("  limits: " + joined(Arrays.stream(Limit.values()).map(limit -> limit(capabilities, limit))));
        if (!capabilities.isTested()) {
            out.println("  untested: ofi4j's tests have not run on this release, so it keeps every guard");
        }
        if (!capabilities.quirks().isEmpty()) {
            out.println("  quirks: " + String.join(", ", capabilities.quirks()));
        }
        capabilities.guards().forEach(guard -> out.println("  guard: " + guard.description()));
    }

    private static String limit(Capabilities capabilities, Limit limit) {
        long value = capabilities.limit(limit);
        return words(limit) + " " + (value == Long.MAX_VALUE ? "unlimited" : value);
    }

    private static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static String joined(Stream<String> items) {
        return items.collect(Collectors.joining(", "));
    }
}
