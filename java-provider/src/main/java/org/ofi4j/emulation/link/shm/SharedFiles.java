package org.ofi4j.emulation.link.shm;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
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
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Log;

/** Files in shared memory that only their user can open. */
final class SharedFiles {
    static final Path FOLDER = Path.of("/dev/shm");

    private static final Path ZEROS = Path.of("/dev/zero");
    private static final Path THIS_PROCESS = Path.of("/proc/self");
    private static final Set<PosixFilePermission> PRIVATE = Set.copyOf(PosixFilePermissions.fromString("rw-------"));

    private SharedFiles() {}

    /** Clears the thread's interrupt until the result is closed. It would close a channel, although this is no wait. */
    static Closeable deferInterrupt() {
        return Thread.interrupted() ? Thread.currentThread()::interrupt : () -> {};
    }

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

    /** Maps the whole of a peer's file, or returns null unless that is private and its size is acceptable. */
    static @Nullable FileMapping mapIfPrivate(
            Path path, FileChannel.MapMode mode, LongPredicate acceptsSize, LinkOption... links) {
        Object identity = identityIfPrivate(path, links);
        if (identity == null) {
            return null;
        }
        // The path may lead to another file by now. If that is a pipe, opening it only for reading could block.
        Set<OpenOption> options = new HashSet<>(List.of(links));
        options.addAll(List.of(StandardOpenOption.READ, StandardOpenOption.WRITE));
        try (Closeable ignored = deferInterrupt();
                FileChannel file = FileChannel.open(path, options)) {
            long size = file.size();
            boolean same = identity.equals(identityIfPrivate(path, links));
            return same && acceptsSize.test(size) ? FileMapping.of(file, mode, size) : null;
        } catch (IOException e) {
            log("cannot map " + path, e);
            return null;
        }
    }

    /**
     * Fills a part of a mapping with zeros. The kernel does the writing, so a full file system is an exception here,
     * where a store of our own would be a bus error.
     */
    static void allocatePages(ByteBuffer part) throws IOException {
        try (Closeable ignored = deferInterrupt();
                FileChannel zeros = FileChannel.open(ZEROS)) {
            while (part.hasRemaining()) {
                if (zeros.read(part) <= 0) {
                    throw new IOException(ZEROS + " has ended");
                }
            }
        } catch (IOException e) {
            throw new IOException("no pages for " + part.capacity() + " bytes; is /dev/shm full? " + e, e);
        }
    }

    static void log(String message, Exception cause) {
        Log.EMULATION.write(System.Logger.Level.DEBUG, message, cause);
    }
}
