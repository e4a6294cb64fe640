package org.ofi4j.emulation.fabric;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.OutOfLine;
import org.ofi4j.spi.QueueLock;

/**
 * Moves a queue's or counter's endpoints forward when it is read: first their devices, then their protocols. It visits
 * only the endpoints that have asked, so an idle one costs a poll nothing.
 */
final class ProgressEngine {
    /** The shards that its lock is joined to. The domain's lock guards this set. */
    final Set<DeviceSet.Shard> shards = new LinkedHashSet<>();

    private final DeviceSet deviceSet;
    private final ArrayDeque<Member> asking = new ArrayDeque<>();
    private @Nullable QueueLock ownLock;
    /** Its endpoints' devices: one, unless an endpoint has tied it to a queue that had a device already. */
    private Device[] devices;
    /** Where its threads sleep until it has a device. */
    private @Nullable Condition deviceless;

    private boolean polling;

    /** An endpoint's place with this engine. */
    final class Member {
        private final EmulatedEndpoint endpoint;
        private boolean asks;

        Member(EmulatedEndpoint endpoint) {
            this.endpoint = endpoint;
        }

        /** Asks for progress, until the endpoint is idle. A thread that sleeps here has to look at it again. */
        void ask() {
            if (!asks) {
                asks = true;
                asking.addLast(this);
            }
            wake();
        }

        void leave() {
            asking.remove(this);
            asks = true; // So it is never queued again.
        }
    }

    ProgressEngine(DeviceSet deviceSet) {
        this.deviceSet = deviceSet;
        devices = Stream.ofNullable(deviceSet.common.device).toArray(Device[]::new);
    }

    /** A caller that never asks for this lock, as one written for a single lock would not, keeps to the domain's. */
    @Nullable
    QueueLock ownLock(boolean ofQueue) {
        if (ownLock == null && deviceSet.sharded) {
            deviceSet.locked(() -> {
                if (ofQueue) {
                    hold(Set.of(deviceSet.assign()));
                }
                ownLock = ofQueue ? (QueueLock) shards.iterator().next().lock : new QueueLock();
            });
        }
        return ownLock;
    }

    void hold(Collection<DeviceSet.Shard> joined) {
        joined.forEach(shard -> shard.users += shards.add(shard) ? 1 : 0);
    }

    /** From now on it drives this device, which an endpoint of its own is on. */
    void attach(Device added) {
        wake();
        devices = Stream.concat(Stream.of(devices), Stream.of(added)).distinct().toArray(Device[]::new);
    }

    void poll() {
        polling = true;
        try {
            for (Device device : devices) {
                device.poll();
            }
        } finally {
            polling = false;
        }
        progress();
    }

    /** Whether the devices are working for it, so that its endpoints' progress follows in this call. */
    boolean isPolling() {
        return polling;
    }

    /** Does the endpoints' work. This is enough for a thread that is about to sleep, or has just slept. */
    void progress() {
        for (int left = asking.size(); left > 0; left--) {
            Member member = asking.getFirst();
            OutOfLine.call(EmulatedEndpoint::progress, member.endpoint);
            asking.removeFirst();
            member.asks = member.endpoint.progressDueNanos() != Link.NEVER;
            if (member.asks) {
                asking.addLast(member);
            }
        }
    }

    /** Sleeps until something happens to an endpoint, an endpoint's timer runs out, or the time is over. */
    @SuppressWarnings("WaitNotInLoop") // Its callers loop.
    void sleep(long nanos) throws InterruptedException {
        if (devices.length == 0) {
            if (deviceless == null) {
                deviceless = (ownLock != null ? ownLock : deviceSet.lock).newCondition();
            }
            deviceless.awaitNanos(nanos);
            return;
        }
        for (int i = 1; i < devices.length; i++) { // It sleeps on the first link, which does the same for its device.
            devices[i].link.requestWork(devices[i].work());
        }
        long now = nanoTime();
        long deadline = now + nanos;
        for (int left = asking.size(); left > 0; left--) {
            Member member = asking.removeFirst();
            asking.addLast(member);
            deadline = Math.min(deadline, member.endpoint.progressDueNanos());
        }
        if (deadline > now) {
            devices[0].link.await(deadline);
        }
    }

    void endBurst() {
        for (Device device : devices) {
            device.endBurst();
        }
    }

    long nanoTime() {
        return deviceSet.links.nanoTime();
    }

    void wake() {
        if (devices.length > 0) {
            devices[0].link.wake();
        } else if (deviceless != null) {
            deviceless.signalAll();
        }
    }

    void close() {
        deviceSet.locked(() -> shards.forEach(shard -> shard.users--));
        shards.clear();
        wake();
    }
}
