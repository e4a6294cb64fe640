package org.ofi4j.conformance.runner;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.ofi4j.conformance.report.Outcome;
import org.ofi4j.conformance.report.Result;

/** Decides the outcomes of one pairing's cases, and keeps score of the known deviations that apply to it. */
final class Judge {
    private static final int ACCIDENTS_BEFORE_SKIPPING = 2;

    /** A case that waits in vain for an entry takes this long, which is as bad as a hang. */
    private static final double COSTLY_SECONDS = 5;

    private final Pairing pairing;
    private final boolean mayBeSpared;
    private final List<Score> scores;

    private static final class Score {
        final Deviation entry;
        final boolean certain;
        final Map<RuleTest, Integer> accidents = new HashMap<>();
        boolean shown;
        boolean cutShort;
        int passes;

        Score(Deviation entry, boolean certain) {
            this.certain = certain;
            this.entry = entry;
        }
    }

    /** What a worker said of a case, or what became of the worker. The variant is the pairing with its seed. */
    record Event(
            Pairing variant, RuleTest test, String name, Ending ending, String reason, String detail, double seconds) {}

    Judge(Pairing pairing, Party a, Party b, List<Deviation> known) {
        this.pairing = pairing;
        mayBeSpared = a.mayBeSpared() || b.mayBeSpared();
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

    Result judge(Event event) {
        List<Score> covering = covering(event.test, event.name);
        return switch (event.ending) {
            case PASSED -> {
                covering.forEach(score -> score.passes++);
                yield result(event, Outcome.PASS, event.reason);
            }
            case SKIPPED -> {
                // A case left out for one entry's crashes may be the one that shows another entry.
                boolean avoided = !provenIn(event.test).isEmpty();
                covering.forEach(score -> score.cutShort |= avoided);
                yield result(event, Outcome.SKIP, event.reason);
            }
            case SPARED ->
                mayBeSpared
                        ? result(event, Outcome.DEVIATION, event.reason)
                        : result(event, Outcome.FAIL, "expected no guard on this target, but saw: " + event.reason);
            case FAILED, CRASHED, HUNG -> judgeFailure(event, covering);
        };
    }

    private Result judgeFailure(Event event, List<Score> covering) {
        List<Score> matching = covering.stream()
                .filter(score -> score.entry.symptom().matcher(event.reason).find())
                .toList();
        for (Score score : matching) {
            score.shown = true;
            boolean costly = event.ending.costsTheWorker() || event.seconds >= COSTLY_SECONDS;
            score.accidents.merge(event.test, costly ? 1 : 0, Integer::sum);
        }
        return matching.isEmpty()
                ? result(event, Outcome.FAIL, event.reason)
                : result(event, Outcome.DEVIATION, matching.get(0).entry.what() + "\nseen: " + event.reason);
    }

    private Result result(Event event, Outcome outcome, String reason) {
        String rule = event.test.rule();
        return new Result(
                pairing.label(),
                rule,
                event.variant.label().equals(pairing.label())
                        ? event.name
                        : event.name + " (seed " + event.variant.a().value("seed", "") + ")",
                outcome,
                reason,
                event.detail,
                event.variant.rerun(rule, event.name),
                event.seconds);
    }

    /** How long a case may take: less than usual, if it is known to hang. */
    Duration patience(RuleTest test, String name, Duration usual) {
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
                .filter(score -> score.accidents.getOrDefault(test, 0) >= ACCIDENTS_BEFORE_SKIPPING)
                .map(score -> score.entry)
                .toList();
    }

    /** A failure for each deviation that no longer happens. Call it only if no case of a rule was filtered out. */
    List<Result> stale() {
        return scores.stream()
                .filter(score -> !score.shown && !score.cutShort && score.passes > 0 && score.certain)
                .map(score -> new Result(
                        pairing.label(),
                        score.entry.rule(),
                        ("known deviation " + score.entry.cases()).strip(),
                        Outcome.FAIL,
                        "expected the known deviation '" + score.entry.what() + "', but saw it in none of "
                                + score.passes + " cases that passed; remove or narrow its entry",
                        "",
                        pairing.rerun(score.entry.rule(), ""),
                        0))
                .toList();
    }
}
