package org.ofi4j.conformance.diff;

import java.time.Duration;

/** Runs plans on two sides. */
record Differ(DiffTarget a, DiffTarget b) {
    /** How long a run waits for an entry that is due. A busy machine must not pass for a difference. */
    static final Duration TIMEOUT = Duration.ofSeconds(3);

    /** The same, for a run whose difference is expected, and is put to the proof if it is a surprise. */
    static final Duration SHORT_TIMEOUT = Duration.ofMillis(500);

    private static final int RERUNS = 3;

    Supported supported() {
        return a.info().supported().and(b.info().supported());
    }

    Comparison compare(Plan plan, Duration timeout, boolean fresh) throws InterruptedException {
        a.begin(plan, timeout, fresh);
        b.begin(plan, timeout, fresh);
        return new Comparison(plan, a.result(), b.result());
    }

    /** Runs a plan on fresh domains, a few times if need be, to see it differ. */
    Comparison prove(Plan plan) throws InterruptedException {
        Comparison comparison = compare(plan, TIMEOUT, true);
        for (int i = 1; i < RERUNS && !comparison.differs(); i++) {
            comparison = compare(plan, TIMEOUT, true);
        }
        return comparison;
    }
}
