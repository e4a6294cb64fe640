package org.ofi4j.conformance.runner;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.remote.ChildJvm;

/** The parent's end of one {@link WorkerLoop}, with a temporary folder for what its crash leaves. */
public final class WorkerProcess implements AutoCloseable {
    private static final Duration LAST_WORDS = Duration.ofSeconds(2);
    private static final Duration EXIT = Duration.ofSeconds(10);
    private static final int MOST_UNREAD = 4096;

    /** Makes glibc keep freed memory for reuse, where it would give it back and take page faults for more. */
    static final Map<String, String> KEEP_FREED_MEMORY = Map.of(
            "MALLOC_ARENA_MAX", "1",
            "MALLOC_MMAP_THRESHOLD_", Integer.toString(32 << 20),
            "MALLOC_TRIM_THRESHOLD_", Integer.toString(1 << 30));

    private final Path folder;
    private final Path errors;
    private final Process process;
    private final Thread reader;
    private final Thread cleaner = new Thread(this::discard);
    private final BlockingQueue<Note> notes = new ArrayBlockingQueue<>(MOST_UNREAD);

    /** Starts a JVM with this main class. A long-lived one has the optimising compiler. */
    public WorkerProcess(Class<?> main, boolean longLived) {
        this(main, longLived, Map.of());
    }

    /** The same, with defaults for variables of its environment. */
    WorkerProcess(Class<?> main, boolean longLived, Map<String, String> defaults) {
        try {
            folder = Files.createTempDirectory("ofi4j-worker");
            errors = folder.resolve("stderr");
            ProcessBuilder builder = ChildJvm.builder(main, folder, List.of(), longLived);
            defaults.forEach(builder.environment()::putIfAbsent);
            process = builder.redirectError(errors.toFile()).start();
        } catch (IOException e) {
            throw new WrongCall("cannot start a worker JVM: " + e, e);
        }
        Runtime.getRuntime().addShutdownHook(cleaner);
        reader = ChildJvm.daemon("ofi4j-worker-output", this::read);
    }

    private void read() {
        try {
            try (BufferedReader output = process.inputReader(StandardCharsets.UTF_8)) {
                for (String line = output.readLine(); line != null; line = output.readLine()) {
                    Note note = Note.parse(line);
                    if (note != null) {
                        notes.put(note);
                    }
                }
            } catch (IOException e) {
                process.destroyForcibly();
            }
            notes.put(Note.of(Note.Kind.GONE));
        } catch (InterruptedException e) {
            // Nobody reads the notes of a closed worker.
        }
    }

    /** Sends an order. */
    public void send(Note.Kind kind, String... fields) {
        try {
            process.getOutputStream().write(Note.of(kind, fields).line().getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            // It has died, which the end of its output reports.
        }
    }

    /** The next note, or null if none came in time. */
    public @Nullable Note next(Duration patience) throws InterruptedException {
        return notes.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Explains its silence for so long. */
    public Accident hang(Duration waited) throws InterruptedException {
        send(Note.Kind.WHERE);
        Note answer = next(LAST_WORDS);
        return Accident.hang(waited, answer != null && answer.kind() == Note.Kind.STACK ? answer.field(0) : "");
    }

    /** Explains the end of its output. */
    public Accident crash() throws InterruptedException {
        if (!process.waitFor(EXIT.toSeconds(), TimeUnit.SECONDS)) {
            return Accident.hang(EXIT, "");
        }
        return Accident.crash(process.exitValue(), folder.resolve("hs_err_" + process.pid() + ".log"), errors);
    }

    /** Lets it exit, and returns what went wrong with that, or null. */
    public @Nullable Accident quit() throws InterruptedException {
        send(Note.Kind.QUIT);
        if (!process.waitFor(EXIT.toSeconds(), TimeUnit.SECONDS)) {
            return hang(EXIT);
        }
        return process.exitValue() == 0 ? null : crash();
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(cleaner);
        } catch (IllegalStateException e) {
            return; // The user has interrupted the run, and the hook is at work.
        }
        discard();
        reader.interrupt();
    }

    private void discard() {
        process.destroyForcibly().onExit().join();
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            file.delete();
        }
        folder.toFile().delete();
    }
}
