package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Counter;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.OperationKind;

/** Closes after which libfabric, left to itself, follows a pointer to what was closed. */
@Timeout(120)
class CloseOrderTest {
    private static final int SOCKADDR_IN = 16;

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "soft:efa-direct"})
    void aCounterAndAQueueOutliveAQueueThatTheyShared(String target) {
        try (Pair pair = new Pair(target)) {
            Domain domain = pair.a.domain;
            Counter counter = domain.counter();
            CompletionQueue shared = domain.completionQueue();
            EndpointOptions options =
                    new EndpointOptions().receiveQueue(pair.a.queue).counter(counter, OperationKind.SEND);
            Endpoint first = domain.endpoint(shared, options);
            Endpoint last = domain.endpoint(shared);
            first.close();
            last.close();
            shared.close();

            assertThat(counter.value()).isZero();
            assertThat(pair.a.queue.poll(pair.a, 1)).isZero();
        }
    }

    @Test
    void aTcpEndpointEndsAConnectionThatHasNotSpokenYet() throws IOException {
        try (Pair pair = new Pair("native:tcp,guards=partial");
                Socket silent = new Socket(InetAddress.getLoopbackAddress(), portOf(pair.a.endpoint))) {
            silent.setSoTimeout((int) Pair.PATIENCE.toMillis());
            pair.a.queue.poll(pair.a, 1); // It accepts the connection.
            pair.a.endpoint.close();

            assertThat(silent.getInputStream().read()).isEqualTo(-1);
        }
    }

    private static int portOf(Endpoint endpoint) {
        byte[] address = endpoint.address().toBytes();
        return ByteBuffer.wrap(address).getChar(address.length - SOCKADDR_IN + Short.BYTES);
    }
}
