package org.ofi4j.sim;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkAddress;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.emulation.link.LinkHandler;

/** A device's place in a simulation. Its background work is an event, a seeded moment after there is any. */
final class SimLink implements Link, LinkFactory {
    private static final int MAX_BACKGROUND_DELAY_NANOS = 40_000;
    private static final int MAX_PORTS = 65_535;

    final SimNetwork network;
    final SimHost host;
    final SimAdapter adapter;
    final String name;
    final Set<SimConnection> connections = new LinkedHashSet<>();
    private final SimScheduler scheduler;
    private final LinkAddress address;
    private final Lock lock;
    private final ArrayDeque<SimConnection> withEvents = new ArrayDeque<>();
    private final List<SimThread> sleepers = new ArrayList<>();
    private @Nullable LinkHandler handler;
    private SimScheduler.@Nullable Event background;
    private long wakes;

    SimLink(SimNetwork network, SimHost host, SimAdapter adapter) {
        this.adapter = adapter;
        this.network = network;
        this.host = host;
        scheduler = network.scheduler;
        if (host.dead || host.links.size() == MAX_PORTS) {
            throw new FabricException(
                    ErrorCode.ENODEV, host.name + (host.dead ? " was killed: restart it first" : " has no free port"));
        }
        do {
            host.lastPort = host.lastPort % MAX_PORTS + 1;
        } while (host.links.containsKey(host.lastPort));
        address = new LinkAddress(host.ipv4, host.lastPort);
        name = address.port() == 1 ? host.name : host.name + "#" + address.port();
        lock = new SimLock(scheduler);
        host.links.put(address.port(), this);
        adapter.domains++;
    }

    @Override
    public Link open(Lock ownLock) {
        return this;
    }

    @Override
    public LinkAddress address() {
        return address;
    }

    @Override
    public String description() {
        return "a simulated network, on " + host.name;
    }

    @Override
    public Lock lock() {
        return lock;
    }

    @Override
    public long nanoTime() {
        return scheduler.now();
    }

    @Override
    public long randomLong() {
        return scheduler.random.nextLong();
    }

    @Override
    public void start(LinkHandler linkHandler) {
        handler = linkHandler;
    }

    @Override
    public Connection dial(LinkAddress remote) {
        SimConnection connection = SimConnection.dial(this, remote);
        connections.add(connection);
        return connection;
    }

    void list(SimConnection connection) {
        if (!connection.listed) {
            connection.listed = true;
            withEvents.addLast(connection);
            requestWork(0);
        }
    }

    @Override
    public void poll() {
        scheduler.tick();
        deliver();
    }

    private void deliver() {
        for (int left = withEvents.size(); left > 0 && handler != null; left--) {
            SimConnection connection = withEvents.removeFirst();
            connection.listed = false;
            if (connection.deliver(handler)) {
                list(connection);
            }
        }
    }

    @Override
    public void requestWork(long dueNanos) {
        long earliest = Math.max(dueNanos, scheduler.now());
        if (handler != null
                && dueNanos != NEVER
                && (background == null || background.time() - MAX_BACKGROUND_DELAY_NANOS > earliest)) {
            scheduler.cancel(background);
            background = scheduler.at(earliest + 1 + scheduler.random.nextInt(MAX_BACKGROUND_DELAY_NANOS), this::work);
        }
    }

    private void work() {
        background = null;
        deliver();
        requestWork(requireNonNull(handler).work());
    }

    @Override
    public void await(long deadline) throws InterruptedException {
        long seen = wakes;
        requestWork(requireNonNull(handler).work());
        if (wakes == seen) {
            SimThread self = scheduler.self();
            sleepers.add(self);
            try {
                scheduler.await(deadline);
            } finally {
                sleepers.remove(self);
            }
        }
    }

    @Override
    public void wake() {
        wakes++;
        sleepers.forEach(scheduler::wake);
    }

    @Override
    public void close() {
        host.links.remove(address.port(), this);
        adapter.domains--;
        List.copyOf(connections).forEach(SimConnection::close);
        scheduler.cancel(background);
        handler = null;
        wake();
    }
}
