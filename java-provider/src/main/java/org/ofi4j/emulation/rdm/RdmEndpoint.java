package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.device.Route;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.EmulatedEndpoint;
import org.ofi4j.emulation.fabric.EndpointBindings;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint of {@code efa}: it chooses how each operation travels, and routes what the device gives back. */
public final class RdmEndpoint extends EmulatedEndpoint {
    /** What fits in a packet behind the largest header, as libfabric reckons it. */
    public static final int MAX_INJECT_BYTES = 8760;

    private static final int DEFAULT_RNR_RETRY = 3;

    final PacketSender sender;
    final PacketReceiver receiver;
    final RdmPeerTable peers;
    final PeerMonitor monitor;
    final RdmOperationTable operations = new RdmOperationTable(this);
    final ReceiveContext receives;
    final EagerProtocol eager = new EagerProtocol(this);
    /** This endpoint's handshake bits. */
    final long features;

    final int receiveDepth;
    final AdmissionControl admission = new AdmissionControl(this);

    private final boolean homogeneousPeers;
    private final boolean resourceManagement;
    /** Whether libfabric may be sent what it would emulate. A stale key in that crashes it. */
    private final boolean allowsUnsafeEmulation;

    private @Nullable RdmPeer[] byIndex = {};
    private final HandshakeWaitList beforeHandshake;
    /** The peers whose work has failed in this progress because they are gone, and how. */
    private final Map<RdmPeer, Integer> lost = new LinkedHashMap<>();

    private final ReceiveCredits credits;

    private boolean regionClosed;

    /** Opens it. It takes no packet before its first progress. */
    public RdmEndpoint(
            EndpointBindings bindings,
            EndpointSettings settings,
            boolean resourceManagement,
            boolean allowsUnsafeEmulation) {
        // As on the bridge, a write with data takes a packet buffer, so a target that does not poll holds writers back.
        super(bindings, settings, DEFAULT_RNR_RETRY, false);
        this.resourceManagement = resourceManagement;
        this.allowsUnsafeEmulation = allowsUnsafeEmulation;
        homogeneousPeers = settings.homogeneousPeers;
        receiveDepth = Math.min(settings.receiveDepth, Device.MAX_RECEIVE_DEPTH);
        features = RdmPeer.RECEIPTS
                | RdmPeer.WANTS_CONNECTION
                | RdmPeer.PEER_ERRORS
                | (device.generation.reads() ? RdmPeer.READS : 0)
                | (device.generation.writes() ? RdmPeer.WRITES : 0);
        sender = new PacketSender(this);
        receiver = new PacketReceiver(this);
        peers = new RdmPeerTable(this);
        monitor = new PeerMonitor(this);
        credits = new ReceiveCredits(queuePair, receiveDepth);
        beforeHandshake = new HandshakeWaitList(this);
        receives = new ReceiveContext(this, settings.multiReceiveMinimum);
    }

    @Override
    public int insert(byte[] address) {
        int index = super.insert(address);
        Route route = addresses.route(index);
        RdmPeer peer = peers.find(RawAddress.identity(route));
        if (peer == null) {
            peer = addPeer(queuePair.copy(route));
        }
        if (peer.unknownSender) {
            peer.unknownSender = false;
            admission.countUnknownSender(-1);
        }
        peer.index = index;
        if (index >= byIndex.length) {
            byIndex = Arrays.copyOf(byIndex, 2 * index + 1);
        }
        byIndex[index] = peer;
        return index;
    }

    /** The peer's state stays while it lives, because it goes on counting message ids. */
    @Override
    public void remove(int index) {
        requireNonNull(byIndex[index]).index = Entry.UNKNOWN_SOURCE;
        byIndex[index] = null;
        super.remove(index);
    }

    @Nullable
    RdmPeer knownPeer(int sourceDevice, int sourceQp, int qkey) {
        return peers.find(RawAddress.identity(sourceDevice, sourceQp, qkey));
    }

