package org.ofi4j.conformance.diff;

import java.time.Duration;

/** Runs plans on two sides, and believes a difference only when it comes again. */
final class Differ {
    /** How long a run waits for an entry that is due: in a search, and when a difference is put to the proof. */
    static final Duration PATIENCE = Duration.ofMillis(500);

    private static final Duration LONG_PATIENCE = Duration.ofSeconds(3);
    private static final int RERUNS = 3;

    final Side a;
    final Side b;
    final Terms terms;

    Differ(Side a, Side b) {
        this.a = a;
        this.b = b;
        terms = a.terms().and(b.terms());
    }

    Comparison compare(Plan plan, Duration patience, boolean fresh) throws InterruptedException {
        a.begin(plan, patience, fresh);
        b.begin(plan, patience, fresh);
        return new Comparison(plan, a.result(), b.result());
    }

    /** Runs a plan on fresh domains and with much patience, a few times if need be, to see it differ. */
    Comparison prove(Plan plan) throws InterruptedException {
        Comparison comparison = compare(plan, LONG_PATIENCE, true);
        for (int i = 1; i < RERUNS && !comparison.differs(); i++) {
            comparison = compare(plan, LONG_PATIENCE, true);
        }
        return comparison;
    }
}
