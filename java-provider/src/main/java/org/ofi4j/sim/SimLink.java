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
import org.ofi4j.emulation.link.LinkHandler;

/** A device's place in a simulation. Its background work is an event, a seeded moment after there is any. */
final class SimLink implements Link {
    private static final int SLOWEST_BACKGROUND = 40_000;
    private static final int MOST_PORTS = 65_535;

    final Network network;
    final Host host;
    final String name;
    final Set<SimConnection> connections = new LinkedHashSet<>();
    private final Timeline timeline;
    private final LinkAddress address;
    private final Lock lock;
    private final ArrayDeque<SimConnection> withNews = new ArrayDeque<>();
    private final List<Party> sleepers = new ArrayList<>();
    private @Nullable LinkHandler handler;
    private Timeline.@Nullable Event background;
    private long wakes;

    SimLink(Network network, Host host) {
        this.network = network;
        this.host = host;
        timeline = network.timeline;
        if (host.dead || host.links.size() == MOST_PORTS) {
            throw new FabricException(
                    ErrorCode.ENODEV, host.name + (host.dead ? " was killed: restart it first" : " has no free port"));
        }
        do {
            host.lastPort = host.lastPort % MOST_PORTS + 1;
        } while (host.links.containsKey(host.lastPort));
        address = new LinkAddress(host.ipv4, host.lastPort);
        name = address.port() == 1 ? host.name : host.name + "#" + address.port();
        lock = new TurnLock(timeline);
        host.links.put(address.port(), this);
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
        return timeline.now();
    }

    @Override
    public long randomLong() {
        return timeline.random.nextLong();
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
            withNews.addLast(connection);
            requestWork(0);
        }
    }

    @Override
    public void poll() {
        timeline.tick();
        deliver();
    }

    private void deliver() {
        for (int left = withNews.size(); left > 0 && handler != null; left--) {
            SimConnection connection = withNews.removeFirst();
            connection.listed = false;
            if (connection.deliver(handler)) {
                list(connection);
            }
        }
    }

    @Override
    public void requestWork(long due) {
        long earliest = Math.max(due, timeline.now());
        if (handler != null
                && due != NEVER
                && (background == null || background.time() - SLOWEST_BACKGROUND > earliest)) {
            timeline.cancel(background);
            background = timeline.at(earliest + 1 + timeline.random.nextInt(SLOWEST_BACKGROUND), this::work);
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
            Party self = timeline.self();
            sleepers.add(self);
            try {
                timeline.await(deadline);
            } finally {
                sleepers.remove(self);
            }
        }
    }

    @Override
    public void wake() {
        wakes++;
        sleepers.forEach(timeline::wake);
    }

    @Override
    public void close() {
        host.links.remove(address.port(), this);
        List.copyOf(connections).forEach(SimConnection::close);
        timeline.cancel(background);
        handler = null;
        wake();
    }
}
