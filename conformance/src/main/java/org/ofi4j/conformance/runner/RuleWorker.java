package org.ofi4j.conformance.runner;

import java.util.Map;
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

    /** Takes a selector, the targets, an agent's address and a selection. It answers STARTED, ENDED, and last DONE. */
    static final String RUN = "run";

    static final String OPENED = "opened";
    static final String UNAVAILABLE = "unavailable";
    static final String STARTED = "started";
    static final String ENDED = "ended";
    static final String DONE = "done";

    private RuleWorker() {}

    public static void main(String[] arguments) {
        ParentProcess.watch();
        ParentProcess.serve(order -> {
            if (order.kind().equals(OPEN)) {
                open(order.field(0), order.field(1));
            } else {
                run(order);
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

    private static void run(ChildMessage order) {
        RuleRun.run(
                order.field(0),
                Map.of("ofi4j.on", order.field(1), "ofi4j.agent", order.field(2)),
                order.field(3, CaseFilter.Selection.class),
                (id, name) -> ParentProcess.send(STARTED, id, name),
                end -> ParentProcess.send(ENDED, end));
        ParentProcess.send(DONE);
    }
}
