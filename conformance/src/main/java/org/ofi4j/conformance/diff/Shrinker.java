package org.ofi4j.conformance.diff;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Cuts a difference down. Every candidate goes through the planner, so what is left is valid and free of races. */
final class Shrinker {
    private static final int MAX_RUNS = 600;
    private static final Duration MAX_DURATION = Duration.ofMinutes(2);
    private static final Duration TIMEOUT = Duration.ofMillis(150);
    private static final int[] SIZES = {8, 64, 4 * Key.KIB, 16 * Key.KIB, 128 * Key.KIB, Key.MIB};

    private final Differ differ;
    private final SearchScope scope;
    private final long deadline = System.nanoTime() + MAX_DURATION.toNanos();
    private final Set<String> tried = new HashSet<>();

    /** Each is smaller than the next. */
    private final Deque<Comparison> found = new ArrayDeque<>();

    private Shrinker(Differ differ, SearchScope scope) {
        this.differ = differ;
        this.scope = scope;
    }

    /** The smallest scenario that was found, and that differs again when it is put to the proof. */
    static Comparison shrink(Differ differ, SearchScope scope, Comparison proven) throws InterruptedException {
        Shrinker shrinker = new Shrinker(differ, scope);
        shrinker.found.push(proven);
        for (int before = 0; before < shrinker.found.size(); ) {
            before = shrinker.found.size();
            shrinker.removeSteps();
            shrinker.mergeEndpoints();
            shrinker.simplifySteps();
        }
        while (shrinker.found.size() > 1) {
            Comparison again = differ.prove(shrinker.found.pop().plan());
            if (again.differs()) {
                return again;
            }
        }
        return proven;
    }

    private List<Step> steps() {
        return found.element().plan().scenario.steps();
    }

    private void removeSteps() throws InterruptedException {
        for (int run = Math.max(1, steps().size() / 2); run > 0; run = run > 3 ? Math.max(3, run / 2) : run - 1) {
            for (int end = steps().size(); end >= run; end = Math.min(end - (run > 3 ? run : 1), steps().size())) {
                List<Step> rest = new ArrayList<>(steps());
                rest.subList(end - run, end).clear();
                attempt(rest);
            }
        }
    }

    private void mergeEndpoints() throws InterruptedException {
        List<String> names = List.copyOf(found.element().plan().endpoints.keySet());
        for (int later = 2; later < names.size(); later++) {
            String old = names.get(later);
            for (String name : names.subList(0, later)) {
                attempt(steps().stream().map(step -> step.renamed(old, name)).toList());
            }
        }
    }

    private void simplifySteps() throws InterruptedException {
        for (int i = 0; i < steps().size(); i++) {
            for (Key key : steps().get(i).options().keySet()) {
                if (i < steps().size() && !replace(i, steps().get(i).without(key)) && key == Key.SIZE) {
                    shorten(i);
                }
            }
        }
        // A send and its receive must lose their tags together.
        attempt(steps().stream()
                .map(step -> step.without(Key.TAG).without(Key.IGNORE))
                .toList());
    }

    private void shorten(int index) throws InterruptedException {
        Step step = steps().get(index);
        int length = IntStream.of(step.segments()).sum();
        for (int size : SIZES) {
            if (size < length && replace(index, step.with(Key.SIZE, size))) {
                return;
            }
        }
        if (!replace(index, step.with(Key.SIZE, length)) && step.segments().length > 1 && length > 8) {
            replace(index, step.with(Key.SIZE, "4+4"));
        }
    }

    private boolean replace(int index, Step step) throws InterruptedException {
        List<Step> changed = new ArrayList<>(steps());
        changed.set(index, step);
        return attempt(changed);
    }

    /** Tries some steps, without those that have lost what they need. */
    private boolean attempt(List<Step> steps) throws InterruptedException {
        Plan plan = scope.plan(steps);
        if (plan == null) {
            List<Step> kept = new ArrayList<>();
            for (Step step : steps) {
                kept.add(step);
                if (scope.plan(kept) == null) {
                    kept.remove(kept.size() - 1);
                }
            }
            plan = scope.plan(kept);
        }
        if (plan == null
                || plan.scenario.steps().isEmpty()
                || plan.scenario.steps().equals(steps())
                || tried.size() >= MAX_RUNS
                || System.nanoTime() - deadline > 0
                || !tried.add(plan.scenario.text())) {
            return false;
        }
        Comparison comparison = differ.compare(plan, TIMEOUT, true);
        boolean kept =
                comparison.differs() && comparison.isLoss() == found.element().isLoss();
        if (kept) {
            found.push(comparison);
        }
        return kept;
    }
}
