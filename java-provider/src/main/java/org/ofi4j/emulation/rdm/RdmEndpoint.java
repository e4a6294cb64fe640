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
import org.ofi4j.emulation.device.MemoryRegion;
import org.ofi4j.emulation.device.Route;
import org.ofi4j.emulation.device.WorkRequest;
import org.ofi4j.emulation.fabric.Bindings;
import org.ofi4j.emulation.fabric.FabricEndpoint;
import org.ofi4j.emulation.fabric.RawAddress;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint of {@code efa}: it chooses how each operation travels, and routes what the device gives back. */
public final class RdmEndpoint extends FabricEndpoint {
    /** What fits in a packet behind the largest header, as libfabric reckons it. */
    public static final int LARGEST_INJECT = 8760;

    private static final int DEFAULT_RNR_RETRY = 3;

    final Outbox outbox;
    final Inbox inbox;
    final Peers peers;
    final Watch watch;
    final Transfers transfers = new Transfers(this);
    final ReceiveContext receives;
    /** Sends to peers that could not be told of an abort when they were posted. */
    final Chain<Outgoing> unabortable = new Chain<>();
    /** This endpoint's handshake bits. */
    final long features;

    final int receiveDepth;
    final Backlog backlog = new Backlog(this);

    private final ShortMessages shortMessages = new ShortMessages(this);
    private final boolean homogeneousPeers;
    private final boolean resourceManagement;
    /** Whether libfabric may be sent what it would emulate. A stale key in that crashes it. */
    private final boolean risksLibfabric;

    private @Nullable RdmPeer[] byIndex = {};
    private final BeforeHandshake beforeHandshake;
    /** The peers whose work has failed in this progress because they are gone, and how. */
    private final Map<RdmPeer, Integer> lost = new LinkedHashMap<>();

    private final Credits credits;

    private boolean regionClosed;

    /** Opens it. It takes no packet before its first progress. */
    public RdmEndpoint(
            Device device,
            Bindings bindings,
            EndpointSettings settings,
            boolean resourceManagement,
            boolean risksLibfabric) {
        // As on the bridge, a write with data takes a packet buffer, so a target that does not poll holds writers back.
        super(device, bindings, settings, DEFAULT_RNR_RETRY, false);
        this.resourceManagement = resourceManagement;
        this.risksLibfabric = risksLibfabric;
        homogeneousPeers = settings.homogeneousPeers;
        receiveDepth = Math.min(settings.receiveDepth, Device.RECEIVE_QUEUE);
        features = RdmPeer.RECEIPTS
                | RdmPeer.WANTS_CONNECTION
                | RdmPeer.PEER_ERRORS
                | (device.generation().reads() ? RdmPeer.READS : 0)
                | (device.generation().writes() ? RdmPeer.WRITES : 0);
        outbox = new Outbox(this);
        inbox = new Inbox(this);
        peers = new Peers(this);
        watch = new Watch(this);
        credits = new Credits(queuePair, receiveDepth);
        beforeHandshake = new BeforeHandshake(bindings);
        receives = new ReceiveContext(this, settings.multiReceiveMinimum);
    }

    @Override
    public int insert(byte[] address) {
        int index = super.insert(address);
        Route route = addresses.route(index);
        RdmPeer peer = peers.find(RawAddress.identity(route));
        if (peer == null) {
            peer = meet(queuePair.copy(route));
        }
        if (peer.stranger) {
            peer.stranger = false;
            backlog.countStranger(-1);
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
            peer = meet(route);
            peer.stranger = true;
            backlog.countStranger(1);
        }
        return peer;
    }

