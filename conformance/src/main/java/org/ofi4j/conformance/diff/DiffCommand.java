package org.ofi4j.conformance.diff;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.runner.Subcommand;
import org.ofi4j.conformance.runner.UsageException;
import org.ofi4j.harness.ChildCommand.Tuning;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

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
public final class DiffCommand extends Subcommand {
    private static final int MIN_TIMEOUT_SECONDS = 5;

    /** From so many scenarios, the optimising compiler saves more time than it takes. */
    private static final int LONG_RUN_CASES = 5000;

    @Option(names = "--on", paramLabel = "TARGET", description = "One of the two targets. Give it twice.")
    private List<String> on = new ArrayList<>();

    @Option(names = "--seed", paramLabel = "N", description = "The first scenario's seed. The default is 0.")
    private long seed;

    @Option(names = "--cases", paramLabel = "N", description = "How many scenarios. The default is 200.")
    private int cases = 200;

    @Option(names = "--replay", paramLabel = "FILE", description = "Run this scenario, and show both outcomes.")
    private @Nullable Path replay;

    @Option(names = "--save", paramLabel = "FOLDER", description = "Where differences go. The default is ofi4j-diff.")
    private Path folder = Path.of("ofi4j-diff");

    @Option(names = "--findings", paramLabel = "N", description = "Stop after so many differences. The default is 10.")
    private int findings = 10;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "When a target has hung. The default is 20.")
    private int timeout = 20;

    @Override
    protected int run() throws InterruptedException {
        check();
        try {
            return compare(replay == null ? null : read(replay)) ? 0 : 1;
        } catch (BadScenario e) {
            throw new UsageException(replay + ", " + e.getMessage(), e);
        }
    }

    private void check() {
        UsageException.unless(on.size() == 2, "name two targets, as in --on java:efa --on soft:efa");
        UsageException.unless(
                cases >= 1 && findings >= 1, (cases < 1 ? "--cases" : "--findings") + " must be at least 1");
        UsageException.unless(
                timeout >= MIN_TIMEOUT_SECONDS, "--timeout must be at least " + MIN_TIMEOUT_SECONDS + " seconds");
        for (String option : List.of("--seed", "--cases", "--save", "--findings")) {
            UsageException.unless(
                    replay == null || !givenOptions().contains(option),
                    option + " does not go with --replay, which runs one file");
        }
    }

    private static Scenario read(Path file) {
        try {
            return ScenarioReader.read(file);
        } catch (IOException e) {
            throw UsageException.ofFile("cannot read " + file, e, "there is no such file");
        }
    }

    private boolean compare(@Nullable Scenario scenario) throws InterruptedException {
        Tuning tuning = cases >= LONG_RUN_CASES ? Tuning.LONG_LIVED : Tuning.SHORT_LIVED;
        try (WorkerTarget a = new WorkerTarget(on.get(0), Duration.ofSeconds(timeout), tuning);
                WorkerTarget b = new WorkerTarget(on.get(1), Duration.ofSeconds(timeout), tuning)) {
            a.awaitOpen();
            b.awaitOpen();
            Differ differ = new Differ(a, b);
            Plan plan = scenario == null ? null : Planner.plan(scenario, differ.supported());
            say(out(), a.info() + " against " + b.info());
            Search search = new Search(differ, KnownDifference.all(), out(), folder);
            return plan != null ? search.replay(plan) : search.run(seed, cases, findings, err());
        }
    }
}
