package org.ofi4j.emulation.link.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkAddress;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.emulation.link.LinkHandler;

/** A link of a {@link MemoryNetwork}, with faults to inject. */
public final class MemoryLink implements Link, LinkFactory {
    private final MemoryNetwork network;
    private final LinkAddress address;
    private final SplittableRandom random;
    private final Lock lock = new ReentrantLock();
    private final List<MemoryConnection> connections = new ArrayList<>();
    private LinkHandler handler;
    private long timer = NEVER;
    private long wakes;
    private int writeLimit = Integer.MAX_VALUE;
    private int readLimit = Integer.MAX_VALUE;
    private boolean frozen;
    private boolean closed;

    MemoryLink(MemoryNetwork network, LinkAddress address, SplittableRandom random) {
        this.network = network;
        this.address = address;
        this.random = random;
    }

    /** This link's open connections, oldest first. */
    public List<MemoryConnection> connections() {
        return connections.stream().filter(MemoryConnection::isOpen).toList();
    }

    /** Cuts all of this link's connections. */
    public void cut() {
        connections().forEach(MemoryConnection::cut);
    }

    /** While frozen, the handler hears nothing and does no work, like a stopped process. */
    public void freeze(boolean on) {
        frozen = on;
    }

    /** Makes each write by this link take at most so many bytes; 0 refuses all. */
    public void limitWrites(int bytes) {
        writeLimit = bytes;
    }

    /** Makes each read by this link give at most so many bytes. */
    public void limitReads(int bytes) {
        readLimit = bytes;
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
        return "memory";
    }

    @Override
    public Lock lock() {
        return lock;
    }

    @Override
    public long nanoTime() {
        return network.nanoTime();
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
    public Connection dial(LinkAddress remote) {
        network.noteActivity();
        return MemoryConnection.dial(network, this, network.find(remote));
    }

    @Override
    public void poll() {
        if (!isRunning()) {
            return;
        }
        for (MemoryConnection connection : List.copyOf(connections)) {
            if (connection.deliver(handler)) {
                network.noteActivity();
                wake();
            }
        }
        connections.removeIf(connection -> !connection.isOpen());
    }

    @Override
    public void requestWork(long due) {
        timer = Math.min(timer, due);
    }

    @Override
    public void await(long deadline) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long seen = wakes;
        while (!closed) {
            boolean busy = network.step();
            if (wakes != seen || nanoTime() >= deadline) {
                return;
            }
            if (!busy) {
                network.moveTowards(deadline);
            }
        }
    }

    @Override
    public void wake() {
        wakes++;
    }

    @Override
    public void close() {
        closed = true;
        connections.forEach(MemoryConnection::close);
        network.remove(this);
    }

    void runBackground() {
        if (!isRunning()) {
            return;
        }
        lock.lock();
        try {
            poll();
            if (timer <= nanoTime()) {
                wake();
            }
            timer = handler.work();
        } finally {
            lock.unlock();
        }
    }

    private boolean isRunning() {
        return handler != null && !frozen && !closed;
    }

    long timer() {
        return isRunning() ? timer : NEVER;
    }

    void add(MemoryConnection connection) {
        connections.add(connection);
    }

    int writeLimit() {
        return writeLimit;
    }

    int readLimit() {
        return readLimit;
    }
}
