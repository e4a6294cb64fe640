package org.ofi4j.emulation.fabric;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.device.Device;
import org.ofi4j.emulation.link.Link;
import org.ofi4j.emulation.link.LinkFactory;
import org.ofi4j.spi.QueueLock;

/**
 * A domain's devices, one for each queue that has a lock of its own, so that threads on two queues never meet. A device
 * starts with its first endpoint. It lasts until the domain closes, because it has to tell peers that an endpoint is
 * gone, and later queues use it again. The domain's lock guards this class.
 */
public final class DeviceSet {
    /** Further queues share locks, and so threads and sockets. */
    public static final int MAX_SHARDS = 16;

    public final Lock lock;

    final LinkFactory links;
    /** For the queues whose own lock nobody has asked for. The domain's lock guards it. */
    final Shard common;
    /** Whether queues and counters may have locks of their own. */
    final boolean sharded;

    private final DomainLock domainLock = new DomainLock();
    private final BiFunction<Link, Integer, Device> factory;
    private final List<Shard> shards = new ArrayList<>();
    /** The shards that have a device, by that device's index. */
    private final List<Shard> started = new ArrayList<>();
    /** The last setting of each name, to repeat for later devices. */
    private final Map<String, Consumer<Device>> settings = new LinkedHashMap<>();

    /** A lock, and the device that it guards. */
    static final class Shard {
        final Lock lock;

        @Nullable
        Device device;
        /** The open queues and counters that have this lock, or one that is joined to it. */
        int users;

        private Shard(Lock lock) {
            this.lock = lock;
        }
    }

    /** The factory makes the device for a link and an index. If there can be only one link, its device starts now. */
    public DeviceSet(LinkFactory links, boolean sharded, BiFunction<Link, Integer, Device> factory) {
        this.links = links;
        this.factory = factory;
        this.sharded = sharded && links.lock() == null;
        lock = requireNonNullElse(links.lock(), domainLock);
        common = new Shard(lock);
        if (links.lock() != null) {
            start(common);
        }
    }

    @SuppressWarnings("LockNotBeforeTry")
    public void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }

    /** The shard for a new queue: one that is unused, or a new one, or else the least used. */
    Shard assign() {
        shards.removeIf(shard -> shard.users == 0 && shard.device == null);
        if (shards.size() < MAX_SHARDS && shards.stream().allMatch(shard -> shard.users > 0)) {
            shards.add(new Shard(new QueueLock()));
        }
        return shards.stream()
                .min(Comparator.comparingInt(shard -> shard.users))
                .orElseThrow();
    }

    /** The device for an endpoint whose queues and counters have these shards, which are all under one lock now. */
    Device deviceAmong(Collection<Shard> joined) {
        Shard chosen = joined.stream()
                .filter(shard -> shard.device != null)
                .findFirst()
                .orElse(joined.iterator().next());
        return chosen.device != null ? chosen.device : start(chosen);
    }

    private Device start(Shard shard) {
        Device device = factory.apply(links.open(shard.lock), started.size());
        settings.values().forEach(setting -> setting.accept(device));
        shard.device = device;
        started.add(shard);
        return device;
    }

    /** Applies a setting to all devices, those that start later too. It replaces the last one of the same name. */
    public void configure(String name, Consumer<Device> setting) {
        settings.put(name, setting);
        forEach(setting);
    }

    /** Runs an action on each device, under that device's lock. */
    public void forEach(Consumer<Device> action) {
        for (int index = 0; index < started.size(); index++) {
            runOn(index, action);
        }
    }

    void runOn(int index, Consumer<Device> action) {
        Shard shard = started.get(index);
        Device device = requireNonNull(shard.device);
        if (shard == common) {
            action.accept(device);
        } else {
            domainLock.runUnder(shard.lock, () -> action.accept(device));
        }
    }
}
