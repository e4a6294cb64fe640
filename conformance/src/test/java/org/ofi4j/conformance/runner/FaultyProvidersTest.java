package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.conformance.faulty.Bug;
import org.ofi4j.conformance.faulty.FaultyProvider;

/** Proof that the suite can fail: each bug is caught by its rule, in a case that passes without the bug. */
@Timeout(60)
class FaultyProvidersTest {
    private static final Catalogue RULES = Catalogue.of(Catalogue.RULES);

    /** Short, since many bugs show as silence. The run without the bug keeps the usual patience. */
    private static final String PATIENCE_MILLIS = "500";

    private record Case(String name, Ending ending, String reason) {}

    static Set<String> bugs() {
        return new TreeSet<>(FaultyProvider.bugs().keySet());
    }

    /** Runs a rule's cases in this JVM, up to the first that fails. */
    private static List<Case> run(Bug bug, String name, String only, boolean hurried) {
        List<Case> cases = new ArrayList<>();
        AtomicReference<Worker> worker = new AtomicReference<>();
        worker.set(new Worker(note -> {
            if (note.kind() == Note.Kind.ENDED) {
                cases.add(new Case(note.field(1), Ending.valueOf(note.field(2)), note.field(3)));
                if (note.field(2).equals(Ending.FAILED.name())) {
                    worker.get().obey(Note.of(Note.Kind.AVOID, "", CaseFilter.OMITTED));
                }
            }
        }));
        worker.get().obey(Note.of(Note.Kind.CONFIGURE, "ofi4j.on", "faulty:" + bug.fabric() + ",bug=" + name));
        worker.get().obey(Note.of(Note.Kind.ONLY, only));
        if (hurried) {
            worker.get().obey(Note.of(Note.Kind.CONFIGURE, "ofi4j.patience", PATIENCE_MILLIS));
        }
        for (RuleTest test : RULES.select(List.of(bug.rule()))) {
            if (cases.stream().noneMatch(ended -> ended.ending == Ending.FAILED)) {
                worker.get().obey(Note.of(Note.Kind.RUN, test.selector()));
            }
        }
        return cases;
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("bugs")
    void theExpectedRuleCatches(String name) {
        Bug bug = FaultyProvider.bugs().get(name).getAnnotation(Bug.class);

        List<Case> withBug = run(bug, name, "", true);

        assertThat(withBug).as(bug.rule()).anyMatch(ended -> ended.ending == Ending.FAILED, "failed");
        Case caught = withBug.get(withBug.size() - 1);
        assertThat(caught.reason).as(caught.name).containsPattern(bug.symptom());
        assertThat(run(bug, "none", caught.name, false))
                .as("the same case without the bug")
                .isNotEmpty()
                .allMatch(ended -> ended.ending == Ending.PASSED, "passed");
    }

    @Test
    void eachGroupHasABug() {
        List<String> catching = FaultyProvider.bugs().values().stream()
                .map(type -> type.getAnnotation(Bug.class).rule().replaceFirst("-.*", ""))
                .toList();

        assertThat(catching)
                .hasSizeGreaterThanOrEqualTo(25)
                .containsAll(RULES.tests().stream().map(RuleTest::group).toList());
    }
}
