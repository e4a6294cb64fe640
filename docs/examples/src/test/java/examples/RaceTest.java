package examples;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Messenger;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.junit.FabricTest;

/** A user's test of a "write, then say so" protocol. With {@code -Dracy=true} it has a race, which some seeds find. */
class RaceTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** The code under test. */
    private static void publish(Messenger writer, Peer reader, RemoteRegion board, long value) {
        var written = writer.write(reader, ByteBuffer.allocate(8).putLong(0, value), board, 0, TIMEOUT);
        if (!Boolean.getBoolean("racy")) {
            written.join(); // EFA keeps no order between a write and a later send.
        }
        writer.send(reader, ByteBuffer.allocate(0), TIMEOUT).join();
    }

    @FabricTest(on = "sim:efa-direct", profiles = "full", seeds = 30)
    void theReaderSeesWhatItWasToldOf(Domain writers, Domain readers) {
        try (Messenger writer = Messenger.open(writers);
                Messenger reader = Messenger.open(readers);
                Region board = readers.allocate(8, Access.REMOTE_WRITE)) {
            reader.peer(writer.address());
            for (long value = 1; value <= 20; value++) {
                var seen = reader.receive(ByteBuffer.allocate(0), TIMEOUT)
                        .thenApply(notice -> board.view(0, 8).getLong());
                publish(writer, writer.peer(reader.address()), board.export(), value);
                assertEquals(value, seen.join());
            }
        }
    }
}
