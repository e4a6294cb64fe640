package org.ofi4j.conformance.runner;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.remote.Agent;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ParentProcess;

/** The JVM in which providers run the rules, so that a crash or a hang is the result of one case. */
final class RuleWorker {
    /** Takes a target and an agent's address. The answer is OPENED or UNAVAILABLE. */
    static final String OPEN = "open";

    /** Takes a pattern and a reason, for the cases that the next RUN skips. */
    static final String SKIP = "skip";

    /**
     * Takes a selector, the targets, an agent's address, the name of the cases to run, and the ids of those that have
     * run already. The answer is STARTED and ENDED for each case, and then DONE.
     */
    static final String RUN = "run";

    static final String OPENED = "opened";
    static final String UNAVAILABLE = "unavailable";
    static final String STARTED = "started";
    static final String ENDED = "ended";
    static final String DONE = "done";

    private RuleWorker() {}

    public static void main(String[] arguments) {
        ParentProcess.watch();
        RuleLauncher launcher = new RuleLauncher();
        Map<String, String> skipped = new LinkedHashMap<>();
        ParentProcess.serve(order -> {
            switch (order.kind()) {
                case OPEN -> open(order.field(0), order.field(1));
                case SKIP -> skipped.put(order.field(0), order.field(1));
                default -> {
                    run(launcher, order, skipped);
                    skipped.clear();
                }
            }
        });
    }

    private static void open(String target, String agentAddress) {
        Capabilities offered;
        try (Agent agent = agentAddress.isEmpty() ? null : Agent.connect(agentAddress);
                Domain domain = agent == null
                        ? Domain.open(target)
                        : Domain.open(agent.provider(), target, new DomainOptions())) {
            offered = domain.capabilities();
        } catch (FabricException | IllegalArgumentException e) {
            ParentProcess.send(UNAVAILABLE, String.valueOf(e.getMessage()));
            return;
        }
        ParentProcess.send(
                OPENED, offered.version(), offered.ioPath(), String.join(" ", offered.quirks()), offered.isTested());
    }

    private static void run(RuleLauncher launcher, ChildMessage order, Map<String, String> skipped) {
        Set<String> done = Set.copyOf(order.fields().subList(4, order.fields().size()));
        launcher.run(
                order.field(0),
                Map.of("ofi4j.on", order.field(1), "ofi4j.agent", order.field(2)),
                new CaseFilter.Selection(order.field(3), done, skipped),
                (id, name) -> ParentProcess.send(STARTED, id, name),
                end -> ParentProcess.send(ENDED, end.fields()));
        ParentProcess.send(DONE);
    }
}
