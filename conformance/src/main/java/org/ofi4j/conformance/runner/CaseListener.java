package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.ofi4j.conformance.fixture.Spared;

/** Turns JUnit's events for one test method into notes. */
final class CaseListener implements TestExecutionListener {
    private final String method;
    private final Consumer<Note> runner;
    private final List<String> remarks = new ArrayList<>();

    CaseListener(String method, Consumer<Note> runner) {
        this.method = method;
        this.runner = runner;
    }

    private String name(TestIdentifier test) {
        return CaseFilter.name(method, test.getUniqueId(), test.getDisplayName());
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) {
            remarks.clear();
            runner.accept(Note.of(Note.Kind.STARTED, test.getUniqueId(), name(test)));
        }
    }

    @Override
    public void reportingEntryPublished(TestIdentifier test, ReportEntry entry) {
        entry.getKeyValuePairs().forEach((key, value) -> remarks.add(key.equals("value") ? value : key + ": " + value));
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        if (!reason.equals(CaseFilter.OMITTED)) {
            end(test, Ending.SKIPPED, reason, "");
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Throwable thrown = result.getThrowable().orElse(null);
        if (thrown == null) {
            if (test.isTest()) {
                end(test, Ending.PASSED, String.join("; ", remarks), "");
            }
            return;
        }
        boolean skipped = result.getStatus() == TestExecutionResult.Status.ABORTED;
        if (thrown instanceof Spared && thrown.getSuppressed().length > 0) {
            // What the teardown found must not hide behind the guard.
            thrown = thrown.getSuppressed()[0];
        }
        if (skipped) {
            end(test, Ending.SKIPPED, describe(thrown, true).replaceFirst("^Assumption failed: ", ""), "");
        } else {
            Ending ending = thrown instanceof Spared ? Ending.SPARED : Ending.FAILED;
            end(test, ending, describe(thrown, thrown instanceof AssertionError), trace(thrown));
        }
    }

    private void end(TestIdentifier test, Ending ending, String reason, String detail) {
        runner.accept(Note.of(Note.Kind.ENDED, test.getUniqueId(), name(test), ending.name(), reason, detail));
    }

    private static String describe(Throwable thrown, boolean speaksForItself) {
        String message = thrown.getMessage();
        return speaksForItself && message != null ? message.strip() : "expected no exception, but saw " + thrown;
    }

    private static String trace(Throwable thrown) {
        StringWriter trace = new StringWriter();
        thrown.printStackTrace(new PrintWriter(trace));
        return withoutHarness(trace.toString().lines());
    }

    /** A stack trace without the frames of JUnit and of the JDK's collections and reflection, which it calls. */
    static String withoutHarness(Stream<String> lines) {
        return lines.filter(line ->
                        !line.matches("\\s*at (org\\.junit|java\\.base[^/]*/(java\\.util\\.(?!conc)|.*reflect)).*"))
                .collect(Collectors.joining("\n"));
    }
}
