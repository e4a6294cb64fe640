package org.ofi4j.streams.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ofi4j.sim.Fault;

/**
 * Streams among three simulated hosts, under the faults that a seed picks. Each byte arrives once and in order, or the
 * stream fails, and it fails only with a reason. The properties {@code ofi4j.seed} and {@code ofi4j.seeds} choose.
 */
class SeedsTest {
    private static final List<String> TARGETS = List.of(
            "sim:efa",
            "sim:efa-direct",
            "sim:efa,profile=2.6",
            "sim:efa-direct,rdma=none",
            "sim:efa-direct,rdma=write");
    private static final int[] SIZES = {0, 100, 30_000, 300_000, 3_000_000};
    private static final int VICTIM = 2;

    static LongStream seeds() {
        long first = Long.getLong("ofi4j.seed", 0);
        return LongStream.range(first, first + Long.getLong("ofi4j.seeds", 60));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void eachByteArrivesOnceAndInOrderOrTheStreamFails(long seed) throws Exception {
        String target = TARGETS.get((int) (seed % TARGETS.size())) + ",timeout=1s";
        try (Hosts hosts = new Hosts(seed, target, 3, seed % 3 == 0 ? 2 << 20 : 64 << 20)) {
            SplittableRandom random = hosts.random;
            disturb(hosts, random);
            int fate = random.nextInt(4);
            List<Party> spared = new ArrayList<>();
            List<Party> victims = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                int from = random.nextInt(3);
                int to = random.nextInt(3);
                Party a = party(hosts, from);
                Party b = party(hosts, to);
                Party.join(a, b);
                if (random.nextInt(6) == 0) {
                    a.resetAtBytes = random.nextInt(a.totalBytes + 1);
                } else if (fate == 0 || (from != VICTIM && to != VICTIM)) {
                    spared.addAll(List.of(a, b));
                }
                victims.addAll(List.of(a, b).subList(from == VICTIM ? 0 : 1, to == VICTIM ? 2 : 1));
            }
            hosts.runFor(Duration.ofNanos(random.nextInt(1 << random.nextInt(10, 23))));
            strike(hosts, fate, victims);

            hosts.runUntil("each stream ends", () -> hosts.parties.stream().allMatch(Party::isDone));
            assertThat(spared).allSatisfy(party -> assertThat(party.failure).isNull());
            hosts.runFor(Duration.ofSeconds(3));
            hosts.exchange(0, fate < 2 ? VICTIM : 1, 200_000);
            for (Multiplexer host : hosts.polled) {
                hosts.runUntil("only the endpoint's own memory is left", () -> isAtRest(host));
            }
        }
    }

    private static boolean isAtRest(Multiplexer host) {
        return host.streams().isEmpty()
                && host.domain.unclosed().size() == 2
                && host.nanosUntilDue() == Multiplexer.NEVER;
    }

    private static Party party(Hosts hosts, int host) throws IOException {
        Stream stream = hosts.all.get(host).open(buffering(hosts.random), buffering(hosts.random));
        return hosts.party(host, stream, hosts.random.nextInt(1 + SIZES[hosts.random.nextInt(SIZES.length)]));
    }

    private static Buffering buffering(SplittableRandom random) {
        return random.nextBoolean() ? Buffering.DEFAULT : Buffering.of(4096 << random.nextInt(10));
    }

    /** These only delay. */
    private static void disturb(Hosts hosts, SplittableRandom random) {
        String host = Integer.toString(random.nextInt(3));
        List<Fault> faults = List.of(
                new Fault.Delay(Duration.ofNanos(1000), Duration.ofNanos(300_000)),
                new Fault.ReceiverNotReady(host, 0.2),
                new Fault.FullQueue(host, 0.3),
                new Fault.Stall(host, Duration.ofMillis(200)));
        for (Fault fault : faults) {
            if (random.nextBoolean()) {
                hosts.simulation.inject(Duration.ofNanos(random.nextInt(500_000)), fault);
            }
        }
    }

    /** A break of about the device's timeout loses frames, and may be noticed by one side alone. */
    private static void strike(Hosts hosts, int fate, List<Party> victims) {
        String victim = Integer.toString(VICTIM);
        if (fate == 1) {
            hosts.simulation.inject(new Fault.Partition(Set.of(victim)));
            hosts.simulation.inject(Duration.ofMillis(hosts.random.nextInt(700, 2900)), new Fault.Heal());
        } else if (fate > 1) {
            hosts.simulation.inject(new Fault.Kill(victim));
            if (fate == 3) {
                hosts.simulation.inject(Duration.ofMillis(hosts.random.nextInt(3000)), new Fault.Restart(victim));
            }
            hosts.polled.remove(VICTIM);
            hosts.parties.removeAll(victims);
            victims.forEach(Party::vanish);
        }
    }
}
