package org.ofi4j.emulation.link.shm;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One peer's {@link MappableMemory}, as far as it is mapped here. It is mapped for reading only. */
final class PeerMappings {
    private static final MappingQuota MAPPED = new MappingQuota(4L << 30);

    private final List<MappedFile> files = new ArrayList<>();

    private record MappedFile(long number, FileMapping mapping) {}

    /** The whole file that has this number, or null if it cannot be mapped. The peer's words may be anything. */
    @Nullable
    ByteBuffer find(long number, int process, int descriptor) {
        for (int i = 0; i < files.size(); i++) {
            if (files.get(i).number == number) {
                return files.get(i).mapping.bytes();
            }
        }
        drop(false);
        Path link = Path.of("/proc/" + process + "/fd/" + descriptor);
        FileMapping mapping = files.size() < MappableMemory.MAX_FILES && MappableMemory.leadsTo(link, number)
                ? SharedFiles.mapIfPrivate(link, FileChannel.MapMode.READ_ONLY, PeerMappings::acceptsSize)
                : null;
        if (mapping == null
                || !mapping.keepIf(
                        mapping.bytes().order(ByteOrder.LITTLE_ENDIAN).getLong(0) == number)) {
            return null;
        }
        MAPPED.count(mapping.bytes());
        files.add(new MappedFile(number, mapping));
        return mapping.bytes();
    }

    private static boolean acceptsSize(long bytes) {
        return bytes >= MappableMemory.HEADER_BYTES && bytes <= Integer.MAX_VALUE && MAPPED.fits(bytes);
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    /** Unmaps all, or only what the peer has withdrawn. No bytes that {@link #find} gave may be in use. */
    void drop(boolean all) {
        for (int i = files.size() - 1; i >= 0; i--) {
            FileMapping mapping = files.get(i).mapping;
            if (all || mapping.bytes().getLong(0) != files.get(i).number) {
                files.remove(i);
                MAPPED.discount(mapping.bytes());
                mapping.unmap();
            }
        }
    }
}
