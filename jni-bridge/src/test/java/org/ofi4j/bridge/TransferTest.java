package org.ofi4j.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ofi4j.Access;
import org.ofi4j.AtomicOperation;
import org.ofi4j.AtomicType;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Statistic;
import org.ofi4j.bridge.Pair.Seen;

@Timeout(120)
class TransferTest {
    private final Operation operation = new Operation();

    @Targets
    void aGatheredMessageCarriesItsBytesDataAndSender(String target) {
        try (Pair pair = new Pair(target)) {
            Region from = pair.a.patterned(5000);
            Region into = pair.b.domain.allocate(6000);
            pair.post(
                    pair.b, operation.receive(into, 0, 7).segment(into, 7, 5993).context(2));
            pair.post(
                    pair.a,
                    operation
                            .send(pair.a.peer, from, 0, 100)
                            .segment(from, 100, 4900)
                            .data(-5)
                            .context(1));

            assertThat(pair.take(pair.b, 1))
                    .containsExactly(new Seen(OperationKind.RECEIVE, 2, 0, 5000, -5, ErrorCode.SUCCESS, pair.b.peer));
            assertThat(pair.take(pair.a, 1)).extracting(Seen::context).containsExactly(1L);
            assertThat(Pair.bytes(into, 0, 5000)).isEqualTo(Pair.pattern(5000));
        }
    }

    @Targets
    void aWriteAndAReadMoveTheAddressedBytes(String target) {
        int size = 3 << 20;
        try (Pair pair = new Pair(target)) {
            Region from = pair.a.patterned(size);
            Region back = pair.a.domain.allocate(size);
            RemoteRegion remote =
                    pair.b.domain.allocate(size + 9, Access.values()).export();
            pair.post(
                    pair.a,
                    operation.write(pair.a.peer, from, 0, size, remote, 9).data(7));
            Seen landed = pair.take(pair.b, 1).get(0);
            pair.post(pair.a, operation.read(pair.a.peer, back, 0, size, remote, 9));

            assertThat(landed.kind()).isEqualTo(OperationKind.REMOTE_WRITE);
            assertThat(landed.data()).isEqualTo(7);
            assertThat(pair.take(pair.a, 2)).extracting(Seen::error).containsOnly(ErrorCode.SUCCESS);
            assertThat(Pair.bytes(back, 0, size)).isEqualTo(Pair.pattern(size));
        }
    }

    @Targets
    void aFirstInjectIsDoneWithItsRegionWhenThePostReturns(String target) {
        for (boolean write : new boolean[] {false, true}) {
            try (Pair pair = new Pair(target, new EndpointOptions().deliveryComplete(true))) {
                Limit limit = write ? Limit.INJECT_RMA_SIZE : Limit.INJECT_SIZE;
                int size = (int) pair.a.domain.capabilities().limit(limit);
                Region from = pair.a.patterned(size + 1);
                Region into = pair.b.domain.allocate(size + 1, Access.REMOTE_WRITE);
                if (write) {
                    operation.write(pair.a.peer, from, 0, size, into.export(), 0);
                } else {
                    pair.post(pair.b, operation.receive(into, 0, size));
                    operation.send(pair.a.peer, from, 0, size);
                }
                pair.post(pair.a, operation.data(1).inject());
                from.put(0, new byte[size]);
                from.close();

                assertThat(pair.take(pair.b, 1)).extracting(Seen::error).containsExactly(ErrorCode.SUCCESS);
                assertThat(Pair.bytes(into, 0, size)).isEqualTo(Arrays.copyOf(Pair.pattern(size + 1), size));
                pair.until(() -> pair.a.domain.statistic(Statistic.COMPLETIONS) == 1);
            }
        }
    }

    @Targets
    void aBatchThatIsLeftOpenOrWhoseRegionClosesStillEnds(String target) {
        try (Pair pair = new Pair(target)) {
            Region from = pair.a.patterned(100);
            RemoteRegion remote =
                    pair.b.domain.allocate(100, Access.REMOTE_WRITE).export();
            for (int i = 0; i < 100; i++) {
                pair.post(
                        pair.a,
                        operation
                                .write(pair.a.peer, from, i, 1, remote, i)
                                .more()
                                .highPps());
            }
            assertThat(pair.take(pair.a, 100)).extracting(Seen::error).containsOnly(ErrorCode.SUCCESS);

            pair.post(
                    pair.a,
                    operation.write(pair.a.peer, from, 0, 100, remote, 0).more().context(5));
            from.close();
            assertThat(pair.take(pair.a, 1)).extracting(Seen::context).containsExactly(5L);
        }
    }

