package org.ofi4j.stress.messenger;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.ofi4j.Capabilities;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Messenger;
import org.ofi4j.MessengerOptions;
import org.ofi4j.Peer;
import org.ofi4j.junit.Fabric;

/** Two messengers, each on a domain of its own, which know each other. */
final class Pair implements AutoCloseable {
    static final Duration LONG = Duration.ofSeconds(50);
    static final Duration SHORT = Duration.ofMillis(10);
    static final Duration NEVER = Duration.ofSeconds(-1);
    static final int LARGE = 2 << 20;

    final Domain domainA;
    final Domain domainB;
    final Capabilities capabilities;
    final Messenger a;
    final Messenger b;
    final Peer toA;
    final Peer toB;

    Pair(Fabric fabric) {
        this(fabric, new MessengerOptions().capacity(64));
    }

    Pair(Fabric fabric, MessengerOptions options) {
        this(fabric.domain(), fabric.domain(), options);
    }

    Pair(Domain domainA, Domain domainB, MessengerOptions options) {
        this.domainA = domainA;
        this.domainB = domainB;
        capabilities = domainA.capabilities();
        a = Messenger.open(domainA, options);
        b = Messenger.open(domainB, options);
        toA = b.peer(a.address());
        toB = a.peer(b.address());
    }

    void need(Feature feature) {
        assumeTrue(capabilities.has(feature), "the target lacks " + feature);
    }

    /** One message each way, after which the handshake is done. */
    void greet() throws Exception {
        CompletableFuture<?> atA = a.receive(heap(1), LONG);
        CompletableFuture<?> atB = b.receive(heap(1), LONG);
        await(a.send(toB, heap(1), LONG));
        await(b.send(toA, heap(1), LONG));
        await(atA);
        await(atB);
    }

    static ByteBuffer heap(int size) {
        return ByteBuffer.allocate(size);
    }

    static ByteBuffer direct(int size) {
        return ByteBuffer.allocateDirect(size);
    }

    /** Fills what remains of a buffer with bytes that a seed decides. */
    static ByteBuffer fill(ByteBuffer buffer, long seed) {
        byte[] bytes = new byte[buffer.remaining()];
        new SplittableRandom(seed).nextBytes(bytes);
        return buffer.put(buffer.position(), bytes);
    }

    static <T> T await(CompletableFuture<T> future) throws Exception {
        return future.get(2 * LONG.toSeconds(), SECONDS);
    }

    static void assertFails(CompletableFuture<?> future, ErrorCode code, String... words) {
        assertThat(catchThrowableOfType(ExecutionException.class, () -> await(future)))
                .cause()
                .hasMessageContainingAll(words)
                .isInstanceOfSatisfying(
                        FabricException.class, e -> assertThat(e.code()).isEqualTo(code));
    }

    @Override
    public void close() {
        a.close();
        b.close();
    }
}
