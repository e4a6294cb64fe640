package org.ofi4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.ofi4j.internal.core.FabricAddress;

/** A logger throws an {@link Error} if it cannot load its classes, as in a process with no free descriptor. */
class BrokenLoggerTest {
    @Test
    void anAcceptorOutlivesIt() throws InterruptedException {
        Logger logger = Logger.getLogger("org.ofi4j");
        AtomicInteger records = new AtomicInteger();
        logger.setLevel(Level.ALL);
        logger.setFilter(record -> {
            records.incrementAndGet();
            throw new NoClassDefFoundError("a class of the logger");
        });
        Address client = new Address(new FabricAddress("efa", new byte[] {1}));
        AtomicInteger calls = new AtomicInteger();
        InetSocketAddress any = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (Acceptor acceptor = Acceptor.listen(any, address -> {
            if (calls.incrementAndGet() == 1) {
                throw new IllegalStateException("not now");
            }
            return new Acceptor.Welcome(address, List.of());
        })) {
            Duration patience = Duration.ofSeconds(5);
            assertThatThrownBy(() -> Acceptor.introduce(acceptor.address(), client, patience))
                    .hasMessageContaining("not now");
            assertThat(records).hasPositiveValue();
            assertThat(Acceptor.introduce(acceptor.address(), client, patience).address())
                    .isEqualTo(client);
        } finally {
            logger.setFilter(null);
            logger.setLevel(null);
        }
    }
}