    @Nullable
    RdmPeer senderOf(WorkRequest packet, int qkey) {
        RdmPeer peer = knownPeer(packet.sourceDevice, packet.sourceQp, qkey);
        Route route = peer == null ? queuePair.routeBack(packet, qkey) : null;
        if (route != null) {
            peer = addPeer(route);
            peer.unknownSender = true;
            admission.countUnknownSender(1);
        }
        return peer;
    }

    private RdmPeer addPeer(Route route) {
        // Even a homogeneous peer may be libfabric 2.6, which a peer error would harm, so that bit needs a handshake.
        RdmPeer peer = new RdmPeer(route, homogeneousPeers ? features & ~RdmPeer.PEER_ERRORS : 0);
        route.owner = peer;
        peers.add(peer);
        return peer;
    }

    @Override
    public boolean post(Request request) {
        RdmPeer peer = request.peer == Request.ANY_PEER ? null : byIndex[request.peer];
        OperationKind kind = request.kind;
        boolean accepted = true;
        if (kind == OperationKind.RECEIVE || kind == OperationKind.PEEK || kind == OperationKind.DISCARD) {
            receives.post(request, peer);
        } else if (request.has(Request.PROBE)) {
            WorkRequest probe = device.pool.take(0).asProbe();
            probe.token = request.token;
            sender.send(requireNonNull(peer), probe);
        } else {
            accepted = transmit(request, requireNonNull(peer));
        }
        sender.ring();
        return accepted;
    }

    private boolean transmit(Request request, RdmPeer peer) {
        boolean rma = request.kind == OperationKind.WRITE || request.kind == OperationKind.READ;
        boolean send = request.kind == OperationKind.SEND;
        if (send) {
            NoticeTags.check(request);
        }
        if (queuePair.hasUntakenLoss()) {
            progress(); // Otherwise a message could succeed behind a lost id that is not known yet.
        }
        if (!peer.refused.isEmpty() || (send && peer.paused)) {
            return false;
        }
        if ((rma && !peer.isKnown()) || (!send && !peer.handshakeReceived && couldCrashLibfabric(request, peer))) {
            return awaitHandshake(request, peer);
        }
        if (!send || !eager.trySend(request, peer)) {
            start(request, peer);
            if (peer.lostIds != null) {
                peer.lostIds.advance();
            }
        }
        if (request.has(Request.MORE)) {
            sender.leaveOpen();
        }
        return true;
    }

    private boolean awaitHandshake(Request request, RdmPeer peer) {
        if (!request.has(Request.MORE)) {
            queuePair.ring();
        }
        // What cannot wait is refused until the handshake has come or the request for one has failed.
        boolean waits = !request.has(Request.INJECT) && request.kind != OperationKind.ATOMIC;
        if (!waits && peer.handshakeFailure != EfaStatus.OK) {
            bindings.transmitted(countedAs(request), request.token, peer.handshakeFailure);
            peer.handshakeFailure = EfaStatus.OK;
            return true;
        }
        sender.askForHandshake(peer);
        return waits && beforeHandshake.tryAdd(peer, request);
    }

    private static OperationKind countedAs(Request request) {
        if (request.kind != OperationKind.ATOMIC) {
            return request.kind;
        }
        return request.segments > 1 ? OperationKind.READ : OperationKind.WRITE;
    }

    /** Only libfabric lacks the peer error, by which a target refuses a key. */
    private boolean couldCrashLibfabric(Request access, RdmPeer peer) {
        long needed = access.kind == OperationKind.READ ? RdmPeer.READS : RdmPeer.WRITES;
        boolean emulated = access.kind == OperationKind.ATOMIC || (features & peer.features & needed) == 0;
        return emulated && !allowsUnsafeEmulation && !peer.has(RdmPeer.PEER_ERRORS);
    }

