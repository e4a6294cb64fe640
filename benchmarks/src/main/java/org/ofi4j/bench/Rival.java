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
import org.jspecify.annotations.Nullable;

/** What {@code --versus} can name. The docs call these the peers; in the code, the API has taken that word. */
enum Rival {
    TCP("tcp", "libfabric tcp from C", null),
    SHM("shm", "libfabric shm from C", null),
    EFA("efa", "libfabric efa from C", null),
    EFA_DIRECT("efa-direct", "libfabric efa-direct from C", null),
    SOFT_EFA("soft:efa", "soft efa from C", null),
    SOFT_EFA_DIRECT("soft:efa-direct", "soft efa-direct from C", null),
    JUCX("jucx", "JUCX on shared memory", "JucxConduit"),
    AERON("aeron", "Aeron IPC", "AeronConduit"),
    SOCKET("socket", "a bare socket", "SocketConduit"),
    RING("ring", "a bare ring", "RingConduit");

    /** The launcher sets these two: the class path of benchmarks/peers, and the folder above UCX's lib. */
    private static final String CLASS_PATH = "OFI4J_PEERS_CLASSPATH";

    private static final String UCX = "OFI4J_UCX_PREFIX";
    private static final String SOFT = "soft:";
    private static final String PROGRAM = "../bin/ofi4j-peer";
    /** An eighth of the term length that AeronConduit asks for. */
    private static final long LARGEST_AERON_MESSAGE = 2 << 20;

    final String id;
    final String title;
    /** The class of a rival in Java. */
    private final @Nullable String conduit;

    Rival(String id, String title, @Nullable String conduit) {
        this.id = id;
        this.title = title;
        this.conduit = conduit;
    }

    static Rival named(String id) {
        return Arrays.stream(values())
                .filter(rival -> rival.id.equals(id))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("--versus must be one of "
                        + Arrays.stream(values()).map(rival -> rival.id).collect(Collectors.joining(", "))
                        + ", not '" + id + "'"));
    }

    /** Says what is missing, if anything is. */
    Optional<String> whyUnavailable() {
        if (conduit == null && nativeLibraries().isEmpty()) {
            return Optional.of("the C program is not built; \"./ofi4j test\" installs what it needs");
        }
        if ((this == JUCX || this == AERON) && variable(CLASS_PATH).isEmpty()) {
            return Optional.of("benchmarks/peers is not built; \"./ofi4j bench peers\" builds it");
        }
        if (this == JUCX && (variable(UCX).isEmpty() || !Files.exists(Path.of(variable(UCX), "lib/libucp.so.0")))) {
            return Optional.of("UCX 1.18 is missing; install micromamba, or name UCX's prefix in " + UCX);
        }
        return Optional.empty();
    }

    void check(Workload workload, long size) {
        require(conduit == null || !workload.isRma(), "--versus " + id + " has only messages, not writes or reads");
        require(this != AERON || size <= LARGEST_AERON_MESSAGE, "--versus aeron takes messages up to 2M");
        whyUnavailable().ifPresent(why -> require(false, "--versus " + id + ": " + why));
    }

    Contestant start(Workload workload) throws IOException {
        ProcessBuilder builder = conduit == null ? inC() : inJava();
        builder.command().addAll(workload.arguments());
        return RivalProcess.start(id, builder, conduit != null);
    }

    /** With the same library and device settings as the bridge has with {@code reorder=off,datapath=verbs}. */
    private ProcessBuilder inC() {
        Path libraries = nativeLibraries().orElseThrow();
        ProcessBuilder builder = new ProcessBuilder(libraries.resolve(PROGRAM).toString(), id.replace(SOFT, ""));
        Map<String, String> environment = builder.environment();
        String device =
                libraries.resolve("ofi4j-native/libofi4j-soft-device.so").toString();
        // The bridge's own choice, where the build has linked one.
        Path linked = libraries.resolve("ofi4j-native/libfabric.so.1");
        String libfabric = environment.getOrDefault("OFI4J_LIBFABRIC", Files.exists(linked) ? real(linked) : "");
        environment.put("LD_PRELOAD", path(variable("LD_PRELOAD"), id.startsWith(SOFT) ? device : "", libfabric));
        environment.put("OFI4J_SOFT_REORDER", "off");
        environment.put("OFI4J_SOFT_DATAPATH", "verbs");
        environment.put("FI_EFA_ENABLE_SHM_TRANSFER", "0");
        return builder;
    }

    private ProcessBuilder inJava() {
        String classPath = path(this == JUCX || this == AERON ? variable(CLASS_PATH) : "", Processes.classPath());
        List<String> options = this == AERON
                ? List.of("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "-Dagrona.disable.bounds.checks=true")
                : List.of();
        List<String> line = new ArrayList<>(Processes.java(options, classPath, JavaRival.class.getName()));
        line.add(Rival.class.getPackageName() + "." + conduit);
        ProcessBuilder builder = new ProcessBuilder(line);
        if (this == JUCX) {
            Map<String, String> environment = builder.environment();
            environment.put("LD_LIBRARY_PATH", path(variable(UCX) + "/lib", variable("LD_LIBRARY_PATH")));
            environment.put("UCX_TLS", "sm");
            // The JVM needs its own handlers of SIGSEGV and the like.
            environment.put("UCX_ERROR_SIGNALS", "");
        }
        return builder;
    }

    /** The native build's lib folder, which is on the class path. */
    private static Optional<Path> nativeLibraries() {
        return Arrays.stream(Processes.classPath().split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(entry -> Files.isExecutable(entry.resolve(PROGRAM)))
                .findFirst();
    }

    /** A library finds its own dependencies beside its real file, not beside a link to it. */
    private static String real(Path link) {
        try {
            return link.toRealPath().toString();
        } catch (IOException e) {
            return link.toString();
        }
    }

    private static String variable(String name) {
        return System.getenv().getOrDefault(name, "");
    }

    private static String path(String... entries) {
        return Stream.of(entries).filter(entry -> !entry.isEmpty()).collect(Collectors.joining(File.pathSeparator));
    }
}
