package org.ofi4j.emulation.link.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;

class DeviceThreadTest {
    @Test
    void itReportsAnErrorAndGoesOnEvenIfTheLoggerFailsToo() throws Exception {
        List<Throwable> logged = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("org.ofi4j.emulation");
        logger.setFilter(record -> {
            logged.add(record.getThrown());
            throw new NoClassDefFoundError("a test has broken the logger");
        });
        FailsOnce handler = new FailsOnce();
        Lock lock = new ReentrantLock();
        Link link = new NetworkLinkFactory(InetAddress.getByName("127.0.0.1"), IoBackend.best(), LinkMode.TCP, 0)
                .open(lock);
        try {
            link.start(handler);

            assertThat(handler.turns.await(20, TimeUnit.SECONDS)).isTrue();
            assertThat(logged).contains(handler.error);
        } finally {
            logger.setFilter(null);
            lock.lock();
            link.close();
            lock.unlock();
        }
    }

    private static final class FailsOnce implements LinkHandler {
        final Error error = new OutOfMemoryError("a test's");
        final CountDownLatch turns = new CountDownLatch(2);

        @Override
        public long work() {
            turns.countDown();
            if (turns.getCount() > 0) {
                throw error;
            }
            return Link.NEVER;
        }

        @Override
        public void onAccepted(Connection connection) {}
    }
}
