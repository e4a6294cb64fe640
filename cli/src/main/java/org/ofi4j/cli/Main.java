package org.ofi4j.cli;

import org.ofi4j.bench.BenchCommand;
import org.ofi4j.cli.soak.SoakCommand;
import org.ofi4j.conformance.diff.DiffCommand;
import org.ofi4j.conformance.runner.ConformanceCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The entry point, which the launcher starts. */
@Command(
        name = "ofi4j",
        description = "AWS's Elastic Fabric Adapter for Java programs, and an emulation to test them without one.",
        subcommands = {
            ConformanceCommand.class,
            DiffCommand.class,
            BenchCommand.class,
            SoakCommand.class,
            InfoCommand.class,
            DoctorCommand.class
        },
        footer = {
            "",
            "Commands of the launcher:",
            "  classpath               Prints the class path for your own program.",
            "  classpath netty         Prints what a program needs beside its own Netty.",
            "  bench netty             Sets the Netty channels beside Netty's epoll.",
            "  classpath spark         Prints the path of the jar for Apache Spark.",
            "  install                 Puts the jars in your local Maven repository.",
            "  soft-run -- PROGRAM...  Runs any libfabric program on the soft device.",
            "  test                    Installs what is missing, then runs every check.",
            "  test --long [NAME...]   Runs the long forms of the reliability tests.",
            "  test --spark [NAME...]  Runs the Spark shuffle on local clusters.",
            "  bench spark             Times that shuffle beside Spark's own.",
            "  test --releases [V...]  Runs the rules on each release of libfabric.",
            "  test --netty            Runs Netty's and gRPC's own tests on the channels.",
            "",
            "Exit code 0: all is well, known deviations included. 1: a check failed.",
            "2: a wrong call, or a named target is unavailable."
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    private Main() {}

    /** Runs a command and exits with its code. */
    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Main()).setExpandAtFiles(false);
    }
}
