package org.ofi4j.conformance.runner;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.discovery.MethodSelector;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.remote.Agent;

/** The JVM in which providers run the rules. */
final class Worker {
    private final Consumer<Note> runner;
    private final Map<String, String> configuration = new HashMap<>(Map.of(
            "junit.jupiter.extensions.autodetection.enabled",
            "true",
            "junit.jupiter.extensions.autodetection.include",
            CaseFilter.class.getName()));
    private final Set<String> omitted = new HashSet<>();
    private final Map<String, String> avoided = new LinkedHashMap<>();
    private String only = "";
    private @Nullable Launcher launcher;

    Worker(Consumer<Note> runner) {
        this.runner = runner;
    }

    public static void main(String[] arguments) {
        WorkerLoop.serve(runner -> new Worker(runner)::obey);
    }

    void obey(Note order) {
        switch (order.kind()) {
            case PROBE -> runner.accept(probe(order.field(0), order.field(1)));
            case CONFIGURE -> configuration.put(order.field(0), order.field(1));
            case ONLY -> only = order.field(0);
            case OMIT -> omitted.add(order.field(0));
            case AVOID -> avoided.put(order.field(0), order.field(1));
            case RUN -> run(DiscoverySelectors.selectMethod(order.field(0)));
            default -> throw new IllegalArgumentException("not an order: " + order);
        }
    }

    private static Note probe(String target, String agentAddress) {
        try (Agent agent = agentAddress.isEmpty() ? null : Agent.connect(agentAddress);
                Domain domain = agent == null
                        ? Domain.open(target)
                        : Domain.open(agent.provider(), target, new DomainOptions())) {
            Capabilities capabilities = domain.capabilities();
            return Note.of(
                    Note.Kind.OPENED,
                    capabilities.version(),
                    capabilities.ioPath(),
                    String.join(" ", capabilities.quirks()),
                    Boolean.toString(capabilities.isTested()));
        } catch (FabricException | IllegalArgumentException e) {
            return Note.of(Note.Kind.UNAVAILABLE, String.valueOf(e.getMessage()));
        }
    }

    private void run(MethodSelector test) {
        if (launcher == null) {
            launcher = LauncherFactory.openSession().getLauncher();
        }
        Launcher junit = launcher;
        CaseFilter.during(
                new CaseFilter.Choice(only, omitted, avoided),
                () -> junit.execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(test)
                                .filters(EngineFilter.includeEngines("junit-jupiter"))
                                .configurationParameters(configuration)
                                .build(),
                        new CaseListener(test.getMethodName(), runner)));
        omitted.clear();
        avoided.clear();
        runner.accept(Note.of(Note.Kind.RAN));
    }
}
