package org.ofi4j.cli.soak;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.ofi4j.conformance.remote.ChildJvm;

/** A process of the soak, as the command sees it. It gives at most one answer for its start and for each order. */
final class Child implements AutoCloseable {
    private final String name;
    private final Process process;
    /** An empty one stands for the end of the process. */
    private final BlockingQueue<Optional<String>> answers = new LinkedBlockingQueue<>();

    private final Thread reader;
    /** A process that is stopped cannot notice by itself that the command has ended. */
    private final Thread killer;

    /** Its faults go to {@code faults}, and what it logs goes to the end of {@code log}. */
    Child(String name, ProcessBuilder command, Path log, Consumer<String> faults) throws IOException {
        this.name = name;
        process = command.redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
        killer = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(killer);
        reader = ChildJvm.daemon("ofi4j-soak-reader", () -> read(faults));
    }

    /** The command for a main class, with further options for its JVM. */
    static ProcessBuilder command(
            Class<?> main, Path folder, boolean longLived, List<String> options, Object... arguments) {
        List<String> words = List.of(arguments).stream().map(String::valueOf).toList();
        ProcessBuilder builder = ChildJvm.builder(main, folder, words, longLived);
        builder.command().addAll(builder.command().indexOf("-cp"), options);
        return builder;
    }

    private void read(Consumer<String> faults) {
        try (BufferedReader lines = process.inputReader()) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith(Parent.ANSWER)) {
                    answers.add(Optional.of(line.substring(Parent.ANSWER.length())));
                } else if (line.startsWith(Parent.FAULT)) {
                    faults.accept(line.substring(Parent.FAULT.length()));
                }
            }
        } catch (IOException e) {
            faults.accept("cannot read from " + name + ": " + e.getMessage());
        } finally {
            answers.add(Optional.empty());
        }
    }

    /** Its next answer. It throws if the process ends or takes too long. */
    String answer(Duration patience) throws IOException, InterruptedException {
        Optional<String> answer = answers.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
        if (answer == null) {
            throw new IOException(name + " gave no answer for " + patience.toSeconds() + " s");
        }
        if (answer.isEmpty()) {
            throw ended();
        }
        return answer.get();
    }

    /** Gives an order, and returns the answer. */
    String ask(Duration patience) throws IOException, InterruptedException {
        requireAlive();
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return answer(patience);
    }

    void requireAlive() throws IOException, InterruptedException {
        if (!process.isAlive()) {
            throw ended();
        }
    }

    private IOException ended() throws InterruptedException {
        return new IOException(name + " ended with status " + process.waitFor());
    }

    /** Sends STOP or CONT. */
    void signal(String signal) throws IOException, InterruptedException {
        requireAlive();
        if (new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid())
                        .start()
                        .waitFor()
                != 0) {
            throw new IOException("cannot send SIG" + signal + " to " + name);
        }
    }

    /** Sends SIGKILL, and waits until all that the process said has been read. */
    @Override
    public void close() {
        process.toHandle().destroyForcibly(); // That of Process would also close the streams.
        process.onExit().join();
        try {
            Runtime.getRuntime().removeShutdownHook(killer);
            reader.join();
            process.getOutputStream().close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (IOException | IllegalStateException e) {
            // The process has left an order unread, or this JVM is shutting down.
        }
    }
}
