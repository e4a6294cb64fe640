package org.ofi4j.bench;

import org.ofi4j.bench.abort.AbortCommand;
import org.ofi4j.bench.goals.PeersCommand;
import org.ofi4j.bench.growth.GrowthCommand;
import org.ofi4j.bench.growth.ThreadsCommand;
import org.ofi4j.bench.transfer.TransferCommand;
import org.ofi4j.bench.workload.MessengerCommand;
import org.ofi4j.bench.workload.PingPongCommand;
import org.ofi4j.bench.workload.RateCommand;
import org.ofi4j.bench.workload.RmaCommand;
import org.ofi4j.harness.ParentProcess;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code ofi4j bench}: one subcommand for each benchmark. Threads: one. */
@Command(
        name = "bench",
        description = "Measures the speed of a target.",
        subcommands = {
            PingPongCommand.class,
            RateCommand.class,
            RmaCommand.class,
            AbortCommand.class,
            GrowthCommand.class,
            ThreadsCommand.class,
            MessengerCommand.class,
            TransferCommand.class,
            PeersCommand.class
        })
public final class BenchCommand {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    /** Runs one benchmark in a child JVM, as {@code peers} needs. */
    public static void main(String[] arguments) {
        ParentProcess.watch();
        System.exit(new CommandLine(new BenchCommand()).execute(arguments));
    }
}
