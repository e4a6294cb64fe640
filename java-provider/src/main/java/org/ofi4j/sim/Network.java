package org.ofi4j.sim;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;

/** The hosts of a simulation, and what happens to bytes between them. */
final class Network {
    /** 240.0.0.0/8 is reserved, so a simulated address names no real machine. */
    private static final int FIRST_ADDRESS = 0xf0000001;

    private static final int MOST_HOSTS = 1 << 20;
    private static final int BYTES_PER_NANOSECOND = 10;

    final Timeline timeline;
    private final Map<String, Host> byName = new HashMap<>();
    private final List<Host> hosts = new ArrayList<>();
    private final List<Set<String>> partitions = new ArrayList<>();
    private final List<Runnable> heldUp = new ArrayList<>();
    private long leastDelay = 2_000;
    private long mostDelay = 30_000;

    Network(long seed) {
        timeline = new Timeline(seed, this::longestWait);
    }

    /** The longest time for which things may be quiet although something is under way. */
    private long longestWait() {
        return hosts.stream()
                .flatMap(host -> host.domains.stream())
                .mapToLong(domain -> domain.device().timeout())
                .max()
                .orElse(0);
    }

    /** The host of this name, which is made if it is new. */
    Host host(String name) {
        Host host = byName.get(name);
        if (host == null) {
            if (name.isBlank() || hosts.size() == MOST_HOSTS) {
                throw new IllegalArgumentException(
                        "a simulation has at most " + MOST_HOSTS + " hosts, each with a name");
            }
            host = new Host(name, FIRST_ADDRESS + hosts.size());
            byName.put(name, host);
            hosts.add(host);
        }
        return host;
    }

    /** A name that no host has. */
    String freshName() {
        int number = hosts.size() + 1;
        while (byName.containsKey("host" + number)) {
            number++;
        }
        return "host" + number;
    }

    @Nullable
    Host hostAt(int ipv4) {
        int index = ipv4 - FIRST_ADDRESS;
        return index >= 0 && index < hosts.size() ? hosts.get(index) : null;
    }

    /** When so many bytes arrive if they leave now, behind others that arrive at {@code previous}. */
    long arrival(long previous, int bytes) {
        long delay = leastDelay + timeline.random.nextLong(mostDelay - leastDelay + 1);
        return Math.max(previous, timeline.now() + delay) + bytes / BYTES_PER_NANOSECOND;
    }

    /** Runs an arrival now, or once the way is open. */
    void pass(Host from, Host to, Runnable arrival) {
        if (from.stalls + to.stalls == 0 && !isCut(from, to)) {
            arrival.run();
        } else {
            heldUp.add(() -> pass(from, to, arrival));
        }
    }

    private boolean isCut(Host from, Host to) {
        for (Set<String> side : partitions) {
            if (side.contains(from.name) != side.contains(to.name)) {
                return true;
            }
        }
        return false;
    }

    private void retryHeldUp() {
        List<Runnable> waiting = List.copyOf(heldUp);
        heldUp.clear();
        waiting.forEach(Runnable::run);
    }

    /** Checks a fault now, and returns what applies it. */
    Runnable prepare(Fault fault) {
        Runnable action = actionOf(fault);
        return () -> {
            timeline.trace("fault", fault::toString);
            timeline.noteProgress();
            action.run();
        };
    }

    private Runnable actionOf(Fault fault) {
        if (fault instanceof Fault.Reorder reorder) {
            return setting(reorder.host(), fault, device -> device.reorder(reorder.on()));
        } else if (fault instanceof Fault.ReceiverNotReady rnr) {
            return setting(rnr.host(), fault, device -> device.feignRnr(rnr.probability()));
        } else if (fault instanceof Fault.RegistrationLimit limit) {
            return setting(limit.host(), fault, device -> device.limitRegistrations(limit.registrations()));
        } else if (fault instanceof Fault.FullQueue full) {
            Host host = known(full.host());
            return () -> host.fullQueue = full.probability();
        } else if (fault instanceof Fault.Delay delay) {
            return () -> {
                leastDelay = delay.least().toNanos();
                mostDelay = delay.most().toNanos();
            };
        } else if (fault instanceof Fault.Stall stall) {
            Host host = known(stall.host());
            return () -> stall(host, Simulation.nanos(stall.time()));
        } else if (fault instanceof Fault.Kill kill) {
            return known(kill.host())::kill;
        } else if (fault instanceof Fault.Restart restart) {
            return known(restart.host())::restart;
        } else if (fault instanceof Fault.Partition partition) {
            partition.hosts().forEach(this::known);
            return () -> partitions.add(partition.hosts());
        }
        requireNonNull(fault, "fault");
        return () -> {
            partitions.clear();
            retryHeldUp();
        };
    }

    private Runnable setting(String name, Fault fault, Consumer<Device> setting) {
        Host host = known(name);
        return () -> host.set(fault, setting);
    }

    private void stall(Host host, long nanos) {
        host.stalls++;
        later(nanos, () -> {
            host.stalls--;
            timeline.noteProgress();
            retryHeldUp();
        });
    }

    /** Schedules a step of a fault. */
    void later(long nanos, Runnable action) {
        timeline.pendingFaults++;
        timeline.at(timeline.now() + nanos, () -> {
            timeline.pendingFaults--;
            action.run();
        });
    }

    private Host known(String name) {
        Host host = byName.get(name);
        if (host == null) {
            throw new IllegalArgumentException("no domain was opened on a host named '" + name + "'; the hosts are "
                    + hosts.stream().limit(10).map(other -> other.name).toList());
        }
        return host;
    }
}
