package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.ofi4j.bench.Arguments.require;

import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.Feature;
import org.ofi4j.spi.Target;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * A benchmark between a leader, which measures and reports, and a follower. The follower runs the same class with the
 * leader's options, on a domain of its own: in a child process, behind {@code --listen}, or in the same simulation.
 *
 * <p>A subclass throws {@link IllegalArgumentException} for a wrong call, and {@link IllegalStateException} for a
 * failed check.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the fields
abstract class TwoPartyCommand implements Callable<Integer> {
    private static final String PROTOCOL = "ofi4j bench 2: ";
    private static final String SEPARATOR = "\0";

    @Spec
    CommandSpec command;

    @Option(names = "--on", required = true, paramLabel = "TARGET", description = "The target, such as java:efa.")
    String target;

    @Option(names = "--json", paramLabel = "FILE", description = "Also writes the results there.")
    @Nullable
    Path json;

    @Option(names = "--listen", paramLabel = "PORT", description = "Is the second party of one run from elsewhere.")
    @Nullable
    Integer listen;

    @Option(
            names = "--address",
            paramLabel = "IPV4",
            description = "Where to listen. Default: the target's bind=, else loopback.")
    @Nullable
    String address;

    @Option(
            names = "--connect",
            converter = Arguments.Connect.class,
            paramLabel = "HOST:PORT",
            description = "Meets a second party there, instead of starting one.")
    @Nullable
    InetSocketAddress connect;

    /** Refuses wrong options, and what the target lacks. Each party calls it, for its own target. */
    abstract void check(Capabilities capabilities);

    /** Measures and prints. It returns the rows for {@code --json}, each of which is given its {@code target}. */
    abstract List<Map<String, Object>> lead(Party party) throws IOException, InterruptedException;

    /** Plays the other side. */
    abstract void follow(Party party) throws IOException, InterruptedException;

    final PrintWriter out() {
        return command.commandLine().getOut();
    }

    final void requireFeature(Capabilities capabilities, Feature feature, String what) {
        require(capabilities.has(feature), what + " needs the feature " + feature + ", which " + target + " lacks");
    }

    @Override
    public final Integer call() {
        return Outcome.of(command.commandLine().getErr(), "ofi4j: ", () -> {
            checkPlaces();
            try (Domain domain = Domain.open(target)) {
                boolean simulated = domain.capabilities().has(Feature.SIMULATED);
                require(
                        !simulated || (listen == null && connect == null),
                        target + " lives in one process, so it has no --listen or --connect");
                if (listen == null) {
                    leadOn(domain, simulated);
                } else {
                    try (Rendezvous place = ProcessRendezvous.listen(listeningAddress(listen), out())) {
                        followOn(getClass(), target, domain, place);
                    }
                }
            }
        });
    }

    private void checkPlaces() {
        require(listen == null || connect == null, "give --listen on one host and --connect on the other, not both");
        require(
                listen == null || (listen >= 0 && listen <= Arguments.LARGEST_PORT),
                "--listen takes a port from 0 to 65535, not " + listen);
        require(address == null || listen != null, "--address belongs to --listen");
        if (listen != null) {
            for (var option : command.commandLine().getParseResult().matchedOptions()) {
                require(
                        List.of("--on", "--listen", "--address").contains(option.longestName()),
                        option.longestName() + " belongs to the side that has --connect");
            }
        }
        Arguments.requireFile("--json", json);
    }

    private InetSocketAddress listeningAddress(int port) {
        String binding = address == null ? target : Target.parse(target).name() + ",bind=" + address;
        return new InetSocketAddress(Target.parse(binding).bind(), port);
    }

    private void leadOn(Domain domain, boolean simulated) throws IOException, InterruptedException {
        check(domain.capabilities());
        List<Map<String, Object>> rows;
        try (Rendezvous place = simulated ? simulateFollower(domain) : findFollower()) {
            Party party = new Party(domain, place, true);
            greet(party, command.name());
            party.exchange(String.join(SEPARATOR, ownArguments()).getBytes(UTF_8));
            String refusal = new String(party.exchange(new byte[0]), UTF_8);
            require(refusal.isEmpty(), "the second party refuses: " + refusal);
            rows = lead(party);
            party.exchange();
        }
        if (json != null) {
            Json.write(json, rows.stream().map(row -> Json.row(target, row)).toList());
        }
    }

    private Rendezvous findFollower() throws IOException, InterruptedException {
        return connect == null
                ? ProcessRendezvous.spawn(
                        List.of(), SecondParty.class, getClass().getName(), target)
                : ProcessRendezvous.connect(connect);
    }

    private Rendezvous simulateFollower(Domain domain) {
        return SimulatedRendezvous.spawn(
                domain.scheduler(), target, (other, place) -> followOn(getClass(), target, other, place));
    }

    private List<String> ownArguments() {
        List<String> all = command.commandLine().getParseResult().originalArgs();
        return all.subList(all.indexOf(command.name()) + 1, all.size());
    }

    /** Learns the leader's options, and follows if its own target can. */
    static void followOn(Class<? extends TwoPartyCommand> kind, String target, Domain domain, Rendezvous place)
            throws IOException, InterruptedException {
        CommandLine parser = new CommandLine(kind).setExpandAtFiles(false);
        TwoPartyCommand follower = parser.getCommand();
        Party party = new Party(domain, place, false);
        greet(party, parser.getCommandName());
        // The leader's --connect names this host, perhaps by a name that only the leader knows.
        String[] arguments = new String(party.exchange(new byte[0]), UTF_8)
                .replaceFirst("(^|\0)--connect[=\0][^\0]*", "")
                .replaceFirst("^\0", "")
                .split(SEPARATOR, -1);
        try {
            parser.parseArgs(arguments);
            follower.target = target;
            follower.check(domain.capabilities());
        } catch (IllegalArgumentException | ParameterException e) {
            party.exchange(String.valueOf(e.getMessage()).getBytes(UTF_8));
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        party.exchange(new byte[0]);
        follower.follow(party);
        party.hear();
    }

    private static void greet(Party party, String benchmark) throws InterruptedException {
        String ours =
                PROTOCOL + benchmark + " on " + party.domain().capabilities().fabric();
        byte[] own = ours.getBytes(UTF_8);
        String theirs = new String(party.leads() ? party.exchange(own) : party.answer(own), UTF_8);
        require(theirs.equals(ours), "this party plays '" + ours + "', but the other plays '" + theirs + "'");
    }
}
