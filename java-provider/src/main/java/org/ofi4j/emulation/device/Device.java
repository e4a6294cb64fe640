package org.ofi4j.emulation.device;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Set;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.emulation.link.Connection;
import org.ofi4j.emulation.link.DisconnectReason;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Memory;

/** An emulated EFA adapter with one protection domain, on a link. */
public final class Device {
    /** The most bytes in one send. */
    public static final int MAX_MESSAGE_BYTES = 8928;
    /** The most bytes in one write or read. */
    public static final int MAX_RDMA_BYTES = 1 << 30;
    /** A send of up to so many bytes is copied at its post. */
    public static final int MAX_INLINE_BYTES = 32;
    /** The most work requests in a send queue. */
    public static final int MAX_SEND_DEPTH = 4096;
    /** The most work requests in a receive queue, as libfabric offers it. */
    public static final int MAX_RECEIVE_DEPTH = 8192;

    private static final int PAGE_BYTES = 4096;
    private static final int MAX_QUEUE_PAIRS = 65_536;
    /** An exported region is registered twice. */
    private static final int MAX_REGIONS = 262_144;
    /** Accepted connections that have not said who they are. */
    private static final int MAX_ANONYMOUS_CONNECTIONS = 1024;

    final Link link;
    final ReorderStage reorder;
    final WriteCoalescer coalescer = new WriteCoalescer();
    final SessionTable sessions = new SessionTable(this);
    final ArrayDeque<FrameReader> freeReaders = new ArrayDeque<>();
    final ArrayDeque<FrameWriter> freeWriters = new ArrayDeque<>();
    /** The header of a request whose frame is made at its post. */
    final FrameHeader frame = new FrameHeader();
    /** For connections that are between frames. */
    FrameReader reader = new FrameReader();

    long requestCount;

    private final Gid gid;
    private final DeviceGeneration generation;
    private final WorkPool pool = new WorkPool();
    private final Int2ObjectHashMap<MemoryRegion> regions = new Int2ObjectHashMap<>();
    /** Regions by their further keys, which the transmit depths bound. */
    private final Int2ObjectHashMap<MemoryRegion> bySecondKey = new Int2ObjectHashMap<>();

    private final Int2ObjectHashMap<QueuePair> queuePairs = new Int2ObjectHashMap<>();
    private final ArrayDeque<FramedConnection> anonymous = new ArrayDeque<>();
    private @Nullable QueuePair lastFound;
    private long timeout;
    private int maxRegions = MAX_REGIONS;
    private long maxBytes = Long.MAX_VALUE;
    private long registeredBytes;
    private double rnrProbability;
    private boolean held;
    private boolean stopped;
    private boolean silent;

    /** Starts a device. With {@code reorder} it shuffles work, fragments and completions as the seed decides. */
    public Device(Link link, DeviceGeneration generation, boolean reorder, long seed, Duration timeout) {
        this.timeout = timeout.toNanos();
        this.link = link;
        this.generation = generation;
        this.reorder = new ReorderStage(reorder, seed);
        gid = new Gid(link.address(), link.randomLong());
        link.start(new Events());
    }

    /** Its identity. */
    public Gid gid() {
        return gid;
    }

    /** The link that it works on. */
    public Link link() {
        return link;
    }

    /** What it can do. */
    public DeviceGeneration generation() {
        return generation;
    }

    /** Where work requests come from. */
    public WorkPool pool() {
        return pool;
    }

