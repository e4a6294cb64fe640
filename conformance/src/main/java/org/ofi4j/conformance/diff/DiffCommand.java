package org.ofi4j.conformance.diff;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.runner.UsageException;
import org.ofi4j.harness.ChildCommand.Tuning;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code ofi4j diff}. Threads: one. */
@Command(
        name = "diff",
        description = "Runs seeded scenarios on two targets, and shrinks and saves each difference.",
        sortOptions = false,
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {
            "0:no difference, or only known ones",
            "1:a difference, a crash or a hang, even if it does not repeat",
            "2:a wrong call or file, or a target is unavailable"
        })
@SuppressWarnings("NullAway.Init")
public final class DiffCommand implements Callable<Integer> {
    private static final int DEFAULT_CASES = 200;
    private static final int MIN_TIMEOUT_SECONDS = 5;

    /** From so many scenarios, the optimising compiler saves more time than it takes. */
    private static final int LONG_RUN_CASES = 5000;

    @Spec
    private CommandSpec spec;

    @Option(names = "--on", paramLabel = "TARGET", description = "One of the two targets. Give it twice.")
    private List<String> on = new ArrayList<>();

    @Option(names = "--seed", paramLabel = "N", description = "The first scenario's seed. The default is 0.")
    private long seed;

    @Option(names = "--cases", paramLabel = "N", description = "How many scenarios. The default is 200.")
    private int cases = DEFAULT_CASES;

    @Option(names = "--replay", paramLabel = "FILE", description = "Run this scenario, and show both outcomes.")
    private @Nullable Path replay;

    @Option(names = "--save", paramLabel = "FOLDER", description = "Where differences go. The default is ofi4j-diff.")
    private Path folder = Path.of("ofi4j-diff");

    @Option(names = "--findings", paramLabel = "N", description = "Stop after so many differences. The default is 10.")
    private int findings = 10;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "When a target has hung. The default is 20.")
    private int timeout = 20;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    /** For picocli. */
    public DiffCommand() {}

    /** Runs the command by itself, and exits with its status. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new DiffCommand()).setExpandAtFiles(false).execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        PrintWriter errors = spec.commandLine().getErr();
        try {
            check();
            return compare(replay == null ? null : read(replay)) ? 0 : 1;
        } catch (UsageException | UncheckedIOException e) {
            errors.println("ofi4j diff: " + e.getMessage());
        } catch (BadScenario e) {
            errors.println("ofi4j diff: " + replay + ", " + e.getMessage());
        } finally {
            spec.commandLine().getOut().flush();
            errors.flush();
        }
        return CommandLine.ExitCode.USAGE;
    }

    private void check() {
        if (on.size() != 2) {
            throw new UsageException("name two targets, as in --on java:efa --on soft:efa");
        }
        if (cases < 1 || findings < 1) {
            throw new UsageException((cases < 1 ? "--cases" : "--findings") + " must be at least 1");
        }
        if (timeout < MIN_TIMEOUT_SECONDS) {
            throw new UsageException("--timeout must be at least " + MIN_TIMEOUT_SECONDS + " seconds");
        }
        for (String option : List.of("--seed", "--cases", "--save", "--findings")) {
            if (replay != null && spec.commandLine().getParseResult().hasMatchedOption(option)) {
                throw new UsageException(option + " does not go with --replay, which runs one file");
            }
        }
    }

    private static Scenario read(Path file) {
        try {
            return ScenarioReader.read(file);
        } catch (IOException e) {
            String cause = e instanceof NoSuchFileException
                    ? "there is no such file"
                    : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
            throw new UsageException("cannot read " + file + ": " + cause, e);
        }
    }

    private boolean compare(@Nullable Scenario scenario) throws InterruptedException {
        PrintWriter out = spec.commandLine().getOut();
        Tuning tuning = cases >= LONG_RUN_CASES ? Tuning.LONG_LIVED : Tuning.SHORT_LIVED;
        try (WorkerTarget a = new WorkerTarget(on.get(0), Duration.ofSeconds(timeout), tuning);
                WorkerTarget b = new WorkerTarget(on.get(1), Duration.ofSeconds(timeout), tuning)) {
            a.awaitOpen();
            b.awaitOpen();
            Differ differ = new Differ(a, b);
            Plan plan = scenario == null ? null : Planner.plan(scenario, differ.supported);
            out.println(a.target() + " (" + a.version() + ") against " + b.target() + " (" + b.version() + ")");
            out.flush();
            Search search = new Search(differ, KnownDifference.all(), out, folder);
            return plan != null
                    ? search.replay(plan)
                    : search.run(seed, cases, findings, spec.commandLine().getErr());
        }
    }
}
