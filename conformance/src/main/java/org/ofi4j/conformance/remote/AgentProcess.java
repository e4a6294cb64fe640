package org.ofi4j.conformance.remote;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** A child JVM that runs an {@link AgentServer}, and ends when this process does. */
public final class AgentProcess implements AutoCloseable {
    /** The exit status of an agent that a driver found stuck. */
    public static final int ABANDONED = 3;

    private static final int START_SECONDS = 60;
    private static final int END_SECONDS = 5;

    /**
     * Threads stop one by one after the signal, so a shell answers only when none is left running. A stopped process
     * cannot notice its parent's death, so the shell then waits for that and kills it.
     */
    private static final String STOP_AND_WATCH = "kill -STOP \"$1\" || exit;"
            + " while grep -qs '^State:.[RSD]' /proc/\"$1\"/task/*/status; do sleep 0.01; done;"
            + " echo; read -r _; kill -KILL \"$1\"";

    private final Process process;
    private final int port;
    private volatile @Nullable Process watcher;

    private AgentProcess(Process process, int port) {
        this.process = process;
        this.port = port;
    }

    /**
     * Starts an agent and waits until it listens.
     *
     * @param address where to listen; port 0 takes a free one
     * @param served the targets that it may open, whose keys fill in those that a driver leaves out; none for any
     * @param lastCrash the reason and the detail of the crash of the agent that it replaces, or two empty strings
     */
    public static AgentProcess start(InetSocketAddress address, List<String> served, List<String> lastCrash) {
        List<String> arguments = new ArrayList<>(lastCrash);
        arguments.addAll(served);
        arguments.addAll(0, List.of(address.getAddress().getHostAddress(), Integer.toString(address.getPort())));
        try {
            Process process = ChildJvm.builder(AgentServer.class, ChildJvm.crashFolder(), arguments)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            Future<?> watchdog = CompletableFuture.runAsync(
                    process::destroyForcibly, CompletableFuture.delayedExecutor(START_SECONDS, TimeUnit.SECONDS));
            try {
                return new AgentProcess(process, readPort(process));
            } finally {
                watchdog.cancel(false);
            }
        } catch (IOException e) {
            throw new FabricException(ErrorCode.EOTHER, "cannot start an agent: " + e.getMessage(), e);
        }
    }

    private static int readPort(Process process) throws IOException {
        BufferedReader output = process.inputReader(StandardCharsets.UTF_8);
        String last = "it ended without a word";
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.startsWith(AgentServer.LISTENING)) {
                return Integer.parseInt(line.substring(AgentServer.LISTENING.length()));
            }
            last = line;
        }
        throw new IOException(last);
    }

    /** The port that it listens on. */
    public int port() {
        return port;
    }

    /** Where its JVM writes a log if it crashes. */
    public Path crashLog() {
        return ChildJvm.crashFolder().resolve("hs_err_" + process.pid() + ".log");
    }

    /** Waits for its end, and returns its exit status: 0 if a driver said that the run is over. */
    public int awaitExit() throws InterruptedException {
        return process.waitFor();
    }

    void suspend() {
        try {
            Process shell = new ProcessBuilder("sh", "-c", STOP_AND_WATCH, "sh", Long.toString(process.pid())).start();
            watcher = shell;
            if (shell.getInputStream().read() < 0) {
                throw new IOException("it has ended");
            }
        } catch (IOException e) {
            throw new FabricException(ErrorCode.EOTHER, "cannot suspend the agent: " + e.getMessage(), e);
        }
    }

    /** Gives it a few seconds to close what it has open, so that its providers leave no files behind. */
    void askToEnd() {
        try {
            process.getOutputStream().close();
            process.waitFor(END_SECONDS, TimeUnit.SECONDS);
        } catch (IOException e) {
            process.destroyForcibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Kills it and waits for its end. */
    @Override
    public void close() {
        Process shell = watcher;
        if (shell != null) {
            // First, so that the shell never signals a process number that has been given out again.
            shell.destroyForcibly().onExit().join();
        }
        process.destroyForcibly().onExit().join();
    }
}
