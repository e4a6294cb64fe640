package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.report.Result;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.spi.Target;

/** Runs the rules on one pair of targets, and replaces each worker that crashes or hangs. Threads: one. */
final class TargetRun implements AutoCloseable {
    /** For all that is not a case. A new JVM on a busy machine is slow, whatever a case is allowed. */
    private static final Duration WORKER_TIMEOUT = Duration.ofSeconds(60);

    /**
     * This group opens thousands of endpoints, and each of libfabric's efa clears 12 MiB. So workers keep freed memory
     * until its end. The rules after it get a new worker, since kept memory would hide a leak from them.
     */
    private static final String MEMORY_HUNGRY = "ABORT";

    /** Makes glibc keep freed memory for reuse, where it would give it back and take page faults for more. */
    private static final Map<String, String> KEEP_FREED_MEMORY = Map.of(
            "MALLOC_ARENA_MAX", "1",
            "MALLOC_MMAP_THRESHOLD_", Integer.toString(32 << 20),
            "MALLOC_TRIM_THRESHOLD_", Integer.toString(1 << 30));

    final TargetPair pair;
    private final RunOptions options;
    private final ProgressPrinter progress;
    private final List<TargetInfo> parties = new ArrayList<>();
    private final List<Result> results = new ArrayList<>();

    /** The ids of the current test's cases that have a result. */
    private final Set<String> done = new HashSet<>();

    /** The last test whose worker keeps freed memory, until that has run. */
    private @Nullable RuleTest keepMemoryUntil;

    /** The pair with the current seed. */
    private TargetPair variant;

    private @Nullable ChildProcess worker;
    private @Nullable ChildMessage running;
    private long startNanos;

    TargetRun(TargetPair pair, RunOptions options, PrintWriter log) {
        this.pair = pair;
        this.options = options;
        progress = new ProgressPrinter(log);
        variant = options.seeds() == 0 ? pair : pair.seeded(0);
        if (options.seeds() == 0 && (TargetInfo.isNative(pair.a()) || TargetInfo.isNative(pair.b()))) {
            options.tests().stream()
                    .filter(test -> test.group().equals(MEMORY_HUNGRY))
                    .forEach(test -> keepMemoryUntil = test);
        }
    }

    /**
     * Opens and closes both parties, in the worker that will run the rules. A crash or a hang is the run's one result.
     *
     * @return why one of them is unavailable, or null
     */
    @Nullable
    String open() {
        for (Target target : List.of(variant.a(), variant.b())) {
            ChildMessage answer;
            try {
                worker().send(RuleWorker.OPEN, target, parties.isEmpty() ? "" : pair.agent());
                answer = worker().receive(WORKER_TIMEOUT);
            } catch (ChildException e) {
                String reason = "opening " + target + " " + e.reason();
                results.add(pair.failure("OPEN", "opening the target", reason, e.detail(), ""));
                return null;
            }
            if (answer.kind().equals(RuleWorker.UNAVAILABLE)) {
                return answer.field(0);
            }
            parties.add(TargetInfo.of(target, answer));
        }
        return null;
    }

    /** The crash or hang that {@link #open()} met. */
    Optional<String> failureToOpen() {
        return results.stream().map(Result::reason).findFirst();
    }

    /** Runs the rules, after {@link #open()}. */
    List<Result> run() {
        if (!results.isEmpty()) {
            return results;
        }
        Stream<String> descriptions =
                parties.stream().map(TargetInfo::description).distinct();
        Subcommand.say(progress.out, pair.label() + ": " + String.join(" with ", descriptions.toList()));
        DeviationTracker deviations = new DeviationTracker(pair, parties.get(0), parties.get(1), options.deviations());
        boolean seeded = options.seeds() > 0;
        for (int seed = 0; seed < Math.max(1, options.seeds()); seed++) {
            variant = seeded ? pair.seeded(seed) : pair;
            for (RuleTest test : options.tests()) {
                progress.begin(seeded ? "seed " + seed + " " : test.group(), seeded ? test.group() : test.selector());
                run(test, deviations);
                if (test.equals(keepMemoryUntil)) {
                    keepMemoryUntil = null;
                    quitWorker(test, deviations);
                }
            }
        }
        quitWorker(options.tests().get(options.tests().size() - 1), deviations);
        progress.end();
        if (options.only().isEmpty()) {
            results.addAll(deviations.stale());
        }
        return results;
    }

