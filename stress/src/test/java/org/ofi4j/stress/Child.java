package org.ofi4j.stress;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.ofi4j.conformance.remote.ChildJvm;

/**
 * A main class in a JVM of its own, with this one's class path and {@code ofi4j.*} properties, so that a crash or a
 * hang fails one test. Each failure carries the child's output, and a hang its threads' stacks. The main method should
 * begin with {@link ChildJvm#exitWithParent()} unless it reads its standard input.
 */
public final class Child implements AutoCloseable {
    /** The exit status by which a child says that it cannot run here. */
    static final int UNAVAILABLE = 77;

    private static final int KEPT_LINES = 400;
    private static final Duration LAST_WORDS = Duration.ofSeconds(10);

    private final Process process;
    private final List<String> lines = new ArrayList<>();
    private int taken;
    private boolean ended;

    private Child(Process process) {
        this.process = process;
        ChildJvm.daemon("output of " + process.pid(), this::collect);
    }

    /** Runs a main class to its successful end, and returns its output. */
    public static String run(Duration limit, Class<?> main, String... arguments) {
        try (Child child = start(command(main, List.of(), arguments))) {
            return child.finish(limit);
        }
    }

    /** The command, to which a test may add an environment or a prefix. Crash logs go to {@code target/crashes}. */
    public static ProcessBuilder command(Class<?> main, List<String> jvmOptions, String... arguments) {
        try {
            Path crashes = Files.createDirectories(Path.of("target", "crashes").toAbsolutePath());
            ProcessBuilder builder = ChildJvm.builder(main, crashes, List.of(arguments), Form.isLong());
            builder.command().addAll(builder.command().indexOf("-cp"), jvmOptions);
            return builder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Child start(ProcessBuilder command) {
        try {
            return new Child(command.redirectErrorStream(true).start());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Process process() {
        return process;
    }

    /** Writes a line to its standard input. */
    public void send(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new AssertionError("the child takes no input:\n" + output(), e);
        }
    }

    /** Passes over output until a line has the prefix, and returns the rest of that line. */
    public synchronized String expect(String prefix, Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        while (true) {
            while (taken < lines.size()) {
                String line = lines.get(taken++);
                if (line.startsWith(prefix)) {
                    return line.substring(prefix.length());
                }
            }
            if (ended) {
                throw new AssertionError("the child ended before \"" + prefix + "\":\n" + finish(LAST_WORDS));
            } else if (!pause(deadline)) {
                throw hang("\"" + prefix + "\"", limit);
            }
        }
    }

    /** Waits for exit status 0, and returns the output. */
    public synchronized String finish(Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        while (!ended) {
            if (!pause(deadline)) {
                throw hang("its end", limit);
            }
        }
        int status = process.exitValue();
        if (status == UNAVAILABLE) {
            Needs.missing(output());
        } else if (status != 0) {
            throw new AssertionError("the child ended with status " + status + ":\n" + output());
        }
        return output();
    }

    /** Its standard output and error so far. Of a long one, the beginning and the end. */
    public synchronized String output() {
        if (lines.size() <= 2 * KEPT_LINES) {
            return String.join("\n", lines);
        }
        return String.join("\n", lines.subList(0, KEPT_LINES)) + "\n…\n"
                + String.join("\n", lines.subList(lines.size() - KEPT_LINES, lines.size()));
    }

    /** Kills it and what it started. */
    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    private AssertionError hang(String awaited, Duration limit) {
        try {
            // A JVM answers this signal with its threads' stacks, and ends them with its heap's summary.
            new ProcessBuilder("sh", "-c", "kill -QUIT " + process.pid()).start();
        } catch (IOException e) {
            lines.add("no stacks: " + e);
        }
        long deadline = System.nanoTime() + LAST_WORDS.toNanos();
        boolean patient = true;
        while (patient && !ended && !lines.contains("Heap")) {
            patient = pause(deadline);
        }
        return new AssertionError(
                "waited " + limit.toSeconds() + " s for " + awaited + " from the child:\n" + output());
    }

    private boolean pause(long deadline) {
        long left = deadline - System.nanoTime();
        try {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("interrupted while waiting for the child:\n" + output(), e);
        }
        return left > 0;
    }

    private void collect() {
        try (BufferedReader reader = process.inputReader(UTF_8)) {
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                add(line);
            }
        } catch (IOException e) {
            add("its output broke off: " + e);
        }
        process.onExit().join();
        synchronized (this) {
            ended = true;
            notifyAll();
        }
    }

    private synchronized void add(String line) {
        lines.add(line);
        notifyAll();
    }
}
