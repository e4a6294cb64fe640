package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ofi4j.Address;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.Request;
import org.ofi4j.spi.Target;

/** A server's addresses do not pile up. Only the SPI shows that, by the indexes that it gives out. */
@Timeout(120)
class DepartedPeersTest {
    private static final int CLIENTS = 300;
    private static final int ADDRESS_BYTES = 32;

    private int received;

    @ParameterizedTest(name = "{0}, the server knows its clients: {1}")
    @CsvSource({"soft:efa, true", "soft:efa, false", "soft:efa-direct, true"})
    void theIndexesOfClientsThatHaveLeftAreUsedAgain(String target, boolean known) {
        try (Pair pair = new Pair(target)) {
            ProviderDomain domain = new BridgeProvider().open(Target.parse(target), new DomainOptions());
            domain.lock().lock();
            ProviderQueue queue = domain.openQueue(64, WaitObject.NONE);
            ProviderEndpoint server = domain.openEndpoint(queue, queue, Map.of(), settings());
            try {
                for (int i = 0; i < CLIENTS; i++) {
                    visit(pair, server, queue, known);
                }

                assertThat(server.insert(raw(pair.a.endpoint.address()))).isLessThan(CLIENTS / 2);
            } finally {
                server.close();
                queue.close();
                domain.close();
                domain.lock().unlock();
            }
        }
    }

    private void visit(Pair pair, ProviderEndpoint server, ProviderQueue queue, boolean known) {
        Request receive = new Request();
        receive.kind = OperationKind.RECEIVE;
        receive.peer = Request.ANY_PEER;
        receive.token = (received + 1L) << Request.SLOT_BITS;
        assertThat(server.post(receive)).isTrue();
        int before = received;
        EndpointOptions shallow = new EndpointOptions().transmitDepth(1).receiveDepth(8);
        try (Endpoint client = pair.a.domain.endpoint(pair.a.queue, shallow)) {
            byte[] address = client.address().toBytes();
            int index = known ? server.insert(raw(client.address())) : -1;
            System.arraycopy(server.address(), 0, address, address.length - ADDRESS_BYTES, ADDRESS_BYTES);
            Operation greeting = new Operation().send(client.peer(Address.fromBytes(address)), null, 0, 0);
            until(pair, queue, () -> client.tryPost(greeting));
            until(pair, queue, () -> received > before && !pair.a.seen.isEmpty());
            assertThat(pair.take(pair.a, 1)).extracting(Pair.Seen::error).containsExactly(ErrorCode.SUCCESS);
            if (known) {
                server.remove(index);
            }
        }
    }

    private void until(Pair pair, ProviderQueue queue, BooleanSupplier condition) {
        pair.until(() -> {
            queue.poll(entry -> received += entry.error == ErrorCode.SUCCESS ? 1 : 0, 16);
            return condition.getAsBoolean();
        });
    }

    private static EndpointSettings settings() {
        EndpointSettings settings = new EndpointSettings();
        settings.transmitDepth = 256;
        settings.receiveDepth = 64;
        settings.rnrRetry = -1;
        settings.multiReceiveMinimum = 1;
        settings.unsolicitedWriteReceive = true;
        return settings;
    }

    private static byte[] raw(Address address) {
        byte[] bytes = address.toBytes();
        return Arrays.copyOfRange(bytes, bytes.length - ADDRESS_BYTES, bytes.length);
    }
}
