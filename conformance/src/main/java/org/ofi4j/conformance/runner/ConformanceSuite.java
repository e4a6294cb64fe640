package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.ofi4j.conformance.runner.CaseEnd.Status;

/**
 * Runs ofi4j's rules as JUnit tests of another project. The author of a provider extends it:
 *
 * <pre>{@code
 * class MyProviderTest extends ConformanceSuite {
 *     MyProviderTest() {
 *         super("mine:efa");
 *     }
 * }
 * }</pre>
 *
 * The rules run in the test's own JVM. To survive a provider's crash, use {@link ConformanceCommand} instead.
 */
public abstract class ConformanceSuite {
    private final String on;
    private final List<String> rules;

    /**
     * A suite for a target, or a pair {@code A+B}.
     *
     * @param rules groups and rules, such as {@code ABORT} and {@code SRX-3}; none means all
     */
    protected ConformanceSuite(String on, String... rules) {
        this.on = requireNonNull(on, "on");
        this.rules = List.of(rules);
    }

    /** One test for each method of the rules. It is skipped if all its cases are, or if a guard spares one. */
    @TestFactory
    public final Stream<DynamicTest> rules() {
        CaseFilter.Selection all = new CaseFilter.Selection("", Set.of(), Map.of());
        return RuleCatalog.of(RuleCatalog.RULES).select(rules).stream()
                .map(test -> DynamicTest.dynamicTest(test.rule() + " " + test.method(), () -> {
                    List<CaseEnd> ended = new ArrayList<>();
                    RuleRun.run(test.selector(), Map.of("ofi4j.on", on), all, (id, name) -> {}, ended::add);
                    check(test, ended);
                }));
    }

    private void check(RuleTest test, List<CaseEnd> ended) {
        String failures = describe(ended, Status.FAILED);
        if (!failures.isEmpty()) {
            throw new AssertionError(test.rule() + " fails on " + on + ": "
                    + RuleCatalog.statements().getOrDefault(test.rule(), "") + "\n" + failures);
        }
        String guarded = describe(ended, Status.STOPPED_BY_GUARD);
        assumeTrue(guarded.isEmpty(), guarded);
        assumeFalse(describe(ended, Status.PASSED).isEmpty(), () -> describe(ended, Status.SKIPPED));
    }

    private static String describe(List<CaseEnd> ended, Status status) {
        return ended.stream()
                .filter(end -> end.status() == status)
                .map(end -> end.name() + ": " + end.reason())
                .collect(Collectors.joining("\n"));
    }
}
