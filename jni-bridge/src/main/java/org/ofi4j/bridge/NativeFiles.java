package org.ofi4j.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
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
    private static final List<String> AWS_FOLDERS = List.of("/opt/amazon/efa/lib64", "/opt/amazon/efa/lib");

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
        Path folder = Files.createTempDirectory("ofi4j-native");
        Path copy = folder.resolve(name);
        folder.toFile().deleteOnExit();
        copy.toFile().deleteOnExit();
        try (InputStream bytes = url.openStream()) {
            Files.copy(bytes, copy);
        }
        COPIES.put(name, copy);
        return copy;
    }

    /** One of our own libraries. */
    static Path own(String name) throws IOException {
        Path file = resource(name);
        if (file == null) {
            throw new IOException(
                    FOLDER + name + " is not on the class path. Add the ofi4j-jni-bridge jar with the classifier "
                            + PLATFORM + "; in a checkout on Linux, \"./ofi4j test\" builds it");
        }
        return file;
    }

    /** What to give the dynamic loader: a file, or the bare name to search the system for. */
    static String libfabric() throws IOException {
        String named = System.getenv("OFI4J_LIBFABRIC");
        if (named != null && !named.isEmpty()) {
            if (!Files.isRegularFile(Path.of(named))) {
                throw new IOException("OFI4J_LIBFABRIC names " + named + ", which is not a file");
            }
            return Path.of(named).toRealPath().toString();
        }
        Path linked = resource(LIBFABRIC);
        if (linked != null) {
            return linked.toString();
        }
        return AWS_FOLDERS.stream()
                .map(folder -> Path.of(folder, LIBFABRIC))
                .filter(Files::isRegularFile)
                .map(Path::toString)
                .findFirst()
                .orElse(LIBFABRIC);
    }
}
