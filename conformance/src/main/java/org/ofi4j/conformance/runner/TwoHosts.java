package org.ofi4j.conformance.runner;

import java.io.PrintWriter;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.ofi4j.FabricException;
import org.ofi4j.conformance.remote.Agent;
import org.ofi4j.conformance.remote.AgentServer;
import org.ofi4j.conformance.report.Escape;
import org.ofi4j.conformance.runner.CaseEnd.Status;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.HostPort;
import org.ofi4j.spi.Target;

/** The two ends of a run between hosts: {@code --listen} serves party B, and {@code --connect} drives it. */
final class TwoHosts {

    private TwoHosts() {}

    /** Serves until a driver has finished its run. An agent that crashes is replaced, for the remaining cases. */
    static void listen(int port, @Nullable String address, List<String> on, PrintWriter out) {
        UsageException.unless(
                port >= 0 && port <= HostPort.MAX_PORT,
                "--listen takes a port from 0 to " + HostPort.MAX_PORT + ", not " + port);
        List<String> served = on.stream()
                .map(text -> TargetPair.parse(text, "").b().toString())
                .toList();
        InetAddress host = UsageException.ifRefused(() -> hostOf(address, served));
        served.forEach(target -> requireAvailable(TargetPair.parse(target, ""), out));
        List<String> lastCrash = List.of();
        for (int chosen = port; ; out.flush()) {
            try (ChildProcess agent = AgentServer.start(host, chosen, served, lastCrash)) {
                chosen = UsageException.ifRefused(() -> AgentServer.awaitPort(agent));
                out.println("listening on " + host.getHostAddress() + ":" + chosen);
                out.flush();
                agent.finish(ChildProcess.FOREVER);
                break;
            } catch (ChildException e) {
                boolean hung = e.exitStatus() == AgentServer.ABANDONED;
                lastCrash = hung ? List.of() : List.of(e.reason(), e.detail());
                out.println(hung ? "the agent hung" : "the agent " + Escape.printable(e.reason()));
            }
        }
        out.println("the run is over");
    }

    private static void requireAvailable(TargetPair pair, PrintWriter out) {
        RunOptions noRules = new RunOptions(List.of(), "", List.of(), Duration.ZERO, false, 0);
        try (TargetRun run = new TargetRun(pair, noRules, out)) {
            String problem =
                    Optional.ofNullable(run.open()).or(run::failureToOpen).orElse("");
            UsageException.unless(problem.isEmpty(), pair.complaint(problem));
        }
    }

    private static InetAddress hostOf(@Nullable String address, List<String> served) {
        if (address == null) {
            return served.isEmpty()
                    ? InetAddress.getLoopbackAddress()
                    : Target.parse(served.get(0)).bind();
        }
        try {
            return Target.parse("any:any,bind=" + address).bind();
        } catch (IllegalArgumentException e) {
            throw new UsageException("--address takes one IPv4 address of this host, not '" + address + "'", e);
        }
    }

    /** Gives each local target its partner: the one named after a plus, else the listener's of the same fabric. */
    static List<TargetPair> pair(List<String> on, String hostPort) {
        UsageException.unless(!on.isEmpty(), "--connect needs --on, to name this host's target");
        List<TargetPair> asked =
                on.stream().map(text -> TargetPair.parse(text, hostPort)).toList();
        try (Agent agent = Agent.connect(hostPort)) {
            List<String> served = agent.served();
            return asked.stream().map(pair -> withPartner(pair, served)).toList();
        }
    }

    private static TargetPair withPartner(TargetPair asked, List<String> served) {
        if (asked.namesBoth() || served.isEmpty()) {
            return asked;
        }
        Target partner = served.stream()
                .map(Target::parse)
                .filter(target -> target.fabric().equals(asked.a().fabric()))
                .findFirst()
                .orElseThrow(() -> new UsageException("the listener serves " + String.join(" and ", served) + ", which "
                        + asked.label() + " cannot talk to"));
        if (!partner.bind().isLoopbackAddress() && asked.a().bind().isLoopbackAddress()) {
            throw new UsageException("the listener's " + partner
                    + " cannot reach this host's loopback: add bind=ADDRESS to " + asked.label());
        }
        return TargetPair.parse(asked.label() + "+" + partner, asked.agent());
    }

    /**
     * If a case failed because party B's agent was lost, finds out how, and leaves a sound agent for the next case.
     *
     * @return the crash or hang, or the same end if that was of another kind
     */
    static CaseEnd explainLoss(String hostPort, CaseEnd end) {
        Matcher loss = Pattern.compile("the agent at " + Pattern.quote(hostPort) + " is gone: (.*)")
                .matcher(end.detail());
        if (!loss.find()) {
            return end;
        }
        try (Agent agent = Agent.connect(hostPort)) {
            List<String> crash = agent.lastCrash();
            if (crash.size() == 2) {
                return new CaseEnd(end.id(), end.name(), Status.CRASHED, crash.get(0) + " (party B)", crash.get(1));
            }
            agent.abandon();
            return new CaseEnd(
                    end.id(), end.name(), Status.HUNG, "hung: party B gave no answer: " + loss.group(1), end.detail());
        } catch (FabricException e) {
            throw new UsageException("lost the listener during the run: " + e.getMessage(), e);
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
