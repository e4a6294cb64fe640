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
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkHandler;
import org.ofi4j.emulation.link.Loss;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.Memory;

/** An emulated EFA adapter with one protection domain, on a link. */
public final class Device {
    /** The most bytes in one send. */
    public static final int LARGEST_MESSAGE = 8928;
    /** The most bytes in one write or read. */
    public static final int LARGEST_RDMA = 1 << 30;
    /** A send of up to so many bytes is copied at its post. */
    public static final int INLINE = 32;
    /** The most work requests in a send queue. */
    public static final int SEND_QUEUE = 4096;
    /** The most work requests in a receive queue, as libfabric offers it. */
    public static final int RECEIVE_QUEUE = 8192;

    private static final int PAGE = 4096;
    private static final int MOST_QUEUE_PAIRS = 65_536;
    /** An exported region is registered twice. */
    private static final int MOST_REGIONS = 262_144;
    /** Accepted connections that have not said who they are. */
    private static final int MOST_STRANGERS = 1024;

    final Link link;
    final Shuffler shuffler;
    final Bursts bursts = new Bursts();
    final Sessions sessions = new Sessions(this);
    final ArrayDeque<FrameReader> spareReaders = new ArrayDeque<>();
    final ArrayDeque<FrameWriter> spareWriters = new ArrayDeque<>();
    /** The header of a request whose frame is made at its post. */
    final Frame frame = new Frame();
    /** For connections that are between frames. */
    FrameReader reader = new FrameReader();

    long requestCount;

    private final Gid gid;
    private final Generation generation;
    private final WorkPool pool = new WorkPool();
    private final Int2ObjectHashMap<MemoryRegion> regions = new Int2ObjectHashMap<>();
    /** Regions by their further keys, which the transmit depths bound. */
    private final Int2ObjectHashMap<MemoryRegion> bySecondKey = new Int2ObjectHashMap<>();

    private final Int2ObjectHashMap<QueuePair> queuePairs = new Int2ObjectHashMap<>();
    private final ArrayDeque<Wire> strangers = new ArrayDeque<>();
    private @Nullable QueuePair lastFound;
    private long timeout;
    private int mostRegions = MOST_REGIONS;
    private long mostBytes = Long.MAX_VALUE;
    private long registeredBytes;
    private double rnrProbability;
    private boolean held;
    private boolean stopped;
    private boolean silent;

    /** Starts a device. With {@code reorder} it shuffles work, fragments and completions as the seed decides. */
    public Device(Link link, Generation generation, boolean reorder, long seed, Duration timeout) {
        this.timeout = timeout.toNanos();
        this.link = link;
        this.generation = generation;
        shuffler = new Shuffler(reorder, seed);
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
    public Generation generation() {
        return generation;
    }

    /** Where work requests come from. */
    public WorkPool pool() {
        return pool;
    }

    /** Registers memory under a random key, at a random remote address. */
    public MemoryRegion register(Memory memory, Set<Access> rights) {
        if (regions.size() >= mostRegions) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes: the device has its limit of " + mostRegions
                            + " registrations; close some regions");
        }
        if (memory.size() > mostBytes - registeredBytes) {
            throw new FabricException(
                    ErrorCode.ENOMEM,
                    "cannot register " + memory.size() + " bytes beside the " + registeredBytes
                            + " that are registered: the limit is memlock=" + mostBytes
                            + ", and an exported region counts twice; close some regions");
        }
        registeredBytes += memory.size();
        long random = randomWithFreeKey();
        int withinPage = memory.window(0).alignmentOffset(memory.index(0), PAGE);
        long address = (1L << 46) + (random >>> 32) * PAGE + withinPage;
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
        sessions.all().forEach(session -> session.stopBorrowing(region));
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
        if (queuePairs.size() == MOST_QUEUE_PAIRS) {
            throw new FabricException(ErrorCode.ENOMEM, "a device has at most " + MOST_QUEUE_PAIRS + " endpoints");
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
        sessions.hurry();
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
    boolean tryStart(Session session, WorkRequest work) {
        if (!session.continuesBurst()) {
            return session.tryStart(work, false);
        }
        boolean hold = bursts.mayHold();
        if (!session.tryStart(work, hold)) {
            return false;
        }
        boolean written = !session.holdsFrames();
        if (written || !bursts.isWaiting()) {
            long now = link.nanoTime();
            bursts.waitFrom(now);
            if (hold && written && sessions.activeCount() > 1) { // Frames for other peers must not wait any longer.
                link.requestWork(sessions.step(now, false));
            }
        }
        return true;
    }

    /** Writes the frames that wait for a fuller batch. */
    public void endBurst() {
        bursts.onPoll();
        if (bursts.isWaiting()) {
            long now = link.nanoTime();
            bursts.onCollected(now);
            link.requestWork(sessions.step(now, false));
        }
    }

    void onDoorbell() {
        if (shuffler.isOn()) {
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
        sessions.hurry();
        link.requestWork(0);
    }

    boolean isHeld() {
        return held;
    }

    /** Sets how long work waits for a silent peer, or under a hold. */
    public void timeout(long nanos) {
        timeout = nanos;
        sessions.hurry();
        link.requestWork(0);
    }

    /** How long work waits, in nanoseconds. */
    public long timeout() {
        return timeout;
    }

    /** Turns shuffling on or off. */
    public void reorder(boolean on) {
        shuffler.turn(on);
    }

    /** Lowers the number of registrations that it takes. */
    public void limitRegistrations(int most) {
        mostRegions = Math.min(most, MOST_REGIONS);
    }

    /** Limits the bytes of all its registrations together. */
    public void limitRegisteredBytes(long most) {
        mostBytes = most;
    }

    /** Makes it answer this share of the sends that reach it with RNR, whatever is posted. */
    public void feignRnr(double probability) {
        rnrProbability = probability;
    }

    boolean feignsRnr() {
        return shuffler.happens(rnrProbability);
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
        sessions.all().forEach(Session::closeWire);
    }

    /** Drops accepted connections that stay silent, and returns when the next would be dropped. */
    private long dropStrangers(long now) {
        while (!strangers.isEmpty()) {
            Wire oldest = strangers.getFirst();
            if (oldest.isOpen() && !oldest.isEstablished()) {
                if (now < oldest.openedAt + timeout && strangers.size() <= MOST_STRANGERS) {
                    return oldest.openedAt + timeout;
                }
                oldest.close();
            }
            strangers.removeFirst();
        }
        return Link.NEVER;
    }

    private final class Events implements LinkHandler {
        @Override
        public void onAccepted(Connection connection) {
            if (silent) {
                connection.close();
            } else {
                strangers.addLast(new Wire(Device.this, connection, null));
                dropStrangers(link.nanoTime());
            }
        }

        @Override
        public void onConnected(Connection connection) {
            wire(connection).onConnected();
        }

        @Override
        public void onReadable(Connection connection) {
            wire(connection).onReadable();
        }

        @Override
        public void onWritable(Connection connection) {
            wire(connection).onWritable();
        }

        @Override
        public void onLost(Connection connection, Loss loss, String detail) {
            wire(connection).onLost(loss, detail);
        }

        @Override
        public long work() {
            endBurst();
            long now = link.nanoTime();
            return Math.min(sessions.step(now, true), dropStrangers(now));
        }

        private static Wire wire(Connection connection) {
            return (Wire) requireNonNull(connection.attachment());
        }
    }
}
