package org.ofi4j.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The peer: native/bench/pingpong.c, which calls libfabric from C. It takes one trial for each line of its input. */
final class NativePingPong implements Contestant {
    private static final String SOFT = "soft:";
    private static final List<String> PROVIDERS =
            List.of("tcp", "shm", "efa", "efa-direct", "soft:efa", "soft:efa-direct");
    private static final String PROGRAM = "../bin/ofi4j-pingpong";

    private final Process process;
    private final Writer requests;
    private final BufferedReader answers;

    private NativePingPong(Process process) {
        this.process = process;
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    static NativePingPong start(String provider) throws IOException {
        if (!PROVIDERS.contains(provider)) {
            throw new IllegalArgumentException(
                    "--versus must be one of " + String.join(", ", PROVIDERS) + ", not '" + provider + "'");
        }
        Path libraries = nativeLibraries()
                .orElseThrow(() -> new IllegalArgumentException(
                        "--versus needs the C program, which is not built; \"./ofi4j test\" installs what it needs"));
        ProcessBuilder builder = new ProcessBuilder(libraries.resolve(PROGRAM).toString(), provider.replace(SOFT, ""));
        configure(builder.environment(), libraries, provider.startsWith(SOFT));
        NativePingPong peer =
                new NativePingPong(builder.redirectError(Redirect.INHERIT).start());
        if (!"ready".equals(peer.answers.readLine())) {
            peer.close();
            throw new IllegalArgumentException("the C program cannot open " + provider);
        }
        return peer;
    }

    /** The native build's lib folder, which is on the class path. */
    static Optional<Path> nativeLibraries() {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(entry -> Files.isExecutable(entry.resolve(PROGRAM)))
                .findFirst();
    }

    /** The same library and device settings as the bridge has with {@code reorder=off}. */
    private static void configure(Map<String, String> environment, Path libraries, boolean soft) {
        List<String> preload = new ArrayList<>();
        Stream.ofNullable(environment.get("LD_PRELOAD")).forEach(preload::add);
        if (soft) {
            preload.add(
                    libraries.resolve("ofi4j-native/libofi4j-soft-device.so").toString());
            environment.put("OFI4J_SOFT_REORDER", "off");
        }
        Stream.ofNullable(environment.get("OFI4J_LIBFABRIC")).forEach(preload::add);
        environment.put("LD_PRELOAD", String.join(":", preload));
        environment.put("FI_EFA_ENABLE_SHM_TRANSFER", "0");
    }

    @Override
    public Trial run(long size, int trips) throws IOException {
        requests.write(size + " " + trips + "\n");
        requests.flush();
        String line = answers.readLine();
        if (line == null) {
            throw new IOException("the C program failed");
        }
        double[] nanos = Arrays.stream(line.split(" ", -1))
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new Trial(nanos[0], nanos[1], nanos[2], 0);
    }

    @Override
    public void close() throws IOException {
        try {
            requests.close();
        } finally {
            Control.awaitExit(process);
        }
    }
}
