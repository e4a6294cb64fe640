package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.emulation.link.RingAccess;
import org.ofi4j.internal.Log;
import org.ofi4j.spi.EfaStatus;

/** One connection to another device: its hellos, and then its frames, which it hands to that device's session. */
final class FramedConnection implements Connection.Listener {
    /** The status of a hello that refuses, because the acceptor's own dial wins. */
    private static final int CROSSED = 10;

    /* The frames of a batch. The peer works on one batch while the next is made. */
    private static final int SHARED_BATCH_FRAMES = 8;
    private static final int SOCKET_BATCH_FRAMES = 64;

    final Connection connection;
    final long openedAtNanos;
    int claimedAt;
    /** How many frames wait for their batch to fill. */
    int heldFrames;

    private final Device device;
    private @Nullable DeviceSession session;
    /* They are the device's, and are kept only while they hold part of a frame, so that an idle peer costs little. */
    private @Nullable FrameReader reader;
    private @Nullable FrameWriter writer;
    private @Nullable RingAccess rings;
    private int reviewAtFrames;
    private boolean helloSent;
    private boolean established;
    private boolean full;
    private boolean open = true;

    /** A dialled connection has its session from the start, and an accepted one from its hello. */
    FramedConnection(Device device, Connection connection, @Nullable DeviceSession session) {
        this.device = device;
        this.connection = connection;
        this.session = session;
        openedAtNanos = device.link.nanoTime();
        connection.setListener(this);
    }

    FrameWriter writer() {
        if (writer == null) {
            writer = device.freeWriters.isEmpty() ? new FrameWriter() : device.freeWriters.removeLast();
        }
        return writer;
    }

    boolean hasUnwritten() {
        return writer != null;
    }

    /**
     * A buffer with room for a frame at {@link #claimedAt}, or null. That is the ring itself, unless the frame is to
     * be held or others go before it.
     */
    @Nullable
    ByteBuffer claim(int bytes, boolean hold) {
        if (!hold && writer == null && rings != null) {
            // A short send writes whole words.
            claimedAt = rings.out().claim(bytes + Long.BYTES);
            if (claimedAt != RingAccess.FULL) {
                return rings.out().buffer();
            }
        }
        if (bytes > FrameWriter.MAX_STAGED_BYTES) {
            return null;
        }
        FrameWriter out = writer();
        claimedAt = out.staged();
        return out.staging;
    }

    /** Sends the frame that was claimed last. */
    void commit(int bytes) {
        if (writer == null) {
            requireNonNull(rings).out().commit(bytes);
        } else {
            writer.addStaged(bytes);
            OutOfLine.call(FramedConnection::flush, this);
        }
    }

    /** Adds that frame to the batch instead, and returns whether it is time for {@link #reviewBatch}. */
    boolean hold(int bytes) {
        FrameWriter out = requireNonNull(writer);
        out.addStaged(bytes);
        return ++heldFrames >= reviewAtFrames || !out.hasRoom();
    }

    /** Writes the batch if it is full, or may not wait. */
    void reviewBatch(boolean mayWait) {
        reviewAtFrames = rings == null ? SOCKET_BATCH_FRAMES : SHARED_BATCH_FRAMES;
        if (!mayWait || heldFrames >= reviewAtFrames || !writer().hasRoom()) {
            flush();
        }
    }

    /** Whether it is established, and its last write took all that it was given. */
    boolean takesFrames() {
        return established && !full;
    }

    /** Writes what it can, and returns whether that was all. */
    boolean flush() {
        heldFrames = 0;
        reviewAtFrames = 0;
        if (writer != null && writer.flush(connection, rings)) {
            device.freeWriters.addLast(writer);
            writer = null;
        }
        full = writer != null;
        return !full;
    }

    /** Its reader, if a frame may be arriving. */
    @Nullable
    FrameReader reader() {
        return reader;
    }

    boolean isEstablished() {
        return established;
    }

    void establish() {
        established = true;
        rings = connection.rings();
    }

    /** Its bytes in shared memory, once the hellos are done. */
    @Nullable
    RingAccess rings() {
        return rings;
    }

    boolean isOpen() {
        return open;
    }

