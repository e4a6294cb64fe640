package org.ofi4j.bench;

import static org.ofi4j.bench.Arguments.require;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code --versus} can name. The docs call these the peers; here that word is taken by the API. */
enum Rival {
    TCP("tcp"),
    SHM("shm"),
    EFA("efa"),
    EFA_DIRECT("efa-direct"),
    SOFT_EFA("soft:efa"),
    SOFT_EFA_DIRECT("soft:efa-direct");

    private static final String SOFT = "soft:";
    private static final String PROGRAM = "../bin/ofi4j-peer";

    final String id;

    Rival(String id) {
        this.id = id;
    }

    static Rival named(String id) {
        return Arrays.stream(values())
                .filter(rival -> rival.id.equals(id))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("--versus must be one of "
                        + Arrays.stream(values()).map(rival -> rival.id).collect(Collectors.joining(", "))
                        + ", not '" + id + "'"));
    }

    void check(Workload workload, long size) {
        require(
                nativeLibraries().isPresent(),
                "--versus needs the C program, which is not built; \"./ofi4j test\" installs what it needs");
    }

    Contestant start(Workload workload) throws IOException {
        Path libraries = nativeLibraries().orElseThrow();
        List<String> line = new ArrayList<>(List.of(libraries.resolve(PROGRAM).toString(), id.replace(SOFT, "")));
        line.addAll(workload.arguments());
        ProcessBuilder builder = new ProcessBuilder(line);
        configure(builder.environment(), libraries, id.startsWith(SOFT));
        return RivalProcess.start(id, builder, false);
    }

    /** The native build's lib folder, which is on the class path. */
    static Optional<Path> nativeLibraries() {
        return Arrays.stream(Processes.classPath().split(File.pathSeparator, -1))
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
}
