package org.ofi4j.emulation.link.shm;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.EmulationLog;

/** Files in shared memory that only their user can open. */
final class SharedFiles {
    static final Path FOLDER = Path.of("/dev/shm");

    private static final Path THIS_PROCESS = Path.of("/proc/self");
    private static final Set<PosixFilePermission> PRIVATE = Set.copyOf(PosixFilePermissions.fromString("rw-------"));

    private SharedFiles() {}

    static FileChannel create(Path path, OpenOption... more) throws IOException {
        Set<OpenOption> options = new HashSet<>(List.of(more));
        options.addAll(List.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE));
        return FileChannel.open(path, options, PosixFilePermissions.asFileAttribute(PRIVATE));
    }

    /** Null unless it is a plain file that only this user can open. Whoever can shorten a mapped file can crash us. */
    static @Nullable Object identityIfPrivate(Path path, LinkOption... options) {
        try {
            PosixFileAttributes file = Files.readAttributes(path, PosixFileAttributes.class, options);
            boolean own = file.owner().equals(Files.getOwner(THIS_PROCESS));
            return own && file.isRegularFile() && file.permissions().equals(PRIVATE) ? file.fileKey() : null;
        } catch (IOException | UnsupportedOperationException e) {
            log("cannot tell who owns " + path, e);
            return null;
        }
    }

    static void log(String message, Exception cause) {
        EmulationLog.write(System.Logger.Level.DEBUG, message, cause);
    }
}
