package org.ofi4j.bench.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.ofi4j.bench.runner.Arguments.require;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.HostPort;
import org.ofi4j.spi.Target;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/**
 * A benchmark between a leader, which measures and reports, and a follower, which the manual calls the second party.
 * The follower runs the same class with the leader's options, on a domain of its own: in a child process, behind
 * {@code --listen}, or in the same simulation.
 */
public abstract class TwoProcessCommand extends TargetCommand {
    private static final String PROTOCOL = "ofi4j bench 2: ";
    private static final String SEPARATOR = "\0";

    @Option(names = "--listen", paramLabel = "PORT", description = "Is the second party of one run from elsewhere.")
    private @Nullable Integer listen;

    @Option(names = "--address", paramLabel = "IPV4", description = "Where to listen. Default: bind=, else loopback.")
    private @Nullable String address;

    @Option(names = "--connect", paramLabel = "HOST:PORT", description = "Uses the second party that listens there.")
    protected @Nullable String connect;

    /** Refuses wrong options, and what the target lacks. Each side calls it, for its own target. */
    protected abstract void check(Capabilities capabilities);

    /** Measures, prints, and adds the rows. */
    protected abstract void lead(Domain domain, ControlChannel control) throws IOException, InterruptedException;

    protected abstract void follow(Domain domain, ControlChannel control) throws IOException, InterruptedException;

    /** The follower in a child process. It takes the command's class, the target and the leader's port. */
    public static void main(String[] arguments) throws ClassNotFoundException {
        Class<?> commandClass = Class.forName(arguments[0]);
        ExitCodes.exitAfter("ofi4j: second party: ", () -> {
            try (Domain domain = Domain.open(arguments[1]);
                    ControlChannel control = BootstrapChannel.joinParent(arguments[2])) {
                runFollower(commandClass, arguments[1], domain, control);
            }
        });
    }

    @Override
    protected final void measure() throws IOException, InterruptedException {
        require(listen == null || connect == null, "give --listen on one host and --connect on the other, not both");
        require(address == null || listen != null, "--address belongs to --listen");
        InetSocketAddress local = listen == null ? null : listeningAddress(listen);
        InetSocketAddress remote = connect == null ? null : HostPort.parse(connect);
        try (Domain domain = Domain.open(target)) {
            require(
                    !domain.capabilities().has(Feature.SIMULATED) || (local == null && remote == null),
                    target + " lives in one process, so it has no --listen or --connect");
            if (local == null) {
                check(domain.capabilities());
                try (ControlChannel control = remote == null ? spawn(domain) : BootstrapChannel.connect(remote)) {
                    runLeader(domain, control);
                }
            } else {
                try (ControlChannel control = BootstrapChannel.listen(local, out())) {
                    runFollower(getClass(), target, domain, control);
                }
            }
        }
    }

    private InetSocketAddress listeningAddress(int port) {
        require(port >= 0 && port <= HostPort.MAX_PORT, "--listen takes a port from 0 to 65535, not " + port);
        for (var option : command.commandLine().getParseResult().matchedOptions()) {
            require(
                    List.of("--on", "--listen", "--address").contains(option.longestName()),
                    option.longestName() + " belongs to the side that has --connect");
        }
        String binding = address == null ? target : Target.parse(target).name() + ",bind=" + address;
        return new InetSocketAddress(Target.parse(binding).bind(), port);
    }

    private ControlChannel spawn(Domain domain) throws InterruptedException {
        if (domain.capabilities().has(Feature.SIMULATED)) {
            return SimulatedChannel.spawn(
                    domain.scheduler(), target, (other, control) -> runFollower(getClass(), target, other, control));
        }
        return BootstrapChannel.spawn(
                ChildCommand.java(TwoProcessCommand.class, getClass().getName(), target));
    }

    private void runLeader(Domain domain, ControlChannel control) throws IOException, InterruptedException {
        checkSameBenchmark(command.name(), domain, control);
        List<String> all = command.commandLine().getParseResult().originalArgs();
        control.exchange(String.join(SEPARATOR, all.subList(all.indexOf(command.name()) + 1, all.size())));
        String refusal = control.exchange("");
        require(refusal.isEmpty(), "the second party refuses: " + refusal);
        lead(domain, control);
        control.exchange();
    }

    /** Learns the leader's options, and follows if its own target can. */
    private static void runFollower(Class<?> commandClass, String target, Domain domain, ControlChannel control)
            throws IOException, InterruptedException {
        CommandLine parser = new CommandLine(commandClass).setExpandAtFiles(false);
        TwoProcessCommand follower = parser.getCommand();
        checkSameBenchmark(parser.getCommandName(), domain, control);
        try {
            parser.parseArgs(control.exchange("").split(SEPARATOR, -1));
            follower.target = target;
            follower.check(domain.capabilities());
        } catch (IllegalArgumentException | ParameterException e) {
            control.exchange(String.valueOf(e.getMessage()));
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        control.exchange("");
        follower.follow(domain, control);
        control.exchangeUntimed();
    }

    private static void checkSameBenchmark(String benchmark, Domain domain, ControlChannel control)
            throws InterruptedException {
        String ours = PROTOCOL + benchmark + " on " + domain.capabilities().fabric();
        String theirs = new String(control.swap(ours.getBytes(UTF_8), !control.leads, null), UTF_8);
        require(theirs.equals(ours), "this party runs '" + ours + "', but the other runs '" + theirs + "'");
    }
}
