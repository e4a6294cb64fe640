package org.ofi4j.bench;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Bootstrap;
import org.ofi4j.FabricException;

/** Two processes that meet through a {@link Bootstrap}. */
final class ProcessRendezvous implements Rendezvous {
    /** How the names of the threads begin that serve the meeting, and not the fabric. */
    static final String THREADS = "ofi4j-bootstrap";

    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Duration FOR_EVER = Duration.ofSeconds(-1);

    private final Bootstrap bootstrap;
    private final @Nullable Process child;
    private final ExecutorService waiter = Executors.newSingleThreadExecutor(task -> {
        Thread thread = new Thread(task, THREADS + "-waiter");
        thread.setDaemon(true);
        return thread;
    });

    private ProcessRendezvous(Bootstrap bootstrap, @Nullable Process child) {
        this.bootstrap = bootstrap;
        this.child = child;
    }

    /** Starts a JVM, whose last argument is for {@link #joinParent}. */
    @SuppressWarnings("FutureReturnValueIgnored") // closing a Bootstrap does not fail
    static Rendezvous spawn(List<String> options, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        Bootstrap bootstrap = Bootstrap.join(loopback(0), 0, 2, PATIENCE);
        List<String> line = new ArrayList<>(Processes.java(options, Processes.classPath(), main.getName()));
        line.addAll(List.of(arguments));
        line.add(Integer.toString(bootstrap.address().getPort()));
        try {
            Process child = new ProcessBuilder(line)
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.INHERIT)
                    .start();
            // The Bootstrap cannot see the death of a child that never joined.
            child.onExit().thenAccept(ended -> {
                if (ended.exitValue() != 0) {
                    bootstrap.close();
                }
            });
            return new ProcessRendezvous(bootstrap, child);
        } catch (IOException e) {
            bootstrap.close();
            throw e;
        }
    }

    static Rendezvous joinParent(String port) throws InterruptedException {
        return connect(loopback(Integer.parseInt(port)));
    }

    static Rendezvous connect(InetSocketAddress address) throws InterruptedException {
        return new ProcessRendezvous(Bootstrap.join(address, 1, 2, PATIENCE), null);
    }

    static Rendezvous listen(InetSocketAddress address, PrintWriter log) throws InterruptedException {
        Bootstrap bootstrap = Bootstrap.join(address, 0, 2, PATIENCE);
        log.println("listening on " + address.getHostString() + ":"
                + bootstrap.address().getPort());
        log.flush();
        return new ProcessRendezvous(bootstrap, null);
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // the yield only shortens the wait
    public byte[] exchange(byte[] own, boolean patient, @Nullable Runnable meanwhile) throws InterruptedException {
        if (meanwhile == null) {
            return step(own, patient);
        }
        Future<byte[]> answer = waiter.submit(() -> step(own, patient));
        while (!answer.isDone()) {
            meanwhile.run();
            // With both parties spinning, two cores leave none for the threads that carry the exchange.
            Thread.yield();
        }
        try {
            return answer.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(
                    e.getCause() == null ? null : e.getCause().getMessage(), e);
        }
    }

    private byte[] step(byte[] own, boolean patient) throws InterruptedException {
        try {
            return bootstrap.exchange(own, patient ? FOR_EVER : PATIENCE).get(1 - bootstrap.rank());
        } catch (FabricException | IllegalStateException e) {
            checkAlive();
            throw new IllegalStateException("the other party is lost: " + e.getMessage(), e);
        }
    }

    @Override
    public void checkAlive() {
        if (child != null && !child.isAlive() && child.exitValue() != 0) {
            throw new IllegalStateException("the second party ended with exit code " + child.exitValue());
        }
    }

    @Override
    public void close() {
        bootstrap.close();
        waiter.shutdownNow();
        if (child != null) {
            Processes.awaitExit(child);
        }
    }
}
