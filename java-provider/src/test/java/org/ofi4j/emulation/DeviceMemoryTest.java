package org.ofi4j.emulation;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.ofi4j.Access;
import org.ofi4j.DeviceMemory;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.Messenger;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.StandInDeviceMemory;

class DeviceMemoryTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    @Test
    void anAccessThatAnOlderAdaptersProviderWouldEmulateIsRefusedAtEitherEnd() {
        try (StandInDeviceMemory memory = StandInDeviceMemory.allocate(64);
                Side current = Side.open("java:efa");
                Side older = Side.open("java:efa,rdma=read")) {
            Side.introduce(current, older);
            Region onDevice = current.domain.register(memory.dmabuf(), Access.values());
            Region inHost = older.region(64);
            RemoteRegion theirs = RemoteRegion.fromBytes(inHost.export().toBytes());
            RemoteRegion ours = RemoteRegion.fromBytes(onDevice.export().toBytes());

            assertThatThrownBy(() -> current.endpoint.tryWrite(current.peer, onDevice, 0, 64, theirs, 0, 1))
                    .hasMessageContaining("the peer's adapter lacks that operation");
            assertThatThrownBy(() -> older.endpoint.tryWrite(older.peer, inHost, 0, 64, ours, 0, 1))
                    .hasMessageContaining("this adapter lacks that operation");
            assertThat(current.endpoint.tryRead(current.peer, onDevice, 0, 64, theirs, 0, 1))
                    .isTrue();
            assertThat(current.endpoint.tryWrite(current.peer, current.region(64), 0, 64, theirs, 0, 2))
                    .isTrue();
        }
    }

    @Test
    void aMessengerNamesWhatItCannotDoAndAnAddressNeedsItsOption() {
        try (StandInDeviceMemory memory = StandInDeviceMemory.allocate(64);
                Domain domain = Domain.open("java:efa");
                Messenger messenger = Messenger.open(domain)) {
            Region region = domain.register(memory.dmabuf());

            assertThatThrownBy(() -> messenger.receive(region, 0, 64, TIMEOUT))
                    .hasMessageContaining("device memory has no view");
            assertThatThrownBy(messenger.send(messenger.peer(messenger.address()), region, 0, 64, TIMEOUT)::join)
                    .hasMessageContaining("a message on efa");
            assertThatThrownBy(() -> domain.register(DeviceMemory.cuda(0, memory.address(), 64)))
                    .hasMessageContaining("unsafeRegistration(true)");
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aProgramsOwnFileServesOnlyOnceItHasNoName(@TempDir Path folder) throws IOException {
        Path path = Files.write(folder.resolve("file"), Side.pattern(8192, 1));
        try (FileChannel file = FileChannel.open(path, READ, WRITE);
                Domain domain = Domain.open("java:efa-direct");
                Messenger messenger = Messenger.open(domain)) {
            DeviceMemory memory = DeviceMemory.dmabuf(descriptorOf(path), 4099, 64);
            assertThatThrownBy(() -> domain.register(memory))
                    .hasFieldOrPropertyWithValue("code", ErrorCode.EINVAL)
                    .hasMessageContaining("is no dmabuf, but " + path.toRealPath());
            Files.delete(path);

            RemoteRegion target = domain.register(memory, Access.REMOTE_WRITE).export();
            ByteBuffer written = ByteBuffer.wrap(Side.pattern(64, 2));
            messenger
                    .write(messenger.peer(messenger.address()), written, target, 0, TIMEOUT)
                    .join();

            assertThat(file.map(FileChannel.MapMode.READ_ONLY, 4099, 64)).isEqualTo(written);
        }
    }

    private static int descriptorOf(Path path) {
        return IntStream.range(0, 1 << 16)
                .filter(number -> {
                    try {
                        return Files.isSameFile(path, Path.of("/proc/self/fd/" + number));
                    } catch (IOException e) {
                        return false;
                    }
                })
                .findFirst()
                .orElseThrow();
    }
}
