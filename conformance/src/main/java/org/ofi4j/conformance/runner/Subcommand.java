package org.ofi4j.conformance.runner;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.report.Escape;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * What the commands share: {@code --help}, status 2 for a {@link UsageException}, and status 1 for whatever else ends a
 * run. Threads: one.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the fields
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    private CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    /** Does the work, and returns the exit status. */
    protected abstract int run() throws IOException, InterruptedException;

    @Override
    public Integer call() throws InterruptedException {
        try {
            return run();
        } catch (UsageException | FabricException | IOException | UncheckedIOException e) {
            say(err(), "ofi4j " + spec.name() + ": " + e.getMessage());
            return e instanceof UsageException ? ExitCode.USAGE : ExitCode.SOFTWARE;
        } finally {
            out().flush();
        }
    }

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    protected final PrintWriter err() {
        return spec.commandLine().getErr();
    }

    /** The long names of the options that the user gave. */
    protected final List<String> givenOptions() {
        return spec.commandLine().getParseResult().matchedOptions().stream()
                .map(OptionSpec::longestName)
                .toList();
    }

    /** Prints a line at once, in a form that is safe for a terminal. */
    public static void say(PrintWriter to, String line) {
        to.println(Escape.printable(line));
        to.flush();
    }
}