    private void run(RuleTest test, DeviationTracker deviations) {
        done.clear();
        for (int doneBefore = -1; done.size() > doneBefore; close()) {
            // Without a further case to leave out, the next worker would only meet the same end.
            doneBefore = done.size();
            if (attempt(test, deviations)) {
                return;
            }
        }
    }

    /** Runs the cases of a test that have no result yet. Returns false if the worker was lost. */
    private boolean attempt(RuleTest test, DeviationTracker deviations) {
        Map<String, String> skipped = new LinkedHashMap<>();
        for (Deviation proven : options.exhaustive() ? List.<Deviation>of() : deviations.provenIn(test)) {
            String reason = "this test has crashed or hung twice from a known deviation (--exhaustive runs it all): ";
            skipped.put(proven.cases().pattern(), reason + proven.what());
        }
        CaseFilter.Selection selection = new CaseFilter.Selection(options.only(), done, skipped);
        worker().send(RuleWorker.RUN, test.selector(), variant.label(), pair.agent(), selection);
        for (CaseEnd end = nextEnd(test, deviations); end != null; end = nextEnd(test, deviations)) {
            record(test, end, deviations);
            if (end.losesTheWorker()) {
                return false;
            }
        }
        return true;
    }

    /** Waits for the end of a case. It returns null when the test has no more. */
    private @Nullable CaseEnd nextEnd(RuleTest test, DeviationTracker deviations) {
        try {
            ChildMessage message = worker().receive(WORKER_TIMEOUT);
            while (message.kind().equals(RuleWorker.STARTED)) {
                running = message;
                startNanos = System.nanoTime();
                message = worker().receive(deviations.timeout(test, message.field(1), options.timeout()));
            }
            return message.kind().equals(RuleWorker.DONE)
                    ? null
                    : TwoHosts.explainLoss(pair.agent(), message.field(0, CaseEnd.class));
        } catch (ChildException e) {
            return running == null
                    ? CaseEnd.lost("", test.method(), "between cases, the worker ", e)
                    : CaseEnd.lost(running.field(0), running.field(1), "", e);
        }
    }

    private void record(RuleTest test, CaseEnd end, DeviationTracker deviations) {
        double seconds = running == null ? 0 : (System.nanoTime() - startNanos) / 1e9;
        running = null;
        if (!end.id().isEmpty()) {
            done.add(end.id());
        }
        DeviationTracker.Verdict verdict = deviations.classify(test, end, seconds);
        String name = options.seeds() == 0
                ? end.name()
                : end.name() + " (seed " + variant.a().value("seed", "") + ")";
        String rerun = variant.rerun(test.rule(), end.name());
        results.add(new Result(
                pair.label(), test.rule(), name, verdict.outcome(), verdict.reason(), end.detail(), rerun, seconds));
        progress.note(verdict.outcome());
    }

    private ChildProcess worker() {
        if (worker == null) {
            Map<String, String> environment = new HashMap<>(keepMemoryUntil == null ? Map.of() : KEEP_FREED_MEMORY);
            environment.keySet().removeAll(System.getenv().keySet());
            worker = ChildCommand.java(RuleWorker.class)
                    .tuning(options.seeds() > 1 ? Tuning.LONG_LIVED : Tuning.SHORT_LIVED)
                    .environment(environment)
                    .start();
        }
        return worker;
    }

    private void quitWorker(RuleTest last, DeviationTracker deviations) {
        try {
            if (worker != null) {
                worker.quit();
            }
        } catch (ChildException e) {
            record(last, CaseEnd.lost("", last.method(), "after its last case, the worker ", e), deviations);
        }
        close();
    }

    /** Kills the worker. */
    @Override
    public void close() {
        if (worker != null) {
            worker.close();
            worker = null;
        }
    }
}