    private RdmPeer meet(Route route) {
        // Even a homogeneous peer may be libfabric 2.6, which a peer error would harm, so that bit needs a handshake.
        RdmPeer peer = new RdmPeer(route, homogeneousPeers ? features & ~RdmPeer.PEER_ERRORS : 0);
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
            WorkRequest probe = device.pool().take(0).asProbe();
            probe.token = request.token;
            outbox.send(requireNonNull(peer), probe);
        } else {
            accepted = transmit(request, requireNonNull(peer));
        }
        outbox.ring();
        return accepted;
    }

    private boolean transmit(Request request, RdmPeer peer) {
        boolean rma = request.kind == OperationKind.WRITE || request.kind == OperationKind.READ;
        boolean send = request.kind == OperationKind.SEND;
        if (send) {
            Signals.check(request);
        }
        if (queuePair.hasUntakenLoss()) {
            progress(); // Otherwise a message could succeed behind a gap that is not known yet.
        }
        if (!peer.refused.isEmpty() || (send && peer.paused)) {
            return false;
        }
        if ((rma && !peer.isKnown()) || (!send && !peer.handshakeReceived && couldCrashLibfabric(request, peer))) {
            return awaitHandshake(request, peer);
        }
        if (!send || !shortMessages.trySend(request, peer)) {
            start(request, peer);
            if (peer.gap != null) {
                peer.gap.advance();
            }
        }
        if (request.has(Request.MORE)) {
            outbox.leaveOpen();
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
        outbox.askForHandshake(peer);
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
        return emulated && !risksLibfabric && !peer.has(RdmPeer.PEER_ERRORS);
    }

    private void start(Request request, RdmPeer peer) {
        long common = features & peer.features;
        boolean agreeOnUnsolicited = (peer.features & RdmPeer.UNSOLICITED) == 0;
        if (request.kind == OperationKind.SEND) {
            transfers.outgoing().beginSend(request, peer);
        } else if (couldCrashLibfabric(request, peer)) {
            bindings.transmitted(countedAs(request), request.token, EfaStatus.FEATURE_MISMATCH);
        } else if (request.kind == OperationKind.ATOMIC) {
            transfers.outgoing().beginAtomic(request, peer);
        } else if (request.kind == OperationKind.READ && (common & RdmPeer.READS) == 0) {
            transfers.incoming().beginRead(request, peer);
        } else if (request.kind == OperationKind.WRITE
                && ((common & RdmPeer.WRITES) == 0 || (request.has(Request.DATA) && !agreeOnUnsolicited))) {
            transfers.outgoing().beginWrite(request, peer);
        } else {
            transfers.onDevice().begin(request, peer);
        }
    }

    void onHandshake(RdmPeer peer, long peersFeatures) {
        peer.features = peersFeatures;
        peer.handshakeReceived = true;
        outbox.onHandshake(peer);
        watch.update(peer);
        beforeHandshake.take(peer).forEach(request -> start(request, peer));
    }

    /** Refuses sends to a peer, or takes them again. */
    void pause(RdmPeer peer, boolean paused) {
        peer.paused = paused;
        watch.update(peer);
    }

    @Override
    public void explain(ObjLongConsumer<WaitCause> causes) {
        bindings.explain(causes);
        Explanation explanation = new Explanation(this, causes);
        beforeHandshake.forEach((peer, request) -> explanation.beforeHandshake(request.token, peer));
    }

    @Override
    public void cancel(long token) {
        receives.cancel(token);
    }

    @Override
    protected @Nullable WorkRequest takeReceive(int sourceDevice, int sourceQp, int length) {
        return credits.tryTake(sourceDevice, sourceQp)
                ? device.pool().take(length).addOwn(length)
                : null;
    }

    @Override
    protected boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return credits.has(sourceDevice, sourceQp) && backlog.admits(sourceDevice, sourceQp, bytes, at, length);
    }

    @Override
    protected boolean tryTake(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return credits.anyLeft() && shortMessages.tryReceive(sourceDevice, sourceQp, bytes, at, length);
    }

    @Override
    protected boolean tryFinish(WorkRequest work) {
        return ShortMessages.isOwn(work) && shortMessages.tryFinish(work);
    }

    @Override
    protected void progress() {
        for (WorkRequest work = queuePair.nextCompleted(); work != null; work = queuePair.nextCompleted()) {
            if (work.opcode == WorkRequest.Opcode.RECEIVE) {
                inbox.onPacket(work);
            } else if (work.opcode == WorkRequest.Opcode.WRITTEN) {
                reportArrival(work);
                device.pool().give(work);
            } else if (work.opcode == WorkRequest.Opcode.PROBE) {
                onProbed((RdmPeer) requireNonNull(work.owner), work.token, work.status);
                device.pool().give(work);
            } else if (!tryFinish(work)) {
                onWorkDone(work);
            }
        }
        inbox.endAbandoned();
        if (!lost.isEmpty()) {
            lost.forEach(this::giveUpOn);
            lost.clear();
        }
        if (regionClosed) {
            regionClosed = false;
            abortOnClosedRegions();
        }
        outbox.fillGaps();
        watch.lookIfDue();
        peers.sweepIfWanted();
        credits.renew();
        backlog.onSettled();
        outbox.retryDue();
        outbox.ring();
    }

    private void onProbed(RdmPeer peer, long token, int status) {
        if (token == Entry.NO_TOKEN) {
            peer.probing = false;
        } else {
            bindings.probed(token, peer.reported(status));
        }
        peer.gone = status == EfaStatus.BAD_DESTINATION || (RdmPeer.isBreak(status) && peer.route.isDeviceGone());
        if (status == EfaStatus.OK) {
            outbox.onContact(peer);
        } else {
            lost.put(peer, status);
        }
    }

    private void onWorkDone(WorkRequest work) {
        if (ShortMessages.isOwn(work)) {
            shortMessages.handOver(work);
        }
        Transfer transfer = work.owner instanceof Transfer owner ? owner : null;
        RdmPeer peer = transfer == null ? (RdmPeer) requireNonNull(work.owner) : transfer.peer();
        int status = work.status;
        if (status == EfaStatus.RECEIVER_NOT_READY && retries(transfer)) {
            if (!resourceManagement && peer.gap != null) {
                peer.gap.failHeld(status);
            }
            outbox.backOff(peer, work);
            return;
        }
        if (status == EfaStatus.OK) {
            peer.backOff = 0;
            outbox.onContact(peer);
        } else if (status == EfaStatus.BAD_DESTINATION || RdmPeer.isBreak(status)) {
            lost.put(peer, status);
        }
        finish(peer, work);
    }

    /** Whether a packet that has met RNR goes again, rather than failing its transfer. */
    private boolean retries(@Nullable Transfer transfer) {
        return resourceManagement
                || transfer == null
                || transfer.token == Entry.NO_TOKEN
                || (transfer instanceof Outgoing outgoing && outgoing.mustFinish());
    }

    /** Takes over work that will not be tried again as it is. */
    private void finish(RdmPeer peer, WorkRequest work) {
        if (work.owner instanceof Transfer transfer) {
            transfer.onWorkDone(work);
        } else if (peer.gap != null && peer.gap.isFiller(work)) {
            peer.gap.onFillerDone(work.status);
        } else if (RdmPeer.isBreak(work.status) && !peer.gone) {
            outbox.keepUndelivered(peer, work);
            return;
        }
        device.pool().give(work);
    }

    /** Ends what waits for a packet from a peer that the device has given up on. */
    private void giveUpOn(RdmPeer peer, int status) {
        peer.handshakeAsked = false;
        peer.handshakeFailure = status;
        pause(peer, false);
        for (WorkRequest packet : outbox.takeRefused(peer)) {
            packet.status = status;
            finish(peer, packet);
        }
        if (peer.gap != null) {
            peer.gap.failHeld(status);
        }
        boolean gone = peer.gone || status == EfaStatus.BAD_DESTINATION;
        beforeHandshake.fail(peer, status);
        for (Transfer transfer : transfers.unfinishedWith(peer)) {
            if (transfer.waitsForPeer()) {
                if (gone) {
                    transfer.failQuietly(status);
                } else {
                    transfer.onPeerSilent(status);
                }
            }
        }
        if (gone) {
            outbox.forget(peer);
        } else if (peer.lostPartOfMessage && !peer.has(RdmPeer.PEER_ERRORS)) {
            outbox.gapOf(peer).addGivenUp();
        }
        peer.lostPartOfMessage = false;
        outbox.onSilence(peer);
    }

    private void abortOnClosedRegions() {
        beforeHandshake.abortOnClosedRegions();
        for (Transfer transfer : transfers.withRegions()) {
            if (!transfer.bytes.isLive()) {
                transfer.advance();
            }
        }
    }

    @Override
    protected long progressDue() {
        if (regionClosed || !credits.areAllLeft()) {
            return 0;
        }
        return Math.min(super.progressDue(), Math.min(outbox.nextRetry(), watch.nextLook()));
    }

    /** A peer that cannot be told of an abort would wait for the message's id for ever. */
    @Override
    protected boolean mustFinishWith(MemoryRegion region) {
        for (Chain.Node<Outgoing> node = unabortable.first(); node != null; node = node.next()) {
            if (node.item.bytes.uses(region) && !node.item.peer().has(RdmPeer.PEER_ERRORS)) {
                return true;
            }
        }
        return false;
    }

    @Override
    protected void onRegionClosed() {
        if (transfers.anyWithRegions() || !beforeHandshake.isEmpty()) {
            regionClosed = true;
            bindings.askForProgress();
        }
    }

    @Override
    public void close() {
        credits.close();
        super.close();
        for (Transfer transfer : transfers.all()) {
            if (transfer instanceof Incoming incoming) {
                incoming.dropKept();
            } else if (transfer instanceof Outgoing outgoing) {
                outgoing.revokeKeys();
            }
        }
        peers.close();
        device.pool().forgetOwners();
    }
}
