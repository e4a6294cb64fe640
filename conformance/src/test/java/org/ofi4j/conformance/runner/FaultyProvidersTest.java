package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.conformance.faulty.Bug;
import org.ofi4j.conformance.faulty.FaultyProvider;
import org.ofi4j.conformance.runner.CaseEnd.Status;

/** Proof that the suite can fail: each bug is caught by its rule, in a case that passes without the bug. */
@Timeout(60)
class FaultyProvidersTest {
    private static final RuleCatalog RULES = RuleCatalog.of(RuleCatalog.RULES);

    /** Short, since many bugs show as silence. The run without the bug keeps the usual patience. */
    private static final String TIMEOUT_MILLIS = "500";

    static Set<String> bugs() {
        return new TreeSet<>(FaultyProvider.bugs().keySet());
    }

    /** Runs a rule's cases in this JVM, up to the first that fails. */
    private static List<CaseEnd> run(Bug bug, String name, String only, boolean hurried) {
        List<CaseEnd> cases = new ArrayList<>();
        Map<String, String> parameters = Map.of(
                "ofi4j.on", "faulty:" + bug.fabric() + ",bug=" + name, "ofi4j.patience", hurried ? TIMEOUT_MILLIS : "");
        Map<String, String> skipped = new HashMap<>();
        CaseFilter.Selection selection = new CaseFilter.Selection(only, Set.of(), skipped);
        for (RuleTest test : RULES.select(List.of(bug.rule()))) {
            RuleRun.run(test.selector(), parameters, selection, (id, started) -> {}, end -> {
                cases.add(end);
                if (end.status() == Status.FAILED) {
                    skipped.put("", CaseFilter.OMITTED);
                }
            });
        }
        return cases;
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("bugs")
    void theExpectedRuleCatches(String name) {
        Bug bug = FaultyProvider.bugs().get(name).getAnnotation(Bug.class);

        List<CaseEnd> withBug = run(bug, name, "", true);
        // On a busy host, the short timeout can end a case before the bug shows.
        if (!Pattern.compile(bug.symptom())
                .matcher(withBug.get(withBug.size() - 1).reason())
                .find()) {
            withBug = run(bug, name, "", false);
        }

        assertThat(withBug).as(bug.rule()).anyMatch(ended -> ended.status() == Status.FAILED, "failed");
        CaseEnd caught = withBug.get(withBug.size() - 1);
        assertThat(caught.reason()).as(caught.name()).containsPattern(bug.symptom());
        assertThat(run(bug, "none", caught.name(), false))
                .as("the same case without the bug")
                .isNotEmpty()
                .allMatch(ended -> ended.status() == Status.PASSED, "passed");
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
