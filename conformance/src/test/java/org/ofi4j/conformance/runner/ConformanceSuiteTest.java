package org.ofi4j.conformance.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.opentest4j.TestAbortedException;

/** The suite, as the author of a provider meets it. */
class ConformanceSuiteTest {
    /** Each test's display name, and "ok", "skipped" or its failure. */
    private static Map<String, String> run(String on, String... rules) {
        Map<String, String> outcomes = new LinkedHashMap<>();
        new ConformanceSuite(on, rules) {}.rules().forEach(test -> {
            Throwable thrown = catchThrowable(test.getExecutable()::execute);
            outcomes.put(
                    test.getDisplayName(),
                    thrown == null ? "ok" : thrown instanceof TestAbortedException ? "skipped" : thrown.getMessage());
        });
        return outcomes;
    }

    @Test
    void aRulePassesOrIsSkipped() {
        Map<String, String> outcomes = run("sim:efa-direct", "MSG-7", "TAG-2");

        outcomes.forEach((name, outcome) -> assertThat(outcome).isEqualTo(name.startsWith("MSG-7") ? "ok" : "skipped"));
        assertThat(outcomes.values()).contains("ok", "skipped");
    }

    @Test
    void aFailureNamesItsRule() {
        assertThat(run("faulty:efa,bug=CancelsInsteadOfDiscarding", "SRX-1").values())
                .anyMatch(outcome -> outcome.startsWith("SRX-1 fails on"));
    }
}
