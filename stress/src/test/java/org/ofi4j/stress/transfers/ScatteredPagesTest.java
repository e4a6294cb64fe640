package org.ofi4j.stress.transfers;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.Scheduler;
import org.ofi4j.group.Batch;
import org.ofi4j.group.GroupOptions;
import org.ofi4j.stress.Form;

/** Large batches arrive right, use all adapters by their rates, and allocate nothing for a page. */
@Timeout(200)
class ScatteredPagesTest {
    private static final int PAGES = 1024;
    private static final int PAGE_BYTES = 64 << 10;
    private static final int[] FROM = shuffled(PAGES, 1);
    private static final int[] TO = shuffled(PAGES, 2);

    static Stream<String> targets() {
        Stream<String> all = Stream.of("efa", "efa-direct")
                .flatMap(fabric -> Stream.of(
                                "sim:%s,devices=1",
                                "sim:%s,devices=4", "sim:%s,devices=32", "java:%s,devices=4", "soft:%s,devices=4")
                        .map(form -> form.formatted(fabric)));
        return Form.pick(Stream.of("sim:efa,devices=32", "soft:efa-direct,devices=4"), all);
    }

    @ParameterizedTest
    @MethodSource("targets")
    void eachPageArrivesBeforeTheNotice(String target) {
        try (Pair pair = Pair.on(target, (long) PAGES * PAGE_BYTES)) {
            byte[] noise = new byte[PAGE_BYTES + PAGES];
            new Random(3).nextBytes(noise);
            for (int i = 0; i < PAGES; i++) {
                pair.near.memory().put((long) FROM[i] * PAGE_BYTES, noise, i, PAGE_BYTES);
            }
            var transfer = pair.submit(new Batch()
                    .writePages(pair.near, FROM, pair.remote, TO, PAGE_BYTES)
                    .notice(7));
            assertThat(pair.target.nextNotice(Duration.ofMinutes(1)).join().value())
                    .isEqualTo(7);
            for (int i = 0; i < PAGES; i++) {
                ByteBuffer page = pair.far.memory().view((long) TO[i] * PAGE_BYTES, PAGE_BYTES);
                assertThat(page.mismatch(ByteBuffer.wrap(noise, i, PAGE_BYTES)))
                        .as("a wrong byte of page %d", i)
                        .isEqualTo(-1);
            }
            transfer.whenDone().join();
        }
    }

    /** The time is simulated, so it is the same in each run. Slower adapters need fewer bytes to show their rate. */
    @Test
    void thirtyTwoAdaptersAddUpAlsoWithOneAtHalfSpeed() {
        int gigabits = Form.pick(2, 100);
        double one = gigabitsOf(1, "" + gigabits, gigabits);
        double all = gigabitsOf(32, "" + gigabits, gigabits);
        double oneSlow = gigabitsOf(32, gigabits / 2 + ":" + gigabits, gigabits);
        System.out.printf("Gbit/s: %.2f on one adapter, %.2f on 32, %.2f with one at half speed%n", one, all, oneSlow);
        assertThat(one).isBetween(0.97 * gigabits, (double) gigabits);
        assertThat(all / one).isGreaterThanOrEqualTo(30);
        assertThat(oneSlow / one).isGreaterThanOrEqualTo(29).isLessThan(all / one);
    }

    /** Times one batch from its submission to its end, notice included. It follows one that connects the adapters. */
    private static double gigabitsOf(int adapters, String rates, int targetsRate) {
        String host = "sim:efa-direct,devices=" + adapters + ",rate=";
        GroupOptions options = new GroupOptions();
        int[] pages = IntStream.range(0, adapters * Form.pick(48, 1024))
                .map(i -> i % 16)
                .toArray();
        try (Pair pair =
                new Pair(Pair.open(host + rates, options), Pair.open(host + targetsRate, options), 16L * PAGE_BYTES)) {
            int[] first = Arrays.copyOf(pages, adapters * 10);
            pair.run(new Batch().writePages(pair.near, first, pair.remote, first, PAGE_BYTES));
            Batch batch = new Batch()
                    .writePages(pair.near, pages, pair.remote, pages, PAGE_BYTES)
                    .notice(1);
            Scheduler clock = pair.initiator.domains().get(0).scheduler();
            long start = clock.nanoTime();
            pair.run(batch);
            return 8.0 * batch.bytes() / (clock.nanoTime() - start);
        }
    }

    @Test
    void aLongBatchArrivesAndAllocatesNothingForAPage() {
        int count = Form.pick(20_000, 1_200_000);
        int[] from = IntStream.range(0, count).toArray();
        int[] to = shuffled(count, 4);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Pair pair = Pair.on("java:efa-direct", 4L * count)) {
            pair.near.memory().view(0, 4 * count).asIntBuffer().put(to);
            Batch batch = new Batch().writePages(pair.near, from, pair.remote, to, 4);
            pair.run(batch);
            long[] ids = threads.getAllThreadIds();
            long[] before = threads.getThreadAllocatedBytes(ids);
            pair.run(batch.clear().writePages(pair.near, from, pair.remote, to, 4));
            long[] after = threads.getThreadAllocatedBytes(ids);
            assertThat(IntStream.range(0, ids.length)
                            .mapToLong(i -> Math.max(0, after[i] - before[i]))
                            .sum())
                    .as("the bytes that all threads allocated, where the least object has 16")
                    .isLessThan(4L * count);
            int[] landed = new int[count];
            pair.far.memory().view(0, 4 * count).asIntBuffer().get(landed);
            assertThat(Arrays.mismatch(landed, from)).isEqualTo(-1);
        }
    }

    private static int[] shuffled(int count, long seed) {
        List<Integer> pages = new ArrayList<>(IntStream.range(0, count).boxed().toList());
        Collections.shuffle(pages, new Random(seed));
        return pages.stream().mapToInt(Integer::intValue).toArray();
    }
}
