package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.util.List;
import java.util.Locale;

/** The program of a rival in Java, as {@link RivalProcess} describes it, and its second party. */
final class JavaRival {
    private static final int LEADER_ARGUMENTS = 3;

    private JavaRival() {}

    /** Takes the {@link Conduit}'s class and the {@link Workload}. The second party also gets the leader's port. */
    public static void main(String[] arguments) {
        boolean leads = arguments.length == LEADER_ARGUMENTS;
        Workload workload = Workload.parse(arguments[1], arguments[2]);
        List<String> options = ManagementFactory.getRuntimeMXBean().getInputArguments();
        System.exit(Outcome.of(new PrintWriter(System.err, true, UTF_8), "ofi4j: peer: ", () -> {
            try (Rendezvous place = leads
                            ? ProcessRendezvous.spawn(options, JavaRival.class, arguments)
                            : ProcessRendezvous.joinParent(arguments[LEADER_ARGUMENTS]);
                    Conduit conduit = open(arguments[0], place, leads)) {
                Match match =
                        new Match(place, new ConduitGame(conduit, workload, leads, new Patience(place::checkAlive)));
                if (leads) {
                    serve(match);
                } else {
                    match.follow(Arguments.LARGEST_SIZE);
                }
            }
        }));
    }

    private static Conduit open(String name, Rendezvous place, boolean leads) {
        try {
            return Class.forName(name)
                    .asSubclass(Conduit.class)
                    .getDeclaredConstructor(Rendezvous.class, boolean.class)
                    .newInstance(place, leads);
        } catch (InvocationTargetException e) {
            throw new IllegalStateException(name + " did not start: " + e.getCause(), e);
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new IllegalStateException(name + " did not load: " + e, e);
        }
    }

    private static void serve(Match match) throws IOException, InterruptedException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        System.out.println(RivalProcess.READY);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] order = line.split(" ", -1);
            Trial trial = match.run(Long.parseLong(order[0]), Integer.parseInt(order[1]));
            System.out.println(String.format(
                    Locale.ROOT,
                    "%s %f %f %f %f %f",
                    RivalProcess.TRIAL,
                    trial.medianNanos(),
                    trial.p99Nanos(),
                    trial.p999Nanos(),
                    trial.meanNanos(),
                    trial.allocatedBytes()));
        }
        match.end();
    }
}
