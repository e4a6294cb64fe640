package org.ofi4j.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.emulation.EmulatedDomain;
import org.ofi4j.emulation.EmulationSettings;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkAddress;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/** A link that claims to be on loopback, and has no socket and no thread. The test is the far end of all it does. */
final class PuppetLink implements Link, LinkFactory, Provider {
    final ArrayDeque<PuppetConnection> dialled = new ArrayDeque<>();

    private final List<PuppetConnection> connections = new ArrayList<>();
    private final Lock lock = new ReentrantLock();
    private final SplittableRandom random = new SplittableRandom(0);
    private final boolean shared;
    private LinkHandler handler;
    private long now = 1;

    /** With {@code shared}, its connections have a lane. */
    PuppetLink(boolean shared) {
        this.shared = shared;
    }

    Domain open(String target) {
        return Domain.open(this, target, new DomainOptions().unsafeAtomics(true));
    }

    PuppetConnection connect() {
        return add(false);
    }

    private PuppetConnection add(boolean byDevice) {
        PuppetConnection connection = new PuppetConnection(byDevice, shared);
        connections.add(connection);
        return connection;
    }

    /** Lets time pass, and plays the background worker. */
    void pass(long nanos) {
        lock.lock();
        try {
            now += nanos;
            poll();
            handler.work();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public Connection dial(LinkAddress remote) {
        assertThat(remote.isLoopback())
                .as("a device on loopback dials %s", remote)
                .isTrue();
        dialled.add(add(true));
        return dialled.getLast();
    }

    @Override
    public void poll() {
        List.copyOf(connections).forEach(connection -> connection.serve(handler));
        connections.removeIf(connection -> !connection.isOpen());
    }

    @Override
    public List<String> targets() {
        return List.of();
    }

    @Override
    public List<String> devices(Target target) {
        return List.of();
    }

    @Override
    public ProviderDomain open(Target target, DomainOptions options) {
        return new EmulatedDomain(this, EmulationSettings.of(target), options);
    }

    @Override
    public Link open(Lock ownLock) {
        return this;
    }

    @Override
    public LinkAddress address() {
        return new LinkAddress(LinkAddress.LOOPBACK, 1000);
    }

    @Override
    public String description() {
        return "puppet";
    }

    @Override
    public Lock lock() {
        return lock;
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public long randomLong() {
        return random.nextLong();
    }

    @Override
    public void start(LinkHandler linkHandler) {
        handler = linkHandler;
    }

    @Override
    public void requestWork(long due) {}

    @Override
    public void await(long deadline) {
        throw new UnsupportedOperationException("nothing could end a wait");
    }

    @Override
    public void wake() {}

    @Override
    public void close() {
        connections.forEach(PuppetConnection::close);
    }
}
