package examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Messenger;
import org.ofi4j.Region;
import org.ofi4j.StandInDeviceMemory;
import org.ofi4j.junit.FabricTest;

/** Tests a transfer between two GPUs' memory without a GPU. */
class DeviceMemoryTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    @FabricTest(
            on = {"java:efa", "sim:efa-direct", "soft:efa", "soft:efa-direct"},
            profiles = "full")
    void weightsReachTheOtherGpu(Domain here, Domain there) {
        try (var ourGpu = StandInDeviceMemory.allocate(4096);
                var theirGpu = StandInDeviceMemory.allocate(4096);
                Region source = here.register(ourGpu.dmabuf());
                Region target = there.register(theirGpu.dmabuf(), Access.REMOTE_WRITE);
                Messenger writer = Messenger.open(here);
                Messenger owner = Messenger.open(there)) {
            ourGpu.view(0, 7).put(UTF_8.encode("weights"));
            owner.peer(writer.address());
            writer.write(writer.peer(owner.address()), source, 0, 7, target.export(), 100, TIMEOUT)
                    .join();
            assertEquals(UTF_8.encode("weights"), theirGpu.view(100, 7));
        }
    }
}
