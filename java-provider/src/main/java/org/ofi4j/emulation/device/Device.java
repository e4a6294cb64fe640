package org.ofi4j.emulation.device;

import java.util.ArrayDeque;
import java.util.BitSet;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.spi.EfaStatus;

/** An emulated EFA adapter: queue pairs, and sessions with other devices, on one link and under that link's lock. */
public final class Device implements LinkHandler {
    public static final int MAX_MESSAGE_BYTES = 8928;
    public static final int MAX_RDMA_BYTES = 1 << 30;
    /** A send of up to so many bytes is copied at its post. */
    public static final int MAX_INLINE_BYTES = 32;

    public static final int MAX_SEND_DEPTH = 4096;
    /** The most work requests in a receive queue, as libfabric offers it. */
    public static final int MAX_RECEIVE_DEPTH = 8192;

    private static final int MAX_QUEUE_PAIRS = 65_536;
    /** Accepted connections that have not said who they are. */
    private static final int MAX_ANONYMOUS_CONNECTIONS = 1024;

    /** How a transmit stands to the posts around it. */
    enum Grouping {
        /** It is the first to its peer since the last poll. */
        ALONE,
        /** It follows another with no poll between them, so it may wait for a fuller write. */
        IN_BURST,
        /** It is one of several that one doorbell starts, which writes them all. */
        IN_BATCH
    }

    public final ProtectionDomain domain;
    public final Link link;
    public final Gid gid;
    public final DeviceGeneration generation;
    public final ReorderStage reorder;
    public final WorkPool pool = new WorkPool();

    final WriteCoalescer coalescer = new WriteCoalescer();
    final SessionTable sessions = new SessionTable(this);
    final ArrayDeque<FrameReader> freeReaders = new ArrayDeque<>();
    final ArrayDeque<FrameWriter> freeWriters = new ArrayDeque<>();
    /** The header of a request whose frame is made at its post. */
    final FrameHeader frame = new FrameHeader();
    /** For connections that are between frames. */
    FrameReader reader = new FrameReader();

    long requestCount;

    private final int bit;
    /** The domain's regions that peers have reached through this device, by key. */
    private final Int2ObjectHashMap<MemoryRegion> regions = new Int2ObjectHashMap<>();

    private final Int2ObjectHashMap<QueuePair> queuePairs = new Int2ObjectHashMap<>();
    private final ArrayDeque<FramedConnection> anonymous = new ArrayDeque<>();
    private @Nullable QueuePair lastFound;
    private long timeoutNanos;
    private double rnrProbability;
    private boolean held;
    private boolean stopped;
    private boolean silent;

    /** Starts the device that has this index among its domain's. */
    public Device(ProtectionDomain domain, int index, Link link, DeviceGeneration generation, ReorderStage reorder) {
        assert index < Integer.SIZE;
        this.domain = domain;
        this.link = link;
        this.generation = generation;
        this.reorder = reorder;
        bit = 1 << index;
        gid = new Gid(link.address(), domain.incarnation);
        link.start(this);
    }

    /** Notes that a post names a region, so that the region's close will {@link #detach} it from this device. */
    public MemoryRegion use(MemoryRegion region) {
        if ((region.deviceBits & bit) == 0) {
            domain.use(region.key, bit);
        }
        return region;
    }

    /** The region that lets a peer have this range, or null. */
    public @Nullable MemoryRegion find(long key, long address, long length, boolean writing) {
        MemoryRegion region = regions.get((int) key);
        if (region == null) {
            region = domain.use((int) key, bit);
            if (region != null && region.key == (int) key) { // A further key can end before its region does.
                regions.put(region.key, region);
            }
        }
        return region != null && region.isLive() && region.allows(address, length, writing) ? region : null;
    }

    /** Lets go of a region that has closed. Its bytes are never touched again, and work that needs them fails. */
    public void detach(MemoryRegion region) {
        assert !region.isLive();
        regions.remove(region.key);
        sessions.all().forEach(session -> session.detachFrom(region));
        queuePairs.values().forEach(queuePair -> queuePair.owner.onRegionClosed());
    }

    /** Makes a queue pair with the lowest free number. */
    public QueuePair createQueuePair(QueuePair.Owner owner, int rnrRetry, boolean unsolicited) {
        if (queuePairs.size() == MAX_QUEUE_PAIRS) {
            throw new FabricException(ErrorCode.ENOMEM, "a device has at most " + MAX_QUEUE_PAIRS + " endpoints");
        }
        int number = 0;
        while (queuePairs.containsKey(number)) {
            number++;
        }
        // As on EFA, keys with the highest bit set are not for programs.
        int qkey = (int) domain.links.randomLong() >>> 1;
        QueuePair queuePair =
                new QueuePair(this, owner, number, qkey, rnrRetry, unsolicited && generation.takesUnsolicitedWrites());
        queuePairs.put(number, queuePair);
        return queuePair;
    }

    @Nullable
    QueuePair find(int number, int qkey) {
        if (lastFound == null || lastFound.number != number) {
            lastFound = queuePairs.get(number);
        }
        QueuePair queuePair = lastFound;
        return queuePair != null && queuePair.qkey == qkey ? queuePair : null;
    }

    /** The numbers of the sessions whose receives no queue pair's owner has taken yet. */
    BitSet untakenSenders() {
        BitSet senders = new BitSet();
        queuePairs
                .values()
                .forEach(queuePair -> queuePair.forEachUntakenArrival(work -> senders.set(work.sourceDevice)));
        return senders;
    }

