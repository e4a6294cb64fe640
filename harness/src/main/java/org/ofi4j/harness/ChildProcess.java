package org.ofi4j.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A running child. A JVM of ours exchanges {@link ChildMessage}s with it, and any other program exchanges lines.
 *
 * <p>A wait throws {@link ChildException} if the child ends first or the timeout passes. An interrupted wait throws
 * {@link CancellationException}, and leaves the thread's flag set. Threads: any.
 */
public final class ChildProcess implements AutoCloseable {
    /** A timeout that never passes. */
    public static final Duration FOREVER = Duration.ofNanos(Long.MAX_VALUE);

    /** Of more output than this, the middle is dropped. */
    private static final int MAX_LINES = 2000;

    /** A child that is so far ahead of its parent has to wait. */
    private static final int MAX_UNREAD_MESSAGES = 4096;

    /** How long a child may take to exit when it is asked to, or to print its threads. */
    private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(10);

    /**
     * Threads stop one by one after the signal, so the shell answers only when none is left running. A stopped process
     * cannot notice its parent's death, so the shell kills it if its own input ends without a line.
     */
    private static final String SUSPEND_SCRIPT = "kill -STOP $1 || exit;"
            + " while grep -qs '^State:.[RSD]' /proc/$1/task/*/status; do sleep 0.01; done;"
            + " echo; if read -r _; then kill -CONT $1; else kill -KILL $1; fi";

    private final String name;
    private final Process process;

    /** Null unless the child is a JVM. */
    private final @Nullable Path crashLog;

    private final boolean keepsCrashLog;
    private final Queue<ChildMessage> messages = new ArrayDeque<>();
    private final List<String> lines = new ArrayList<>();
    private int nextLine;
    private String lastError = "";
    private int openStreams = 2;
    private boolean closed;
    private @Nullable Process suspender;

    ChildProcess(
            String name, Process process, @Nullable Path crashLog, boolean keepsCrashLog, Consumer<String> errorLines) {
        this.name = name;
        this.process = process;
        this.crashLog = crashLog;
        this.keepsCrashLog = keepsCrashLog;
        read(process.inputReader(UTF_8), this::onOutput);
        read(process.errorReader(UTF_8), errorLines.andThen(this::onError));
    }

    /** Sends a message. A list among the fields stands for its elements. */
    public void send(String kind, Object... fields) {
        write(ChildMessage.encode(kind, fields));
    }

    /** Waits for the next message. */
    public synchronized ChildMessage receive(Duration timeout) {
        await(() -> !messages.isEmpty(), timeout);
        notifyAll();
        return messages.remove();
    }

    /** Writes a line to a child that reads its standard input itself. */
    public void sendLine(String line) {
        write((line + "\n").getBytes(UTF_8));
    }

    /** Passes over lines of output and error until one has a prefix, and returns the rest of that line. */
    public synchronized String expect(String prefix, Duration timeout) {
        await(() -> skipTo(prefix), timeout);
        return lines.get(nextLine++).substring(prefix.length());
    }

    private boolean skipTo(String prefix) {
        while (nextLine < lines.size() && !lines.get(nextLine).startsWith(prefix)) {
            nextLine++;
        }
        return nextLine < lines.size();
    }

    /** Waits until it exits with status 0, and returns its {@link #output()}. */
    public synchronized String finish(Duration timeout) {
        await(() -> openStreams == 0 && process.exitValue() == 0, timeout);
        return output();
    }

    /** Ends its input, which asks it to exit, and waits up to 10 s for status 0. Its shutdown hooks run. */
    public void quit() {
        try {
            process.getOutputStream().close();
        } catch (IOException e) {
            // It has died, which the wait reports.
        }
        finish(RESPONSE_TIMEOUT);
    }

    /** Its standard output and error so far, without the messages. */
    public synchronized String output() {
        return String.join("\n", lines);
    }

    /** Its process id. */
    public long pid() {
        return process.pid();
    }

    /** Its exit status, once it has one. */
    public CompletableFuture<Integer> onExit() {
        return process.onExit().thenApply(Process::exitValue);
    }

    /** Throws {@link ChildException} if it has ended. */
    public synchronized void requireAlive() {
        if (!process.isAlive()) {
            await(() -> false, RESPONSE_TIMEOUT);
        }
    }

