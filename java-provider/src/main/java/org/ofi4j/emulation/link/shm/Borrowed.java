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

/** One peer's {@link Lendable} memory, as far as it is mapped here. It is mapped for reading only. */
final class Borrowed {
    private static final Allowance MAPPED = new Allowance(4L << 30);

    private final List<Mapping> mappings = new ArrayList<>();

    private record Mapping(long number, ByteBuffer bytes) {
        boolean isWithdrawn() {
            return bytes.getLong(0) != number;
        }
    }

    /** The whole file that has this number, or null if it cannot be mapped. The peer's words may be anything. */
    @Nullable
    ByteBuffer find(long number, int process, int descriptor) {
        for (int i = 0; i < mappings.size(); i++) {
            if (mappings.get(i).number == number) {
                return mappings.get(i).bytes;
            }
        }
        dropWithdrawn();
        ByteBuffer bytes = mappings.size() < Lendable.MOST_FILES
                ? map(Path.of("/proc/" + process + "/fd/" + descriptor), number)
                : null;
        if (bytes != null) {
            mappings.add(new Mapping(number, bytes));
        }
        return bytes;
    }

    private static @Nullable ByteBuffer map(Path link, long number) {
        Object identity = Lendable.leadsTo(link, number) ? SharedFiles.identityIfPrivate(link) : null;
        if (identity == null) {
            return null;
        }
        boolean interrupted = Thread.interrupted();
        // The descriptor may be another file's by now. If that is a pipe, opening it only for reading could block.
        try (FileChannel file = FileChannel.open(link, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            long size = identity.equals(SharedFiles.identityIfPrivate(link)) ? file.size() : 0;
            if (size < Lendable.HEADER || size > Integer.MAX_VALUE) {
                return null;
            }
            if (!MAPPED.fits(size)) {
                throw new IOException("this process has mapped its limit, until a garbage collection");
            }
            ByteBuffer bytes = file.map(FileChannel.MapMode.READ_ONLY, 0, size).order(ByteOrder.LITTLE_ENDIAN);
            MAPPED.count(bytes);
            return bytes.getLong(0) == number ? bytes : null;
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
        return mappings.isEmpty();
    }

    /** Leaves to the garbage collector what the peer no longer lends. */
    void dropWithdrawn() {
        for (int i = mappings.size() - 1; i >= 0; i--) {
            if (mappings.get(i).isWithdrawn()) {
                mappings.remove(i);
            }
        }
    }
}
