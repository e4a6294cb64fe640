package org.ofi4j.bench.peers;

import static org.ofi4j.bench.runner.Arguments.require;
import static org.ofi4j.bench.runner.Arguments.requireOneOf;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.bench.runner.TrialRunner;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;

/** A program that {@code --versus} can name. */
public enum PeerProgram {
    TCP("tcp", "libfabric tcp from C", null),
    SHM("shm", "libfabric shm from C", null),
    EFA("efa", "libfabric efa from C", null),
    EFA_DIRECT("efa-direct", "libfabric efa-direct from C", null),
    SOFT_EFA("soft:efa", "soft efa from C", null),
    SOFT_EFA_DIRECT("soft:efa-direct", "soft efa-direct from C", null),
    JUCX("jucx", "JUCX on shared memory", "JucxTransport"),
    AERON("aeron", "Aeron IPC", "AeronTransport"),
    SOCKET("socket", "a bare socket", "SocketTransport"),
    RING("ring", "a bare ring", "RingTransport");

    /** The launcher sets these two: the class path of benchmarks/peers, and the folder above UCX's lib. */
    private static final String CLASS_PATH = "OFI4J_PEERS_CLASSPATH";

    private static final String UCX = "OFI4J_UCX_PREFIX";
    private static final String SOFT = "soft:";
    private static final String PROGRAM = "../bin/ofi4j-peer";
    /** An eighth of the term length that AeronTransport asks for. */
    private static final long MAX_AERON_MESSAGE_BYTES = 2 << 20;

    public final String id;
    public final String title;
    /** The transport of a peer in Java, or null for the C program. */
    private final @Nullable String transport;

    PeerProgram(String id, String title, @Nullable String transport) {
        this.id = id;
        this.title = title;
        this.transport = transport;
    }

    public static PeerProgram named(String id) {
        List<String> ids = Stream.of(values()).map(program -> program.id).toList();
        return values()[requireOneOf("--versus", id, ids)];
    }

    /** Says what is missing, if anything is. */
    public Optional<String> whyUnavailable() {
        if (transport == null && nativeLibraries().isEmpty()) {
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

    public void check(WorkloadSpec spec, long sizeBytes) {
        require(transport == null || !spec.isRma(), "--versus " + id + " has only messages, not writes or reads");
        require(this != AERON || sizeBytes <= MAX_AERON_MESSAGE_BYTES, "--versus aeron takes messages up to 2M");
        whyUnavailable().ifPresent(why -> require(false, "--versus " + id + ": " + why));
    }

    public TrialRunner start(WorkloadSpec spec) throws IOException {
        ChildCommand command = transport == null ? inC() : inJava();
        return PeerProcess.start(id, command.arguments(spec.arguments()), transport != null);
    }

    /** With the same library and device settings as the bridge has with {@code reorder=off,datapath=verbs}. */
    private ChildCommand inC() throws IOException {
        Path libraries = nativeLibraries().orElseThrow();
        String device = id.startsWith(SOFT) ? libraries + "/ofi4j-native/libofi4j-soft-device.so" : "";
        // The bridge's own choice, where the build has linked one. It finds its dependencies beside its real file.
        Path link = libraries.resolve("ofi4j-native/libfabric.so.1");
        String linked = Files.exists(link) ? link.toRealPath().toString() : "";
        String libfabric = System.getenv().getOrDefault("OFI4J_LIBFABRIC", linked);
        return ChildCommand.program(libraries.resolve(PROGRAM).toString(), id.replace(SOFT, ""))
                .environment(Map.of("LD_PRELOAD", path(variable("LD_PRELOAD"), device, libfabric)))
                .environment(Map.of("OFI4J_SOFT_REORDER", "off", "OFI4J_SOFT_DATAPATH", "verbs"))
                .environment(Map.of("FI_EFA_ENABLE_SHM_TRANSFER", "0"));
    }

    private ChildCommand inJava() {
        String libraries = this == JUCX || this == AERON ? variable(CLASS_PATH) : "";
        ChildCommand command = ChildCommand.java(JavaPeerMain.class, getClass().getPackageName() + "." + transport);
        if (this == AERON) {
            command.options(
                    "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "-Dagrona.disable.bounds.checks=true");
        } else if (this == JUCX) {
            command.environment(Map.of("LD_LIBRARY_PATH", path(variable(UCX) + "/lib", variable("LD_LIBRARY_PATH"))));
            // The JVM needs its own handlers of SIGSEGV and the like.
            command.environment(Map.of("UCX_TLS", "sm", "UCX_ERROR_SIGNALS", ""));
        }
        return command.tuning(Tuning.NONE).classPath(path(libraries, System.getProperty("java.class.path")));
    }

    /** The native build's lib folder, which is on the class path. */
    private static Optional<Path> nativeLibraries() {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(Path::of)
                .filter(entry -> Files.isExecutable(entry.resolve(PROGRAM)))
                .findFirst();
    }

    private static String variable(String name) {
        return System.getenv().getOrDefault(name, "");
    }

    private static String path(String... entries) {
        return Stream.of(entries).filter(entry -> !entry.isEmpty()).collect(Collectors.joining(File.pathSeparator));
    }
}
