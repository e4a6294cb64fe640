package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Counter;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.bridge.Pair.Seen;

@Timeout(120)
class MultiReceiveTest {
    private final Operation operation = new Operation();
    private final EndpointOptions options = new EndpointOptions().multiReceiveMinimum(10);

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "native:shm,guards=partial"})
    void aMessageLongerThanWhatIsLeftEndsTheBufferAndNothingLandsBeyondIt(String target) {
        try (Pair pair = new Pair(target, options)) {
            Region from = pair.a.patterned(80);
            Region into = pair.b.domain.allocate(1000);
            pair.post(pair.b, operation.receive(into, 0, 100).multiReceive().context(1));
            pair.post(pair.b, operation.receive(into, 900, 100).context(2));
            for (int i = 0; i < 3; i++) {
                pair.post(pair.a, operation.send(pair.a.peer, from, 0, 80));
            }

            assertThat(pair.take(pair.b, 4))
                    .extracting(Seen::kind, Seen::context, Seen::offset, Seen::error)
                    .containsExactly(
                            tuple(OperationKind.RECEIVE, 1L, 0L, ErrorCode.SUCCESS),
                            tuple(OperationKind.RECEIVE, 1L, 80L, ErrorCode.ETRUNC),
                            tuple(OperationKind.BUFFER_RELEASED, 1L, 0L, ErrorCode.SUCCESS),
                            tuple(OperationKind.RECEIVE, 2L, 900L, ErrorCode.SUCCESS));
            assertThat(Pair.bytes(into, 100, 800)).containsOnly(0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "native:shm,guards=partial", "native:tcp,guards=partial"})
    void cancellingItLetsTheReceivesBehindItGoOn(String target) {
        try (Pair pair = new Pair(target, options)) {
            Region into = pair.b.domain.allocate(300);
            pair.post(pair.b, operation.receive(into, 0, 100).multiReceive().context(1));
            pair.post(pair.b, operation.receive(into, 100, 100).context(2));
            pair.post(pair.b, operation.receive(into, 200, 100).context(3));
            pair.b.endpoint.cancelReceive(2);
            pair.b.endpoint.cancelReceive(1);
            pair.post(pair.a, operation.send(pair.a.peer, null, 0, 0));

            assertThat(pair.take(pair.b, 3))
                    .extracting(Seen::kind, Seen::context, Seen::error)
                    .containsExactly(
                            tuple(OperationKind.RECEIVE, 2L, ErrorCode.ECANCELED),
                            tuple(OperationKind.BUFFER_RELEASED, 1L, ErrorCode.ECANCELED),
                            tuple(OperationKind.RECEIVE, 3L, ErrorCode.SUCCESS));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa", "native:shm,guards=partial", "native:tcp,guards=partial"})
    void aCounterAloneDrivesIt(String target) {
        try (Pair pair = new Pair(target)) {
            Counter counter = pair.b.domain.counter();
            Endpoint counted = pair.b.domain.endpoint(
                    pair.b.domain.completionQueue(), options.counter(counter, OperationKind.RECEIVE));
            counted.peer(pair.a.endpoint.address());
            Peer peer = pair.a.endpoint.peer(counted.address());
            Region from = pair.a.patterned(8);
            assertThat(counted.tryPost(operation
                            .receive(pair.b.domain.allocate(100), 0, 100)
                            .multiReceive()))
                    .isTrue();
            for (int i = 0; i < 5; i++) {
                pair.until(() -> counter.errors() == 0 && pair.a.endpoint.trySend(peer, from, 0, 8, 0));
            }

            pair.until(() -> counter.value() == 5);
        }
    }
}
