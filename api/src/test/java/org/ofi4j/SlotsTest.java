package org.ofi4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.core.SlotPool;

/** How an endpoint uses the slots whose numbers a provider sees in its tokens. */
class SlotsTest {
    private final StubProvider provider = new StubProvider();
    private final Domain domain = Domain.open(provider, "stub:stub", new DomainOptions());
    private final CompletionQueue queue = domain.completionQueue();
    private final Endpoint endpoint = domain.endpoint(queue, new EndpointOptions().receiveDepth(4096));

    @AfterEach
    void close() {
        domain.close();
    }

    private void receiveAndEnd(Endpoint on, int count) {
        for (int i = 0; i < count; i++) {
            assertThat(on.tryReceive(null, 0, 0, i)).isTrue();
        }
        while (queue.poll(StubProvider.IGNORE, 1024) > 0) {
            // Each poll ends some.
        }
    }

    @Test
    void aSlotRestsWhile64OthersAreUsedAndFewAreNeeded() {
        for (int i = 0; i < 65; i++) {
            receiveAndEnd(endpoint, 1);
        }
        assertThat(provider.slots).hasSize(65);

        for (int i = 0; i < 1000; i++) {
            receiveAndEnd(endpoint, 3);
        }
        assertThat(provider.slots).hasSizeLessThan(100);
    }

    @Test
    void theSlotsOfAClosedEndpointServeTheNext() {
        for (int i = 0; i < 100; i++) {
            try (Endpoint brief = domain.endpoint(queue)) {
                receiveAndEnd(brief, 200);
            }
        }

        assertThat(provider.slots).hasSizeLessThan(400);
        assertThat(domain.statistic(Statistic.DUPLICATE_COMPLETIONS)).isZero();
    }

    @Test
    void operationsAreListedInTheOrderOfTheirPostsWhicheverSlotsTheyHave() {
        receiveAndEnd(endpoint, 70);
        IntStream.range(0, 500).forEach(context -> endpoint.tryReceive(null, 0, 0, context));

        List<Integer> contexts = new ArrayList<>();
        domain.outstanding().forEach(operation -> contexts.add((int) operation.context()));

        assertThat(contexts).isEqualTo(IntStream.range(0, 500).boxed().toList());
    }

    @Test
    void whatAPeakHasLeftOverGoesBack() throws InterruptedException {
        receiveAndEnd(endpoint, 4096);
        endpoint.tryReceive(null, 0, 0, 7);
        SlotPool pool = endpoint.core.inFlight.receiveSlots;

        while (Locks.call(endpoint.core.lock, pool.all::size) > 2100) {
            Thread.sleep(1);
        }

        assertThat(domain.outstanding())
                .extracting(OutstandingOperation::context)
                .containsExactly(7L);
        receiveAndEnd(endpoint, 4095);
        assertThat(domain.statistic(Statistic.COMPLETIONS)).isEqualTo(2 * 4096);
    }
}
