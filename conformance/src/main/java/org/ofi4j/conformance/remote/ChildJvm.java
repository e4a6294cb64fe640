package org.ofi4j.conformance.remote;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Starts JVMs like this one, that are quick to start and whose crashes leave nothing in the user's folder. */
public final class ChildJvm {
    private static final String CRASH_FOLDER = "ofi4j.crashes";
    private static final int NATIVE_ACCESS_WARNS = 22;
    private static final int UNSAFE_WARNS = 23;

    private ChildJvm() {}

    /** The command for a main class. The child's crash log, and its children's, go to {@code hs_err_PID.log}. */
    public static ProcessBuilder builder(Class<?> main, Path crashFolder, List<String> arguments) {
        return builder(main, crashFolder, arguments, false);
    }

    /** The same; a long-lived child keeps the optimizing compiler, which a short one would only wait for. */
    public static ProcessBuilder builder(Class<?> main, Path crashFolder, List<String> arguments, boolean longLived) {
        // Only the limit stops the core dump of a native abort(), which the JVM does not see.
        List<String> command = new ArrayList<>(List.of("sh", "-c", "ulimit -c 0; exec \"$@\"", "sh"));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(
                "-XX:TieredStopAtLevel=" + (longLived ? 4 : 1),
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:ErrorFile=" + crashFolder.resolve("hs_err_%p.log")));
        if (!longLived) {
            command.add("-Dofi4j.jmx=false");
        }
        if (Runtime.version().feature() >= NATIVE_ACCESS_WARNS) {
            command.add("--enable-native-access=ALL-UNNAMED");
        }
        if (Runtime.version().feature() >= UNSAFE_WARNS) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("ofi4j.") || name.equals("java.io.tmpdir")) {
                command.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        command.add("-D" + CRASH_FOLDER + "=" + crashFolder);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(arguments);
        return new ProcessBuilder(command);
    }

    static Path crashFolder() {
        return Path.of(System.getProperty(CRASH_FOLDER, System.getProperty("java.io.tmpdir")));
    }

    /** Runs an action on a thread of its own. The thread does not keep the JVM alive. */
    public static Thread daemon(String name, Runnable action) {
        Thread thread = new Thread(action, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Ends this JVM, with a few seconds for its shutdown hooks, of which a provider's may hang. */
    public static void exit(int status) {
        daemon("ofi4j-halt", () -> {
            try {
                Thread.sleep(TimeUnit.SECONDS.toMillis(3));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            Runtime.getRuntime().halt(status);
        });
        System.exit(status);
    }

    /** Ends this JVM when its standard input ends, as it does with the parent's death. */
    public static void exitWithParent() {
        daemon("ofi4j-parent-watch", () -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
                System.err.println("ofi4j: lost the parent process: " + e);
            }
            exit(1);
        });
    }
}
