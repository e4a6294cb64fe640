package org.ofi4j.bench.netty;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.harness.ParentProcess;

/** The process of a server or a client. Its arguments are the transport and the workload. */
final class Party {
    static final String SERVE = "serve";
    static final String CONNECT = "connect";
    static final String RUN = "run";
    static final String COMPILED = "compiled";

    private Party() {}

    public static void main(String[] arguments) {
        ParentProcess.watch();
        Transport transport = Transport.of(arguments[0]);
        Workload workload = Workload.valueOf(arguments[1]);
        List<Workload.Client> clients = new ArrayList<>();
        ParentProcess.serve(order -> {
            switch (order.kind()) {
                case SERVE -> ParentProcess.send(SERVE, serve(workload, transport));
                case CONNECT -> {
                    int port = Integer.parseInt(order.field(0));
                    clients.add(workload.program.connect(
                            transport, new InetSocketAddress(InetAddress.getLoopbackAddress(), port)));
                }
                case COMPILED ->
                    ParentProcess.send(
                            COMPILED, ManagementFactory.getCompilationMXBean().getTotalCompilationTime());
                default -> {
                    long startNanos = System.nanoTime();
                    long count = clients.get(0)
                            .run(startNanos + Long.parseLong(order.field(0)))
                            .join();
                    ParentProcess.send(RUN, workload.figure(count, System.nanoTime() - startNanos));
                }
            }
        });
    }

    private static int serve(Workload workload, Transport transport) {
        try {
            return workload.program.serve(transport);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
