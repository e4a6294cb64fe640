package org.ofi4j.emulation;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;

/** Counts this process's descriptors by what they are open on. The JVM itself opens files for a moment at any time. */
final class Descriptors {
    private Descriptors() {}

    static long count(String pattern) {
        File[] all = new File("/proc/self/fd").listFiles();
        return all == null
                ? 0
                : Arrays.stream(all)
                        .filter(each -> targetOf(each).matches(pattern))
                        .count();
    }

    private static String targetOf(File descriptor) {
        try {
            return Files.readSymbolicLink(descriptor.toPath()).toString();
        } catch (IOException closed) {
            return "";
        }
    }
}