    private void start(Request request, RdmPeer peer) {
        long common = features & peer.features;
        boolean agreeOnUnsolicited = (peer.features & RdmPeer.UNSOLICITED) == 0;
        if (request.kind == OperationKind.SEND) {
            operations.tx().beginSend(request, peer);
        } else if (couldCrashLibfabric(request, peer)) {
            bindings.transmitted(countedAs(request), request.token, EfaStatus.FEATURE_MISMATCH);
        } else if (request.kind == OperationKind.ATOMIC) {
            operations.tx().beginAtomic(request, peer);
        } else if (request.kind == OperationKind.READ && (common & RdmPeer.READS) == 0) {
            operations.rx().beginRead(request, peer);
        } else if (request.kind == OperationKind.WRITE
                && ((common & RdmPeer.WRITES) == 0 || (request.has(Request.DATA) && !agreeOnUnsolicited))) {
            operations.tx().beginWrite(request, peer);
        } else {
            operations.deviceRma().begin(request, peer);
        }
    }

    void onHandshake(RdmPeer peer, long peersFeatures) {
        peer.features = peersFeatures;
        peer.handshakeReceived = true;
        if (peer.has(RdmPeer.PEER_ERRORS) && peer.operations > 0) {
            for (RdmOperation operation : operations.unfinishedWith(peer)) {
                if (operation instanceof TxOperation tx) {
                    tx.unpin();
                }
            }
        }
        sender.onHandshake(peer);
        monitor.update(peer);
        beforeHandshake.take(peer).forEach(request -> start(request, peer));
    }

    /** Refuses sends to a peer, or takes them again. */
    void pause(RdmPeer peer, boolean paused) {
        peer.paused = paused;
        monitor.update(peer);
    }

    @Override
    public void explain(ObjLongConsumer<WaitCause> causes) {
        bindings.explain(causes);
        WaitCauseReporter reporter = new WaitCauseReporter(this, causes);
        beforeHandshake.forEach((peer, request) -> reporter.beforeHandshake(request.token, peer));
    }

    @Override
    public void cancel(long token) {
        receives.cancel(token);
    }

    @Override
    public @Nullable WorkRequest takeReceive(int sourceDevice, int sourceQp, int length) {
        return credits.tryTake(sourceDevice, sourceQp)
                ? device.pool.take(length).addOwn(length)
                : null;
    }

