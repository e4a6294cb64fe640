package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.ofi4j.Address;
import org.ofi4j.Peer;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildProcess;

@EnabledOnOs(OS.LINUX)
class KilledClientTest {
    private static final int MESSAGE_BYTES = 1 << 20;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @Test
    void itsSharedMemoryIsUnmappedWithoutAGarbageCollection() throws Exception {
        try (Side server = Side.open("java:efa,link=shm")) {
            server.endpoint.tryReceive(server.region(MESSAGE_BYTES), 0, MESSAGE_BYTES, 0);
            List<String> before = sharedMappings();
            List<String> ofClient;
            String address = HexFormat.of().formatHex(server.endpoint.address().toBytes());
            try (ChildProcess client = ChildCommand.java(Client.class, address).start()) {
                assertThat(server.queue.await(server, 1, PATIENCE)).isOne();
                ofClient = sharedMappings();
                ofClient.removeAll(before);
                assertThat(ofClient).isNotEmpty();
                System.gc(); // So that no other is due soon.
            }

            for (int looks = 0; looks < 100 && sharedMappings().stream().anyMatch(ofClient::contains); looks++) {
                server.queue.await(server, 1, Duration.ofMillis(50));
            }
            assertThat(sharedMappings()).doesNotContainAnyElementsOf(ofClient);
        }
    }

    private static List<String> sharedMappings() throws IOException {
        List<String> mappings = new ArrayList<>(Files.readAllLines(Path.of("/proc/self/maps")));
        mappings.removeIf(line -> !line.contains("/dev/shm/ofi4j-"));
        return mappings;
    }

    static final class Client {
        public static void main(String[] arguments) throws InterruptedException {
            Side side = Side.open("java:efa,link=shm");
            Peer server = side.endpoint.peer(Address.fromBytes(HexFormat.of().parseHex(arguments[0])));
            side.endpoint.trySend(server, side.region(MESSAGE_BYTES), 0, MESSAGE_BYTES, 0);
            side.queue.await(side, 1, PATIENCE);
            side.queue.await(side, 1, PATIENCE); // The test kills it here.
        }
    }
}
