package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.ErrorCode;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/** What a listener may do, and what the API keeps for it. */
class ListenerTest {
    private final Bench bench = new Bench("java:efa-direct,reorder=off", 0).connected();
    private final Side a = bench.a;
    private final Side b = bench.b;

    @BeforeEach
    void queueFourEntriesAtB() {
        for (int i = 0; i < 4; i++) {
            b.endpoint.tryReceive(null, 0, 0, i);
            a.endpoint.trySend(a.peer, null, 0, 0, i);
        }
        bench.network.settle();
    }

    private CompletionListener afterEach(LongConsumer action) {
        return new CompletionListener() {
            @Override
            public void onCompletion(Completion completion) {
                long context = completion.context();
                b.onCompletion(completion);
                action.accept(context);
                assertThat(completion.context()).isEqualTo(context);
            }

            @Override
            public void onError(Completion completion) {
                throw completion.toException();
            }
        };
    }

    @Test
    void oneThatThrowsLosesNoOtherEntry() {
        CompletionListener thrower = afterEach(context -> {
            if (context == 1) {
                throw new ArithmeticException();
            }
        });
        assertThatThrownBy(() -> b.queue.poll(thrower, 10)).isInstanceOf(ArithmeticException.class);

        assertThat(b.poll()).isEqualTo(2);
        assertThat(b.seen).extracting(Side.Seen::context).containsExactly(0L, 1L, 2L, 3L);
    }

    @Test
    void oneMayPollAgain() {
        assertThat(b.queue.poll(afterEach(context -> b.poll()), 1)).isOne();
        assertThat(b.seen).extracting(Side.Seen::context).containsExactly(0L, 1L, 2L, 3L);
    }

    @Test
    void oneThatClosesTheDomainHearsNoMore() {
        assertThat(b.queue.poll(afterEach(context -> b.close()), 10)).isOne();
    }

    @Test
    void aClosedPeersOperationsEndAndItsAddressCanBeUsedAgain() {
        Peer old = a.peer;
        old.close();
        bench.untilSeen(4, 4);
        Peer fresh = a.endpoint.peer(b.endpoint.address());
        b.endpoint.tryReceive(null, 0, 0, 4);
        a.endpoint.trySend(fresh, null, 0, 0, 4);
        bench.untilSeen(5, 5);

        assertThat(fresh).isNotSameAs(old).isSameAs(a.endpoint.peer(b.endpoint.address()));
        assertThat(a.seen).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
    }

    @Test
    void aRegisteredBufferLivesUntilTheClose() {
        Region region = b.domain.register(ByteBuffer.allocateDirect(64), Access.REMOTE_WRITE);
        System.gc();
        a.endpoint.tryWrite(a.peer, a.region(Side.pattern(64, 1)), 0, 64, region.export(), 0, 0);
        bench.untilSeen(5, 4);
        assertThat(Side.content(region, 64)).isEqualTo(Side.pattern(64, 1));

        ByteBuffer buffer = ByteBuffer.allocateDirect(64);
        WeakReference<ByteBuffer> weak = new WeakReference<>(buffer);
        Region closed = b.domain.register(buffer);
        buffer = null;
        closed.close();
        for (int tries = 0; tries < 20 && weak.get() != null; tries++) {
            System.gc();
        }
        assertThat(weak.get()).isNull();
        assertThat(closed.isReleased()).isTrue();
    }
}
