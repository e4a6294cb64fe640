package org.ofi4j.internal.core;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.QueueLock;

/** A queue or a counter: what a program polls or awaits, and so drives the endpoints that are bound to it. */
abstract class Pollable {
    public final DomainCore domain;
    /** It also guards the endpoints that are bound to this, and their other queues and counters. */
    public final Lock lock;

    final List<EndpointCore> endpoints = new ArrayList<>();
    volatile boolean closed;

    private boolean housekeepingDue;

    Pollable(DomainCore domain, @Nullable QueueLock ownLock) {
        this.domain = domain;
        lock = ownLock != null ? ownLock : domain.lock;
    }

    /** What an error message calls it. */
    abstract String noun();

    /** Makes the waits that are under way return. */
    abstract void wake();

    /** Closes the provider's object, under this lock and the domain's. */
    abstract void release();

    @SuppressWarnings("ReferenceEquality")
    final void joinLocks(Pollable other) {
        if (lock != other.lock) {
            ((QueueLock) lock).join((QueueLock) other.lock);
        }
    }

    /** Makes the next poll, or a wait that is under way, do the housekeeping that the {@link Watchdog} asks for. */
    final void requestHousekeeping() {
        housekeepingDue = true;
        wake();
    }

    /** The same from within a poll, where the provider cannot be called. */
    final void requestHousekeepingFromPoll() {
        housekeepingDue = true;
    }

    final void doHousekeepingIfDue() {
        if (housekeepingDue) {
            housekeepingDue = false;
            for (int i = 0; i < endpoints.size(); i++) {
                endpoints.get(i).doHousekeeping(this);
            }
        }
    }

    /** Begins a poll or a wait. */
    final void beginCall() {
        requireOpen();
        for (int i = 0; domain.timing.simulated && i < endpoints.size(); i++) {
            endpoints.get(i).watchdog.noteCall();
        }
    }

    final void requireOpen() {
        if (closed) {
            throw Checks.closed(noun());
        }
    }

    /** Closes it and ends all waits on it, unless an endpoint uses it. It may be repeated. */
    public final void close() {
        Locks.run(lock, () -> {
            if (!endpoints.isEmpty()) {
                throw new FabricException(
                        ErrorCode.EBUSY, "an open endpoint uses this " + noun() + ": close that first");
            }
            if (!closed) {
                closed = true;
                Locks.run(domain.lock, this::release);
            }
        });
    }
}
