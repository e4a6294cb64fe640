package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.discovery.MethodSelector;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.ofi4j.conformance.fixture.StoppedByGuard;
import org.ofi4j.conformance.runner.CaseEnd.Status;

/** Runs one test method of the rules in this JVM, through JUnit, and tells of the starts and ends of its cases. */
record RuleRun(String method, BiConsumer<String, String> started, Consumer<CaseEnd> ended, List<String> remarks)
        implements TestExecutionListener {
    private static final Launcher JUNIT = LauncherFactory.openSession().getLauncher();

    /**
     * Runs the selected cases.
     *
     * @param parameters the configuration parameters that the fixture reads
     * @param started takes a case's id and name
     */
    static void run(
            String selector,
            Map<String, String> parameters,
            CaseFilter.Selection selection,
            BiConsumer<String, String> started,
            Consumer<CaseEnd> ended) {
        MethodSelector test = DiscoverySelectors.selectMethod(selector);
        var request = LauncherDiscoveryRequestBuilder.request()
                .selectors(test)
                .filters(EngineFilter.includeEngines("junit-jupiter"))
                .configurationParameter("junit.jupiter.extensions.autodetection.enabled", "true")
                .configurationParameter("junit.jupiter.extensions.autodetection.include", CaseFilter.class.getName())
                .configurationParameters(parameters)
                .build();
        RuleRun listener = new RuleRun(test.getMethodName(), started, ended, new ArrayList<>());
        CaseFilter.during(selection, () -> JUNIT.execute(request, listener));
    }

    private String name(TestIdentifier test) {
        return CaseFilter.name(method, test.getUniqueId(), test.getDisplayName());
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) {
            remarks.clear();
            started.accept(test.getUniqueId(), name(test));
        }
    }

    @Override
    public void reportingEntryPublished(TestIdentifier test, ReportEntry entry) {
        entry.getKeyValuePairs().forEach((key, value) -> remarks.add(key.equals("value") ? value : key + ": " + value));
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        if (!reason.equals(CaseFilter.OMITTED)) {
            end(test, Status.SKIPPED, reason, "");
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Throwable thrown = result.getThrowable().orElse(null);
        if (thrown == null) {
            if (test.isTest()) {
                end(test, Status.PASSED, String.join("; ", remarks), "");
            }
            return;
        }
        boolean skipped = result.getStatus() == TestExecutionResult.Status.ABORTED;
        if (thrown instanceof StoppedByGuard && thrown.getSuppressed().length > 0) {
            // What the teardown found must not hide behind the guard.
            thrown = thrown.getSuppressed()[0];
        }
        if (skipped) {
            end(test, Status.SKIPPED, describe(thrown, true).replaceFirst("^Assumption failed: ", ""), "");
        } else {
            Status status = thrown instanceof StoppedByGuard ? Status.STOPPED_BY_GUARD : Status.FAILED;
            end(test, status, describe(thrown, thrown instanceof AssertionError), trace(thrown));
        }
    }

    private void end(TestIdentifier test, Status status, String reason, String detail) {
        ended.accept(new CaseEnd(test.getUniqueId(), name(test), status, reason, detail));
    }

    private static String describe(Throwable thrown, boolean speaksForItself) {
        String message = thrown.getMessage();
        return speaksForItself && message != null ? message.strip() : "expected no exception, but saw " + thrown;
    }

    private static String trace(Throwable thrown) {
        StringWriter trace = new StringWriter();
        thrown.printStackTrace(new PrintWriter(trace));
        return CaseEnd.withoutJUnitFrames(trace.toString());
    }
}
