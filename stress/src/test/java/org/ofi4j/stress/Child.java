package org.ofi4j.stress;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildProcess;

/** A {@link ChildProcess} of a test, which skips that test if it says that it cannot run here. */
public record Child(ChildProcess process) implements AutoCloseable {
    /** The exit status by which a child says that it cannot run here. */
    static final int UNAVAILABLE = 77;

    /** Runs a main class to its successful end, and returns its output. */
    public static String run(Duration limit, Class<?> main, String... arguments) {
        try (Child child = start(command(main, List.of(), arguments))) {
            return child.finish(limit);
        }
    }

    /** The command, to which a test may add. Crash logs go to {@code target}. */
    public static ChildCommand command(Class<?> main, List<String> jvmOptions, String... arguments) {
        return ChildCommand.java(main, (Object[]) arguments)
                .tuning(Form.pick(Tuning.SHORT_LIVED, Tuning.LONG_LIVED))
                .options(jvmOptions.toArray(String[]::new))
                .keepCrashLogIn(Path.of("target").toAbsolutePath());
    }

    public static Child start(ChildCommand command) {
        return new Child(command.start());
    }

    public void send(String line) {
        process.sendLine(line);
    }

    public String expect(String prefix, Duration limit) {
        return unlessUnavailable(() -> process.expect(prefix, limit));
    }

    public String finish(Duration limit) {
        return unlessUnavailable(() -> process.finish(limit));
    }

    public String output() {
        return process.output();
    }

    @Override
    public void close() {
        process.close();
    }

    private String unlessUnavailable(Supplier<String> wait) {
        try {
            return wait.get();
        } catch (ChildException e) {
            if (e.exitStatus() == UNAVAILABLE) {
                Needs.missing(output());
            }
            throw new AssertionError(e.getMessage(), e);
        }
    }
}
