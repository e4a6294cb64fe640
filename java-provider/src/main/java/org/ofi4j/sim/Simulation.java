package org.ofi4j.sim;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Scheduler;
import org.ofi4j.emulation.EmulationSettings;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/**
 * A network and a clock that one seed decides, with the Java provider's own device and protocol on them. The same seed
 * and the same calls give the same run, on any machine.
 *
 * <p>Polling and waiting advance the time, and nothing really sleeps. Domains that {@link Domain#open(String)} opens
 * with the same {@code sim:} string, apart from the keys for adapters, share one simulation until the last of them
 * closes; {@code domain.extension(Simulation.class)} gives it.
 *
 * <p>Threads: the one that made it, and those from {@link #spawn}. They run one at a time, in
 * seeded order, and the turn passes only within calls of ofi4j. So none may block in any other way, such as on
 * a lock or a latch that another thread holds. Any other thread gets an {@link IllegalStateException}.
 */
public final class Simulation implements Scheduler, AutoCloseable {
    private static final List<String> KEYS = Stream.concat(
                    Stream.of("seed", "reorder", "rdma", "profile", "guards", "timeout", "memlock"),
                    HostSettings.KEYS.stream())
            .toList();
    /** The time that a thread has to end, once a close has interrupted it. */
    private static final long GRACE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final long seed;
    private final SimNetwork network;
    private final SimScheduler scheduler;
    private final SimThread owner;
    private final List<Domain> domains = new ArrayList<>();
    private final List<SimFuture<?>> tasks = new ArrayList<>();
    private final Map<String, SimHost> hostsByKind = new HashMap<>();
    private final Runnable onEmpty;
    private int open;
    private boolean closed;

    /** A simulation with no host yet, whose first thread is the calling thread. */
    public Simulation(long seed) {
        this(seed, () -> {});
    }

    Simulation(long seed, Runnable onEmpty) {
        this.seed = seed;
        this.onEmpty = onEmpty;
        network = new SimNetwork(seed);
        scheduler = network.scheduler;
        owner = scheduler.self();
    }

    /** The seed that replays it. */
    public long seed() {
        return seed;
    }

    /** Opens a domain on a host, which is made if its name is new. The target is {@code sim:efa} or the like. */
    public Domain open(String host, String target) {
        return open(host, target, new DomainOptions());
    }

    /** Like {@link #open(String, String)}, with options. */
    public Domain open(String host, String target, DomainOptions options) {
        Domain domain = Domain.open(new SimProvider(this, requireNonNull(host, "host")), target, options);
        domains.add(domain);
        return domain;
    }

    /** Opens a provider's domain on a host, or on a new one. */
    ProviderDomain open(@Nullable String hostName, Target target, DomainOptions options) {
        requireOpen();
        EmulationSettings settings = settingsOf(target);
        if (target.number("seed", seed) != seed) {
            throw new IllegalArgumentException(target + " names another seed than its simulation's, " + seed);
        }
        HostSettings hardware = new HostSettings(target);
        String adapter = hardware.layout.chosen().name();
        SimHost host = hostName == null ? unnamedHost(target, adapter) : network.host(hostName);
        host.equip(hardware);
        SimDomain domain = new SimDomain(this, new SimLink(network, host, host.adapter(adapter)), settings, options);
        host.add(domain);
        open++;
        return domain;
    }

    /** Targets that name different adapters of the same kind of host go onto one host, as those of a group should. */
    private SimHost unnamedHost(Target target, String adapter) {
        if (target.value("device", "").isEmpty()) {
            return network.host(network.freshName());
        }
        return hostsByKind.compute(
                target.without(List.of("device")).toString(),
                (kind, last) -> last != null && !last.dead && last.adapter(adapter).domains == 0
                        ? last
                        : network.host(network.freshName()));
    }

    static EmulationSettings settingsOf(Target target) {
        if (!target.provider().equals("sim")) {
            throw new IllegalArgumentException("a simulation opens sim:efa and sim:efa-direct, not " + target.name());
        }
        target.allowKeys(KEYS);
        return EmulationSettings.of(target);
    }

    void onDomainClosed() {
        if (--open == 0) {
            onEmpty.run();
        }
    }

    /** The simulated time in nanoseconds, which starts near 0. */
    @Override
    public long nanoTime() {
        scheduler.self();
        return scheduler.now();
    }

    /** Lets simulated time pass, while the devices and the other threads go on. */
    @Override
    public void sleep(Duration time) throws InterruptedException {
        long deadline = nanoTime() + nanos(time);
        do {
            scheduler.describeWait(0, () -> "its sleep to end");
            scheduler.await(deadline);
        } while (scheduler.now() < deadline);
    }

    /** Starts a thread. It first runs when the caller polls, waits or posts. Waiting for its future lets time pass. */
    @Override
    public <T> Future<T> spawn(String name, Callable<T> task) {
        requireOpen();
        SimFuture<T> future = new SimFuture<>(scheduler, requireNonNull(name, "name"), requireNonNull(task, "task"));
        tasks.removeIf(old -> old.ended && old.unseenFailure == null);
        tasks.add(future);
        return future;
    }

    /** Applies a fault now. The hosts that it names must exist. */
    public void inject(Fault fault) {
        requireOpen();
        network.prepare(fault).run();
    }

    /** Applies a fault after some simulated time. */
    public void inject(Duration after, Fault fault) {
        requireOpen();
        network.later(nanos(after), network.prepare(fault));
    }

    /** From now on, gives each post, entry, arrival of bytes, fault and change of turn to a consumer, as one line. */
    public void trace(Consumer<String> lines) {
        requireOpen();
        scheduler.traceTo(requireNonNull(lines, "lines"));
    }

    /**
     * Interrupts the threads that still run, and closes the domains that {@link #open(String, String)} made. Only the
     * thread that made it may call this. It may be repeated.
     *
     * @throws IllegalStateException if a thread does not end, or has failed and nobody asked for its result
     */
    @Override
    public void close() {
        if (!scheduler.self().equals(owner)) {
            throw new IllegalStateException("only the thread that made a simulation may close it");
        }
        if (closed) {
            return;
        }
        closed = true;
        tasks.forEach(task -> task.cancel(true));
        List<String> stubborn = tasks.stream()
                .filter(task -> !awaitEnd(task))
                .map(task -> task.name)
                .toList();
        domains.forEach(Domain::close);
        for (SimFuture<?> task : tasks) {
            Throwable failure = task.unseenFailure;
            if (failure != null) {
                throw new IllegalStateException(task.name + " failed with seed " + seed + ": " + failure, failure);
            }
        }
        if (!stubborn.isEmpty()) {
            throw new IllegalStateException("these threads went on after an interrupt: " + stubborn);
        }
    }

    private static boolean awaitEnd(SimFuture<?> task) {
        try {
            return task.join(GRACE_NANOS, () -> task.ended);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return task.ended;
        }
    }

    private void requireOpen() {
        scheduler.self();
        if (closed) {
            throw new IllegalStateException("the simulation is closed");
        }
    }

    /** A time in nanoseconds: at least 0, and just short of endless. */
    static long nanos(Duration time) {
        Duration longest = Duration.ofNanos(SimScheduler.ENDLESS_NANOS - 1);
        return time.isNegative() ? 0 : (time.compareTo(longest) > 0 ? longest : time).toNanos();
    }
}
