package org.ofi4j.conformance.runner;

import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.discovery.MethodSelector;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the test methods of the rules in this JVM, through JUnit. Threads: one. */
final class RuleLauncher {
    private final Launcher junit = LauncherFactory.openSession().getLauncher();

    /**
     * Runs the selected cases of one method, and tells of each as it starts and ends.
     *
     * @param parameters the configuration parameters that the fixture reads
     * @param started takes a case's id and name
     */
    void run(
            String selector,
            Map<String, String> parameters,
            CaseFilter.Selection selection,
            BiConsumer<String, String> started,
            Consumer<CaseEnd> ended) {
        MethodSelector test = DiscoverySelectors.selectMethod(selector);
        LauncherDiscoveryRequest request = LauncherDiscoveryRequestBuilder.request()
                .selectors(test)
                .filters(EngineFilter.includeEngines("junit-jupiter"))
                .configurationParameter("junit.jupiter.extensions.autodetection.enabled", "true")
                .configurationParameter("junit.jupiter.extensions.autodetection.include", CaseFilter.class.getName())
                .configurationParameters(parameters)
                .build();
        CaseListener listener = new CaseListener(test.getMethodName(), started, ended);
        CaseFilter.during(selection, () -> junit.execute(request, listener));
    }
}