    @Override
    public void onConnected() {
        DeviceSession to = requireNonNull(session);
        sendHello(device.gid, to.gid, EfaStatus.OK, to.responder.executed());
    }

    private void sendHello(Gid from, Gid to, int status, long executed) {
        FrameWriter out = writer();
        FrameHeader frame = out.frame.reset(FrameHeader.HELLO, 0, executed);
        frame.status = status;
        frame.length = 2 * Gid.BYTES;
        out.begin();
        out.add(from);
        out.add(to);
        flush();
        helloSent = true;
    }

    @Override
    public void onReadable() {
        OutOfLine.call(FramedConnection::read, this);
    }

    private void read() {
        FrameReader used = reader != null ? reader : device.reader;
        try {
            used.read(this);
            if (established && open) {
                requireNonNull(session).onRead();
            }
        } catch (BadFrameException e) {
            Log.EMULATION.warn("dropping a connection, because " + e.getMessage());
            close();
            if (session != null) {
                session.giveUp(EfaStatus.BAD_STATUS);
            }
        } finally {
            keepIfNeeded(used);
        }
    }

    private void keepIfNeeded(FrameReader used) {
        if (reader == null && !used.isBetweenFrames()) {
            reader = used;
            device.reader = device.freeReaders.isEmpty() ? new FrameReader() : device.freeReaders.removeLast();
        } else if (reader != null && used.isBetweenFrames()) {
            device.freeReaders.addLast(used);
            reader = null;
        }
    }

    @Override
    public void onWritable() {
        if (flush() && established) {
            device.sessions.activate(requireNonNull(session));
        }
    }

    @Override
    public void onLost(DisconnectReason reason, String detail) {
        close();
        if (session != null) {
            session.onLost(reason, detail, established);
        }
    }

    /** Executes the sends without remote data that lie whole at the start of some bytes, and returns their size. */
    int takeSends(ByteBuffer bytes, int at, int readable) throws BadFrameException {
        return established ? requireNonNull(session).responder.takeSends(bytes, at, at + readable) : 0;
    }

    /** A header has arrived. The payload of a write or of read data is dropped unless it is given a target now. */
    void onHeader(FrameHeader frame, FrameReader from) throws BadFrameException {
        if (established == (frame.type == FrameHeader.HELLO)) {
            throw new BadFrameException("a hello must be the first frame, and only that");
        }
        if (established) {
            requireNonNull(session).onHeader(frame, from);
        }
    }

    /** The frame is whole. The payload of a send or a hello starts at {@code at}. */
    void onWhole(FrameHeader frame, ByteBuffer payload, int at) throws BadFrameException {
        if (established) {
            requireNonNull(session).onWhole(frame, payload, at);
            return;
        }
        Gid from = Gid.read(payload, at);
        Gid to = Gid.read(payload, at + Gid.BYTES);
        if (from == null || to == null || from.equals(device.gid)) {
            throw new BadFrameException("a hello names an impossible device");
        }
        if (session == null) {
            answerHello(from, to, frame.ack);
        } else if (frame.status == CROSSED) {
            onLost(DisconnectReason.BROKEN, "the peer's own connection wins");
        } else if (frame.status != EfaStatus.OK || !from.equals(session.gid)) {
            session.giveUp(EfaStatus.BAD_DESTINATION);
        } else {
            session.adopt(this, frame.ack);
        }
    }

    private void answerHello(Gid from, Gid to, long peerExecuted) {
        if (!to.equals(device.gid) || device.isStopped()) {
            sendHello(to, from, EfaStatus.BAD_DESTINATION, 0);
            close();
            return;
        }
        DeviceSession known = device.sessions.find(from);
        FramedConnection own = known == null ? null : known.framed();
        if (known == null || (own != null && own.helloSent && !own.established && to.compareTo(from) < 0)) {
            sendHello(to, from, CROSSED, 0);
            close();
            return;
        }
        session = known;
        sendHello(to, from, EfaStatus.OK, known.responder.executed());
        known.adopt(this, peerExecuted);
    }

    void close() {
        open = false;
        rings = null;
        connection.close();
    }
}
