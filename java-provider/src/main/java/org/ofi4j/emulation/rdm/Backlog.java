package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.link.Log;

/**
 * Bounds what peers can make an endpoint keep. At a bound, a packet that would add to it meets RNR, so its sender keeps
 * it and retries. Every other packet passes, because it may be the very one that the program waits for.
 *
 * <p>Packets are counted when the protocol takes them, so a bound may be passed by the receive depth.
 */
final class Backlog {
    private static final long MOST_UNEXPECTED_BYTES = 64 << 20;
    private static final long MOST_EARLY_BYTES = 16 << 20;
    private static final int MOST_STRANGERS = 65_536;
    /** What the shortest packet counts as, because its objects take heap too. */
    private static final int LEAST_COST = 512;

    private final RdmEndpoint endpoint;
    private final Header header = new Header();
    private long unexpectedBytes;
    private long earlyBytes;
    private int strangers;
    private @Nullable ByteBuffer scratch;
    /** A message has passed because a receive waits for it. Until that is settled, no other may count on a receive. */
    private boolean matchPending;

    Backlog(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Counts a packet of a message that has no receive: 1 when it is kept, and -1 when it goes. */
    void countUnexpected(WorkRequest packet, int sign) {
        unexpectedBytes += sign * cost(packet);
    }

    /** The same for one that waits for an earlier message. */
    void countEarly(WorkRequest packet, int sign) {
        earlyBytes += sign * cost(packet);
    }

    /** The same for a sender whose address the program has never inserted. */
    void countStranger(int sign) {
        strangers += sign;
        if (sign > 0 && strangers == MOST_STRANGERS) {
            Log.write(
                    System.Logger.Level.WARNING,
                    "an endpoint has heard from " + MOST_STRANGERS + " senders that peer() was never called for;"
                            + " further ones have to wait");
        }
    }

    private static long cost(WorkRequest packet) {
        return Math.max(packet.buffer.capacity(), LEAST_COST);
    }

    /** The protocol has taken all packets that had passed. */
    void onSettled() {
        matchPending = false;
    }

    /** Whether an arriving packet may pass. If so, the caller has to take it. */
    boolean admits(int device, int queuePair, ByteBuffer bytes, int at, int length) {
        if (unexpectedBytes < MOST_UNEXPECTED_BYTES
                && earlyBytes < MOST_EARLY_BYTES
                && strangers < MOST_STRANGERS
                && endpoint.bindings.receiveRoom() > 0) {
            return true;
        }
        if (scratch == null) {
            scratch = ByteBuffer.allocate(Device.LARGEST_MESSAGE).order(ByteOrder.LITTLE_ENDIAN);
        }
        // The inbox drops what is malformed.
        return !header.decode(scratch.put(0, bytes, at, length), length)
                || admits(endpoint.knownPeer(device, queuePair, header.getInt(Field.CONNECTION)));
    }

    private boolean admits(@Nullable RdmPeer from) {
        if (from == null && strangers >= MOST_STRANGERS) {
            endpoint.peers.onFull();
            return false;
        }
        if (!header.isInSequence()) {
            boolean reports = header.type.family == PacketType.Family.WRITE && header.hasData();
            return !reports || endpoint.bindings.receiveRoom() > 0;
        }
        int ahead = header.messageId() - (from == null ? 0 : from.expectedId);
        if (unexpectedBytes >= MOST_UNEXPECTED_BYTES) {
            return ahead <= 0 && hasPlace(from, ahead == 0);
        }
        return earlyBytes < MOST_EARLY_BYTES || (from == null ? ahead <= 0 : continuesRun(from, ahead));
    }

    /** Whether all earlier messages have passed. Otherwise one stuck peer would slow all to one message a poll. */
    private boolean continuesRun(RdmPeer from, int ahead) {
        int passed = from.admittedUpTo - from.expectedId;
        int run = passed > 0 && passed <= endpoint.receiveDepth ? passed : 0;
        if (ahead == run) {
            from.admittedUpTo = header.messageId() + 1;
        }
        return ahead <= run;
    }

    private boolean hasPlace(@Nullable RdmPeer from, boolean first) {
        boolean tagged = header.type.family == PacketType.Family.TAGGED;
        if (!tagged && header.type.family != PacketType.Family.MESSAGE) {
            return true;
        }
        if (!first) {
            Incoming message = from == null ? null : from.arriving.get(header.messageId());
            return message == null || message.isPlaced();
        }
        boolean matches =
                !matchPending && endpoint.receives.awaits(from, tagged, header.get(Field.TAG), header.totalLength());
        matchPending |= matches;
        return matches;
    }
}
