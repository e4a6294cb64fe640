package org.ofi4j.sim;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;

/** The hosts of a simulation, and what happens to bytes between them. */
final class SimNetwork {
    /** 240.0.0.0/8 is reserved, so a simulated address names no real machine. */
    private static final int FIRST_ADDRESS = 0xf0000001;

    private static final int MAX_HOSTS = 1 << 20;
    private static final int BYTES_PER_NANOSECOND = 10;

    final SimScheduler scheduler;
    private final Map<String, SimHost> byName = new HashMap<>();
    private final List<SimHost> hosts = new ArrayList<>();
    private final List<Set<String>> partitions = new ArrayList<>();
    private final List<Runnable> delayed = new ArrayList<>();
    private long minDelayNanos = 2_000;
    private long maxDelayNanos = 30_000;

    SimNetwork(long seed) {
        scheduler = new SimScheduler(seed, this::maxTimeoutNanos);
    }

    /** The longest time for which things may be quiet although something is under way. */
    private long maxTimeoutNanos() {
        LongAccumulator longest = new LongAccumulator(Math::max, 0);
        for (SimHost host : hosts) {
            host.domains.forEach(domain -> domain.onDevice(device -> longest.accumulate(device.timeoutNanos())));
        }
        return longest.get();
    }

    /** The host of this name, which is made if it is new. */
    SimHost host(String name) {
        SimHost host = byName.get(name);
        if (host == null) {
            if (name.isBlank() || hosts.size() == MAX_HOSTS) {
                throw new IllegalArgumentException(
                        "a simulation has at most " + MAX_HOSTS + " hosts, each with a name");
            }
            host = new SimHost(name, FIRST_ADDRESS + hosts.size());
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
    SimHost hostAt(int ipv4) {
        int index = ipv4 - FIRST_ADDRESS;
        return index >= 0 && index < hosts.size() ? hosts.get(index) : null;
    }

    /** When so many bytes arrive if they leave now, behind others that arrive at {@code previous}. */
    long arrival(SimAdapter from, SimAdapter to, long previous, int bytes) {
        long delay = minDelayNanos + scheduler.random.nextLong(maxDelayNanos - minDelayNanos + 1);
        if (from.hasRate() || to.hasRate()) {
            long passed = Math.max(from.send(scheduler.now(), bytes), to.receive(scheduler.now(), bytes));
            return Math.max(previous, passed + delay);
        }
        return Math.max(previous, scheduler.now() + delay) + bytes / BYTES_PER_NANOSECOND;
    }

    /** Runs an arrival now, or once the way is open. */
    void pass(SimLink from, SimHost to, SimAdapter toAdapter, Runnable arrival) {
        if (from.host.stalls + to.stalls == 0 && !isCut(from.host, to) && !from.adapter.down && !toAdapter.down) {
            arrival.run();
        } else {
            delayed.add(() -> pass(from, to, toAdapter, arrival));
        }
    }

    private boolean isCut(SimHost from, SimHost to) {
        for (Set<String> side : partitions) {
            if (side.contains(from.name) != side.contains(to.name)) {
                return true;
            }
        }
        return false;
    }

    private void retryDelayed() {
        List<Runnable> waiting = List.copyOf(delayed);
        delayed.clear();
        waiting.forEach(Runnable::run);
    }

    /** Checks a fault now, and returns what applies it. */
    Runnable prepare(Fault fault) {
        Runnable action = actionOf(fault);
        return () -> {
            scheduler.trace("fault", fault::toString);
            scheduler.noteProgress();
            action.run();
        };
    }

    private Runnable actionOf(Fault fault) {
        if (fault instanceof Fault.Reorder reorder) {
            return setting(reorder.host(), fault, device -> device.reorder.turn(reorder.on()));
        } else if (fault instanceof Fault.ReceiverNotReady rnr) {
            return setting(rnr.host(), fault, device -> device.injectRnr(rnr.probability()));
        } else if (fault instanceof Fault.RegistrationLimit limit) {
            return setting(limit.host(), fault, device -> device.domain.limitRegistrations(limit.registrations()));
        } else if (fault instanceof Fault.FullQueue full) {
            SimHost host = known(full.host());
            return () -> host.fullQueue = full.probability();
        } else if (fault instanceof Fault.Delay delay) {
            return () -> {
                minDelayNanos = delay.least().toNanos();
                maxDelayNanos = delay.most().toNanos();
            };
        } else if (fault instanceof Fault.Stall stall) {
            SimHost host = known(stall.host());
            return () -> stall(host, Simulation.nanos(stall.time()));
        } else if (fault instanceof Fault.Kill kill) {
            return known(kill.host())::kill;
        } else if (fault instanceof Fault.Restart restart) {
            return known(restart.host())::restart;
        } else if (fault instanceof Fault.AdapterRate rate) {
            SimAdapter adapter = known(rate.host()).adapter(rate.adapter());
            return () -> adapter.gigabits = rate.gigabitsPerSecond();
        } else if (fault instanceof Fault.AdapterDown down) {
            SimAdapter adapter = known(down.host()).adapter(down.adapter());
            return () -> adapter.down = true;
        } else if (fault instanceof Fault.AdapterUp up) {
            SimAdapter adapter = known(up.host()).adapter(up.adapter());
            return () -> {
                adapter.down = false;
                retryDelayed();
            };
        } else if (fault instanceof Fault.Partition partition) {
            partition.hosts().forEach(this::known);
            return () -> partitions.add(partition.hosts());
        }
        requireNonNull(fault, "fault");
        return () -> {
            partitions.clear();
            retryDelayed();
        };
    }

    private Runnable setting(String name, Fault fault, Consumer<Device> setting) {
        SimHost host = known(name);
        return () -> host.set(fault, setting);
    }

    private void stall(SimHost host, long nanos) {
        host.stalls++;
        later(nanos, () -> {
            host.stalls--;
            scheduler.noteProgress();
            retryDelayed();
        });
    }

    /** Schedules a step of a fault. */
    void later(long nanos, Runnable action) {
        scheduler.pendingFaults++;
        scheduler.at(scheduler.now() + nanos, () -> {
            scheduler.pendingFaults--;
            action.run();
        });
    }

    private SimHost known(String name) {
        SimHost host = byName.get(name);
        if (host == null) {
            throw new IllegalArgumentException("no domain was opened on a host named '" + name + "'; the hosts are "
                    + hosts.stream().limit(10).map(other -> other.name).toList());
        }
        return host;
    }
}
