package org.ofi4j.conformance.runner;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ofi4j.conformance.report.Outcome;
import org.ofi4j.conformance.report.Result;

/** Decides the outcomes of one pairing's cases, and keeps score of the known deviations that apply to it. */
final class DeviationTracker {
    private static final int COSTLY_CASES_BEFORE_SKIPPING = 2;

    /** A case that waits in vain for an entry takes this long, which is as bad as a hang. */
    private static final double COSTLY_SECONDS = 5;

    private final TargetPair pair;
    private final boolean mayHaveGuards;
    private final List<Score> scores;

    private static final class Score {
        final Deviation entry;
        final boolean certain;
        final Map<RuleTest, Integer> costlyCases = new HashMap<>();
        boolean shown;
        boolean cutShort;
        int passes;

        Score(Deviation entry, boolean certain) {
            this.certain = certain;
            this.entry = entry;
        }
    }

    /** A case's outcome, with the reason to report. */
    record Verdict(Outcome outcome, String reason) {}

    DeviationTracker(TargetPair pair, TargetInfo a, TargetInfo b, List<Deviation> known) {
        this.pair = pair;
        mayHaveGuards = a.mayHaveGuards() || b.mayHaveGuards();
        scores = known.stream()
                .filter(entry -> entry.appliesTo(a, b))
                .map(entry -> new Score(entry, entry.isCertain(a, b)))
                .toList();
    }

    private List<Score> covering(RuleTest test, String name) {
        return scores.stream()
                .filter(score -> score.entry.covers(test.rule(), name))
                .toList();
    }

    Verdict classify(RuleTest test, CaseEnd end, double seconds) {
        List<Score> covering = covering(test, end.name());
        return switch (end.status()) {
            case PASSED -> {
                covering.forEach(score -> score.passes++);
                yield new Verdict(Outcome.PASS, end.reason());
            }
            case SKIPPED -> {
                // A case left out for one entry's crashes may be the one that shows another entry.
                boolean avoided = !provenIn(test).isEmpty();
                covering.forEach(score -> score.cutShort |= avoided);
                yield new Verdict(Outcome.SKIP, end.reason());
            }
            case STOPPED_BY_GUARD ->
                mayHaveGuards
                        ? new Verdict(Outcome.DEVIATION, end.reason())
                        : new Verdict(Outcome.FAIL, "expected no guard on this target, but saw: " + end.reason());
            case FAILED, CRASHED, HUNG -> {
                List<Score> matching = covering.stream()
                        .filter(score ->
                                score.entry.symptom().matcher(end.reason()).find())
                        .toList();
                for (Score score : matching) {
                    score.shown = true;
                    score.costlyCases.merge(
                            test, end.losesTheWorker() || seconds >= COSTLY_SECONDS ? 1 : 0, Integer::sum);
                }
                yield matching.isEmpty()
                        ? new Verdict(Outcome.FAIL, end.reason())
                        : new Verdict(Outcome.DEVIATION, matching.get(0).entry.what() + "\nseen: " + end.reason());
            }
        };
    }

    /** How long a case may take: less than usual, if it is known to hang. */
    Duration timeout(RuleTest test, String name, Duration usual) {
        return covering(test, name).stream()
                .filter(score -> score.entry.hangSeconds() > 0)
                .map(score -> Duration.ofSeconds(score.entry.hangSeconds()))
                .filter(shorter -> shorter.compareTo(usual) < 0)
                .findFirst()
                .orElse(usual);
    }

    /** The deviations that have cost enough workers in this test. */
    List<Deviation> provenIn(RuleTest test) {
        return scores.stream()
                .filter(score -> score.costlyCases.getOrDefault(test, 0) >= COSTLY_CASES_BEFORE_SKIPPING)
                .map(score -> score.entry)
                .toList();
    }

    /** A failure for each deviation that no longer happens. Call it only if no case of a rule was filtered out. */
    List<Result> stale() {
        return scores.stream()
                .filter(score -> !score.shown && !score.cutShort && score.passes > 0 && score.certain)
                .map(score -> pair.failure(
                        score.entry.rule(),
                        ("known deviation " + score.entry.cases()).strip(),
                        "expected the known deviation '" + score.entry.what() + "', but saw it in none of "
                                + score.passes + " cases that passed; remove or narrow its entry",
                        "",
                        score.entry.rule()))
                .toList();
    }
}
