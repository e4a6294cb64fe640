package org.ofi4j.emulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.ErrorCode;
import org.ofi4j.Region;

/** Short posts that follow each other share a write, but only where that delays them little. */
class WriteCoalescerTest {
    private static final int SIZE = 100;

    private final Bench bench = new Bench("java:efa,reorder=off", 1).connected();
    private final byte[] bytes = Side.pattern(SIZE, 1);
    private final Region source = bench.a.region(bytes);
    private final Region inbox = bench.b.region(SIZE);

    @AfterEach
    @AfterProperty
    void close() {
        bench.closeWithoutLeaks();
        bench.a.close();
        bench.b.close();
    }

    /** Posts sends, and returns how many have arrived before the sender does anything else. */
    private int burst(int sends) {
        bench.a.seen.clear();
        bench.b.seen.clear();
        for (int i = 0; i < sends; i++) {
            assertThat(bench.b.endpoint.tryReceive(inbox, 0, SIZE, i)).isTrue();
            assertThat(bench.a.endpoint.trySend(bench.a.peer, source, 0, SIZE, i))
                    .isTrue();
        }
        bench.b.poll();
        bench.b.poll(); // One poll delivers 64.
        return bench.b.seen.size();
    }

    private void pollAfter(long micros, int sends) {
        bench.network.skip(Duration.ofNanos(1000 * micros));
        bench.untilSeen(sends, sends);
    }

    private void pollPromptly() {
        for (int i = 0; i < 100; i++) {
            burst(2);
            pollAfter(0, 2);
        }
    }

    @Test
    void aProgramThatWorksBetweenItsPostsAndItsPollIsNeverMadeToWait() {
        for (int i = 0; i < 200; i++) {
            assertThat(burst(40)).isEqualTo(40);
            pollAfter(21, 40);
        }
    }

    @Test
    void norIsOneThatWorksBetweenTwoPosts() {
        for (int i = 0; i < 200; i++) {
            assertThat(burst(2)).isEqualTo(2);
            bench.network.skip(Duration.ofNanos(500_000));
            assertThat(burst(1)).isOne();
            pollAfter(0, 1);
        }
    }

    @Test
    void theFirstPostAndEachFullBatchGoAtOnceAndTheRestWithThePoll() {
        pollPromptly();
        assertThat(burst(70)).isEqualTo(1 + 64);
        bench.a.poll();
        bench.b.poll();
        assertThat(bench.b.seen).hasSize(70);
    }

    @Test
    void aFlushSendsWhatWaits() {
        pollPromptly();
        assertThat(burst(5)).isEqualTo(1);
        bench.a.endpoint.flush();
        bench.b.poll();
        assertThat(bench.b.seen).hasSize(5);
    }

    @Test
    void withoutAPollTheBackgroundSendsTheRestAndLaterPostsDoNotWait() {
        pollPromptly();
        assertThat(burst(5)).isEqualTo(1);
        bench.network.skip(Duration.ofMillis(1));
        bench.network.settle();
        bench.b.poll();
        assertThat(bench.b.seen).hasSize(5);

        bench.untilSeen(5, 5);
        assertThat(burst(5)).isEqualTo(5);
    }

    @Test
    void whatWaitsOutlivesItsRegionAndItsEndpoint() {
        pollPromptly();
        assertThat(burst(5)).isEqualTo(1);
        Region same = bench.a.domain.register(source, 0, SIZE);
        source.close();
        same.put(0, new byte[SIZE]);
        bench.a.endpoint.close();
        bench.b.poll();
        assertThat(bench.b.seen).hasSize(5).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
        assertThat(Side.content(inbox, SIZE)).isEqualTo(bytes);
    }

    @Property(tries = 20, seed = "1")
    void shortWritesAndBreaksLoseAndRepeatNothing(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        pollPromptly();
        for (int round = 0; round < 5; round++) {
            int sends = 1 + random.nextInt(100);
            bench.linkA.limitWrites(200 + random.nextInt(6000));
            burst(sends);
            if (random.nextBoolean()) {
                bench.linkA.cut();
            }
            pollAfter(0, sends);
            bench.settle();
            assertThat(bench.a.seen).hasSize(sends).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
            assertThat(bench.b.seen).hasSize(sends).allMatch(seen -> seen.error() == ErrorCode.SUCCESS);
        }
    }
}
