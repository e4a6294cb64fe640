package org.ofi4j.cli.soak;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.ofi4j.Acceptor;
import org.ofi4j.Domain;
import org.ofi4j.Statistic;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;

/** The server's process. It says its port, and answers each order with its {@link Footprint}. */
final class ServerMain {
    /** The transmit timeout and the device's, with some to spare. */
    static final Duration SETTLE_TIMEOUT = Duration.ofSeconds(80);

    private ServerMain() {}

    /** Takes the target. */
    public static void main(String[] arguments) throws InterruptedException {
        ParentProcess.watch();
        ParentProcess.exitOnUncaughtException();
        Domain domain = Domain.open(arguments[0]);
        Server server = new Server(domain);
        Acceptor acceptor = Acceptor.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), server::admit);
        Daemons.start("ofi4j-soak", () -> {
            ParentProcess.send("answer", acceptor.address().getPort());
            ParentProcess.receive(); // The steady client has come.
            // The steady client's inbox and window, the pattern, and the shared receives.
            long steadyRegions = domain.statistic(Statistic.REGIONS);
            ParentProcess.send("ready");
            while (true) {
                ParentProcess.receive();
                settle(domain, server, steadyRegions);
                ParentProcess.send("answer", Footprint.measure());
            }
        });
        while (true) {
            server.turn();
        }
    }

    /** Waits until only the steady client is left. */
    private static void settle(Domain domain, Server server, long steadyRegions) throws InterruptedException {
        long deadline = System.nanoTime() + SETTLE_TIMEOUT.toNanos();
        while (server.clients() > 1 || domain.statistic(Statistic.REGIONS) > steadyRegions) {
            if (System.nanoTime() - deadline > 0) {
                System.err.println(domain.describe());
                long regions = domain.statistic(Statistic.REGIONS) - steadyRegions;
                Soak.reportFault("%d s after they left, the server still holds %d clients and %d regions"
                        .formatted(SETTLE_TIMEOUT.toSeconds(), server.clients() - 1, regions));
                return;
            }
            Thread.sleep(20);
        }
    }
}
