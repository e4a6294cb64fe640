package org.ofi4j.emulation.link.shm;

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
import org.ofi4j.emulation.link.RingAccess;

/**
 * The two rings of one connection, in a file that only its user can open. The file has a name only until the peer has
 * mapped it. Its maker locks it meanwhile, so an unlocked one was left by a killed process.
 */
public final class SharedRings implements RingAccess {
    private static final String PREFIX = "ofi4j-link-";
    private static final int SECRET = 16;

    /** The secret lies at the start, where the first ring has nothing. */
    private static final int SIZE = 2 * Ring.BYTES;

    private static final SecureRandom RANDOM = new SecureRandom();
    /** This process's files that have a name. Opening and closing one of them again would drop its lock. */
    private static final Set<Path> OWN = ConcurrentHashMap.newKeySet();

    /** The ring that this side reads. */
    public final RingReader in;
    /** The ring that this side writes. */
    public final RingWriter out;

    private final Path path;
    private final FileMapping mapping;
    private @Nullable FileChannel locked;
    private Runnable wakePeer = () -> {};

    private SharedRings(Path path, FileMapping mapping, @Nullable FileChannel locked) {
        this.path = path;
        this.mapping = mapping;
        this.locked = locked;
        ByteBuffer first = mapping.bytes.slice(0, Ring.BYTES);
        ByteBuffer second = mapping.bytes.slice(Ring.BYTES, Ring.BYTES);
        in = new RingReader(locked == null ? first : second, this::wakePeer);
        out = new RingWriter(locked == null ? second : first, this::wakePeer);
    }

    /** Makes a file, and writes its offer of 24 bytes: a name and a secret. */
    public static SharedRings create(ByteBuffer offer, int at) throws IOException {
        byte[] random = new byte[Long.BYTES + SECRET];
        RANDOM.nextBytes(random);
        Path path = pathOf(ByteBuffer.wrap(random).getLong());
        OWN.add(path);
        FileChannel file = null;
        FileMapping mapping = null;
        // An interrupt would close the channel in the middle of a poll that has nothing to do with it.
        boolean interrupted = Thread.interrupted();
        try {
            file = SharedFiles.create(path);
            file.lock();
            mapping = FileMapping.of(file, FileChannel.MapMode.READ_WRITE, SIZE);
            ByteBuffer memory = mapping.bytes;
            Pages.allocate(memory.slice(0, Ring.FIRST_BYTES));
            Pages.allocate(memory.slice(Ring.BYTES, Ring.FIRST_BYTES));
            memory.put(0, random, Long.BYTES, SECRET);
            offer.put(at, random);
            return new SharedRings(path, mapping, file);
        } catch (IOException | UnsupportedOperationException e) {
            if (mapping != null) {
                mapping.unmap();
            }
            remove(path, file);
            throw new IOException("cannot make " + path + ": " + e, e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Maps the file of a peer's offer and removes its name, or returns null if that file is not to be had here. */
    public static @Nullable SharedRings open(ByteBuffer offer, int at) {
        Path path = pathOf(offer.getLong(at));
        Object identity = identityIfPrivate(path);
        if (identity == null) {
            return null;
        }
        boolean interrupted = Thread.interrupted();
        try (FileChannel file =
                FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS)) {
            // Once a file has lost its name, another user can give that name to a file of theirs.
            if (!identity.equals(identityIfPrivate(path)) || file.size() != SIZE) {
                return null;
            }
            FileMapping mapping = FileMapping.of(file, FileChannel.MapMode.READ_WRITE, SIZE);
            if (!mapping.bytes.slice(0, SECRET).equals(offer.slice(at + Long.BYTES, SECRET))) {
                mapping.unmap();
                return null;
            }
            removeName(path);
            return new SharedRings(path, mapping, null);
        } catch (IOException e) {
            return null;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Removes the files of processes that were killed between making one and its peer's answer. */
    public static void removeAbandoned() {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(SharedFiles.FOLDER, PREFIX + "*")) {
            for (Path path : files) {
                if (!OWN.contains(path) && identityIfPrivate(path) != null) {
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

    private static @Nullable Object identityIfPrivate(Path path) {
        return SharedFiles.identityIfPrivate(path, LinkOption.NOFOLLOW_LINKS);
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

    private void wakePeer() {
        wakePeer.run();
    }

    @Override
    public ByteBuffer incoming() {
        return in.memory;
    }

    @Override
    public int readable() {
        return in.readable();
    }

    @Override
    public int readIndex() {
        return in.index();
    }

    @Override
    public void consume(int bytes) {
        in.consume(bytes);
    }

    @Override
    public ByteBuffer outgoing() {
        return out.memory;
    }

    @Override
    public int claim(int bytes) {
        return out.claim(bytes);
    }

    @Override
    public void commit(int bytes) {
        out.commit(bytes);
        out.prefetchFor(bytes);
    }

    /** Removes the file's name, if this side made it. The memory goes when both sides have unmapped it. */
    public void unlink() {
        if (locked != null) {
            remove(path, locked);
            locked = null;
        }
    }

    /** Unmaps the rings and what the peer has lent. Call it once, when nothing can touch either again. */
    public void unmap() {
        in.unmapPeerMemory();
        mapping.unmap();
    }

    private static void removeName(Path path) {
        try {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            SharedFiles.log("cannot remove " + path + ", so it is left to its maker", e);
        }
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
