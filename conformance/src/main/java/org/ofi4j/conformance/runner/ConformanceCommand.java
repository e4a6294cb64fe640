package org.ofi4j.conformance.runner;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.report.HtmlReport;
import org.ofi4j.conformance.report.JUnitReport;
import org.ofi4j.conformance.report.JsonReport;
import org.ofi4j.conformance.report.Outcome;
import org.ofi4j.conformance.report.Report;
import org.ofi4j.conformance.report.Result;
import org.ofi4j.conformance.report.TextReport;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code ofi4j conformance}. Threads: one. */
@Command(
        name = "conformance",
        description = "Holds targets to the rules, and prints a rule-by-target table.",
        sortOptions = false,
        exitCodeListHeading = "Exit status:%n",
        exitCodeList = {
            "0:all is well, known deviations included",
            "1:a check failed",
            "2:a wrong call, or a named target is unavailable"
        })
public final class ConformanceCommand extends Subcommand {
    private static final int MAX_SEEDS = 1000;

    @Option(
            names = "--on",
            paramLabel = "TARGET[+TARGET]",
            description = "A target, or a pair with one party on each. Without it: every available target.")
    private List<String> on = new ArrayList<>();

    @Option(names = "--rules", paramLabel = "RULE", split = ",", description = "Groups and rules, such as ABORT,SRX-3.")
    private List<String> rules = new ArrayList<>();

    @Option(names = "--case", paramLabel = "NAME", description = "Only this case or test method; * is any text.")
    private String only = "";

    @Option(names = "--seeds", paramLabel = "N", description = "Run each named target with seed=0 up to seed=N-1.")
    private @Nullable Integer seeds;

    @Option(names = "--json", paramLabel = "FILE", description = "Write the results as JSON.")
    private @Nullable Path json;

    @Option(names = "--junit", paramLabel = "FILE", description = "Write the results as JUnit XML.")
    private @Nullable Path junit;

    @Option(names = "--html", paramLabel = "FILE", description = "Write the results as one HTML page.")
    private @Nullable Path html;

    @Option(names = "--listen", paramLabel = "PORT", description = "Serve the second party for one run from elsewhere.")
    private @Nullable Integer listen;

    @Option(
            names = "--address",
            paramLabel = "IPV4",
            description = "Where to listen. Without it: the target's bind=, else loopback.")
    private @Nullable String address;

    @Option(names = "--connect", paramLabel = "HOST:PORT", description = "Use the second party that listens there.")
    private @Nullable String connect;

    @Option(names = "--deviations", paramLabel = "FILE", description = "Known deviations, in place of the built-in.")
    private @Nullable Path deviations;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "When a case counts as hung. The default is 60.")
    private int timeout = 60;

    @Option(names = "--exhaustive", description = "Run every case of a test that is known to crash or hang.")
    private boolean exhaustive;

    private final String rulesPackage;
    private final Supplier<List<String>> defaultTargets;

    /** The command, on ofi4j's rules and the providers on the class path. */
    public ConformanceCommand() {
        this(RuleCatalog.RULES, OffByDefault::everyTarget);
    }

    ConformanceCommand(String rulesPackage, Supplier<List<String>> defaultTargets) {
        this.rulesPackage = rulesPackage;
        this.defaultTargets = defaultTargets;
    }

    /** Runs the command without ofi4j's launcher, as the author of another provider would. */
    public static void main(String[] arguments) {
        System.exit(new CommandLine(new ConformanceCommand()).execute(arguments));
    }

    @Override
    protected int run() {
        if (listen != null) {
            serve(listen);
            return 0;
        }
        return check().count(Outcome.FAIL) == 0 ? 0 : 1;
    }

    private void serve(int port) {
        for (String given : givenOptions()) {
            UsageException.unless(
                    List.of("--listen", "--on", "--address").contains(given),
                    given + " does not go with --listen: the side that connects runs the rules and writes the reports");
        }
        TwoHosts.listen(port, address, on, out());
    }

    private Report check() {
        RunOptions options = options();
        ReportFiles files = new ReportFiles();
        files.add(json, JsonReport::render);
        files.add(junit, JUnitReport::render);
        files.add(html, HtmlReport::render);
        Map<String, String> unavailable = new LinkedHashMap<>();
        List<Result> results = new ArrayList<>();
        List<TargetRun> runs = UsageException.ifRefused(this::pairs).stream()
                .map(pair -> new TargetRun(pair, options, err()))
                .toList();
        try {
            open(runs, unavailable).forEach(run -> results.addAll(run.run()));
        } finally {
            runs.forEach(TargetRun::close);
        }
        requireCases(results);
        if (connect != null) {
            TwoHosts.finish(connect, err());
        }
        Report report = new Report(results, unavailable, RuleCatalog.statements());
        say(out(), TextReport.render(report).stripTrailing());
        files.write(report);
        return report;
    }

    private RunOptions options() {
        UsageException.unless(address == null, "--address needs --listen");
        UsageException.unless(
                seeds == null || (seeds >= 1 && seeds <= MAX_SEEDS && !on.isEmpty()),
                "--seeds takes 1 to " + MAX_SEEDS + ", and needs --on");
        UsageException.unless(timeout >= 1, "--timeout takes 1 second or more, not " + timeout);
        UsageException.unless(!rules.isEmpty() || !givenOptions().contains("--rules"), "--rules names no rule");
        RuleCatalog catalog = RuleCatalog.of(rulesPackage);
        List<RuleTest> tests = catalog.select(rules).stream()
                .filter(test -> only.contains("*") || CaseFilter.isChosen(test.method(), only) || only.isEmpty())
                .toList();
        requireCases(tests);
        List<Deviation> known = deviations == null ? Deviations.builtIn(catalog) : Deviations.from(deviations, catalog);
        return new RunOptions(tests, only, known, Duration.ofSeconds(timeout), exhaustive, seeds == null ? 0 : seeds);
    }

    private void requireCases(List<?> found) {
        UsageException.unless(
                !found.isEmpty(), "no case of these rules is named '" + only + "'; --json lists their names");
    }

    private List<TargetPair> pairs() {
        List<String> names = (on.isEmpty() && connect == null ? defaultTargets.get() : on)
                .stream().distinct().toList();
        return connect == null
                ? names.stream().map(name -> TargetPair.parse(name, "")).toList()
                : TwoHosts.pair(names, connect);
    }

    /** Opens all targets before any runs, so that a wrong one costs no time. It returns the available ones. */
    private List<TargetRun> open(List<TargetRun> runs, Map<String, String> unavailable) {
        List<TargetRun> available = new ArrayList<>();
        for (TargetRun run : runs) {
            String problem = run.open();
            if (problem == null) {
                available.add(run);
            } else {
                UsageException.unless(on.isEmpty(), run.pair.complaint(problem));
                run.close();
                unavailable.put(run.pair.label(), run.pair.cause(problem));
                say(out(), run.pair.complaint(problem));
            }
        }
        UsageException.unless(
                !available.isEmpty(), "no target is available; ofi4j-java-provider on the class path gives two");
        return available;
    }
}
