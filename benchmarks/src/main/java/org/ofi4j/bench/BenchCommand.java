package org.ofi4j.bench;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code ofi4j bench}: one subcommand for each benchmark. Threads: one. */
@Command(
        name = "bench",
        description = "Measures a target between two processes.",
        subcommands = {
            PingPongCommand.class,
            RateCommand.class,
            RmaCommand.class,
            AbortCommand.class,
            GrowthCommand.class,
            MessengerCommand.class,
            PeersCommand.class
        })
public final class BenchCommand {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;
}
