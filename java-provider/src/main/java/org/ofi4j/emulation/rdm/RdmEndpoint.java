package org.ofi4j.emulation.rdm;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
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
import org.ofi4j.emulation.fabric.Registration;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint of {@code efa}: it chooses how each operation travels, and routes what the device gives back. */
public final class RdmEndpoint extends FabricEndpoint {
    /** What fits in a packet behind the largest header, as libfabric reckons it. */
    public static final int LARGEST_INJECT = 8760;

    private static final int DEFAULT_RNR_RETRY = 3;
    /** Writes and reads that may wait for handshakes. */
    private static final int MOST_BEFORE_HANDSHAKE = 16;

    final Outbox outbox;
    final Inbox inbox;
    final Peers peers;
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
    private @Nullable RdmPeer[] byIndex = {};
    private final List<Request> beforeHandshake = new ArrayList<>();
    /** The peers whose work has failed in this progress because they are gone, and how. */
    private final Map<RdmPeer, Integer> lost = new LinkedHashMap<>();
    /** The packets that the device may still take. Their buffers come from the pool as they arrive. */
    private int credits;

    private boolean regionClosed;

    /** Opens it. It takes no packet before its first progress. */
    public RdmEndpoint(Device device, Bindings bindings, EndpointSettings settings, boolean resourceManagement) {
        // As on the bridge, a write with data takes a packet buffer, so a target that does not poll holds writers back.
        super(device, bindings, settings, DEFAULT_RNR_RETRY, false);
        this.resourceManagement = resourceManagement;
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
            accepted = requireNonNull(peer).refused.isEmpty() && transmit(request, peer);
        }
        outbox.ring();
        return accepted;
    }

    private boolean transmit(Request request, RdmPeer peer) {
        boolean rma = request.kind == OperationKind.WRITE || request.kind == OperationKind.READ;
        if (peer.lostMessage != EfaStatus.OK && !rma && (peer.isStuck() || Outbox.owesTooMuch(peer))) {
            failAtOnce(request, peer);
            return true;
        }
        if (rma && !peer.isKnown()) {
            return awaitHandshake(request, peer);
        }
        if (request.kind != OperationKind.SEND || !shortMessages.trySend(request, peer)) {
            start(request, peer);
        }
        if (request.has(Request.MORE)) {
            outbox.leaveOpen();
        }
        return true;
    }

    /** An empty packet goes in its place, so that the peer's return is noticed. */
    private void failAtOnce(Request request, RdmPeer peer) {
        OperationKind counted = request.kind == OperationKind.SEND
                ? OperationKind.SEND
                : request.segments > 1 ? OperationKind.READ : OperationKind.WRITE;
        bindings.transmitted(counted, request.token, peer.reported(peer.lostMessage));
        outbox.askForHandshake(peer);
    }

    private boolean awaitHandshake(Request request, RdmPeer peer) {
        if (!request.has(Request.MORE)) {
            queuePair.ring();
        }
        // An inject cannot wait, so it is refused until the handshake has come or the request for one has failed.
        if (request.has(Request.INJECT) && peer.handshakeFailure != EfaStatus.OK) {
            bindings.transmitted(request.kind, request.token, peer.handshakeFailure);
            peer.handshakeFailure = EfaStatus.OK;
            return true;
        }
        outbox.askForHandshake(peer);
        return !request.has(Request.INJECT)
                && beforeHandshake.size() < MOST_BEFORE_HANDSHAKE
                && beforeHandshake.add(new Request().copyFrom(request));
    }

    private void start(Request request, RdmPeer peer) {
        long common = features & peer.features;
        boolean agreeOnUnsolicited = (peer.features & RdmPeer.UNSOLICITED) == 0;
        if (request.kind == OperationKind.SEND) {
            transfers.outgoing().beginSend(request, peer);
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
        takeWaiting(request -> request.peer == peer.index).forEach(request -> start(request, peer));
    }

    private List<Request> takeWaiting(Predicate<Request> chosen) {
        List<Request> taken = beforeHandshake.stream().filter(chosen).toList();
        beforeHandshake.removeAll(taken);
        return taken;
    }

    @Override
    public void explain(ObjLongConsumer<WaitCause> causes) {
        bindings.explain(causes);
        Explanation explanation = new Explanation(this, causes);
        beforeHandshake.forEach(
                request -> explanation.beforeHandshake(request.token, requireNonNull(byIndex[request.peer])));
    }

    @Override
    public void cancel(long token) {
        receives.cancel(token);
    }

    @Override
    protected @Nullable WorkRequest takeReceive(int length) {
        if (credits == 0) {
            return null;
        }
        credits--;
        return device.pool().take(length).addOwn(length);
    }

    @Override
    protected boolean admits(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return credits > 0 && backlog.admits(sourceDevice, sourceQp, bytes, at, length);
    }

    @Override
    protected boolean tryTake(int sourceDevice, int sourceQp, ByteBuffer bytes, int at, int length) {
        return credits > 0 && shortMessages.tryReceive(sourceDevice, sourceQp, bytes, at, length);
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
        if (!lost.isEmpty()) {
            lost.forEach(this::giveUpOn);
            lost.clear();
        }
        if (regionClosed) {
            regionClosed = false;
            abortOnClosedRegions();
        }
        peers.sweepIfWanted();
        credits = receiveDepth;
        backlog.onSettled();
        outbox.retryDue();
        outbox.ring();
    }

    private void onProbed(RdmPeer peer, long token, int status) {
        if (token == Entry.NO_TOKEN) {
            if (peers.onProbed(peer, status)) {
                lost.put(peer, status);
            }
            return;
        }
        bindings.probed(token, peer.reported(status));
        if (status == EfaStatus.OK) {
            outbox.onContact(peer);
        } else if (status == EfaStatus.BAD_DESTINATION || RdmPeer.isBreak(status)) {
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
        if (status == EfaStatus.RECEIVER_NOT_READY
                && (resourceManagement || transfer == null || transfer.token == Entry.NO_TOKEN)) {
            outbox.backOff(peer, work);
            return;
        }
        if (status == EfaStatus.OK) {
            peer.backOff = 0;
            outbox.onContact(peer);
        } else if (status == EfaStatus.BAD_DESTINATION || RdmPeer.isBreak(status)) {
            lost.put(peer, status);
        }
        if (transfer != null) {
            transfer.onWorkDone(work);
        } else if (RdmPeer.isBreak(status) && !peer.gone) {
            outbox.keepUndelivered(peer, work);
            return;
        }
        device.pool().give(work);
    }

    /** Ends what waits for a packet from a peer that the device has given up on. */
    private void giveUpOn(RdmPeer peer, int status) {
        peer.handshakeAsked = false;
        peer.handshakeFailure = status;
        boolean gone = peer.gone || status == EfaStatus.BAD_DESTINATION;
        if (gone) {
            outbox.forget(peer);
        }
        outbox.onSilence(peer);
        takeWaiting(request -> request.peer == peer.index)
                .forEach(request -> bindings.transmitted(request.kind, request.token, status));
        for (Transfer transfer : transfers.unfinishedWith(peer)) {
            if (transfer.waitsForPeer()) {
                if (gone) {
                    transfer.failQuietly(status);
                } else {
                    transfer.onPeerSilent(status);
                }
            }
        }
    }

    private void abortOnClosedRegions() {
        takeWaiting(request -> request.segments > 0
                        && !Registration.regionOf(request, 0).isLive())
                .forEach(request -> bindings.transmitted(request.kind, request.token, EfaStatus.PEER_ABORTED));
        for (Transfer transfer : transfers.withRegions()) {
            if (!transfer.bytes.isLive()) {
                transfer.advance();
            }
        }
    }

    @Override
    protected long progressDue() {
        return regionClosed || credits < receiveDepth ? 0 : Math.min(super.progressDue(), outbox.nextRetry());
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
        credits = 0;
        super.close();
        for (Transfer transfer : transfers.all()) {
            if (transfer instanceof Incoming incoming) {
                incoming.dropKept();
            }
        }
        peers.close();
        device.pool().forgetOwners();
    }
}
