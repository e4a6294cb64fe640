package org.ofi4j.emulation.link.net;

import io.netty.channel.IoEventLoop;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;

/**
 * Serves a link that has many connections, at a cost that follows their traffic and not their number.
 *
 * <p>A poll visits only the active connections. Each other one is parked, until the selector finds its socket ready or
 * its ring's writer sets its bit in the doorbell. In the same way, the device thread's turn visits only the
 * connections that have changed since it last had its loop watch them. The link's lock guards this class.
 */
final class ActiveConnections {
    /** How often a poll asks the selector, which is the most that bytes on a parked socket wait. */
    private static final long SELECT_PERIOD_NANOS = 5_000;
    /** For so long after the selector has found bytes on a parked socket, each poll asks it. */
    private static final long EAGER_NANOS = 100_000;

    /** How often polls look for deadlines, and for bytes whose bit in the doorbell some peer has cleared. */
    private static final long SWEEP_PERIOD_NANOS = 100_000_000;

    /** Among more than a few active connections, a ring is parked after so many looks in vain. */
    private static final int MAX_IDLE_VISITS = 32;

    /** A program that has polled for so long is likely to go on, so its peers need not wake the device thread. */
    private static final long STEADY_POLLING_NANOS = 1_000_000;

    private final NetworkLink link;
    private final List<SocketConnection> all;
    private final SocketSelector selector;
    private final ParkedRings parkedRings = new ParkedRings(this::activateRing);
    private final List<SocketConnection> active = new ArrayList<>();
    private final List<SocketConnection> changed = new ArrayList<>();
    /** The one connection without rings that stays active. Reading a second costs as much as asking the selector. */
    private @Nullable SocketConnection lastSelected;

    /** Whether the device thread has asked peers for wake-ups. */
    private boolean wakeUpsAsked = true;
    /** When polls cancel those, or {@link Link#NEVER} if there has been no poll since the device thread's turn. */
    private long cancelWakeUpsNanos = Link.NEVER;

    private long nextSelectNanos;
    private long eagerUntilNanos;
    private long nextSweepNanos;

    ActiveConnections(NetworkLink link, List<SocketConnection> all) {
        this.link = link;
        this.all = all;
        selector = new SocketSelector(link.settings.io());
        all.forEach(this::activate);
    }

    /** Has both the next poll and the device thread's next turn look at a connection and its socket. */
    void activate(SocketConnection connection) {
        connection.socketDue = true;
        activateRing(connection);
        markChanged(connection);
    }

    /** Has the next poll look at a connection's ring. */
    private void activateRing(SocketConnection connection) {
        connection.idleVisits = 0;
        if (!connection.active) {
            connection.active = true;
            active.add(connection);
        }
    }

    private void markChanged(SocketConnection connection) {
        if (!connection.changed) {
            connection.changed = true;
            changed.add(connection);
        }
    }

    void onClosing(SocketConnection connection) {
        parkedRings.forget(connection);
    }

    private boolean tryPark(SocketConnection connection) {
        markChanged(connection); // The doorbell does not wake the device thread.
        return connection.waitsOnlyForRing() ? parkedRings.tryPark(connection) : connection.prepareToSleep();
    }

    /** The selector has found a connection's socket ready. */
    void onSelected(SocketConnection connection) {
        if (!connection.active && !connection.isShared()) {
            eagerUntilNanos = link.recentNanoTime() + EAGER_NANOS;
        }
        if (!connection.isShared() && lastSelected != connection) {
            lastSelected = connection;
        }
        activate(connection);
    }

    void poll(LinkHandler to) {
        long now = link.recentNanoTime();
        if (now >= nextSelectNanos || now < eagerUntilNanos) {
            select(now);
        }
        parkedRings.poll();
        for (int i = 0; i < active.size(); ) {
            SocketConnection connection = active.get(i);
            if (visit(connection, to) && tryPark(connection)) {
                connection.active = false;
                removeAt(active, i);
            } else {
                i++;
            }
        }
    }

    private void cancelWakeUps(long now) {
        cancelWakeUpsNanos = Math.min(cancelWakeUpsNanos, now + STEADY_POLLING_NANOS);
        if (now >= cancelWakeUpsNanos) {
            wakeUpsAsked = false;
            for (int i = 0; i < all.size(); i++) {
                SocketConnection connection = all.get(i);
                if (connection.isShared()) {
                    markChanged(connection);
                    if (connection.active || !tryPark(connection)) {
                        activateRing(connection);
                        connection.incomingRing().cancelWakeUp();
                    }
                }
            }
        }
    }

    private void select(long now) {
        nextSelectNanos = now + SELECT_PERIOD_NANOS;
        selector.selectNow();
        if (wakeUpsAsked) {
            cancelWakeUps(now);
        }
        if (now >= nextSweepNanos) {
            nextSweepNanos = now + SWEEP_PERIOD_NANOS;
            for (int i = 0; i < all.size(); i++) {
                if (now >= all.get(i).deadline() || all.get(i).hasBytesInRing()) {
                    activate(all.get(i));
                }
            }
        }
    }

    /** Serves a connection, and returns whether it should be parked. */
    private boolean visit(SocketConnection connection, LinkHandler to) {
        if (connection.isShared() && !connection.socketDue) {
            connection.idleVisits++;
            connection.serve(to, false);
            return !link.isActive(connection)
                    || (connection.idleVisits > MAX_IDLE_VISITS && active.size() > NetworkLink.FEW_CONNECTIONS);
        }
        if (!connection.isShared() && !link.isDue(connection)) {
            return false;
        }
        // The read may take the byte that would have woken the device thread.
        activate(connection);
        connection.serve(to, true);
        connection.socketDue = false;
        connection.select(selector);
        return !connection.isShared() && (connection != lastSelected || !link.isActive(connection));
    }

    /** The first half of the device thread's turn. */
    void serveChanged(LinkHandler to, long now) {
        for (int i = 0; i < changed.size(); i++) {
            SocketConnection connection = changed.get(i);
            boolean ready = connection.takeReady(now);
            if (ready) {
                activate(connection);
            }
            connection.serve(to, ready);
        }
    }

    /** The second half. It returns when the next turn is due. */
    long watchChanged(IoEventLoop loop) {
        wakeUpsAsked = true;
        cancelWakeUpsNanos = Link.NEVER;
        long dueNanos = Link.NEVER;
        for (int i = changed.size() - 1; i >= 0; i--) {
            SocketConnection connection = changed.get(i);
            long itsDueNanos = connection.watch(loop) ? connection.deadline() : 0;
            dueNanos = Math.min(dueNanos, itsDueNanos);
            if (itsDueNanos == Link.NEVER) {
                connection.changed = false;
                removeAt(changed, i);
            }
        }
        return dueNanos;
    }

    void dropClosed() {
        active.removeIf(SocketConnection::isClosed);
        changed.removeIf(SocketConnection::isClosed);
        // The JDK frees a closed socket's descriptor only in the next selection.
        selector.selectNow();
    }

    /** Leaves the connections to a link that visits them all. */
    void close() {
        for (SocketConnection connection : all) {
            connection.active = false;
            connection.changed = false;
            parkedRings.forget(connection);
            connection.deselect();
        }
        selector.close();
        parkedRings.close();
    }

    private static void removeAt(List<SocketConnection> list, int index) {
        SocketConnection last = list.remove(list.size() - 1);
        if (index < list.size()) {
            list.set(index, last);
        }
    }
}
