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

    /** The steady client's inbox and window, the pattern, and the shared receives. */
    private final long steadyRegions;

    private final Domain domain;
    private final Server server;

    private ServerMain(Domain domain, Server server) {
        this.domain = domain;
        this.server = server;
        steadyRegions = domain.statistic(Statistic.REGIONS);
    }

    /** Takes the target. */
    public static void main(String[] arguments) throws InterruptedException {
        ParentProcess.watch();
        ParentProcess.exitOnUncaughtException();
        Domain domain = Domain.open(arguments[0]);
        Server server = new Server(domain, Soak::reportFault);
        Acceptor acceptor = Acceptor.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), server::admit);
        Daemons.start("ofi4j-soak", () -> {
            ParentProcess.send("answer", acceptor.address().getPort());
            ParentProcess.receive(); // The steady client has come.
            ServerMain main = new ServerMain(domain, server);
            ParentProcess.send("ready");
            while (true) {
                ParentProcess.receive();
                main.settle();
                ParentProcess.send("answer", Footprint.measure().fields());
            }
        });
        while (true) {
            server.turn();
        }
    }

    /** Waits until only the steady client is left. */
    private void settle() throws InterruptedException {
        long deadline = System.nanoTime() + SETTLE_TIMEOUT.toNanos();
        while (server.clients() > 1 || domain.statistic(Statistic.REGIONS) > steadyRegions) {
            if (System.nanoTime() - deadline > 0) {
                System.err.println(domain.describe());
                Soak.reportFault("%d s after they left, the server still holds %d clients and %d regions"
                        .formatted(
                                SETTLE_TIMEOUT.toSeconds(),
                                server.clients() - 1,
                                domain.statistic(Statistic.REGIONS) - steadyRegions));
                return;
            }
            Thread.sleep(20);
        }
    }
}
