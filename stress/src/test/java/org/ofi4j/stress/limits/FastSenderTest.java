package org.ofi4j.stress.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.assertj.core.api.AutoCloseableSoftAssertions;
import org.junit.jupiter.api.Test;
import org.ofi4j.stress.Child;
import org.ofi4j.stress.Form;

/** A sender that is ten times as fast as its receiver, each in a heap of 256 MiB. */
class FastSenderTest {
    private static final Duration LENGTH =
            Duration.ofSeconds(Long.getLong("ofi4j.limits.seconds", Form.pick(2L, 600L)));
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final long MIB = 1 << 20;
    /** Four of these count as 55 KiB on java:efa and 80 KiB on the bridge, so 4760 or 3276 fill the 64 MiB. */
    private static final String MIXED = "64 1500 8000 40000";

    /** The pairs run side by side, because they mostly wait. */
    @Test
    void meetsBackPressureAndMemoryStaysFlat() throws InterruptedException {
        List<Callable<String>> pairs = List.of(
                () -> staysFlat("java:efa", "send", MIXED, 500, 4_760),
                () -> staysFlat("java:efa,link=tcp,reorder=off", "send", "64", Form.pick(5_000, 1_000), 131_072),
                () -> staysFlat("java:efa-direct", "send", "64 8000", 500, 0),
                () -> staysFlat("soft:efa-direct", "send", "64 8000", 500, 0),
                () -> staysFlat("soft:efa", "deliver", MIXED, 500, 0),
                () -> staysFlat("soft:efa", "send", MIXED, 500, 3_276),
                () -> staysFlat("java:efa+soft:efa", "send", MIXED, 500, 3_276),
                () -> staysFlat("soft:efa+java:efa", "send", MIXED, 500, 4_760));
        ExecutorService threads = Executors.newCachedThreadPool();
        try (AutoCloseableSoftAssertions softly = new AutoCloseableSoftAssertions()) {
            for (Future<String> outcome : threads.invokeAll(pairs)) {
                softly.assertThatCode(() -> System.out.println(outcome.get())).doesNotThrowAnyException();
            }
        } finally {
            threads.shutdown();
        }
    }

    /**
     * @param target that of both sides, or the sender's and the receiver's with a plus between them
     * @param bound how many sends can succeed before their receives are posted
     */
    private static String staysFlat(String target, String role, String sizes, int rate, int bound)
            throws InterruptedException {
        try (Pair pair = new Pair(target, role, sizes, rate)) {
            pair.await(() -> count(pair.receiver) > rate && pair.lead() >= bound - 2 * Paced.DEPTH);
            List<Child> sides = List.of(pair.sender, pair.receiver);
            List<Memory> first = sides.stream().map(Memory::of).toList();
            List<Memory> last = first;
            long begun = System.nanoTime();
            while (System.nanoTime() - begun < LENGTH.toNanos()) {
                long received = count(pair.receiver);
                Thread.sleep(LENGTH.toMillis() / Form.pick(2, 20));
                pair.await(() -> count(pair.receiver) > received);
                assertThat(pair.lead()).as("the lead on %s", target).isLessThan(bound + 3 * Paced.DEPTH);
                last = sides.stream().map(Memory::of).toList();
                for (int i = 0; i < sides.size(); i++) {
                    last.get(i).assertNear(first.get(i), target);
                }
            }
            return "%s, %s, sizes %s: %d received; sender and receiver went from %s to %s"
                    .formatted(target, role, sizes, count(pair.receiver), first, last);
        }
    }

    private static long count(Child child) {
        child.send("count");
        return Long.parseLong(child.expect("count ", PATIENCE));
    }

    private record Memory(long heap, long direct, long resident) {
        static Memory of(Child child) {
            child.send("memory");
            long[] bytes = Arrays.stream(child.expect("memory ", PATIENCE).split(" "))
                    .mapToLong(Long::parseLong)
                    .toArray();
            return new Memory(bytes[0], bytes[1], bytes[2]);
        }

        /** The compiler's own memory is resident too. */
        void assertNear(Memory first, String target) {
            assertThat(heap < first.heap + 8 * MIB
                            && direct < first.direct + 16 * MIB
                            && resident < first.resident + 64 * MIB)
                    .as("on %s, %s is near %s", target, this, first)
                    .isTrue();
        }

        @Override
        public String toString() {
            return "%d/%d/%d MiB heap/direct/resident".formatted(heap / MIB, direct / MIB, resident / MIB);
        }
    }

    private static final class Pair implements AutoCloseable {
        /** The whole heap is resident from the start, so that its use cannot pass for growth, or hide any. */
        private static final List<String> HEAP = List.of("-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch");

        final Child sender;
        final Child receiver;

        Pair(String target, String role, String sizes, int rate) {
            List<String> sides = List.of(target.split("\\+"));
            sender = Child.start(
                    Child.command(Paced.class, HEAP, sides.get(0), Integer.toString(10 * rate), sizes, role));
            receiver = Child.start(Child.command(
                    Paced.class, HEAP, sides.get(sides.size() - 1), Integer.toString(rate), sizes, "receive"));
            String senders = sender.expect("address ", PATIENCE);
            sender.send(receiver.expect("address ", PATIENCE));
            receiver.send(senders);
        }

        /** The sends that have succeeded and are not received, or a little fewer. */
        long lead() {
            return count(sender) - count(receiver);
        }

        void await(BooleanSupplier condition) throws InterruptedException {
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            while (!condition.getAsBoolean()) {
                if (System.nanoTime() > deadline) {
                    throw new AssertionError(
                            "stuck at " + count(sender) + " sent and " + count(receiver) + " received");
                }
                Thread.sleep(250);
            }
        }

        @Override
        public void close() {
            sender.close();
            receiver.close();
        }
    }
}
