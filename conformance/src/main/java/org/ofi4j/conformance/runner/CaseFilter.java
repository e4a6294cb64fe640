package org.ofi4j.conformance.runner;

import java.io.Serializable;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Leaves out single cases of a parameterized test, which JUnit's selectors cannot name by their arguments. It is public
 * for {@link ServiceLoader}, and does nothing outside a worker.
 */
public final class CaseFilter implements ExecutionCondition {
    /** The reason of a case that is left out of the results altogether. */
    static final String OMITTED = "not selected";

    private static final ThreadLocal<Selection> SELECTION = new ThreadLocal<>();

    /**
     * Which cases of one test method run.
     *
     * @param only the name that the user asked for, or empty
     * @param omitted the ids of cases that have a result already
     * @param skipped patterns of cases to skip, and the reason for each
     */
    record Selection(String only, Set<String> omitted, Map<String, String> skipped) implements Serializable {}

    /** For JUnit. */
    public CaseFilter() {}

    static void during(Selection selection, Runnable tests) {
        SELECTION.set(selection);
        try {
            tests.run();
        } finally {
            SELECTION.remove();
        }
    }

    /** A case's name: its method's, and for a parameterized test the name that its arguments give it. */
    static String name(String method, String id, String displayName) {
        return id.contains("[test-template-invocation:") ? method + " " + displayName : method;
    }

    /** Whether {@code --case} asks for a name. A star stands for any text, and a method's name for all its cases. */
    static boolean isChosen(String only, String name) {
        String pattern = Stream.of(only.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(".*"));
        return only.isEmpty() || name.matches(only.contains(" ") ? pattern : pattern + "( .*)?");
    }

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        Selection selection = SELECTION.get();
        String id = context.getUniqueId();
        boolean template = id.contains("[test-template:") && !id.contains("[test-template-invocation:");
        if (selection == null || context.getTestMethod().isEmpty() || template) {
            return ConditionEvaluationResult.enabled("not a case in a worker");
        }
        String name = name(context.getRequiredTestMethod().getName(), id, context.getDisplayName());
        if (selection.omitted.contains(id) || !isChosen(selection.only, name)) {
            return ConditionEvaluationResult.disabled(OMITTED);
        }
        return selection.skipped.entrySet().stream()
                .filter(skipped ->
                        Pattern.compile(skipped.getKey()).matcher(name).find())
                .findFirst()
                .map(skipped -> ConditionEvaluationResult.disabled(skipped.getValue()))
                .orElse(ConditionEvaluationResult.enabled("selected"));
    }
}
