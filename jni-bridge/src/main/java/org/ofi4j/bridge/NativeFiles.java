package org.ofi4j.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the native libraries: ours on the class path, and libfabric. Threads: any. */
final class NativeFiles {
    static final String LIBFABRIC = "libfabric.so.1";

    private static final String FOLDER = "ofi4j-native/";
    private static final List<String> AWS_FOLDERS = List.of("/opt/amazon/efa/lib64", "/opt/amazon/efa/lib");

    private NativeFiles() {}

    /** The file of a class-path resource, or null. One in a jar is copied to a private folder until the JVM exits. */
    static @Nullable Path resource(String name) throws IOException {
        URL url = NativeFiles.class.getResource("/" + FOLDER + name);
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
        return copy;
    }

    /** One of our own libraries. */
    static Path own(String name) throws IOException {
        Path file = resource(name);
        if (file == null) {
            throw new IOException(FOLDER + name + " is not on the class path. \"./ofi4j test\" builds it, with CMake,"
                    + " a C++ compiler and the headers of libfabric and rdma-core");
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
