package org.ofi4j.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the native libraries: ours on the class path, and libfabric. Threads: any. */
final class NativeFiles {
    static final String LIBFABRIC = "libfabric.so.1";

    private static final String FOLDER = "ofi4j-native/";
    private static final String PLATFORM = platform(System.getProperty("os.name"), System.getProperty("os.arch"));
    private static final Path AWS_PREFIX = Path.of("/opt/amazon/efa");

    /** The launcher's build writes it: see scripts/build.sh. */
    private static final String WHY_MISSING = "missing.txt";

    /** A second copy of a library would be loaded as another library. */
    private static final Map<String, Path> COPIES = new HashMap<>();

    private NativeFiles() {}

    /** The classifier of the jar that holds the libraries for a platform. */
    static String platform(String system, String processor) {
        return system.toLowerCase(Locale.ROOT).replace(" ", "") + "-"
                + (processor.equals("amd64") ? "x86_64" : processor);
    }

    /** The file of a class-path resource, or null. One in a jar is copied to a private folder until the JVM exits. */
    static synchronized @Nullable Path resource(String name) throws IOException {
        if (COPIES.containsKey(name)) {
            return COPIES.get(name);
        }
        // A jar names its platform, and a build's folder does not. The class would look in its own module only.
        ClassLoader loader = NativeFiles.class.getClassLoader();
        URL packaged = loader.getResource(FOLDER + PLATFORM + "/" + name);
        URL url = packaged != null ? packaged : loader.getResource(FOLDER + name);
        if (url == null) {
            return null;
        }
        if (url.getProtocol().equals("file")) {
            try {
                // A library finds those that it needs beside its real file, not beside a link to it.
                return Path.of(url.toURI()).toRealPath();
            } catch (URISyntaxException e) {
                throw new IOException(url + " names no file", e);
            }
        }
        Path copy = temporaryFile(name);
        try (InputStream bytes = url.openStream()) {
            Files.copy(bytes, copy);
        }
        COPIES.put(name, copy);
        return copy;
    }

    private static Path temporaryFile(String name) throws IOException {
        Path folder = Files.createTempDirectory("ofi4j-native");
        Path file = folder.resolve(name);
        folder.toFile().deleteOnExit();
        file.toFile().deleteOnExit();
        return file;
    }

    /** Whether the process has loaded a library of this name, through whichever class loader. */
    static boolean isLoaded(String name) throws IOException {
        return mappings().contains("/" + name);
    }

    /** The first name, of a format with one number, that no library in the process has. */
    static String unusedName(String format) throws IOException {
        String mappings = mappings();
        for (int number = 0; ; number++) {
            String name = String.format(Locale.ROOT, format, number);
            if (!mappings.contains("/" + name)) {
                return name;
            }
        }
    }

    private static String mappings() throws IOException {
        return Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1);
    }

    /**
     * A copy of one of our libraries, which stays until the JVM exits. The dynamic loader knows a library by the name
     * inside it, so that changes too, and must keep its length.
     */
    static Path copyOfOwn(String name, String newName) throws IOException {
        String bytes = Files.readString(own(name), StandardCharsets.ISO_8859_1);
        return Files.writeString(temporaryFile(newName), bytes.replace(name, newName), StandardCharsets.ISO_8859_1);
    }

    /** One of our own libraries. */
    static Path own(String name) throws IOException {
        Path file = resource(name);
        if (file != null) {
            return file;
        }
        Path reason = resource(WHY_MISSING);
        if (reason != null) {
            throw new IOException(name + " is not built: "
                    + Files.readString(reason).strip() + ". On Linux, \"./ofi4j test\" installs what the build needs");
        }
        throw new IOException(
                FOLDER + name + " is not on the class path. Add the ofi4j-jni-bridge jar with the classifier "
                        + PLATFORM + "; in a checkout on Linux, \"./ofi4j test\" builds it");
    }

    /** What to give the dynamic loader for {@code soft:} or for {@code native:}: a file, or the name to search for. */
    static String libfabric(boolean soft) throws IOException {
        return libfabric(soft, System.getenv("OFI4J_LIBFABRIC"), AWS_PREFIX, resource(LIBFABRIC));
    }

    /**
     * AWS's library matches the host's driver, so it outranks the one that the build has linked. The soft device takes
     * it too unless it is too old: two libfabrics in a process would have to share the rdma-core of the first.
     */
    static String libfabric(boolean soft, @Nullable String named, Path awsPrefix, @Nullable Path linked)
            throws IOException {
        if (named != null && !named.isEmpty()) {
            if (!Files.isRegularFile(Path.of(named))) {
                throw new IOException("OFI4J_LIBFABRIC names " + named + ", which is not a file");
            }
            return Path.of(named).toRealPath().toString();
        }
        for (String folder : List.of("lib64", "lib")) {
            Path aws = awsPrefix.resolve(folder).resolve(LIBFABRIC);
            if (Files.isRegularFile(aws) && (!soft || linked == null || hasEfaDirect(aws))) {
                return aws.toString();
            }
        }
        return linked == null ? LIBFABRIC : linked.toString();
    }

    /** Release 2.1 added that fabric. Its name tells without loading the library, which could not be undone. */
    private static boolean hasEfaDirect(Path library) throws IOException {
        return Files.readString(library, StandardCharsets.ISO_8859_1).contains(Fabric.EFA_DIRECT.label);
    }
}