    @Targets
    void aSenderWhosePeerHandleIsClosedStillGetsThrough(String target) {
        try (Pair pair = new Pair(target, new EndpointOptions().deliveryComplete(true))) {
            int size = (int) Math.min(8 << 20, pair.a.domain.capabilities().limit(Limit.MESSAGE_SIZE));
            Region from = pair.a.patterned(size);
            Region into = pair.b.domain.allocate(size);
            for (int round = 0; round < 3; round++) {
                pair.post(pair.a, operation.send(pair.a.peer, from, 0, size));
                pair.b.endpoint.peer(pair.a.endpoint.address()).close();
                pair.post(pair.b, operation.receive(into, 0, size));

                assertThat(pair.take(pair.b, 1)).extracting(Seen::error).containsExactly(ErrorCode.SUCCESS);
                assertThat(pair.take(pair.a, 1)).extracting(Seen::error).containsExactly(ErrorCode.SUCCESS);
            }
        }
    }

    @Targets
    void aClaimedMessageGoesToItsClaim(String target) {
        try (Pair pair = new Pair(target)) {
            assumeTrue(pair.a.domain.capabilities().has(Feature.TAGGED));
            Region into = pair.b.domain.allocate(64);
            pair.post(
                    pair.a,
                    operation.send(pair.a.peer, pair.a.patterned(64), 0, 64).tag(9));
            pair.take(pair.a, 1);
            pair.until(() -> {
                pair.post(pair.b, operation.peek(9, 0).claim().context(3));
                return pair.take(pair.b, 1).get(0).error() == ErrorCode.SUCCESS;
            });
            pair.post(pair.b, operation.receiveClaimed(into, 0, 64).context(3));

            assertThat(pair.take(pair.b, 1)).extracting(Seen::length).containsExactly(64L);
            assertThat(Pair.bytes(into, 0, 64)).isEqualTo(Pair.pattern(64));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft:efa,guards=partial", "native:shm,guards=partial"})
    void aComparingAtomicSwapsAndFetches(String target) {
        try (Pair pair = new Pair(target)) {
            Region local = pair.a.domain.allocate(3);
            Region cell = pair.b.domain.allocate(1, Access.values());
            local.put(0, new byte[] {7, 0, 4});
            cell.put(0, (byte) 4);
            operation.atomic(
                    pair.a.peer, AtomicOperation.SWAP_IF_EQUAL, AtomicType.INT8, local, 0, 1, cell.export(), 0);
            pair.post(pair.a, operation.fetchInto(local, 1).compareWith(local, 2));

            assertThat(pair.take(pair.a, 1)).extracting(Seen::error).containsExactly(ErrorCode.SUCCESS);
            assertThat(cell.get(0)).isEqualTo((byte) 7);
            assertThat(local.get(1)).isEqualTo((byte) 4);
        }
    }

    @Targets
    void aRegionOfThreeGibibytesIsOneRunOfAddresses(String target) {
        long across = (2L << 30) - 100;
        try (Pair pair = new Pair(target)) {
            Region large = pair.b.domain.allocate(3L << 30, Access.REMOTE_WRITE);
            pair.post(
                    pair.a,
                    operation
                            .write(pair.a.peer, pair.a.patterned(200), 0, 200, large.export(), across)
                            .data(0));
            pair.take(pair.b, 1);

            assertThat(Pair.bytes(large, across, 200)).isEqualTo(Pair.pattern(200));
        }
    }

    @Targets
    void postingAndPollingAllocateNothing(String target) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Pair pair = new Pair(target)) {
            Region from = pair.a.patterned(64);
            Region into = pair.b.domain.allocate(64);
            long least = Long.MAX_VALUE;
            // The JVM itself allocates on this thread now and then, as when it links or compiles a method.
            for (int trial = 0; trial < 10 && least > 0; trial++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                exchange(pair, from, into, 2000);
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).as("bytes in 2000 rounds").isZero();
        }
    }

    private static final CompletionListener SILENT = new CompletionListener() {
        @Override
        public void onCompletion(Completion done) {}

        @Override
        public void onError(Completion failed) {
            throw failed.toException();
        }
    };

    private static void exchange(Pair pair, Region from, Region into, int rounds) {
        for (int i = 0; i < rounds; i++) {
            boolean receiving = false;
            boolean sending = false;
            for (int ended = 0; ended < 2 && !Thread.currentThread().isInterrupted(); Thread.yield()) {
                receiving = receiving || pair.b.endpoint.tryReceive(into, 0, 64, 0);
                sending = sending || pair.a.endpoint.trySend(pair.a.peer, from, 0, 64, 0);
                ended += pair.a.queue.poll(SILENT, 1) + pair.b.queue.poll(SILENT, 1);
            }
        }
    }
}
