package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.stream.Stream;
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
import org.ofi4j.conformance.remote.ChildJvm;

/** The JVM in which providers run. It does what the notes on its standard input say, and ends with that input. */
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

    public static void main(String[] arguments) throws InterruptedException {
        PrintStream out = System.out;
        System.setOut(System.err);
        Worker worker = new Worker(note -> {
            out.writeBytes(note.line().getBytes(StandardCharsets.UTF_8));
            out.flush();
        });
        BlockingQueue<Note> orders = new LinkedBlockingQueue<>();
        Thread main = Thread.currentThread();
        ChildJvm.daemon("ofi4j-orders", () -> worker.listen(orders, main));
        int status = 1;
        try {
            for (Note order = orders.take(); order.kind() != Note.Kind.QUIT; order = orders.take()) {
                worker.obey(order);
                Thread.interrupted(); // A case that failed may have left the flag set.
            }
            status = 0;
        } catch (RuntimeException | Error e) {
            System.err.println("the worker met " + e);
        } finally {
            ChildJvm.exit(status);
        }
    }

    /** Runs beside the cases, so that a stuck one can still be asked about, and does not outlive the runner. */
    private void listen(BlockingQueue<Note> orders, Thread main) {
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .map(line -> requireNonNull(Note.parse(line), line))
                .forEach(order -> {
                    if (order.kind() == Note.Kind.WHERE) {
                        Stream<String> frames = Stream.of(main.getStackTrace()).map(frame -> "\tat " + frame);
                        runner.accept(Note.of(Note.Kind.STACK, CaseListener.withoutHarness(frames)));
                    } else {
                        orders.add(order);
                    }
                });
        ChildJvm.exit(1);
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
            return Note.of(Note.Kind.OPENED, capabilities.version(), capabilities.ioPath());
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
