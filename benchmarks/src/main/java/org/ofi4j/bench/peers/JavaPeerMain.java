package org.ofi4j.bench.peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.Arguments;
import org.ofi4j.bench.runner.BootstrapChannel;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.ExitCodes;
import org.ofi4j.bench.runner.WorkloadRunner;
import org.ofi4j.harness.ChildCommand;

/** The program of a peer in Java, as {@link PeerProcess} describes it, and that program's follower. */
final class JavaPeerMain {
    private static final int LEADER_ARGUMENTS = 3;

    private JavaPeerMain() {}

    /** Takes the {@link PeerTransport}'s class and the {@link WorkloadSpec}. A follower also gets its leader's port. */
    public static void main(String[] arguments) {
        WorkloadSpec spec = WorkloadSpec.parse(arguments[1], arguments[2]);
        ChildCommand follower = ChildCommand.java(JavaPeerMain.class, (Object[]) arguments);
        ManagementFactory.getRuntimeMXBean().getInputArguments().forEach(follower::options);
        ExitCodes.exitAfter("ofi4j: peer: ", () -> {
            try (ControlChannel control = arguments.length == LEADER_ARGUMENTS
                            ? BootstrapChannel.spawn(follower)
                            : BootstrapChannel.joinParent(arguments[LEADER_ARGUMENTS]);
                    PeerTransport transport = open(arguments[0], control)) {
                WorkloadRunner runner = new WorkloadRunner(control, new PeerWorkload(transport, spec, control));
                if (control.leads) {
                    serve(runner);
                } else {
                    runner.follow(Arguments.MAX_SIZE_BYTES);
                }
            }
        });
    }

    private static PeerTransport open(String name, ControlChannel control) {
        try {
            Class<? extends PeerTransport> type = Class.forName(name).asSubclass(PeerTransport.class);
            return type.getDeclaredConstructor(ControlChannel.class).newInstance(control);
        } catch (ReflectiveOperationException | LinkageError e) {
            throw new IllegalStateException(name + " did not start: " + (e.getCause() == null ? e : e.getCause()), e);
        }
    }

    private static void serve(WorkloadRunner runner) throws IOException, InterruptedException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        System.out.println(PeerProcess.READY);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] request = line.split(" ", -1);
            Trial trial = runner.run(Long.parseLong(request[0]), Integer.parseInt(request[1]));
            System.out.println(PeerProcess.TRIAL + trial.medianNanos() + " " + trial.p99Nanos() + " "
                    + trial.p999Nanos() + " " + trial.meanNanos() + " " + trial.allocatedBytes());
        }
        runner.end();
    }
}
