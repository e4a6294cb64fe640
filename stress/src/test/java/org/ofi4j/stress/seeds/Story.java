package org.ofi4j.stress.seeds;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.ofi4j.Domain;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;
import org.ofi4j.stress.soak.Pool;
import org.ofi4j.stress.soak.Traffic;

/** What one seed decides: a target, traffic among three hosts, and the faults that befall them. */
final class Story {
    private static final List<String> HOSTS = List.of("a", "b", "c");
    private static final List<String> TARGETS = List.of(
            "sim:efa",
            "sim:efa,reorder=off",
            "sim:efa,rdma=read",
            "sim:efa,rdma=none",
            "sim:efa-direct",
            "sim:efa-direct,reorder=off");
    private static final int STEPS = 80;
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final Duration LONGEST_STALL = Duration.ofMillis(5);

    private final Random random;
    private final String target;
    private final Simulation simulation;
    private final List<Domain> domains = new ArrayList<>();

    Story(long seed) {
        random = new Random(seed * 0x9e3779b97f4a7c15L);
        target = TARGETS.get((int) (seed % TARGETS.size())) + ",timeout=" + TIMEOUT.toMillis() + "ms";
        simulation = new Simulation(seed);
    }

    /** Plays it, and returns how often each thing happened. */
    Map<String, Long> play(Pool pool) throws InterruptedException {
        try (simulation) {
            HOSTS.forEach(host -> domains.add(simulation.open(host, target)));
            Traffic traffic = new Traffic(domains, pool, random);
            for (int step = 0; step < STEPS; step++) {
                traffic.step();
                if (random.nextInt(20) == 0) {
                    traffic.tally().merge(befall(traffic, random.nextInt(HOSTS.size())), 1L, Long::sum);
                }
            }
            heal();
            traffic.settle();
            traffic.close();
            return traffic.tally();
        }
    }

    /** Only a restart, or a break that outlasts the timeout, entitles a transfer to fail. */
    private String befall(Traffic traffic, int index) throws InterruptedException {
        String host = HOSTS.get(index);
        switch (random.nextInt(9)) {
            case 0 -> simulation.inject(new Fault.Reorder(host, random.nextBoolean()));
            case 1 -> simulation.inject(new Fault.Delay(Duration.ZERO, Duration.ofNanos(random.nextInt(300_000))));
            case 2 -> simulation.inject(new Fault.ReceiverNotReady(host, random.nextDouble(0.6)));
            case 3 -> simulation.inject(new Fault.FullQueue(host, random.nextDouble(0.8)));
            case 4 ->
                simulation.inject(new Fault.Stall(host, Duration.ofNanos(random.nextInt(LONGEST_STALL.getNano()))));
            case 5 -> simulation.inject(new Fault.Partition(Set.of(host)));
            case 6 -> traffic.churn(index);
            case 7 -> {
                simulation.inject(new Fault.Restart(host));
                Domain old = domains.set(index, simulation.open(host, target));
                traffic.replace(index, domains.get(index));
                old.close();
                return "restarts";
            }
            default -> {
                traffic.expectLosses();
                simulation.inject(new Fault.Partition(Set.of(host)));
                for (int i = 0; i < 8; i++) {
                    traffic.step();
                    simulation.sleep(TIMEOUT.dividedBy(3));
                }
                simulation.inject(new Fault.Heal());
                return "long partitions";
            }
        }
        return "mild faults";
    }

    private void heal() throws InterruptedException {
        simulation.inject(new Fault.Heal());
        for (String host : HOSTS) {
            simulation.inject(new Fault.ReceiverNotReady(host, 0));
            simulation.inject(new Fault.FullQueue(host, 0));
        }
        // What a partition held up may still time out, until its answer has had the time to come.
        simulation.sleep(LONGEST_STALL.multipliedBy(2));
    }
}
