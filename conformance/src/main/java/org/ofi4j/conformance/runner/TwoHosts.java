package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.remote.Agent;
import org.ofi4j.conformance.remote.AgentProcess;
import org.ofi4j.conformance.report.Escape;
import org.ofi4j.spi.Target;

/** The two ends of a run between hosts: {@code --listen} serves party B, and {@code --connect} drives it. */
final class TwoHosts {
    private static final int LAST_PORT = 65_535;

    private TwoHosts() {}

    /** Serves until a driver has finished its run. An agent that crashes is replaced, for the remaining cases. */
    static void listen(int port, @Nullable String address, List<String> on, PrintWriter out)
            throws InterruptedException {
        if (port < 0 || port > LAST_PORT) {
            throw new WrongCall("--listen takes a port from 0 to " + LAST_PORT + ", not " + port);
        }
        List<String> served =
                on.stream().map(text -> Pairing.parse(text, "").b().toString()).toList();
        InetAddress host = hostOf(address, served);
        for (String target : served) {
            Probe probe = Probe.of(Pairing.parse(target, ""));
            if (!probe.problem().isEmpty()) {
                throw new WrongCall(probe.complaint());
            }
        }
        List<String> lastCrash = List.of("", "");
        for (int chosen = port, status = -1; status != 0; ) {
            try (AgentProcess agent = AgentProcess.start(new InetSocketAddress(host, chosen), served, lastCrash)) {
                chosen = agent.port();
                out.println("listening on " + host.getHostAddress() + ":" + chosen);
                out.flush();
                status = agent.awaitExit();
                Accident crash = Accident.crash(status, agent.crashLog(), null);
                agent.crashLog().toFile().delete();
                lastCrash =
                        status == AgentProcess.ABANDONED ? List.of("", "") : List.of(crash.reason(), crash.detail());
                out.println(
                        switch (status) {
                            case 0 -> "the run is over";
                            case AgentProcess.ABANDONED -> "the agent hung";
                            default -> "the agent " + Escape.printable(crash.reason());
                        });
            } catch (FabricException e) {
                throw new WrongCall(String.valueOf(e.getMessage()), e);
            }
        }
        out.flush();
    }

    private static InetAddress hostOf(@Nullable String address, List<String> served) {
        try {
            if (address != null) {
                return Target.parse("any:any,bind=" + address).bind();
            }
        } catch (IllegalArgumentException e) {
            throw new WrongCall("--address takes one IPv4 address of this host, not '" + address + "'", e);
        }
        try {
            return served.isEmpty()
                    ? InetAddress.getLoopbackAddress()
                    : Target.parse(served.get(0)).bind();
        } catch (IllegalArgumentException e) {
            throw new WrongCall(String.valueOf(e.getMessage()), e);
        }
    }

    /** Gives each local target its partner: the one named after a plus, else the listener's of the same fabric. */
    static List<Pairing> pair(List<String> on, String hostPort) {
        if (on.isEmpty()) {
            throw new WrongCall("--connect needs --on, to name this host's target");
        }
        List<Pairing> asked =
                on.stream().map(text -> Pairing.parse(text, hostPort)).toList();
        try (Agent agent = Agent.connect(hostPort)) {
            List<String> served = agent.served();
            return asked.stream().map(pairing -> withPartner(pairing, served)).toList();
        } catch (FabricException | IllegalArgumentException e) {
            throw new WrongCall(String.valueOf(e.getMessage()), e);
        }
    }

    private static Pairing withPartner(Pairing asked, List<String> served) {
        if (asked.namesBoth() || served.isEmpty()) {
            return asked;
        }
        Target partner = served.stream()
                .map(Target::parse)
                .filter(target -> target.fabric().equals(asked.a().fabric()))
                .findFirst()
                .orElseThrow(() -> new WrongCall("the listener serves " + String.join(" and ", served) + ", which "
                        + asked.label() + " cannot talk to"));
        if (!partner.bind().isLoopbackAddress() && asked.a().bind().isLoopbackAddress()) {
            throw new WrongCall("the listener's " + partner + " cannot reach this host's loopback: add bind=ADDRESS to "
                    + asked.label());
        }
        return Pairing.parse(asked.label() + "+" + partner, asked.agent());
    }

    /**
     * If a case failed because party B's agent was lost, finds out how, and leaves a sound agent for the next case.
     *
     * @return the crash or hang, or null if the failure was of another kind
     */
    static @Nullable Accident explainLoss(String hostPort, String trace) {
        Matcher loss = Pattern.compile("the agent at " + Pattern.quote(hostPort) + " is gone: (.*)")
                .matcher(trace);
        if (!loss.find()) {
            return null;
        }
        try (Agent agent = Agent.connect(hostPort)) {
            List<String> crash = agent.lastCrash();
            if (crash.size() == 2) {
                return new Accident(Ending.CRASHED, crash.get(0) + " (party B)", crash.get(1));
            }
            agent.abandon();
            return new Accident(Ending.HUNG, "hung: party B gave no answer: " + loss.group(1), trace);
        } catch (FabricException e) {
            throw new WrongCall("lost the listener during the run: " + e.getMessage(), e);
        }
    }

    /** Lets the listener exit. */
    static void finish(String hostPort, PrintWriter err) {
        try {
            Agent.connect(hostPort).finish();
        } catch (FabricException e) {
            err.println("could not tell the listener that the run is over: " + e.getMessage());
            err.flush();
        }
    }
}
