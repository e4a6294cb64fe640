package org.ofi4j.emulation.rdm;

import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Route;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.internal.NodeList;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Entry;

/** What an endpoint knows of another, whether the program inserted its address or it just sent something. */
final class RdmPeer {
    /* The bits of a handshake. */
    static final long READS = 1;
    static final long RECEIPTS = 1 << 1;
    static final long WANTS_CONNECTION = 1 << 3;
    static final long WRITES = 1 << 5;
    static final long UNSOLICITED = 1 << 8;
    static final long PEER_ERRORS = 1 << 9;

    final Route route;
    /** Packets that met RNR, to be sent again when the back-off ends. */
    final List<WorkRequest> refused = new ArrayList<>();
    /** Notices that a break kept from it, to be sent again when it shows that it is back. */
    final List<WorkRequest> undelivered = new ArrayList<>();
    /** Answers that may have been lost, to be sent again if its handshake shows that a second is harmless. */
    final List<WorkRequest> maybeLostAnswers = new ArrayList<>();
    /** Errors to report, if its handshake shows that it understands them. */
    final List<PacketSender.PeerError> unsentErrors = new ArrayList<>();
    /** Packets that overtook an earlier message, by message id, each the first of a list. */
    final Int2ObjectHashMap<WorkRequest> early = new Int2ObjectHashMap<>();
    /** Messages that have had their turn and still lack bytes, by message id. */
    final Int2ObjectHashMap<RxOperation> arriving = new Int2ObjectHashMap<>();

    final NodeList.Node<RdmPeer> inMonitor = new NodeList.Node<>(this);

    int index = Entry.UNKNOWN_SOURCE;
    /** Its handshake's bits, or this endpoint's own if peers are homogeneous; 0 while they are unknown. */
    long features;

    boolean handshakeReceived;
    boolean handshakeSent;
    boolean handshakeAsked;

    /** The status with which the device last gave up on it, or 0. */
    int handshakeFailure;

    /** The message ids that it still lacks, if any were lost. */
    @Nullable
    LostMessageIds lostIds;

    /** The break that is being dealt with has ended a message of several packets, of which it may have some. */
    boolean lostPartOfMessage;

    /** It has asked for no more sends until it says so. */
    boolean paused;

    /** It has answered or sent something since {@link PeerMonitor} last looked. */
    boolean heard;

    /** How many operations have had to wait for it, and have not ended. */
    int waitingOperations;

    /** What {@link AdmissionControl} counts for its unexpected and early packets. */
    long keptBytes;

    /** The program has never inserted its address. */
    boolean unknownSender;

    /** A probe has shown that its endpoint or its device has ended. */
    boolean gone;

    boolean probing;
    boolean everProbed;

    /** How many operations name it, its unexpected messages among them. */
    int operations;

    /** How often what it is owed goes again, unasked, before the next contact. */
    int unaskedRetries;

    int nextId;
    /** The id after the last that {@link AdmissionControl} let pass in order. */
    int admittedUpTo;

    int expectedId;
    long backOffNanos;
    long backOffUntilNanos;

    RdmPeer(Route route, long features) {
        this.route = route;
        this.features = features;
    }

    /** Whether the device ends work in this way when it gives up on a peer that may still be there. */
    static boolean isBreak(int status) {
        return status == EfaStatus.UNRESPONSIVE || status == EfaStatus.UNREACHABLE || status == EfaStatus.BAD_STATUS;
    }

    boolean has(long feature) {
        return (features & feature) != 0;
    }

    /** Whether something here cannot go on without a packet from it. */
    boolean isAwaited() {
        return waitingOperations > 0 || paused || (handshakeAsked && !handshakeReceived);
    }

    /** The status that a program sees for the device's. */
    int reported(int status) {
        if (status != EfaStatus.UNRESPONSIVE) {
            return status;
        }
        return handshakeReceived ? EfaStatus.ESTABLISHED_UNRESPONSIVE : EfaStatus.UNESTABLISHED_UNRESPONSIVE;
    }

    /** Whether a packet may have passed in either direction. */
    boolean hasHadPackets() {
        return handshakeSent || handshakeAsked || nextId != 0;
    }

    boolean isKnown() {
        return handshakeReceived || features != 0;
    }
}
