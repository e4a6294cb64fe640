package org.ofi4j.conformance.runner;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.report.Result;

/** Runs a plan on one pairing, and replaces each worker that crashes or hangs. */
final class TargetRun implements AutoCloseable {
    /** A new JVM on a busy machine is slow, whatever a case is allowed. */
    private static final Duration BETWEEN_CASES = Duration.ofSeconds(60);

    /**
     * This group opens thousands of endpoints, and each of libfabric's efa clears 12 MiB. So workers keep freed memory
     * until its end. The rules after it get a new worker, since kept memory would hide a leak from them.
     */
    private static final String MEMORY_HUNGRY = "ABORT";

    private final Plan plan;
    private final Pairing pairing;
    private final Judge judge;
    private final Progress progress;
    private final boolean onLibfabric;
    private final List<Result> results = new ArrayList<>();
    private @Nullable WorkerProcess worker;
    private boolean keepsMemory;

    /** The ids of the current test's cases that have a result. */
    private final Set<String> done = new HashSet<>();

    /** The pairing with the current seed. */
    private Pairing variant;

    private @Nullable Note running;
    private long startedAt;

    TargetRun(Plan plan, Probe probe, Progress progress) {
        this.plan = plan;
        this.progress = progress;
        pairing = probe.pairing();
        variant = pairing;
        onLibfabric = probe.parties().stream().anyMatch(Party::isNative);
        judge = new Judge(pairing, probe.parties().get(0), probe.parties().get(1), plan.deviations());
    }

    List<Result> run() throws InterruptedException {
        if (plan.seeds() == 0) {
            List<RuleTest> tests = plan.tests();
            int lastHungry =
                    onLibfabric ? tests.stream().map(RuleTest::group).toList().lastIndexOf(MEMORY_HUNGRY) : -1;
            for (int i = 0; i < tests.size(); i++) {
                RuleTest test = tests.get(i);
                progress.begin(test.group(), test.selector());
                keepsMemory = i <= lastHungry;
                run(test);
                if (i == lastHungry) {
                    dismissWorker(test);
                }
            }
        }
        for (int seed = 0; seed < plan.seeds(); seed++) {
            variant = pairing.seeded(seed);
            for (RuleTest test : plan.tests()) {
                progress.begin("seed " + seed + " ", test.group());
                run(test);
            }
        }
        dismissWorker(plan.tests().get(plan.tests().size() - 1));
        progress.end();
        if (plan.only().isEmpty()) {
            results.addAll(judge.stale());
        }
        return results;
    }

    private void dismissWorker(RuleTest last) throws InterruptedException {
        Accident atExit = worker == null ? null : worker.quit();
        if (atExit != null) {
            record(last, null, atExit, "after its last case, the worker ");
        }
        close();
    }

    private void run(RuleTest test) throws InterruptedException {
        done.clear();
        boolean finished = false;
        while (!finished) {
            finished = attempt(test);
        }
    }

    private WorkerProcess worker() {
        if (worker == null) {
            worker = new WorkerProcess(
                    Worker.class, plan.seeds() > 1, keepsMemory ? WorkerProcess.KEEP_FREED_MEMORY : Map.of());
            if (!pairing.agent().isEmpty()) {
                worker.send(Note.Kind.CONFIGURE, "ofi4j.agent", pairing.agent());
            }
            worker.send(Note.Kind.ONLY, plan.only());
        }
        return worker;
    }

    /** Runs the cases of a test that have no result yet. Returns false if a new worker must go on with them. */
    private boolean attempt(RuleTest test) throws InterruptedException {
        WorkerProcess process = worker();
        process.send(Note.Kind.CONFIGURE, "ofi4j.on", variant.label());
        done.forEach(id -> process.send(Note.Kind.OMIT, id));
        for (Deviation proven : plan.exhaustive() ? List.<Deviation>of() : judge.provenIn(test)) {
            process.send(
                    Note.Kind.AVOID,
                    proven.cases().pattern(),
                    "this test has crashed or hung twice from a known deviation (--exhaustive runs it all): "
                            + proven.what());
        }
        process.send(Note.Kind.RUN, test.selector());
        int doneBefore = done.size();
        Accident accident = follow(test, process);
        if (accident == null) {
            return true;
        }
        close();
        Note victim = running;
        record(test, victim, accident, victim == null ? "between cases, the worker " : "");
        // Without a case to leave out, the next worker would only meet the same end.
        return done.size() == doneBefore;
    }

    private @Nullable Accident follow(RuleTest test, WorkerProcess process) throws InterruptedException {
        while (true) {
            Duration patience =
                    running == null ? BETWEEN_CASES : judge.patience(test, running.field(1), plan.patience());
            Note note = process.next(patience);
            if (note == null) {
                return process.hang(patience);
            }
            switch (note.kind()) {
                case STARTED -> {
                    running = note;
                    startedAt = System.nanoTime();
                }
                case ENDED -> {
                    Accident loss =
                            pairing.agent().isEmpty() ? null : TwoHosts.explainLoss(pairing.agent(), note.field(4));
                    if (loss != null) {
                        return loss;
                    }
                    done.add(note.field(0));
                    record(test, note.field(1), Ending.valueOf(note.field(2)), note.field(3), note.field(4));
                }
                case RAN -> {
                    return null;
                }
                default -> {
                    return process.crash();
                }
            }
        }
    }

    private void record(RuleTest test, @Nullable Note victim, Accident accident, String when) {
        if (victim != null) {
            done.add(victim.field(0));
        }
        String name = victim == null ? test.method() : victim.field(1);
        record(test, name, accident.ending(), when + accident.reason(), accident.detail());
    }

    private void record(RuleTest test, String name, Ending ending, String reason, String detail) {
        double seconds = running == null ? 0 : (System.nanoTime() - startedAt) / 1e9;
        running = null;
        Result result = judge.judge(new Judge.Event(variant, test, name, ending, reason, detail, seconds));
        results.add(result);
        progress.note(result.outcome());
    }

    @Override
    public void close() {
        if (worker != null) {
            worker.close();
            worker = null;
        }
    }
}
