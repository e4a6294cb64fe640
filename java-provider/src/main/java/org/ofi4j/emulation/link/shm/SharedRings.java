package org.ofi4j.emulation.link.shm;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The two rings of one connection, in a file that only its user can open. The file has a name only until the peer has
 * mapped it. Its maker locks it meanwhile, so an unlocked one was left by a killed process.
 */
public final class SharedRings {
    private static final String PREFIX = "ofi4j-link-";
    private static final int SECRET_BYTES = 16;

    /**
     * The secret lies where the first ring has nothing. Its place changes with the rings' format, so a peer with
     * another format refuses the offer, and the two use TCP.
     */
    private static final int SECRET_AT = 16;

    private static final int FILE_BYTES = 2 * Ring.BYTES;

    private static final SecureRandom RANDOM = new SecureRandom();
    /** This process's files that have a name. Opening and closing one of them again would drop its lock. */
    private static final Set<Path> OWN = ConcurrentHashMap.newKeySet();

    public final RingReader in;
    public final RingWriter out;

    private final Path path;
    private final FileMapping mapping;
    private final PeerDoorbell peerDoorbell;
    private @Nullable FileChannel locked;
    private Runnable wakePeer = () -> {};

    private SharedRings(Path path, FileMapping mapping, @Nullable FileChannel locked) {
        this.path = path;
        this.mapping = mapping;
        this.locked = locked;
        ByteBuffer first = mapping.bytes().slice(0, Ring.BYTES);
        ByteBuffer second = mapping.bytes().slice(Ring.BYTES, Ring.BYTES);
        in = new RingReader(locked == null ? first : second, () -> wakePeer.run());
        peerDoorbell = new PeerDoorbell(locked == null ? second : first);
        out = new RingWriter(locked == null ? second : first, this::wakeReader);
    }

    private void wakeReader() {
        if (!peerDoorbell.tryRing()) {
            wakePeer.run();
        }
    }

    /** Makes a file, and writes its offer of 24 bytes: a name and a secret. */
    public static SharedRings create(ByteBuffer offer, int at) throws IOException {
        byte[] random = new byte[Long.BYTES + SECRET_BYTES];
        RANDOM.nextBytes(random);
        Path path = pathOf(ByteBuffer.wrap(random).getLong());
        OWN.add(path);
        FileChannel file = null;
        FileMapping mapping = null;
        try (Closeable ignored = SharedFiles.deferInterrupt()) {
            file = SharedFiles.create(path);
            file.lock();
            mapping = FileMapping.of(file, FileChannel.MapMode.READ_WRITE, FILE_BYTES);
            ByteBuffer memory = mapping.bytes();
            SharedFiles.allocatePages(memory.slice(0, Ring.FIRST_BYTES));
            SharedFiles.allocatePages(memory.slice(Ring.BYTES, Ring.FIRST_BYTES));
            memory.put(SECRET_AT, random, Long.BYTES, SECRET_BYTES);
            offer.put(at, random);
            return new SharedRings(path, mapping, file);
        } catch (IOException | UnsupportedOperationException e) {
            if (mapping != null) {
                mapping.unmap();
            }
            remove(path, file);
            throw new IOException("cannot make " + path + ": " + e, e);
        }
    }

    /** Maps the file of a peer's offer and removes its name, or returns null if that file is not to be had here. */
    public static @Nullable SharedRings open(ByteBuffer offer, int at) {
        Path path = pathOf(offer.getLong(at));
        FileMapping mapping = SharedFiles.mapIfPrivate(
                path, FileChannel.MapMode.READ_WRITE, size -> size == FILE_BYTES, LinkOption.NOFOLLOW_LINKS);
        if (mapping == null
                || !mapping.keepIf(mapping.bytes()
                        .slice(SECRET_AT, SECRET_BYTES)
                        .equals(offer.slice(at + Long.BYTES, SECRET_BYTES)))) {
            return null;
        }
        remove(path, null);
        return new SharedRings(path, mapping, null);
    }

    /** Removes the files of processes that were killed between making one and its peer's answer. */
    public static void removeAbandoned() {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(SharedFiles.FOLDER, PREFIX + "*")) {
            for (Path path : files) {
                if (!OWN.contains(path) && SharedFiles.identityIfPrivate(path, LinkOption.NOFOLLOW_LINKS) != null) {
                    removeIfUnlocked(path);
                }
            }
        } catch (IOException e) {
            SharedFiles.log("cannot list " + SharedFiles.FOLDER, e);
        }
    }

    private static void removeIfUnlocked(Path path) {
        try (FileChannel file =
                FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            // A live maker's file is unlocked only in the moment after its creation, when it is still empty.
            boolean fresh = file.size() == 0
                    && Files.getLastModifiedTime(path)
                            .toInstant()
                            .isAfter(Instant.now().minusSeconds(1));
            if (!fresh && file.tryLock() != null) {
                Files.delete(path);
            }
        } catch (IOException | OverlappingFileLockException e) {
            SharedFiles.log(path + " is in use, or gone", e);
        }
    }

    private static Path pathOf(long name) {
        return SharedFiles.FOLDER.resolve(PREFIX + HexFormat.of().toHexDigits(name));
    }

    /** Asks the peer for a wake-up, and returns whether there is still nothing to do. */
    public boolean prepareToSleep(boolean wantsRoom) {
        return in.prepareToSleep() && (!wantsRoom || out.prepareToSleep());
    }

    /** Sets how the peer is woken when it has asked for that. */
    public void wakePeerBy(Runnable action) {
        wakePeer = action;
    }

    /** Removes the file's name, if this side made it. The memory goes when both sides have unmapped it. */
    public void unlink() {
        if (locked != null) {
            remove(path, locked);
            locked = null;
        }
    }

    /** Unmaps the rings and the peer's memory. Call it once, when nothing can touch either again. */
    public void unmap() {
        in.unmapPeerMemory();
        peerDoorbell.unmap();
        mapping.unmap();
    }

    private static void remove(Path path, @Nullable FileChannel file) {
        try (file) {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            SharedFiles.log("cannot remove " + path, e);
        }
        OWN.remove(path);
    }
}
