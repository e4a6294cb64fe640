package org.ofi4j.conformance.diff;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** A run of the command on two open sides: it looks for differences, or replays one, and prints what it finds. */
final class Search {
    private static final int PROGRESS_EVERY = 1000;

    private final Differ differ;
    private final List<KnownDifference> known;
    private final PrintWriter out;
    private final Path folder;
    private final Set<String> seen = new HashSet<>();
    private int findings;

    Search(Differ differ, List<KnownDifference> known, PrintWriter out, Path folder) {
        this.differ = differ;
        this.known = known.stream()
                .filter(entry -> entry.concerns(differ.a()) || entry.concerns(differ.b()))
                .toList();
        this.out = out;
        this.folder = folder;
    }

    /** Shows one scenario side by side, and returns whether all is well. */
    boolean replay(Plan plan) throws InterruptedException {
        Comparison comparison = differ.prove(plan);
        out.print(comparison.sideBySide(
                differ.a().info().target(), differ.b().info().target()));
        if (!comparison.differs()) {
            out.println("No difference.");
            return true;
        }
        Optional<KnownDifference> cause = known.stream()
                .filter(entry -> entry.explains(differ, comparison))
                .findFirst();
        out.println(cause.map(Search::describe).orElse("The targets differ where a line has a star."));
        return cause.isPresent();
    }

    private static String describe(KnownDifference entry) {
        return "known, libfabric's: " + entry.name() + ": " + entry.what();
    }

    /** Runs the scenarios of some seeds in a row, and returns whether all is well. */
    boolean run(long firstSeed, int cases, int maxFindings, PrintWriter progress) throws InterruptedException {
        List<KnownDifference> shown = replayKnown();
        SearchScope scope = new SearchScope(
                differ.supported(),
                shown.stream().flatMap(entry -> entry.situations().stream()).toList());
        long start = System.nanoTime();
        long steps = 0;
        int unconfirmed = 0;
        int done = 0;
        for (; done < cases && findings + unconfirmed < maxFindings; done++) {
            long seed = firstSeed + done;
            Plan plan = Generator.generate(seed, scope);
            steps += plan.scenario.steps().size();
            Comparison first = differ.compare(plan, Differ.TIMEOUT, false);
            if (first.differs()) {
                Comparison proof = differ.prove(plan);
                if (proof.differs()) {
                    report("seed-" + seed, plan, Shrinker.shrink(differ, scope, proof));
                } else {
                    unconfirmed++;
                    reportUnconfirmed("seed-" + seed, first);
                }
                out.flush();
            }
            if ((done + 1) % PROGRESS_EVERY == 0 && done + 1 < cases) {
                progress.println((done + 1) + " of " + cases + " scenarios");
                progress.flush();
            }
        }
        out.printf(
                Locale.ROOT,
                "%d scenarios from seed %d, %d steps, %.1f s. Differences: %d unexplained, %d known, %d unconfirmed.%n",
                done,
                firstSeed,
                steps,
                (System.nanoTime() - start) / 1e9,
                findings,
                shown.size(),
                unconfirmed);
        if (done < cases) {
            out.println("Stopped early: --findings raises the limit of " + maxFindings + ".");
        }
        return findings + unconfirmed == 0;
    }

    /** Those known differences that show here. The search keeps clear of them, and of no others. */
    private List<KnownDifference> replayKnown() throws InterruptedException {
        List<KnownDifference> shown = new ArrayList<>();
        for (KnownDifference entry : known) {
            Plan plan = new SearchScope(differ.supported(), List.of())
                    .plan(entry.scenario().steps());
            if (plan == null) {
                continue; // These targets lack what it needs, or a guard refuses it.
            }
            Comparison comparison = entry.replay(differ, plan);
            if (entry.explains(differ, comparison)) {
                shown.add(entry);
                out.println(describe(entry));
            } else if (comparison.differs()) {
                report(entry.name(), plan, comparison);
            } else {
                out.println("not shown here, so searched for: " + entry.name());
            }
            out.flush();
        }
        return shown;
    }

    private void report(String name, Plan original, Comparison shrunk) {
        Scenario scenario = shrunk.plan().scenario;
        findings++;
        if (!seen.add(scenario.text())) {
            out.println(name + " shrinks to a difference that is shown above.");
            return;
        }
        out.printf(
                "%nDIFFERENCE in %s, shrunk from %d steps to %d:%n%s",
                name,
                original.scenario.steps().size(),
                scenario.steps().size(),
                shrunk.sideBySide(differ.a().info().target(), differ.b().info().target()));
        save(name, shrunk);
    }

    /** A difference that does not repeat cannot be shrunk, so the whole scenario is kept. */
    private void reportUnconfirmed(String name, Comparison once) {
        out.printf(
                "%nDIFFERENCE in %s, which did not repeat on fresh domains. A target has a race, or an earlier"
                        + " scenario left something behind:%n%s",
                name, once.summary().indent(4));
        save(name, once);
    }

    private void save(String name, Comparison difference) {
        Path file = folder.resolve(name + ".scenario");
        String targets = "--on " + differ.a().info().target() + " --on "
                + differ.b().info().target();
        String versions =
                differ.a().info().version() + " | " + differ.b().info().version();
        String text = difference.plan().scenario.text("ofi4j diff " + targets, versions, difference.summary());
        try {
            Files.createDirectories(folder);
            for (int i = 2; Files.exists(file); i++) { // A person may have edited the earlier one.
                file = folder.resolve(name + "." + i + ".scenario");
            }
            Files.writeString(file, text);
            out.println("Replay it: ofi4j diff " + targets + " --replay " + file + "\n");
        } catch (IOException e) {
            out.println("It cannot be saved as " + file + " (" + e + "), so here it is:\n" + text);
        }
    }
}