    /** Whether each work request is back in the pool, if no queue pair is left to hold one. */
    public boolean hasNoLeak() {
        return !queuePairs.isEmpty() || pool.inUse() == 0;
    }

    void destroy(QueuePair queuePair) {
        startDelayed(Grouping.ALONE);
        // An adapter would have sent its acknowledgements, and what was rung, long ago.
        step(true);
        queuePairs.remove(queuePair.number);
        lastFound = null;
        sessions.all().forEach(session -> session.forget(queuePair));
        sessions.rescheduleAll();
    }

    /** Does the device's work on this thread, without blocking. */
    public void poll() {
        endBurst();
        link.poll();
        long dueNanos = sessions.dueNanos();
        if (dueNanos <= link.recentNanoTime()) {
            OutOfLine.call(Device::step, this, false);
        } else if (dueNanos != Link.NEVER) {
            link.requestWork(dueNanos);
        }
    }

    /** The way of each send, write and read: past the reorder stage, and to its peer's session. */
    void transmit(WorkRequest work, Grouping grouping) {
        OutOfLine.call((each, group) -> each.route().queuePair.device.reorderAndStart(each, group), work, grouping);
    }

    private void reorderAndStart(WorkRequest work, Grouping grouping) {
        if (reorder.tryDelay(work, grouping == Grouping.ALONE)) {
            link.requestWork(0);
            return;
        }
        start(work, grouping);
        if (reorder.countOvertaker()) {
            startDelayed(grouping);
        }
    }

    private void startDelayed(Grouping grouping) {
        WorkRequest work = reorder.takeDelayed();
        if (work != null) {
            start(work, grouping);
        }
    }

    /** Starts a short send and returns true, unless it has to wait. Then it has no effect. */
    boolean tryTransmit(ShortSend send, Grouping grouping) {
        return reorder.tryPassSend(grouping == Grouping.ALONE)
                && send.route().session.tryStart(send, grouping);
    }

    private void start(WorkRequest work, Grouping grouping) {
        DeviceSession session = work.route().session;
        if (!session.tryStart(work, grouping)) {
            session.submit(work);
            if (grouping == Grouping.IN_BATCH) {
                link.requestWork(0);
            } else {
                step(false);
            }
        }
    }

    /** Writes what waits for further posts: the transmit that the reorder stage delays, and coalesced frames. */
    public void endBurst() {
        coalescer.onPoll();
        if (reorder.delayed() != null || coalescer.isWaiting()) {
            OutOfLine.call(Device::writeWaiting, this);
        }
    }

    private void writeWaiting() {
        startDelayed(Grouping.ALONE);
        if (coalescer.isWaiting()) {
            long now = link.nanoTime();
            coalescer.onCollected(now);
            link.requestWork(sessions.step(now, false));
        }
    }

    @Override
    public long work() {
        endBurst();
        long now = link.nanoTime();
        return Math.min(sessions.step(now, true), dropAnonymous(now));
    }

    void step(boolean ackNow) {
        if (sessions.dueNanos() != Link.NEVER) {
            link.requestWork(sessions.step(link.nanoTime(), ackNow));
        }
    }

    /** Keeps it from starting requests, or lets it go on. */
    public void hold(boolean on) {
        held = on;
        sessions.rescheduleAll();
        link.requestWork(0);
    }

    boolean isHeld() {
        return held;
    }

    /** Sets how long work waits for a silent peer, or under a hold. */
    public void setTimeout(long nanos) {
        timeoutNanos = nanos;
        sessions.rescheduleAll();
        link.requestWork(0);
    }

    public long timeoutNanos() {
        return timeoutNanos;
    }

    /** Makes it answer this share of the sends that reach it with RNR, whatever is posted. */
    public void injectRnr(double probability) {
        rnrProbability = probability;
    }

    boolean mayInjectRnr() {
        return rnrProbability > 0;
    }

    boolean injectsRnr() {
        return mayInjectRnr() && (domain.links.randomLong() >>> 11) < rnrProbability * (1L << 53);
    }

    /** Ends it for good, and flushes its work. Peers are told that it is gone, or hear nothing more at all. */
    public void stop(boolean silently) {
        stopped = true;
        silent = silently;
        sessions.all().forEach(session -> session.giveUp(EfaStatus.FLUSHED));
    }

    boolean isStopped() {
        return stopped;
    }

    /** Sends the acknowledgements that it owes, and closes its link. */
    public void close() {
        step(true);
        link.close();
        // The link unmaps its shared memory, so no connection may keep its rings.
        sessions.all().forEach(DeviceSession::closeConnection);
    }

    /** Drops accepted connections that stay silent, and returns when the next would be dropped. */
    private long dropAnonymous(long now) {
        while (!anonymous.isEmpty()) {
            FramedConnection oldest = anonymous.getFirst();
            if (oldest.isOpen() && !oldest.isEstablished()) {
                if (now < oldest.openedAtNanos + timeoutNanos && anonymous.size() <= MAX_ANONYMOUS_CONNECTIONS) {
                    return oldest.openedAtNanos + timeoutNanos;
                }
                oldest.close();
            }
            anonymous.removeFirst();
        }
        return Link.NEVER;
    }

    @Override
    public void onAccepted(Connection connection) {
        if (silent) {
            connection.close();
        } else {
            anonymous.addLast(new FramedConnection(this, connection, null));
            dropAnonymous(link.nanoTime());
        }
    }
}
