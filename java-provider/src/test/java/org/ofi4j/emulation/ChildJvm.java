package org.ofi4j.emulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.ofi4j.Address;

/** A process of a test's, which it talks to in lines. Closing kills it. */
final class ChildJvm implements AutoCloseable {
    private static final long LIFETIME_SECONDS = 60;

    private final Process process;
    private final BufferedReader output;
    private final PrintStream input;

    ChildJvm(List<String> wrapper, String classPath, Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(wrapper);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath, main.getName()));
        command.addAll(List.of(arguments));
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        // This ends a wait for a line that never comes, which no interrupt would.
        CompletableFuture.delayedExecutor(LIFETIME_SECONDS, TimeUnit.SECONDS).execute(process::destroyForcibly);
        output = process.inputReader(UTF_8);
        input = new PrintStream(process.getOutputStream(), true, UTF_8);
    }

    static String encode(Address address) {
        return Base64.getEncoder().encodeToString(address.toBytes());
    }

    static Address decode(String text) {
        return Address.fromBytes(Base64.getDecoder().decode(text));
    }

    void tell(String line) {
        input.println(line);
    }

    /** Reads up to a line that has a text, and returns what follows that in the line. */
    String expect(String text) throws IOException {
        List<String> passed = new ArrayList<>();
        for (String line = output.readLine(); ; line = output.readLine()) {
            assertThat(line).as("a line with \"%s\" after %s", text, passed).isNotNull();
            if (line.contains(text)) {
                return line.substring(line.indexOf(text) + text.length());
            }
            passed.add(line);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
