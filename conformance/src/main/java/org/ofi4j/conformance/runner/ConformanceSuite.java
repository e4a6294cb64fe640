package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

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
        List<Note> ended = new ArrayList<>();
        Worker worker = new Worker(note -> {
            if (note.kind() == Note.Kind.ENDED) {
                ended.add(note);
            }
        });
        worker.obey(Note.of(Note.Kind.CONFIGURE, "ofi4j.on", on));
        return Catalogue.of(Catalogue.RULES).select(rules).stream()
                .map(test -> DynamicTest.dynamicTest(test.rule() + " " + test.method(), () -> {
                    ended.clear();
                    worker.obey(Note.of(Note.Kind.RUN, test.selector()));
                    judge(test, ended);
                }));
    }

    private void judge(RuleTest test, List<Note> ended) {
        String failures = describe(ended, Ending.FAILED);
        if (!failures.isEmpty()) {
            throw new AssertionError(test.rule() + " fails on " + on + ": "
                    + Catalogue.statements().getOrDefault(test.rule(), "") + "\n" + failures);
        }
        String spared = describe(ended, Ending.SPARED);
        assumeTrue(spared.isEmpty(), spared);
        assumeFalse(describe(ended, Ending.PASSED).isEmpty(), () -> describe(ended, Ending.SKIPPED));
    }

    private static String describe(List<Note> ended, Ending ending) {
        return ended.stream()
                .filter(note -> note.field(2).equals(ending.name()))
                .map(note -> note.field(1) + ": " + note.field(3))
                .collect(Collectors.joining("\n"));
    }
}
