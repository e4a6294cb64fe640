package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.function.Consumer;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.WaitObject;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderQueue;
import org.ofi4j.spi.QueueLock;

/**
 * A program's completion queue, which is one or more of libfabric's.
 *
 * <p>An adapter overwrites the entries of a queue that is too small ({@link Quirk#QUEUE_OVERFLOWS}). So an endpoint
 * reserves an entry for all that it can have in the device at a time, and gets a further queue if none has that room. A
 * wait blocks in libfabric if there is one queue and it allows that, and otherwise polls between short sleeps.
 */
final class QueueGroup implements ProviderQueue {
    /**
     * The fabric efa makes no queue smaller. It has room for eight endpoints with the default depths, or ten on efa.
     */
    private static final int MIN_DEVICE_ENTRIES = 16_384;

    private static final int MAX_DEVICE_ENTRIES = 1 << 20;

    private final NativeDomain domain;
    private final int size;
    private final WaitObject waitObject;
    private final QueueLock lock;
    private final Condition changed;
    private final List<NativeQueue> members = new ArrayList<>();
    private final NativeQueue first;

    /** The member that the next poll begins with, so that a busy one starves no other. */
    private int turn;

    private boolean signalled;
    private long wakes;
    private boolean closed;

    QueueGroup(NativeDomain domain, int size, WaitObject waitObject) {
        this.domain = domain;
        this.size = domain.has(Quirk.QUEUE_OVERFLOWS) ? Math.max(size, MIN_DEVICE_ENTRIES) : size;
        this.waitObject = waitObject;
        lock = domain.newLock();
        changed = lock.newCondition();
        first = add(this.size);
    }

    /** The spare entries take peers' writes with data, until the {@link QueueDrainer} comes. */
    private NativeQueue add(int entries) {
        int spare = domain.drainer == null ? 0 : Math.min(MIN_DEVICE_ENTRIES, MAX_DEVICE_ENTRIES - entries);
        NativeQueue member = new NativeQueue(domain, domain.handle, entries + spare, waitObject, lock, changed);
        member.unreservedEntries = Math.min(entries, MAX_DEVICE_ENTRIES - MIN_DEVICE_ENTRIES);
        members.add(member);
        return member;
    }

    /** A member for the endpoint of a {@link Subdomain}. No wait blocks in it. */
    NativeQueue addMemberIn(long subdomain) {
        NativeQueue member = new NativeQueue(domain, subdomain, size, WaitObject.NONE, lock, changed);
        members.add(member);
        return member;
    }

    /** Closes such a member, and keeps its entries. */
    void removeMember(NativeQueue member) {
        members.remove(member);
        member.moveEntriesTo(first);
        member.close();
    }

    /** The member that an endpoint should report to. */
    NativeQueue withRoomFor(int entries) {
        if (!domain.has(Quirk.QUEUE_OVERFLOWS)) {
            return first;
        }
        return members.stream()
                .filter(member -> member.unreservedEntries >= entries)
                .findFirst()
                .orElseGet(() -> add(Math.max(size, entries)));
    }

    @Override
    public QueueLock ownLock() {
        return lock;
    }

    @Override
    public int poll(Consumer<Entry> sink, int limit) {
        domain.subdomains.driveBeside(this);
        int given = drain(sink, limit);
        if (domain.drainer != null && given == 0 && limit > 0) {
            reportOverrun();
        }
        return given;
    }

    private void reportOverrun() {
        for (int i = 0; i < members.size(); i++) {
            if (members.get(i).overrun) {
                throw new FabricException(
                        ErrorCode.EOVERRUN,
                        "peers' writes with data left over a million entries unread, and further ones were lost");
            }
        }
    }

    @Override
    public int drain(Consumer<Entry> sink, int limit) {
        if (members.size() == 1) {
            return first.poll(sink, limit);
        }
        int given = 0;
        turn = (turn + 1) % members.size();
        for (int i = 0; i < members.size(); i++) {
            given += members.get((turn + i) % members.size()).poll(sink, limit - given);
        }
        return given;
    }

    @Override
    public boolean await(Consumer<Entry> sink, int limit, long nanos) throws InterruptedException {
        if (waitObject == WaitObject.NONE) {
            // tcp and shm crash here, which only guards=off lets them do.
            int result = domain.settings.guarded() ? -ErrorCode.ENOSYS.number() : first.waitWithoutObject(nanos);
            throw new FabricException(ErrorCode.of(-result), NO_WAIT_OBJECT);
        }
        long start = System.nanoTime();
        long wakesBefore = wakes;
        while (!closed && poll(sink, limit) == 0) {
            if (signalled) {
                signalled = false;
                return true;
            }
            long waitedNanos = System.nanoTime() - start;
            long leftNanos = nanos - waitedNanos;
            if (leftNanos <= 0 || wakes != wakesBefore) {
                break;
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (members.size() == 1 && first.canBlock && domain.subdomains.isEmpty()) {
                first.sleep(waitedNanos, leftNanos);
            } else {
                changed.awaitNanos(BackoffSchedule.between(waitedNanos, leftNanos));
            }
        }
        return false;
    }

    @Override
    public void signal() {
        if (waitObject == WaitObject.NONE) {
            boolean raw = !domain.settings.guarded() && !domain.has(Quirk.NO_WAIT_OBJECT);
            throw new FabricException(
                    raw ? ErrorCode.of(-Shim.queueSignal(first.handle)) : ErrorCode.EINVAL, NO_WAIT_OBJECT);
        }
        signalled = true;
        changed.signalAll();
        first.wakeReader();
    }

    @Override
    public void wake() {
        wakes++;
        changed.signalAll();
        first.wakeReader();
    }

    @Override
    public boolean hasDescriptor() {
        return waitObject != WaitObject.NONE && first.hasDescriptor();
    }

    @Override
    public void close() {
        domain.quiesce();
        closed = true;
        changed.signalAll();
        members.forEach(NativeQueue::close);
    }
}
