package org.ofi4j.conformance.runner;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Target;

/**
 * What came of opening a pairing's parties in a worker, before any case runs.
 *
 * @param parties A and B, or fewer if one did not open
 * @param problem why one did not open, or empty
 * @param accident the crash or hang, if that was the problem
 */
record Probe(
        Pairing pairing,
        List<Party> parties,
        String problem,
        @Nullable Accident accident) {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    static Probe of(Pairing pairing) throws InterruptedException {
        return of(pairing, pairing);
    }

    /** Opens a variant in the pairing's place, such as one of its seeds. */
    static Probe of(Pairing pairing, Pairing variant) throws InterruptedException {
        try (WorkerProcess worker = new WorkerProcess(Worker.class, false)) {
            List<Party> parties = new ArrayList<>();
            for (Target target : List.of(variant.a(), variant.b())) {
                worker.send(Note.Kind.PROBE, target.toString(), parties.isEmpty() ? "" : pairing.agent());
                Note answer = worker.next(PATIENCE);
                if (answer == null || answer.kind() == Note.Kind.GONE) {
                    Accident accident = answer == null ? worker.hang(PATIENCE) : worker.crash();
                    return new Probe(pairing, parties, "opening " + target + " " + accident.reason(), accident);
                } else if (answer.kind() == Note.Kind.UNAVAILABLE) {
                    return new Probe(pairing, parties, answer.field(0), null);
                }
                parties.add(new Party(
                        target,
                        answer.field(0),
                        answer.field(1),
                        List.of(answer.field(2).split(" ")),
                        Boolean.parseBoolean(answer.field(3))));
            }
            Accident accident = worker.quit();
            return new Probe(pairing, parties, accident == null ? "" : "exiting " + accident.reason(), accident);
        }
    }

    /** The problem, as a line that names the target once. */
    String complaint() {
        boolean whole = problem.startsWith("wrong target ") || problem.startsWith("unknown target ");
        return whole ? problem : pairing.label() + " is unavailable: " + cause();
    }

    /** The problem without the target's name, which only a pair needs. */
    String cause() {
        return pairing.namesBoth() ? problem : problem.replaceFirst("^\\S+ is unavailable: ", "");
    }

    boolean isUnavailable() {
        return !problem.isEmpty() && accident == null;
    }

    /** What runs, in words for a person. */
    String description() {
        return parties.stream()
                .map(party -> party.version() + (party.tested() ? "" : " (untested)") + " over " + party.ioPath())
                .distinct()
                .collect(Collectors.joining(" with "));
    }
}
