package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.ofi4j.conformance.fixture.StoppedByGuard;
import org.ofi4j.conformance.runner.CaseEnd.Status;

/** Turns JUnit's events for one test method into the starts and ends of its cases. */
final class CaseListener implements TestExecutionListener {
    private final String method;
    private final BiConsumer<String, String> started;
    private final Consumer<CaseEnd> ended;
    private final List<String> remarks = new ArrayList<>();

    CaseListener(String method, BiConsumer<String, String> started, Consumer<CaseEnd> ended) {
        this.method = method;
        this.started = started;
        this.ended = ended;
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
        return withoutJUnitFrames(trace.toString());
    }

    /** A stack trace without the frames of JUnit and of the JDK's collections and reflection, which it calls. */
    static String withoutJUnitFrames(String trace) {
        return trace.lines()
                .filter(line -> !line.matches(
                        "\\s*at (org\\.junit|(java\\.base[^/]*/)?(java\\.util\\.(?!conc)|[\\w.]*reflect)).*"))
                .collect(Collectors.joining("\n"));
    }
}
