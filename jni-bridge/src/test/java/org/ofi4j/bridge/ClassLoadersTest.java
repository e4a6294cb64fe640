package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Address;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/** A second class loader loads ofi4j for itself, as another application in the same server does. */
@Timeout(120)
class ClassLoadersTest {
    private static final int MESSAGE_BYTES = 4000;

    private static ClassLoader other;

    @BeforeAll
    static void makeLoader() throws IOException {
        List<URL> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            entries.add(Path.of(entry).toUri().toURL());
        }
        other = new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }

    @Targets
    @SuppressWarnings("unchecked")
    void bothOpenTheTargetAndExchangeMessages(String target) throws Exception {
        try (Application here = new Application(target);
                AutoCloseable there = openInOtherLoader(target)) {
            assertThat(there).isNotInstanceOf(Application.class);
            here.accept(((Supplier<byte[]>) there).get());
            ((Consumer<byte[]>) there).accept(here.get());

            while (!(here.getAsBoolean() & ((BooleanSupplier) there).getAsBoolean())) {
                assertThat(Thread.currentThread().isInterrupted())
                        .as("timed out")
                        .isFalse();
                Thread.yield();
            }
        }
    }

    private static AutoCloseable openInOtherLoader(String target) throws ReflectiveOperationException {
        Constructor<?> constructor =
                other.loadClass(Application.class.getName()).getDeclaredConstructor(String.class);
        constructor.setAccessible(true);
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        thread.setContextClassLoader(other);
        try {
            return (AutoCloseable) constructor.newInstance(target);
        } finally {
            thread.setContextClassLoader(own);
        }
    }

    /** It sends one message and receives one. The two loaders have only the JDK's interfaces in common. */
    private static final class Application
            implements Supplier<byte[]>, Consumer<byte[]>, BooleanSupplier, AutoCloseable {
        private final Pair.Side side;
        private final Region inbox;
        private Operation unposted;

        Application(String target) {
            side = new Pair.Side(target, new EndpointOptions());
            inbox = side.domain.allocate(MESSAGE_BYTES);
            assertThat(side.endpoint.tryReceive(inbox, 0, MESSAGE_BYTES, 0)).isTrue();
        }

        /** Its address. */
        @Override
        public byte[] get() {
            return side.endpoint.address().toBytes();
        }

        /** Takes its peer's address. */
        @Override
        public void accept(byte[] address) {
            assertThat(address).isNotEqualTo(get());
            Peer peer = side.endpoint.peer(Address.fromBytes(address));
            unposted = new Operation().send(peer, side.patterned(MESSAGE_BYTES), 0, MESSAGE_BYTES);
        }

        /** Polls, and returns whether both messages have passed. */
        @Override
        public boolean getAsBoolean() {
            if (unposted != null && side.endpoint.tryPost(unposted)) {
                unposted = null;
            }
            side.queue.poll(side, 2);
            if (side.seen.size() < 2) {
                return false;
            }
            assertThat(side.seen).extracting(Pair.Seen::error).containsOnly(ErrorCode.SUCCESS);
            assertThat(Pair.bytes(inbox, 0, MESSAGE_BYTES)).isEqualTo(Pair.pattern(MESSAGE_BYTES));
            return true;
        }

        @Override
        public void close() {
            side.domain.close();
        }
    }
}
