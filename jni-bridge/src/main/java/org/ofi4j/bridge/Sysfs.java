package org.ofi4j.bridge;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a tree such as {@code /sys}. What cannot be read is empty. Threads: any. */
class Sysfs {
    final Path root;

    Sysfs(Path root) {
        this.root = root;
    }

    /** A copy in memory of a small tree that is about to be removed. */
    static Sysfs snapshot(Path root) throws IOException {
        return new Snapshot(new Sysfs(root.toRealPath()));
    }

    Optional<Path> realPath(Path link) {
        try {
            return Optional.of(link.toRealPath());
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException e) {
            return "";
        }
    }

    List<Path> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.toList();
        } catch (IOException e) {
            return List.of();
        }
    }

    private static final class Snapshot extends Sysfs {
        private final Map<Path, Path> realPaths = new HashMap<>();
        private final Map<Path, String> contents = new HashMap<>();

        Snapshot(Sysfs live) throws IOException {
            super(live.root);
            try (Stream<Path> entries = Files.walk(root)) {
                entries.forEach(entry -> live.realPath(entry).ifPresent(real -> realPaths.put(entry, real)));
            }
            realPaths.keySet().stream()
                    .filter(Files::isRegularFile)
                    .forEach(file -> contents.put(file, live.read(file)));
        }

        @Override
        Optional<Path> realPath(Path link) {
            return Optional.ofNullable(realPaths.get(link));
        }

        @Override
        String read(Path file) {
            return contents.getOrDefault(file, "");
        }

        @Override
        List<Path> list(Path folder) {
            return realPaths.keySet().stream()
                    .filter(entry -> folder.equals(entry.getParent()))
                    .toList();
        }
    }
}
