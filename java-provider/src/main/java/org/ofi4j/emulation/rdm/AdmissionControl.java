package org.ofi4j.emulation.rdm;

import java.nio.ByteBuffer;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.WorkPool;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.internal.Log;

/**
 * Bounds what peers can make an endpoint keep. At a bound, a packet that would add to it meets RNR, so its sender keeps
 * it and retries. Every other packet passes, because it may be the very one that the program waits for.
 *
 * <p>A few peers can fill these bounds, so one that has little kept may still add to them, out of a reserve.
 */
final class AdmissionControl {
    private static final long MAX_UNEXPECTED_BYTES = 64 << 20;
    private static final long MAX_EARLY_BYTES = 16 << 20;
    /** The two bounds, and the reserve. */
    private static final long MAX_BYTES = MAX_UNEXPECTED_BYTES + MAX_EARLY_BYTES + (32 << 20);
    /** A peer may fill this part of what is free of that, so it takes hundreds of peers to use the reserve up. */
    private static final int SHARES = 128;

    private static final int MAX_UNKNOWN_SENDERS = 65_536;
    /** What the shortest packet counts as, because its objects take heap too. */
    private static final int MIN_COST_BYTES = 512;

    private final RdmEndpoint endpoint;
    private final PacketHeader header = new PacketHeader();
    private long unexpectedBytes;
    private long earlyBytes;
    /** The packets that have passed, and that the protocol has not taken yet. They may all turn out unexpected. */
    private long passedBytes;
    /** Those among them that passed near a bound, by sender. */
    private final Long2LongHashMap passedBySender = new Long2LongHashMap(0);

    private int unknownSenders;
    /** A message has passed because a receive waits for it. Until that is settled, no other may count on a receive. */
    private boolean matchPending;

    AdmissionControl(RdmEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Counts a packet of a message that has no receive: 1 when it is kept, and -1 when it goes. */
    void countUnexpected(RdmPeer from, WorkRequest packet, int sign) {
        unexpectedBytes += sign * cost(packet.length);
        from.keptBytes += sign * cost(packet.length);
    }

    /** The same for one that waits for an earlier message. */
    void countEarly(RdmPeer from, WorkRequest packet, int sign) {
        earlyBytes += sign * cost(packet.length);
        from.keptBytes += sign * cost(packet.length);
    }

    /** The same for a sender whose address the program has never inserted. */
    void countUnknownSender(int sign) {
        unknownSenders += sign;
        if (sign > 0 && unknownSenders == MAX_UNKNOWN_SENDERS) {
            Log.EMULATION.warn("an endpoint has heard from " + MAX_UNKNOWN_SENDERS
                    + " senders that peer() was never called for;" + " further ones have to wait");
        }
    }

    private static long cost(int packetBytes) {
        return Math.max(WorkPool.capacityFor(packetBytes), MIN_COST_BYTES);
    }

    /** The protocol has taken all packets that had passed. */
    void onSettled() {
        matchPending = false;
        passedBytes = 0;
        if (!passedBySender.isEmpty()) {
            passedBySender.clear();
        }
    }

    /** Whether an arriving packet may pass. If so, the caller has to take it. */
    boolean admits(int device, int queuePair, ByteBuffer bytes, int at, int length) {
        if (!isEarlyFull() && unknownSenders < MAX_UNKNOWN_SENDERS && endpoint.bindings.receiveRoom() > 0) {
            passedBytes += cost(length);
            return true;
        }
        // The packet receiver drops what is malformed.
        if (!header.decode(bytes, at, length)) {
            return true;
        }
        long sender = RawAddress.identity(device, queuePair, 0);
        long passed = passedBySender.get(sender);
        if (!admits(endpoint.knownPeer(device, queuePair, header.getInt(HeaderField.CONNECTION)), passed)) {
            return false;
        }
        if (header.isInSequence()) {
            passedBytes += cost(length);
            passedBySender.put(sender, passed + cost(length));
        }
        return true;
    }

    private boolean isUnexpectedFull() {
        return unexpectedBytes + passedBytes >= MAX_UNEXPECTED_BYTES;
    }

    /** Early packets may all turn unexpected at once, so they have to fit that bound too. */
    private boolean isEarlyFull() {
        return earlyBytes >= MAX_EARLY_BYTES || unexpectedBytes + passedBytes + earlyBytes >= MAX_UNEXPECTED_BYTES;
    }

    private boolean admits(@Nullable RdmPeer from, long itsPassedBytes) {
        if (from == null && unknownSenders >= MAX_UNKNOWN_SENDERS) {
            endpoint.peers.onFull();
            return false;
        }
        if (!header.isInSequence()) {
            boolean reports = header.type.family == PacketType.Family.WRITE && header.hasData();
            return !reports || endpoint.bindings.receiveRoom() > 0;
        }
        long shareBytes = (MAX_BYTES - unexpectedBytes - earlyBytes - passedBytes) / SHARES;
        if ((from == null ? 0 : from.keptBytes) + itsPassedBytes < shareBytes) {
            return true;
        }
        int ahead = header.messageId() - (from == null ? 0 : from.expectedId);
        if (isUnexpectedFull()) {
            return ahead <= 0 && hasPlace(from, ahead == 0);
        }
        return !isEarlyFull() || (from == null ? ahead <= 0 : continuesRun(from, ahead));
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
        if (tagged ? NoticeTags.isNotice(header) : header.type.family != PacketType.Family.MESSAGE) {
            return true;
        }
        if (!first) {
            RxOperation message = from == null ? null : from.arriving.get(header.messageId());
            return message == null || message.isPlaced();
        }
        boolean matches = !matchPending
                && endpoint.receives.awaits(from, tagged, header.get(HeaderField.TAG), header.totalLength());
        matchPending |= matches;
        return matches;
    }
}
