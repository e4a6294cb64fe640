package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.Region;
import org.ofi4j.StandInDeviceMemory;

class DeviceMemoryTest {
    private static final long SIZE = 5 << 20;

    /** That is what makes each copy by the processor a crash here, as it would be with a GPU. */
    @Test
    void libfabricsAddressesLeadNowhereAndAllIsGivenBackWithTheLastRegion() throws IOException {
        try (Domain one = Pair.open("soft:efa");
                Domain other = Pair.open("soft:efa-direct");
                StandInDeviceMemory memory = StandInDeviceMemory.allocate(SIZE)) {
            Path file = Files.readSymbolicLink(Path.of("/proc/self/fd/" + memory.descriptor()));
            Region whole = one.register(memory.dmabuf(), Access.REMOTE_WRITE);
            Region part = other.register(whole, 1, 8);
            long address = ByteBuffer.wrap(whole.export().toBytes())
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .getLong(12);
            whole.close();
            assertThat(mappingsAt(address + SIZE - 1))
                    .singleElement()
                    .asString()
                    .contains(" ---p ");
            assertThat(descriptorsOf(file)).isEqualTo(2);

            part.close();

            assertThat(mappingsAt(address)).isEmpty();
            assertThat(descriptorsOf(file)).isEqualTo(1);
            assertThat(mappings()).as("the stand-in's own mapping").containsOnlyOnce(file.toString());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void aLibfabricWithoutTheInterfaceSaysSo(String target) {
        Pair.open(target).close();
        assumeFalse(Files.exists(Path.of("/dev/nvidiactl")), "this host's libfabric may have CUDA");

        assertThatThrownBy(() -> Domain.open(target + ",hmem=cuda"))
                .hasFieldOrPropertyWithValue("code", ErrorCode.ENODATA)
                .hasMessageContaining("lacks the interface CUDA");
        assertThatThrownBy(() -> Domain.open(target + ",hmem=rocr")).hasMessageContaining("none, cuda, neuron");
    }

    private static String mappings() throws IOException {
        return Files.readString(Path.of("/proc/self/maps"));
    }

    private static List<String> mappingsAt(long address) throws IOException {
        return mappings()
                .lines()
                .filter(line -> {
                    String[] bounds = line.split("[- ]", 3);
                    return Long.parseUnsignedLong(bounds[0], 16) <= address
                            && address < Long.parseUnsignedLong(bounds[1], 16);
                })
                .toList();
    }

    private static long descriptorsOf(Path file) throws IOException {
        try (Stream<Path> links = Files.list(Path.of("/proc/self/fd"))) {
            return links.filter(link -> {
                        try {
                            return Files.readSymbolicLink(link).equals(file);
                        } catch (IOException e) {
                            return false;
                        }
                    })
                    .count();
        }
    }
}