    @Override
    public boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return credits.has(sourceDevice, sourceQp) && admission.admits(sourceDevice, sourceQp, bytes, at, length);
    }

    @Override
    public boolean tryReceiveInPlace(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return credits.anyLeft() && receiver.tryDeliver(sourceDevice, sourceQp, bytes, at, length);
    }

    @Override
    public void onSent(Route route, long token) {
        sender.onAccepted((RdmPeer) requireNonNull(route.owner));
        bindings.transmitted(OperationKind.SEND, token, EfaStatus.OK);
    }

    @Override
    public void onCompleted(WorkRequest work) {
        if (EagerProtocol.isOwn(work) && work.status == EfaStatus.OK) {
            onSent(((RdmPeer) requireNonNull(work.owner)).route, work.token);
            device.pool.give(work);
            return;
        }
        askForProgress(); // What follows from it is posted now, and rung there.
        switch (work.opcode) {
            case RECEIVE -> {
                receiver.onPacket(work);
                if (queuePair.completedCount() == 0) {
                    admission.onSettled();
                }
            }
            case WRITTEN -> {
                reportArrival(work);
                device.pool.give(work);
            }
            case PROBE -> {
                onProbed((RdmPeer) requireNonNull(work.owner), work.token, work.status);
                device.pool.give(work);
            }
            default -> onWorkDone(work);
        }
    }

    @Override
    protected void progress() {
        super.progress();
        receiver.endAbandoned();
        if (!lost.isEmpty()) {
            lost.forEach(this::giveUpOn);
            lost.clear();
        }
        if (regionClosed) {
            regionClosed = false;
            abortOnClosedRegions();
        }
        sender.fillLostIds();
        monitor.checkIfDue();
        peers.sweepIfWanted();
        credits.renew();
        admission.onSettled();
        sender.retryDue();
        sender.ring();
    }

    private void onProbed(RdmPeer peer, long token, int status) {
        if (token == Entry.NO_TOKEN) {
            peer.probing = false;
        } else {
            bindings.probed(token, peer.reported(status));
        }
        peer.gone = status == EfaStatus.BAD_DESTINATION || (RdmPeer.isBreak(status) && peer.route.isDeviceGone());
        if (status == EfaStatus.OK) {
            sender.onContact(peer);
        } else {
            lost.put(peer, status);
        }
    }

    private void onWorkDone(WorkRequest work) {
        if (EagerProtocol.isOwn(work)) {
            eager.onFailed(work);
        }
        RdmOperation operation = work.owner instanceof RdmOperation owner ? owner : null;
        RdmPeer peer = operation == null ? (RdmPeer) requireNonNull(work.owner) : operation.peer();
        int status = work.status;
        if (status == EfaStatus.RECEIVER_NOT_READY && retries(operation)) {
            if (!resourceManagement && peer.lostIds != null) {
                peer.lostIds.failHeld(status);
            }
            sender.backOff(peer, work);
            return;
        }
        if (status == EfaStatus.OK) {
            sender.onAccepted(peer);
        } else if (status == EfaStatus.BAD_DESTINATION || RdmPeer.isBreak(status)) {
            lost.put(peer, status);
        }
        finish(peer, work);
    }

    /** Whether a packet that has met RNR goes again, rather than failing its operation. */
    private boolean retries(@Nullable RdmOperation operation) {
        return resourceManagement
                || operation == null
                || operation.token == Entry.NO_TOKEN
                || (operation instanceof TxOperation tx && tx.mustFinish());
    }

    /** Takes over work that will not be tried again as it is. */
    private void finish(RdmPeer peer, WorkRequest work) {
        if (work.owner instanceof RdmOperation operation) {
            operation.onWorkDone(work);
        } else if (peer.lostIds != null && peer.lostIds.isFiller(work)) {
            peer.lostIds.onFillerDone(work.status);
        } else if (RdmPeer.isBreak(work.status) && !peer.gone) {
            sender.keepUndelivered(peer, work);
            return;
        }
        device.pool.give(work);
    }

    /** Ends what waits for a packet from a peer that the device has given up on. */
    private void giveUpOn(RdmPeer peer, int status) {
        peer.handshakeAsked = false;
        peer.handshakeFailure = status;
        pause(peer, false);
        for (WorkRequest packet : sender.takeRefused(peer)) {
            packet.status = status;
            finish(peer, packet);
        }
        if (peer.lostIds != null) {
            peer.lostIds.failHeld(status);
        }
        boolean gone = peer.gone || status == EfaStatus.BAD_DESTINATION;
        beforeHandshake.fail(peer, status);
        for (RdmOperation operation : operations.unfinishedWith(peer)) {
            if (operation.waitsForPeer()) {
                if (gone) {
                    operation.failQuietly(status);
                } else {
                    operation.onPeerSilent(status);
                }
            }
        }
        if (gone) {
            sender.forget(peer);
        } else if (peer.lostPartOfMessage && !peer.has(RdmPeer.PEER_ERRORS)) {
            sender.lostIdsOf(peer).addGivenUp();
        }
        peer.lostPartOfMessage = false;
        sender.onSilence(peer);
    }

    private void abortOnClosedRegions() {
        beforeHandshake.abortOnClosedRegions();
        for (RdmOperation operation : operations.withRegions()) {
            if (!operation.bytes.isLive()) {
                operation.advance();
            }
        }
    }

    @Override
    protected long progressDueNanos() {
        if (regionClosed || !credits.areAllLeft()) {
            return 0;
        }
        return Math.min(super.progressDueNanos(), Math.min(sender.nextRetryNanos(), monitor.nextCheckNanos()));
    }

    @Override
    public void onRegionClosed() {
        if (operations.anyWithRegions() || !beforeHandshake.isEmpty()) {
            regionClosed = true;
            askForProgress();
        }
    }

    @Override
    protected void releaseAll() {
        operations.all().forEach(RdmOperation::release);
        peers.close();
    }
}
