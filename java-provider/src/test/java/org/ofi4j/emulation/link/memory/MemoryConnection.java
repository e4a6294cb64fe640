package org.ofi4j.emulation.link.memory;

import java.nio.ByteBuffer;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.GatherList;
import org.ofi4j.emulation.link.LinkHandler;

/** One end of a connection in memory, with faults to inject. */
public final class MemoryConnection extends Connection {
    private final MemoryNetwork network;
    private final MemoryLink link;
    private final boolean dialled;
    /** What this end has yet to read, from 0 to the position. */
    private final ByteBuffer inbound;

    private MemoryConnection peer;
    private DisconnectReason loss;
    private long written;
    private boolean announced;
    private boolean wantsRoom;
    private boolean stalled;
    private boolean open = true;

    private MemoryConnection(MemoryNetwork network, MemoryLink link, boolean dialled) {
        this.network = network;
        this.link = link;
        this.dialled = dialled;
        inbound = ByteBuffer.allocate(network.capacity());
        link.add(this);
    }

    static MemoryConnection dial(MemoryNetwork network, MemoryLink from, MemoryLink to) {
        MemoryConnection near = new MemoryConnection(network, from, true);
        if (to == null) {
            near.loss = DisconnectReason.REFUSED;
        } else {
            near.peer = new MemoryConnection(network, to, false);
            near.peer.peer = near;
        }
        return near;
    }

    /** The other end. */
    public MemoryConnection peer() {
        return peer;
    }

    /** Resets the connection: unread bytes vanish, and both ends are told of the loss. */
    public void cut() {
        reset();
        if (peer != null) {
            peer.reset();
        }
    }

    /** While stalled, bytes for this end stay on their way. */
    public void stall(boolean on) {
        stalled = on;
    }

    /** How many bytes this end has written. */
    public long bytesWritten() {
        return written;
    }

    public boolean isOpen() {
        return open;
    }

    @Override
    public int read(ByteBuffer into, int offset, int length) {
        requireDirect(into);
        if (!open || stalled) {
            return 0;
        }
        int count = Math.min(Math.min(length, link.readLimit()), inbound.position());
        into.put(offset, inbound, 0, count);
        inbound.flip().position(count).compact();
        return count;
    }

    @Override
    public int write(GatherList pieces) {
        int total = Math.min(pieces.bytes(), room());
        int left = total;
        for (int piece = 0; left > 0; piece++) {
            int count = Math.min(left, pieces.length(piece));
            peer.inbound.put(requireDirect(pieces.buffer(piece)).slice(pieces.offset(piece), count));
            left -= count;
            network.noteActivity();
        }
        written += total;
        wantsRoom |= announced && total < pieces.bytes();
        return total;
    }

    @Override
    public void close() {
        if (open && peer != null && peer.loss == null) {
            peer.loss = DisconnectReason.BROKEN;
            network.noteActivity();
        }
        open = false;
    }

    /** Tells the handler what is new, and returns whether anything was. */
    boolean deliver(LinkHandler handler) {
        boolean any = announce(handler);
        if (open && !stalled && inbound.position() > 0) {
            listener().onReadable();
            any = true;
        }
        if (wantsRoom && room() > 0) {
            wantsRoom = false;
            listener().onWritable();
            any = true;
        }
        if (open && !stalled && loss != null && inbound.position() == 0) {
            open = false;
            listener().onLost(loss, loss == DisconnectReason.REFUSED ? "nobody listens there" : "the connection ended");
            any = true;
        }
        return any;
    }

    private boolean announce(LinkHandler handler) {
        if (announced || !open || peer == null) {
            return false;
        }
        announced = true;
        if (dialled) {
            listener().onConnected();
        } else {
            handler.onAccepted(this);
        }
        return true;
    }

    private int room() {
        return open && announced && loss == null ? Math.min(link.writeLimit(), peer.inbound.remaining()) : 0;
    }

    private void reset() {
        inbound.clear();
        stalled = false;
        if (loss == null) {
            loss = DisconnectReason.BROKEN;
        }
    }

    private static ByteBuffer requireDirect(ByteBuffer buffer) {
        if (!buffer.isDirect()) {
            throw new IllegalArgumentException("a link takes direct buffers only");
        }
        return buffer;
    }
}
