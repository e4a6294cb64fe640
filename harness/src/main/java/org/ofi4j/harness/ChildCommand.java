package org.ofi4j.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to start a child. A child JVM gets this one's JDK, class path and {@code ofi4j.*} properties, and has assertions
 * enabled if this one has. Threads: one.
 */
public final class ChildCommand {
    /** The first JDK that warns of {@code sun.misc.Unsafe}. */
    private static final int UNSAFE_WARNS = 23;

    /** What a child JVM is tuned for. */
    public enum Tuning {
        /** A quick start. The JVM would end before the optimising compiler repaid its time. */
        SHORT_LIVED("-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=4 -XX:+UseSerialGC"
                + " -XX:-UsePerfData -Dofi4j.jmx=false"),
        /** The optimising compiler, and a collector without threads of its own. */
        LONG_LIVED("-XX:TieredStopAtLevel=4 -XX:+UseSerialGC -XX:-UsePerfData"),
        /** The JVM's own choices, as a user's program has them. */
        NONE("");

        private final String options;

        Tuning(String options) {
            this.options = options;
        }
    }

    private final boolean isJvm;
    private final List<String> words = new ArrayList<>();
    private final List<String> prefix = new ArrayList<>();
    private final List<String> options = new ArrayList<>();
    private final ProcessBuilder builder = new ProcessBuilder();
    private String name = "the child";
    private Tuning tuning = Tuning.SHORT_LIVED;
    private Path javaHome = Path.of(System.getProperty("java.home"));
    private String classPath = System.getProperty("java.class.path");
    private @Nullable Path crashFolder;
    private Consumer<String> errorLines = line -> {};

    private ChildCommand(boolean isJvm, String first) {
        this.isJvm = isJvm;
        words.add(first);
    }

    /** A JVM. Its main method should call {@link ParentProcess#watch()}, so that it cannot outlive this process. */
    public static ChildCommand java(Class<?> main, Object... arguments) {
        return new ChildCommand(true, main.getName()).arguments(List.of(arguments));
    }

    /** Any other program. It should end when its standard input does. */
    public static ChildCommand program(String file, Object... arguments) {
        return new ChildCommand(false, file).arguments(List.of(arguments));
    }

    /** Adds arguments. */
    public ChildCommand arguments(List<?> more) {
        more.forEach(argument -> words.add(argument.toString()));
        return this;
    }

    /** Adds options for the JVM. They override those that this class gives. */
    public ChildCommand options(String... more) {
        options.addAll(List.of(more));
        return this;
    }

    /** Replaces "the child" in the messages of its failures. */
    public ChildCommand name(String text) {
        name = text;
        return this;
    }

    /** Replaces the default, which is {@link Tuning#SHORT_LIVED}. */
    public ChildCommand tuning(Tuning how) {
        tuning = how;
        return this;
    }

    /** Replaces the JVM's class path. */
    public ChildCommand classPath(String path) {
        classPath = path;
        return this;
    }

    /** Replaces the JDK by a newer one. */
    public ChildCommand javaHome(Path folder) {
        javaHome = folder;
        return this;
    }

    /** Adds words before the command, such as those of {@code nsenter}. They must run the rest as the same process. */
    public ChildCommand prefix(List<String> more) {
        prefix.addAll(more);
        return this;
    }

    /** Sets variables of its environment, which otherwise is this process's. */
    public ChildCommand environment(Map<String, String> variables) {
        builder.environment().putAll(variables);
        return this;
    }

    /** Sets its working folder. */
    public ChildCommand directory(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    /** Keeps the JVM's crash log in a folder. Otherwise the log is deleted when the child is closed. */
    public ChildCommand keepCrashLogIn(Path folder) {
        crashFolder = folder;
        return this;
    }

    /** Passes on each line of its standard error as it comes, from another thread. */
    public ChildCommand onErrorLine(Consumer<String> consumer) {
        errorLines = consumer;
        return this;
    }

    /** Starts the child, or throws an {@link UncheckedIOException}. */
    public ChildProcess start() {
        Path folder = crashFolder != null ? crashFolder : Path.of(System.getProperty("java.io.tmpdir"));
        List<String> command = new ArrayList<>(prefix);
        if (isJvm) {
            command.addAll(jvmCommand(folder));
        }
        command.addAll(words);
        try {
            Process process = builder.command(command).start();
            Path crashLog = folder.resolve("hs_err_" + process.pid() + ".log");
            return new ChildProcess(name, process, isJvm ? crashLog : null, crashFolder != null, errorLines);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot start " + words.get(0) + ": " + e.getMessage(), e);
        }
    }

    private List<String> jvmCommand(Path folder) {
        // Only the limit stops the core dump of a native abort(), which the JVM does not see.
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh"));
        command.add(javaHome.resolve("bin/java").toString());
        command.add("-XX:-CreateCoredumpOnCrash");
        command.add("-XX:ErrorFile=" + folder.resolve("hs_err_%p.log"));
        command.add("--enable-native-access=ALL-UNNAMED");
        if (Runtime.version().feature() >= UNSAFE_WARNS) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        if (ChildCommand.class.desiredAssertionStatus()) {
            command.add("-ea");
        }
        Stream.of(tuning.options.split(" ")).filter(word -> !word.isEmpty()).forEach(command::add);
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("ofi4j.") || name.equals("java.io.tmpdir")) {
                command.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        command.addAll(options);
        command.addAll(List.of("-cp", classPath));
        return command;
    }
}