    /** Registers memory under a random key, at a random remote address. */
    public MemoryRegion register(Memory memory, Set<Access> rights) {
        if (regions.size() >= maxRegions) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes: the device has its limit of " + maxRegions
                            + " registrations; close some regions");
        }
        if (memory.size() > maxBytes - registeredBytes) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes beside the " + registeredBytes
                            + " that are registered: the limit is memlock=" + maxBytes
                            + ", and an exported region counts twice; close some regions");
        }
        registeredBytes += memory.size();
        long random = randomWithFreeKey();
        int withinPage = memory.window(0).alignmentOffset(memory.index(0), PAGE_BYTES);
        long address = (1L << 46) + (random >>> 32) * PAGE_BYTES + withinPage;
        MemoryRegion region = new MemoryRegion(memory, (int) random, address, rights);
        regions.put(region.key(), region);
        return region;
    }

    private long randomWithFreeKey() {
        long random;
        do {
            random = link.randomLong();
        } while ((int) random == 0 || regions.containsKey((int) random) || bySecondKey.containsKey((int) random));
        return random;
    }

    /** Gives a region a further key, which is valid until {@link #revokeKey} or the region's end. */
    public int addKey(MemoryRegion region) {
        int key = (int) randomWithFreeKey();
        bySecondKey.put(key, region);
        return key;
    }

    /** Ends a key from {@link #addKey}. */
    public void revokeKey(int key) {
        bySecondKey.remove(key);
    }

    /** Deregisters a region. From now on the device touches none of its bytes, and work that needs them fails. */
    public void deregister(MemoryRegion region) {
        sessions.all().forEach(session -> session.detachFrom(region));
        regions.remove(region.key());
        if (region.isLive()) {
            registeredBytes -= region.memory().size();
            link.release(region.memory());
        }
        region.kill();
    }

    /** The region that lets a peer have this range, or null. */
    public @Nullable MemoryRegion find(long key, long address, long length, boolean writing) {
        MemoryRegion region = regions.get((int) key);
        if (region == null) {
            region = bySecondKey.get((int) key);
        }
        return region != null && region.isLive() && region.allows(address, length, writing) ? region : null;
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
        int qkey = (int) link.randomLong() >>> 1;
        QueuePair queuePair =
                new QueuePair(this, owner, number, qkey, rnrRetry, unsolicited && generation.takesUnsolicitedWrites());
        queuePairs.put(number, queuePair);
        return queuePair;
    }

    @Nullable
    QueuePair find(int number, int qkey) {
        if (lastFound == null || lastFound.number() != number) {
            lastFound = queuePairs.get(number);
        }
        QueuePair queuePair = lastFound;
        return queuePair != null && queuePair.qkey() == qkey ? queuePair : null;
    }

    /** The numbers of the sessions whose receives no queue pair's owner has taken yet. */
    BitSet untakenSenders() {
        BitSet senders = new BitSet();
        queuePairs
                .values()
                .forEach(queuePair -> queuePair.forEachUntakenArrival(work -> senders.set(work.sourceDevice)));
        return senders;
    }

    void destroy(QueuePair queuePair) {
        // An adapter would have sent its acknowledgements, and what was rung, long ago.
        step(true);
        queuePairs.remove(queuePair.number());
        lastFound = null;
        sessions.all().forEach(session -> session.forget(queuePair));
        sessions.rescheduleAll();
    }

    /** Does the device's work on this thread, without blocking. */
    public void poll() {
        endBurst();
        link.poll();
        long due = sessions.due();
        if (due <= link.recentTime()) {
            step(false);
        } else if (due != Link.NEVER) {
            link.requestWork(due);
        }
    }

    /** Starts a small post and returns true, if nothing is to go before it. */
    boolean tryStart(DeviceSession session, WorkRequest work) {
        if (!session.continuesBurst()) {
            return session.tryStart(work, false);
        }
        boolean hold = coalescer.mayHold();
        if (!session.tryStart(work, hold)) {
            return false;
        }
        boolean written = !session.holdsFrames();
        if (written || !coalescer.isWaiting()) {
            long now = link.nanoTime();
            coalescer.waitFrom(now);
            if (hold && written && sessions.activeCount() > 1) { // Frames for other peers must not wait any longer.
                link.requestWork(sessions.step(now, false));
            }
        }
        return true;
    }

    /** Writes the frames that wait for a fuller batch. */
    public void endBurst() {
        coalescer.onPoll();
        if (coalescer.isWaiting()) {
            long now = link.nanoTime();
            coalescer.onCollected(now);
            link.requestWork(sessions.step(now, false));
        }
    }

    void onDoorbell() {
        if (reorder.isOn()) {
            // Work can only be shuffled if some is pending, so it is left for the next poll or the background.
            link.requestWork(0);
        } else {
            step(false);
        }
    }

    private void step(boolean ackNow) {
        if (sessions.due() != Link.NEVER) {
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
    public void timeout(long nanos) {
        timeout = nanos;
        sessions.rescheduleAll();
        link.requestWork(0);
    }

    /** How long work waits, in nanoseconds. */
    public long timeout() {
        return timeout;
    }

    /** Turns shuffling on or off. */
    public void reorder(boolean on) {
        reorder.turn(on);
    }

    /** Lowers the number of registrations that it takes. */
    public void limitRegistrations(int most) {
        maxRegions = Math.min(most, MAX_REGIONS);
    }

    /** Limits the bytes of all its registrations together. */
    public void limitRegisteredBytes(long most) {
        maxBytes = most;
    }

    /** Makes it answer this share of the sends that reach it with RNR, whatever is posted. */
    public void injectRnr(double probability) {
        rnrProbability = probability;
    }

    boolean injectsRnr() {
        return reorder.happens(rnrProbability);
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
        // The link unmaps its shared memory, so no wire may keep a lane.
        sessions.all().forEach(DeviceSession::closeConnection);
    }

    /** Drops accepted connections that stay silent, and returns when the next would be dropped. */
    private long dropAnonymous(long now) {
        while (!anonymous.isEmpty()) {
            FramedConnection oldest = anonymous.getFirst();
            if (oldest.isOpen() && !oldest.isEstablished()) {
                if (now < oldest.openedAtNanos + timeout && anonymous.size() <= MAX_ANONYMOUS_CONNECTIONS) {
                    return oldest.openedAtNanos + timeout;
                }
                oldest.close();
            }
            anonymous.removeFirst();
        }
        return Link.NEVER;
    }

    private final class Events implements LinkHandler {
        @Override
        public void onAccepted(Connection connection) {
            if (silent) {
                connection.close();
            } else {
                anonymous.addLast(new FramedConnection(Device.this, connection, null));
                dropAnonymous(link.nanoTime());
            }
        }

        @Override
        public void onConnected(Connection connection) {
            framed(connection).onConnected();
        }

        @Override
        public void onReadable(Connection connection) {
            framed(connection).onReadable();
        }

        @Override
        public void onWritable(Connection connection) {
            framed(connection).onWritable();
        }

        @Override
        public void onLost(Connection connection, DisconnectReason loss, String detail) {
            framed(connection).onLost(loss, detail);
        }

        @Override
        public long work() {
            endBurst();
            long now = link.nanoTime();
            return Math.min(sessions.step(now, true), dropAnonymous(now));
        }

        private static FramedConnection framed(Connection connection) {
            return (FramedConnection) requireNonNull(connection.attachment());
        }
    }
}