    /** Stops it with SIGSTOP, so that its peers hear nothing from it, not even a closed connection. */
    public synchronized void suspend() {
        assert suspender == null : "it is suspended already";
        suspender = shell(SUSPEND_SCRIPT);
        try {
            if (suspender.getInputStream().read() < 0) {
                requireAlive();
                throw new IOException("the signal was refused");
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot suspend process " + pid() + ": " + e.getMessage(), e);
        }
    }

    /** Ends {@link #suspend()}. */
    public synchronized void resume() {
        if (suspender != null) {
            try (var input = suspender.getOutputStream()) {
                input.write('\n');
            } catch (IOException e) {
                throw new UncheckedIOException("cannot resume process " + pid() + ": " + e.getMessage(), e);
            }
            suspender.onExit().join();
            suspender = null;
        }
    }

    /** Kills it and what it has started with SIGKILL, and waits for its end and its output. It may be repeated. */
    @Override
    public synchronized void close() {
        closed = true;
        notifyAll();
        if (suspender != null) {
            // First, so that the shell never signals a process id that has been given out again.
            suspender.destroyForcibly().onExit().join();
            suspender = null;
        }
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.toHandle().destroyForcibly(); // The method of Process would close the streams unread.
            descendants.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
        try {
            waitFor(() -> openStreams == 0, RESPONSE_TIMEOUT);
        } catch (CancellationException e) {
            // The flag is set again, and only the last of the output is missed.
        }
        process.destroyForcibly();
        if (crashLog != null && !keepsCrashLog) {
            crashLog.toFile().delete();
        }
    }

    private void write(byte[] bytes) {
        try {
            process.getOutputStream().write(bytes);
            process.getOutputStream().flush();
        } catch (IOException e) {
            // It has died, which the next wait reports.
        }
    }

    private void read(BufferedReader stream, Consumer<String> consumer) {
        Daemons.start("ofi4j-child-" + process.pid(), () -> {
            try (stream) {
                stream.lines().forEach(consumer);
            } catch (IOException | UncheckedIOException e) {
                onError("its output broke off: " + e);
            } finally {
                process.onExit().join();
                synchronized (this) {
                    openStreams--;
                    notifyAll();
                }
            }
        });
    }

    private synchronized void onOutput(String line) {
        ChildMessage message = ChildMessage.decode(line);
        if (message == null) {
            addLine(line);
            return;
        }
        waitFor(() -> closed || messages.size() < MAX_UNREAD_MESSAGES, FOREVER);
        messages.add(message);
        notifyAll();
    }

    private synchronized void onError(String line) {
        lastError = line.isBlank() ? lastError : line.strip();
        addLine(line);
    }

    private void addLine(String line) {
        if (lines.size() == MAX_LINES) {
            lines.remove(MAX_LINES / 2);
            lines.set(MAX_LINES / 2, "...");
            nextLine -= nextLine > MAX_LINES / 2 ? 1 : 0;
        }
        lines.add(line);
        notifyAll();
    }

    /** Waits for a condition, and explains why it does not come. */
    private void await(BooleanSupplier condition, Duration timeout) {
        if (!waitFor(() -> openStreams == 0 || condition.getAsBoolean(), timeout)) {
            throw ChildException.hang(name, timeout, threadDump(), output());
        } else if (!condition.getAsBoolean()) {
            throw ChildException.crash(name, process.exitValue(), readCrashLog(), lastError, output());
        }
    }

    private boolean waitFor(BooleanSupplier condition, Duration timeout) {
        long startNanos = System.nanoTime();
        while (!condition.getAsBoolean()) {
            long leftNanos = timeout.toNanos() - (System.nanoTime() - startNanos);
            if (leftNanos <= 0) {
                return false;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("interrupted while waiting for a child:\n" + output());
            }
        }
        return true;
    }

    /** A JVM answers SIGQUIT with its threads' stacks, and then with a line on its JNI references. */
    private String threadDump() {
        if (crashLog == null || suspender != null || !process.isAlive()) {
            return "";
        }
        String heading = "-- the threads at " + System.nanoTime() + " --";
        addLine(heading);
        shell("kill -QUIT $1").onExit().join();
        waitFor(() -> openStreams == 0 || outputAfter(heading).contains("\nJNI global ref"), RESPONSE_TIMEOUT);
        return outputAfter(heading);
    }

    private String outputAfter(String line) {
        return String.join("\n", lines.subList(lines.lastIndexOf(line) + 1, lines.size()));
    }

    private String readCrashLog() {
        try {
            return crashLog == null ? "" : new String(Files.readAllBytes(crashLog), UTF_8);
        } catch (IOException e) {
            return ""; // Not every crash leaves a log.
        }
    }

    private Process shell(String script) {
        try {
            return new ProcessBuilder("sh", "-c", script, "sh", Long.toString(pid())).start();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot signal process " + pid() + ": " + e.getMessage(), e);
        }
    }
}
