package org.ofi4j.bench.runner;

import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Bootstrap;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;

/** The control channel between two processes, over a {@link Bootstrap}. */
public final class BootstrapChannel extends ControlChannel {
    /** How the names of the threads begin that serve this channel, and not the fabric. */
    static final String THREAD_PREFIX = "ofi4j-bootstrap";

    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Duration NO_TIMEOUT = Duration.ofSeconds(-1);
    private static final long EXIT_SECONDS = 5;

    private final Bootstrap bootstrap;
    private final @Nullable ChildProcess child;
    private final CompletableFuture<Integer> exitStatus;

    private BootstrapChannel(boolean leads, Bootstrap bootstrap, @Nullable ChildProcess child) {
        super(leads);
        this.bootstrap = bootstrap;
        this.child = child;
        exitStatus = child == null ? new CompletableFuture<>() : child.onExit();
    }

    /** Starts the follower as a plain program would run, and gives it a last argument for {@link #joinParent}. */
    @SuppressWarnings("FutureReturnValueIgnored") // closing a Bootstrap does not fail
    public static ControlChannel spawn(ChildCommand follower) throws InterruptedException {
        Bootstrap bootstrap = Bootstrap.join(loopback(0), 0, 2, TIMEOUT);
        follower.arguments(List.of(bootstrap.address().getPort())).tuning(Tuning.NONE);
        try {
            ChildProcess child = follower.onErrorLine(System.err::println).start();
            BootstrapChannel channel = new BootstrapChannel(true, bootstrap, child);
            // The Bootstrap cannot see the death of a child that never joined.
            channel.exitStatus.thenAccept(status -> {
                if (status != 0) {
                    bootstrap.close();
                }
            });
            return channel;
        } catch (UncheckedIOException e) {
            bootstrap.close();
            throw e;
        }
    }

    public static ControlChannel joinParent(String port) throws InterruptedException {
        ParentProcess.watch();
        return new BootstrapChannel(false, Bootstrap.join(loopback(Integer.parseInt(port)), 1, 2, TIMEOUT), null);
    }

    static ControlChannel connect(InetSocketAddress address) throws InterruptedException {
        return new BootstrapChannel(true, Bootstrap.join(address, 1, 2, TIMEOUT), null);
    }

    static ControlChannel listen(InetSocketAddress address, PrintWriter log) throws InterruptedException {
        Bootstrap bootstrap = Bootstrap.join(address, 0, 2, TIMEOUT);
        int port = bootstrap.address().getPort();
        log.println("listening on " + address.getHostString() + ":" + port);
        log.flush();
        return new BootstrapChannel(false, bootstrap, null);
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // the yield only shortens the wait
    byte[] swap(byte[] own, boolean untimed, @Nullable Runnable poller) throws InterruptedException {
        if (poller == null) {
            return step(own, untimed);
        }
        FutureTask<byte[]> answer = new FutureTask<>(() -> step(own, untimed));
        Daemons.start(THREAD_PREFIX + "-waiter", answer::run);
        while (!answer.isDone()) {
            poller.run();
            // With both sides spinning, two cores leave none for the threads that carry the exchange.
            Thread.yield();
        }
        try {
            return answer.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(
                    e.getCause() == null ? null : e.getCause().getMessage(), e);
        }
    }

    private byte[] step(byte[] own, boolean untimed) throws InterruptedException {
        try {
            return bootstrap.exchange(own, untimed ? NO_TIMEOUT : TIMEOUT).get(1 - bootstrap.rank());
        } catch (FabricException | IllegalStateException e) {
            checkAlive();
            throw new IllegalStateException("the other party is lost: " + e.getMessage(), e);
        }
    }

    @Override
    public void checkAlive() {
        int status = exitStatus.getNow(0);
        if (status != 0) {
            throw new IllegalStateException("the second party ended with exit code " + status);
        }
    }

    @Override
    public void close() {
        bootstrap.close();
        if (child != null) {
            // The follower gets the time to close its domain.
            exitStatus.completeOnTimeout(0, EXIT_SECONDS, TimeUnit.SECONDS).join();
            child.close();
        }
    }
}
