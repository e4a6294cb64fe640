package org.ofi4j.stress.transfers;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.ofi4j.Access;
import org.ofi4j.group.DomainGroup;
import org.ofi4j.group.GroupOptions;
import org.ofi4j.group.GroupRegion;
import org.ofi4j.sim.Fault;
import org.ofi4j.sim.Simulation;

/**
 * One seed's run. Two or three hosts, each with up to four adapters, exchange waves of batches. Meanwhile batches are
 * aborted, and adapters fail, slow down and return. At the end all adapters return, and deliver what they have held.
 */
final class SeededRun {
    static final Duration ADAPTER_TIMEOUT = Duration.ofMillis(20);
    static final Duration TIMEOUT = Duration.ofSeconds(1);

    private static final int POOL_BYTES = 512 << 10;
    private static final int WAVES = 2;
    private static final int MAX_WAVE_BATCHES = 4;
    private static final int WAVE_MICROS = 400;

    final SplittableRandom random;
    final Simulation simulation;
    final List<CheckedBatch> checkedBatches = new ArrayList<>();
    final List<String> faults = new ArrayList<>();

    private final Memory memory;
    private final List<Host> hosts = new ArrayList<>();

    /** The hosts' pools, which one seed after the other uses. */
    static final class Memory {
        final List<ByteBuffer> pools = Stream.generate(() -> ByteBuffer.allocateDirect(POOL_BYTES))
                .limit(3)
                .toList();
    }

    /** A host, with the bytes that its pool must have in the end. */
    static final class Host {
        final String name;
        final DomainGroup group;
        final GroupRegion pool;
        final byte[] expected = new byte[POOL_BYTES];
        /** The adapter that fails only if the whole host does. */
        final int sound;

        int usedBytes;
        boolean cutOff;

        Host(String name, DomainGroup group, ByteBuffer bytes, int sound) {
            this.name = name;
            this.group = group;
            this.sound = sound;
            pool = group.register(bytes.put(0, expected), Access.REMOTE_READ, Access.REMOTE_WRITE);
        }

        int adapters() {
            return group.domains().size();
        }

        /** Gives bytes of the pool a content that they have to keep. */
        void set(int offset, byte[] content) {
            pool.memory().put(offset, content);
            System.arraycopy(content, 0, expected, offset, content.length);
        }

        byte[] get(int offset, int length) {
            byte[] content = new byte[length];
            pool.memory().get(offset, content);
            return content;
        }
    }

    SeededRun(long seed, Memory memory, Consumer<String> trace) {
        this.memory = memory;
        random = new SplittableRandom(seed);
        simulation = new Simulation(seed);
        if (trace != null) {
            simulation.trace(trace);
        }
    }

    /** Returns each batch's outcome. */
    List<String> play() throws InterruptedException {
        try (simulation) {
            openHosts();
            for (int wave = 0; wave < WAVES; wave++) {
                playWave(wave == WAVES - 1);
            }
            hosts.forEach(this::heal);
            simulation.sleep(Duration.ofMillis(200));
            List<String> outcomes =
                    checkedBatches.stream().map(CheckedBatch::judge).toList();
            assertThat(faults).isEmpty();
            for (Host host : hosts) {
                assertThat(Arrays.mismatch(host.get(0, POOL_BYTES), host.expected))
                        .as("the offset of a late or stray byte at %s, after %s", host.name, checkedBatches)
                        .isEqualTo(-1);
            }
            return outcomes;
        }
    }

    private void openHosts() {
        String fabric = pick("sim:efa", "sim:efa,profile=2.6", "sim:efa,rdma=none", "sim:efa-direct", "sim:efa-direct");
        // A short timeout makes the device give up first, and a long one the group.
        String target = fabric + ",timeout=" + pick("5ms", "10s") + ",rate=" + pick("1", "100");
        GroupOptions options = new GroupOptions().timeout(TIMEOUT).adapterTimeout(ADAPTER_TIMEOUT);
        for (String name : random.nextInt(3) == 0 ? List.of("a", "b", "c") : List.of("a", "b")) {
            int adapters = 1 + random.nextInt(4);
            DomainGroup group =
                    DomainGroup.open(target + ",devices=" + adapters, options, each -> simulation.open(name, each));
            hosts.add(new Host(name, group, memory.pools.get(hosts.size()), random.nextInt(adapters)));
        }
        for (Host host : hosts) {
            hosts.forEach(other -> host.group.peer(other.group.address()));
            for (int left = WAVES * MAX_WAVE_BATCHES + 1; left > 0; left--) {
                host.group
                        .nextNotice(Duration.ofSeconds(-1))
                        .thenAccept(notice ->
                                checkedBatches.get((int) notice.value()).onNotice(host, notice));
            }
        }
    }

    private void playWave(boolean last) throws InterruptedException {
        int first = checkedBatches.size();
        for (int left = random.nextInt(4); left > 0; left--) {
            injectFault(hosts.get(random.nextInt(hosts.size())));
        }
        if (last && random.nextInt(8) == 0) {
            cutOff(hosts.get(random.nextInt(hosts.size())));
        }
        for (int left = random.nextInt(2, MAX_WAVE_BATCHES + 1); left > 0; left--) {
            int from = random.nextInt(hosts.size());
            int to = (from + 1 + random.nextInt(hosts.size() - 1)) % hosts.size();
            checkedBatches.add(new CheckedBatch(this, checkedBatches.size(), hosts.get(from), hosts.get(to)));
        }
        List<CheckedBatch> wave = checkedBatches.subList(first, checkedBatches.size());
        for (CheckedBatch checked : wave) {
            if (random.nextInt(3) == 0) {
                simulation.sleep(within(WAVE_MICROS / 2));
                checked.abort();
            }
        }
        wave.forEach(CheckedBatch::awaitEnd);
    }

    private void injectFault(Host host) {
        int index = random.nextInt(host.adapters());
        String adapter = "sim_" + index;
        Duration at = within(WAVE_MICROS);
        if (random.nextInt(6) == 0) {
            simulation.inject(
                    at, pick(new Fault.AdapterRate(host.name, adapter, 0.2), new Fault.FullQueue(host.name, 0.3)));
        } else if (index != host.sound) {
            simulation.inject(at, new Fault.AdapterDown(host.name, adapter));
            if (random.nextBoolean()) {
                simulation.inject(at.plus(within(pick(WAVE_MICROS, 60_000))), new Fault.AdapterUp(host.name, adapter));
            }
        } else { // It may also stall, for longer than the adapter's timeout.
            simulation.inject(at, new Fault.Stall(host.name, within(60_000)));
        }
    }

    private void cutOff(Host host) {
        host.cutOff = true;
        simulation.inject(within(WAVE_MICROS), new Fault.Partition(Set.of(host.name)));
    }

    private void heal(Host host) {
        simulation.inject(Duration.ofMillis(1), new Fault.Heal());
        for (int index = 0; index < host.adapters(); index++) {
            simulation.inject(Duration.ofMillis(1), new Fault.AdapterUp(host.name, "sim_" + index));
        }
    }

    private Duration within(int micros) {
        return Duration.ofNanos(random.nextLong(1000L * micros));
    }

    @SafeVarargs
    final <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
