package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.bridge.Pair.Seen;

/** On shm the shim reports a short send itself, beside libfabric's entries. */
@Timeout(120)
class ShortSendTest {
    private final Operation operation = new Operation();

    private Pair connected() {
        Pair pair = new Pair("native:shm,guards=partial");
        pair.post(pair.b, operation.receive(pair.b.domain.allocate(8), 0, 8));
        pair.post(pair.a, operation.send(pair.a.peer, null, 0, 0));
        pair.take(pair.a, 1);
        pair.take(pair.b, 1);
        return pair;
    }

    @Test
    void moreUnreadSendsThanTheShimNotesEndOnceEachAndInOrder() {
        try (Pair pair = connected()) {
            Region from = pair.a.patterned(64);
            for (int i = 0; i < 600; i++) {
                assertThat(pair.a.endpoint.trySend(pair.a.peer, from, 0, 64, i)).isTrue();
            }

            List<Seen> sends = pair.take(pair.a, 600);

            assertThat(sends).extracting(Seen::error).containsOnly(ErrorCode.SUCCESS);
            assertThat(sends.stream().map(Seen::context).toList())
                    .isEqualTo(LongStream.range(0, 600).boxed().toList());
        }
    }

    @Test
    void aSendBeforeEachPollForOneEntryDoesNotStarveAReceive() {
        try (Pair pair = connected()) {
            Region bytes = pair.a.patterned(64);
            pair.post(pair.a, operation.receive(bytes, 32, 32));
            assertThat(pair.b.endpoint.trySend(pair.b.peer, null, 0, 0, 0)).isTrue();

            for (int i = 0; i < 4; i++) {
                assertThat(pair.a.endpoint.trySend(pair.a.peer, bytes, 0, 32, i))
                        .isTrue();
                pair.a.queue.poll(pair.a, 1);
            }

            assertThat(pair.a.seen).extracting(Seen::kind).contains(OperationKind.RECEIVE);
        }
    }
}
