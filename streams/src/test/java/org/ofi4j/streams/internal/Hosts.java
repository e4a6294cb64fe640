package org.ofi4j.streams.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.sim.Simulation;

/** Simulated hosts, named by their numbers, each with a multiplexer that the test's thread drives. */
final class Hosts implements AutoCloseable {
    /** A host that has died would be warned that it does not poll. */
    private static final DomainOptions QUIET = new DomainOptions().stallThreshold(Duration.ofSeconds(-1));

    final Simulation simulation;
    final SplittableRandom random;
    final List<Multiplexer> all = new ArrayList<>();
    final List<Multiplexer> polled = new ArrayList<>();
    final List<Party> parties = new ArrayList<>();

    Hosts(long seed, String target, int count, long ringBudgetBytes) {
        simulation = new Simulation(seed);
        random = new SplittableRandom(seed);
        for (int i = 0; i < count; i++) {
            Domain domain = simulation.open(Integer.toString(i), target, QUIET);
            all.add(new Multiplexer(domain, Multiplexer.DEFAULT_MAX_STREAMS, ringBudgetBytes));
        }
        polled.addAll(all);
    }

    Hosts(String target) {
        this(1, target, 3, Multiplexer.DEFAULT_RING_BUDGET_BYTES);
    }

    Stream open(int host) throws IOException {
        return all.get(host).open(Buffering.DEFAULT, Buffering.DEFAULT);
    }

    /** Two joined streams, which no party drives. */
    List<Stream> pair(int from, int to) throws IOException {
        Stream a = open(from);
        Stream b = open(to);
        a.connect(b.greeting());
        b.connect(a.greeting());
        return List.of(a, b);
    }

    Party party(int host, Stream stream, int totalBytes) {
        Party party = new Party(all.get(host).domain, stream, totalBytes, random.split());
        parties.add(party);
        return party;
    }

    /** Sends bytes each way between two hosts, and returns how long that took. */
    Duration exchange(int from, int to, int totalBytes) throws IOException, InterruptedException {
        long startNanos = simulation.nanoTime();
        Party a = party(from, open(from), totalBytes);
        Party b = party(to, open(to), totalBytes);
        Party.join(a, b);
        runUntil("an exchange ends", () -> a.isDone() && b.isDone());
        assertThat(List.of(a, b)).allSatisfy(party -> assertThat(party.failure).isNull());
        return Duration.ofNanos(simulation.nanoTime() - startNanos);
    }

    void runFor(Duration time) throws InterruptedException {
        long endNanos = simulation.nanoTime() + time.toNanos();
        runUntil("the time passes", () -> simulation.nanoTime() >= endNanos);
    }

    void runUntil(String what, BooleanSupplier condition) throws InterruptedException {
        long deadlineNanos = simulation.nanoTime() + Duration.ofMinutes(15).toNanos();
        long pauseNanos = 0;
        while (!condition.getAsBoolean()) {
            assertThat(simulation.nanoTime()).as("the time by which %s", what).isLessThan(deadlineNanos);
            boolean any = false;
            for (Multiplexer host : polled) {
                any |= host.poll();
            }
            for (Party party : parties) {
                any |= party.step();
            }
            pauseNanos = any ? 0 : Math.min(pauseNanos + pauseNanos / 4 + 2000, 100_000_000);
            if (!any) {
                simulation.sleep(Duration.ofNanos(pauseNanos));
            }
        }
    }

    @Override
    public void close() {
        try {
            all.forEach(Multiplexer::close);
            assertThat(all)
                    .allSatisfy(host -> assertThat(host.domain.unclosed()).isEmpty());
        } finally {
            simulation.close();
        }
    }
}
