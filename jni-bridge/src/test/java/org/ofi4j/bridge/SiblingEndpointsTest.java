package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.Access;
import org.ofi4j.Counter;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/** Side B has a second endpoint, the sibling, which shares B's domain and nothing else. */
@Timeout(60)
class SiblingEndpointsTest {
    private static final int BYTES = 8;
    private static final long TAG = 1;

    private final Operation operation = new Operation();

    static String[] targets() {
        return new String[] {"native:tcp,guards=partial", "native:shm,guards=partial", "soft:efa"};
    }

    @ParameterizedTest
    @MethodSource("targets")
    void aPeekAndATaggedReceiveLeaveTheSiblingsMessageAlone(String target) {
        try (Pair pair = new Pair(target)) {
            Endpoint sibling = pair.b.domain.endpoint(pair.b.queue);
            sibling.peer(pair.a.endpoint.address());
            Region from = pair.a.patterned(BYTES);
            Region into = pair.b.domain.allocate(BYTES);
            pair.post(pair.a, operation.send(peerOf(pair, sibling), from, 0, 1).tag(TAG));
            pair.until(() -> peek(pair, sibling) == ErrorCode.SUCCESS);

            assertThat(peek(pair, pair.b.endpoint)).isEqualTo(ErrorCode.ENOMSG);
            pair.post(pair.b, operation.receive(into, 0, BYTES).tag(TAG, 0));
            pair.post(pair.a, operation.send(pair.a.peer, from, 0, BYTES).tag(TAG));

            assertThat(pair.take(pair.b, 1).get(0).length()).isEqualTo(BYTES);
            pair.until(() -> sibling.tryPost(operation.receive(into, 0, BYTES).tag(TAG, 0)));
            assertThat(pair.take(pair.b, 1).get(0).length()).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @MethodSource("targets")
    void anUntaggedReceiveDoesNotWaitBehindTheSiblingsMessage(String target) {
        try (Pair pair = new Pair(target)) {
            Endpoint sibling = pair.b.domain.endpoint(pair.b.queue);
            Region from = pair.a.patterned(BYTES);
            sendAndLetArrive(pair, peerOf(pair, sibling), from, 1);
            sendAndLetArrive(pair, pair.a.peer, from, BYTES);

            pair.post(pair.b, operation.receive(pair.b.domain.allocate(BYTES), 0, BYTES));

            assertThat(pair.take(pair.b, 1).get(0).length()).isEqualTo(BYTES);
        }
    }

    @ParameterizedTest
    @MethodSource("targets")
    void regionsOfAnyAgeAreReachedThroughTheSibling(String target) {
        try (Pair pair = new Pair(target)) {
            Region older = pair.b.domain.allocate(BYTES, Access.REMOTE_WRITE);
            Peer sibling = peerOf(pair, pair.b.domain.endpoint(pair.b.queue));
            Region newer = pair.b.domain.allocate(BYTES, Access.REMOTE_WRITE);
            Region from = pair.a.patterned(BYTES);

            for (Region into : new Region[] {older, newer}) {
                pair.post(
                        pair.a,
                        operation
                                .write(sibling, from, 0, BYTES, into.export(), 0)
                                .data(1));
                pair.take(pair.b, 1);
                assertThat(Pair.bytes(into, 0, BYTES)).isEqualTo(Pair.pattern(BYTES));
            }
        }
    }

    @ParameterizedTest
    @MethodSource("targets")
    void aCounterCountsForBothEndpoints(String target) {
        try (Pair pair = new Pair(target)) {
            Counter counter = pair.b.domain.counter();
            EndpointOptions counted = new EndpointOptions().counter(counter, OperationKind.RECEIVE);
            Region from = pair.a.patterned(BYTES);
            Region into = pair.b.domain.allocate(BYTES);
            pair.b.endpoint.close();

            for (int i = 0; i < 2; i++) {
                Endpoint endpoint = pair.b.domain.endpoint(pair.b.queue, counted);
                pair.until(() -> endpoint.tryReceive(into, 0, BYTES, 0));
                pair.post(pair.a, operation.send(peerOf(pair, endpoint), from, 0, BYTES));
            }

            pair.take(pair.b, 2);
            assertThat(counter.value()).isEqualTo(2);
        }
    }

    private static Peer peerOf(Pair pair, Endpoint endpoint) {
        return pair.a.endpoint.peer(endpoint.address());
    }

    private ErrorCode peek(Pair pair, Endpoint endpoint) {
        pair.until(() -> endpoint.tryPost(operation.peek(TAG, 0)));
        return pair.take(pair.b, 1).get(0).error();
    }

    /** On loopback a send that has ended is with its receiver, whose next poll reads it. */
    private void sendAndLetArrive(Pair pair, Peer peer, Region from, int bytes) {
        pair.post(pair.a, operation.send(peer, from, 0, bytes));
        pair.take(pair.a, 1);
        pair.b.queue.poll(pair.b, 0);
    }
}
