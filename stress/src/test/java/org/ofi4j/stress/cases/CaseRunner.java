package org.ofi4j.stress.cases;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.ofi4j.harness.ParentProcess;
import org.ofi4j.stress.Needs;

/** The child of {@link CasesTest}: it runs all cases on one target, and prints a line for each outcome. */
final class CaseRunner implements TestExecutionListener {
    static final String PREFIX = "case ";
    static final List<Class<?>> GROUPS =
            List.of(TransferCases.class, MemoryCases.class, DeadPeerCases.class, DiagnosisCases.class);

    private long startedAt;

    public static void main(String[] arguments) {
        ParentProcess.watch();
        Needs.openInChild(arguments[0]).close();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(GROUPS.stream()
                                        .map(DiscoverySelectors::selectClass)
                                        .toList())
                                .filters(EngineFilter.includeEngines("junit-jupiter"))
                                .configurationParameter("ofi4j.on", arguments[0])
                                .configurationParameter("ofi4j.patience", "60000")
                                .build(),
                        new CaseRunner());
        ParentProcess.exit(0);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        startedAt = System.nanoTime();
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        boolean counts = test.isTest() || result.getStatus() != TestExecutionResult.Status.SUCCESSFUL;
        if (counts && test.getSource().orElse(null) instanceof MethodSource source) {
            System.out.println(PREFIX + source.getMethodName() + " " + result.getStatus() + " in "
                    + (System.nanoTime() - startedAt) / 1_000_000 + " ms"
                    + result.getThrowable()
                            .map(thrown -> ", " + test.getDisplayName() + ": " + inOneLine(thrown))
                            .orElse(""));
        }
    }

    private static String inOneLine(Throwable thrown) {
        return thrown.toString().replaceAll("\\s+", " ")
                + Arrays.stream(thrown.getStackTrace())
                        .filter(frame -> frame.getClassName().startsWith(CaseRunner.class.getPackageName()))
                        .limit(2)
                        .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
                        .collect(Collectors.joining());
    }
}
