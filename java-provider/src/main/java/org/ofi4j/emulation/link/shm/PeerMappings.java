package org.ofi4j.emulation.link.shm;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One peer's {@link MappableMemory} memory, as far as it is mapped here. It is mapped for reading only. */
final class PeerMappings {
    private static final MappingQuota MAPPED = new MappingQuota(4L << 30);

    private final List<MappedFile> files = new ArrayList<>();

    private record MappedFile(long number, FileMapping mapping) {
        boolean isWithdrawn() {
            return mapping.bytes.getLong(0) != number;
        }

        void unmap() {
            MAPPED.discount(mapping.bytes);
            mapping.unmap();
        }
    }

    /** The whole file that has this number, or null if it cannot be mapped. The peer's words may be anything. */
    @Nullable
    ByteBuffer find(long number, int process, int descriptor) {
        for (int i = 0; i < files.size(); i++) {
            if (files.get(i).number == number) {
                return files.get(i).mapping.bytes;
            }
        }
        dropWithdrawn();
        MappedFile file = files.size() < MappableMemory.MAX_FILES
                ? map(Path.of("/proc/" + process + "/fd/" + descriptor), number)
                : null;
        if (file == null) {
            return null;
        }
        files.add(file);
        return file.mapping.bytes;
    }

    private static @Nullable MappedFile map(Path link, long number) {
        Object identity = MappableMemory.leadsTo(link, number) ? SharedFiles.identityIfPrivate(link) : null;
        if (identity == null) {
            return null;
        }
        boolean interrupted = Thread.interrupted();
        // The descriptor may be another file's by now. If that is a pipe, opening it only for reading could block.
        try (FileChannel file = FileChannel.open(link, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            long size = identity.equals(SharedFiles.identityIfPrivate(link)) ? file.size() : 0;
            if (size < MappableMemory.HEADER_BYTES || size > Integer.MAX_VALUE) {
                return null;
            }
            if (!MAPPED.fits(size)) {
                throw new IOException("this process has mapped its limit");
            }
            FileMapping mapping = FileMapping.of(file, FileChannel.MapMode.READ_ONLY, size);
            if (mapping.bytes.order(ByteOrder.LITTLE_ENDIAN).getLong(0) != number) {
                mapping.unmap();
                return null;
            }
            MAPPED.count(mapping.bytes);
            return new MappedFile(number, mapping);
        } catch (IOException e) {
            SharedFiles.log("cannot map a peer's memory, so it goes through the ring", e);
            return null;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    /** Unmaps what the peer no longer lends. No bytes that {@link #find} gave may be in use. */
    void dropWithdrawn() {
        for (int i = files.size() - 1; i >= 0; i--) {
            if (files.get(i).isWithdrawn()) {
                files.remove(i).unmap();
            }
        }
    }

    void dropAll() {
        files.forEach(MappedFile::unmap);
        files.clear();
    }
}
