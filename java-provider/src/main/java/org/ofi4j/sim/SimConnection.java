package org.ofi4j.sim;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.LinkAddress;
import org.ofi4j.emulation.link.LinkHandler;

/** One end of a simulated connection. */
final class SimConnection extends Connection {
    /** The bytes that may be on their way or unread. */
    private static final int CAPACITY_BYTES = 512 * 1024;
    /** The same between adapters that have a rate, which this is enough to reach. */
    private static final int RATED_CAPACITY_BYTES = 4 << 20;
    /** A device with more connections sends each write whole, which keeps a large simulation quick. */
    private static final int MAX_SPLITTING_CONNECTIONS = 16;

    boolean listed;
    private final SimLink link;
    private final SimHost remote;
    private final SimAdapter remoteAdapter;
    /** What happens at the other end, in order, as each thing that this end has sent arrives. */
    private final ArrayDeque<Runnable> inFlight = new ArrayDeque<>(1);

    private final ArrayDeque<ByteBuffer> arrived = new ArrayDeque<>(1);
    private @Nullable SimConnection peer;
    private @Nullable Consumer<LinkHandler> pendingEvent;
    private @Nullable DisconnectReason reason;
    private long lastArrivalNanos;
    private int unread;
    private boolean wantsRoom;
    private boolean open = true;

    private SimConnection(SimLink link, SimHost remote, SimAdapter remoteAdapter) {
        this.remoteAdapter = remoteAdapter;
        this.link = link;
        this.remote = remote;
    }

    static SimConnection dial(SimLink from, LinkAddress to) {
        SimHost host = from.network.hostAt(to.ipv4());
        SimLink listener = host == null ? null : host.links.get(to.port());
        SimConnection near = new SimConnection(
                from, host == null ? from.host : host, listener == null ? new SimAdapter() : listener.adapter);
        near.send(0, () -> near.arriveAt(host == null ? null : host.links.get(to.port())));
        return near;
    }

    private void arriveAt(@Nullable SimLink listener) {
        if (listener == null) {
            end(remote.dead ? DisconnectReason.UNREACHABLE : DisconnectReason.REFUSED);
            return;
        }
        SimConnection far = new SimConnection(listener, link.host, link.adapter);
        far.peer = this;
        peer = far;
        listener.connections.add(far);
        far.tell(handler -> handler.onAccepted(far));
        far.send(0, () -> tell(handler -> listener().onConnected()));
    }

    private void send(int bytes, Runnable onArrival) {
        SimNetwork network = link.network;
        inFlight.addLast(onArrival);
        lastArrivalNanos = network.arrival(link.adapter, remoteAdapter, lastArrivalNanos, bytes);
        network.scheduler.at(
                lastArrivalNanos,
                () -> network.pass(
                        link,
                        remote,
                        remoteAdapter,
                        () -> inFlight.removeFirst().run()));
    }

    private int capacityBytes() {
        return link.adapter.hasRate() || remoteAdapter.hasRate() ? RATED_CAPACITY_BYTES : CAPACITY_BYTES;
    }

    private void tell(Consumer<LinkHandler> event) {
        pendingEvent = event;
        link.list(this);
    }

    private void end(DisconnectReason why) {
        reason = why;
        link.list(this);
    }

    /** Tells the handler what is new, and returns whether bytes are left to read. */
    boolean deliver(LinkHandler handler) {
        Consumer<LinkHandler> event = pendingEvent;
        pendingEvent = null;
        if (open && event != null) {
            event.accept(handler);
        }
        if (open && !arrived.isEmpty()) {
            listener().onReadable();
        }
        if (open && wantsRoom && unread < capacityBytes()) {
            wantsRoom = false;
            listener().onWritable();
        }
        if (open && reason != null && arrived.isEmpty()) {
            close();
            listener().onLost(reason, "the simulated connection ended");
        }
        return open && !arrived.isEmpty();
    }

    @Override
    public int read(ByteBuffer into, int offset, int length) {
        int count = 0;
        while (count < length && !arrived.isEmpty()) {
            ByteBuffer chunk = arrived.getFirst();
            int step = Math.min(length - count, chunk.remaining());
            into.put(offset + count, chunk, chunk.position(), step);
            count += step;
            if (!chunk.position(chunk.position() + step).hasRemaining()) {
                arrived.removeFirst();
            }
        }
        if (peer != null) {
            peer.unread -= count;
            if (peer.wantsRoom) {
                peer.link.list(peer);
            }
        }
        return count;
    }

    @Override
    public int write(GatherList pieces) {
        SimConnection far = peer;
        int count = open && far != null ? Math.min(pieces.bytes(), Math.max(0, capacityBytes() - unread)) : 0;
        wantsRoom |= count < pieces.bytes();
        if (far != null && count > 0) {
            ByteBuffer chunk = ByteBuffer.allocate(count);
            pieces.copyTo(chunk);
            unread += count;
            // Frames that arrived together would take effect together, and a program could not see one overtake
            // another.
            int cut = link.connections.size() > MAX_SPLITTING_CONNECTIONS
                    ? 0
                    : link.network.scheduler.random.nextInt(2 * count);
            if (cut > 0 && cut < count) {
                carry(chunk.slice(0, cut), far);
                carry(chunk.slice(cut, count - cut), far);
            } else {
                carry(chunk, far);
            }
        }
        return count;
    }

    private void carry(ByteBuffer chunk, SimConnection far) {
        int count = chunk.remaining();
        send(count, () -> {
            if (far.open) {
                far.link.network.scheduler.trace(far.link.name, () -> "gets " + count + " bytes from " + link.name);
                far.arrived.addLast(chunk);
                far.link.list(far);
            }
        });
    }

    @Override
    public void close() {
        if (open) {
            open = false;
            arrived.clear();
            link.connections.remove(this);
            send(0, () -> {
                if (peer != null) {
                    peer.end(DisconnectReason.BROKEN);
                }
            });
        }
    }
}
