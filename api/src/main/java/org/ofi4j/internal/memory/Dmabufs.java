package org.ofi4j.internal.memory;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.ofi4j.DeviceMemory.Dmabuf;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.Memory;

/** Looks at the file behind a descriptor, which is a dmabuf or a nameless file that stands for one. Threads: any. */
public final class Dmabufs {
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
    /** How Linux ends the link to a nameless file, a memfd included. */
    private static final String DELETED = " (deleted)";

    private Dmabufs() {}

    /** Refuses what no provider can register. An adapter would say no more than EINVAL. */
    public static void check(Dmabuf wanted) {
        StandIn standIn = StandIn.withDescriptor(wanted.descriptor());
        long sizeBytes = standIn != null ? standIn.sizeBytes : sizeBytes(wanted);
        if (wanted.size() > sizeBytes - wanted.offset()) {
            throw refusal(wanted, "the dmabuf has only " + sizeBytes + " bytes");
        }
    }

    private static long sizeBytes(Dmabuf wanted) {
        Path link = linkOf(wanted);
        String name = nameBehind(link);
        if (name.isEmpty()) {
            throw refusal(wanted, "that descriptor is not open");
        }
        if (!name.startsWith("/dmabuf:") && !(name.endsWith(DELETED) && Files.isRegularFile(link))) {
            throw refusal(wanted, "that descriptor is no dmabuf, but " + name);
        }
        try {
            return Files.size(link);
        } catch (IOException e) {
            throw refusal(wanted, "its size is unknown: " + e);
        }
    }

    /** The bytes of a stand-in or of another nameless file, for an emulation. They outlast the descriptor. */
    public static Memory bytesOf(Dmabuf wanted) {
        StandIn standIn = StandIn.withDescriptor(wanted.descriptor());
        if (standIn != null) {
            return standIn.range(wanted.offset(), wanted.size()).slice(wanted.offset(), wanted.size());
        }
        try (FileChannel file = FileChannel.open(linkOf(wanted), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return map(file, wanted.offset(), wanted.size());
        } catch (IOException e) {
            throw refusal(wanted, "the emulation takes only a StandInDeviceMemory or a memfd that it can map: " + e);
        }
    }

    static Memory map(FileChannel file, long start, long sizeBytes) throws IOException {
        return Memory.of(
                sizeBytes, (offset, length) -> file.map(FileChannel.MapMode.READ_WRITE, start + offset, length));
    }

    /** The descriptor of an open file that once had this path, if the system tells. */
    static OptionalInt descriptorOfDeleted(Path path) {
        try (Stream<Path> links = Files.list(DESCRIPTORS)) {
            return links.filter(link -> nameBehind(link).equals(path + DELETED))
                    .mapToInt(link -> Integer.parseInt(link.getFileName().toString()))
                    .findAny();
        } catch (IOException e) {
            return OptionalInt.empty();
        }
    }

    private static Path linkOf(Dmabuf wanted) {
        return DESCRIPTORS.resolve(Integer.toString(wanted.descriptor()));
    }

    private static String nameBehind(Path link) {
        try {
            return Files.readSymbolicLink(link).toString();
        } catch (IOException e) {
            return "";
        }
    }

    private static FabricException refusal(Dmabuf wanted, String cause) {
        return new FabricException(ErrorCode.EINVAL, "cannot register " + wanted + ": " + cause);
    }
}
