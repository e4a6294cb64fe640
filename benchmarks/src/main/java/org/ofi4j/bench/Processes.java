package org.ofi4j.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Starts and ends child processes. */
final class Processes {
    private static final int EXIT_PATIENCE_SECONDS = 5;

    private Processes() {}

    static String classPath() {
        return System.getProperty("java.class.path");
    }

    /** The command that starts a JVM like this one, with ofi4j's system properties. */
    static List<String> java(List<String> options, String classPath, String main) {
        List<String> line = new ArrayList<>();
        line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("ofi4j."))
                .forEach(name -> line.add("-D" + name + "=" + System.getProperty(name)));
        line.addAll(options);
        line.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", classPath, main));
        return line;
    }

    /** Gives a child that was told to stop the time to clean up, and then ends it. */
    static void awaitExit(Process child) {
        try {
            if (!child.waitFor(EXIT_PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                child.descendants().forEach(ProcessHandle::destroyForcibly);
                child.destroyForcibly().waitFor();
            }
        } catch (InterruptedException e) {
            child.destroyForcibly();
            Thread.currentThread().interrupt();
        }
    }
}
