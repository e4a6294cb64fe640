package org.ofi4j.group;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.ofi4j.Access;
import org.ofi4j.DeviceMemory;
import org.ofi4j.Domain;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Region;
import org.ofi4j.internal.Checks;
import org.ofi4j.spi.Target;

/**
 * Several adapters of a host, used as one. It spreads each {@link Batch} of writes and reads over them, and when an
 * adapter fails on either side, the others take its share. The two sides may have different numbers of adapters.
 *
 * <p>Each side calls {@link #peer} with the other's {@link #address()}. The target gives the initiator a region's
 * {@linkplain GroupRegion#export() descriptor}, and may wait for a {@linkplain #nextNotice notice}.
 *
 * <p>Threads: any. A thread of the group's drives all adapters. Stages that depend on a future usually run on that
 * thread, and must not block. In a simulation, wait only for its futures and for stages made by their methods, not for
 * {@code allOf} or {@code anyOf}.
 */
public final class DomainGroup implements AutoCloseable {
    /** The most domains in a group. */
    public static final int MAX_ADAPTERS = 64;
    /** The most open peers of a group. */
    public static final int MAX_PEERS = 4096;
    /** The most batches of a group that have not ended. */
    public static final int MAX_TRANSFERS = 65_536;
    /** The most notices that wait to be read, and the most futures that wait for one. */
    public static final int MAX_NOTICES = 65_536;

    private final List<Domain> domains;
    private final GroupThread thread;
    private final GroupAddress address;

    private DomainGroup(List<Domain> domains, GroupOptions options) {
        this.domains = domains;
        thread = new GroupThread(domains, options);
        address = new GroupAddress(
                thread.identity,
                thread.rails.stream()
                        .map(rail -> rail.control.endpoint.address())
                        .toList());
        thread.start();
    }

    /**
     * Opens all {@linkplain Domain#adapters adapters} of a target, or those that its key {@code numa} or {@code near}
     * leaves. With the key {@code device} or {@code rank}, that is one. It throws as {@link Domain#open(String)} does.
     */
    public static DomainGroup open(String target) {
        return open(target, new GroupOptions());
    }

    /** Like {@link #open(String)}, with options. */
    public static DomainGroup open(String target, GroupOptions options) {
        return open(target, options, Domain::open);
    }

    /**
     * Like {@link #open(String, GroupOptions)}, but a function of yours opens each adapter's target. It can add {@link
     * org.ofi4j.DomainOptions}, or name a host of a simulation.
     */
    public static DomainGroup open(String target, GroupOptions options, Function<String, Domain> opener) {
        List<Domain> domains = new ArrayList<>();
        try {
            targetsOfAdapters(target).forEach(each -> domains.add(opener.apply(each)));
        } catch (RuntimeException | Error e) {
            domains.forEach(Domain::close);
            throw e;
        }
        return of(domains, options);
    }

    private static List<String> targetsOfAdapters(String text) {
        Target target = Target.parse(text);
        if (!target.value("device", target.value("rank", "")).isEmpty()) {
            return List.of(text);
        }
        List<String> devices = Domain.devices(text);
        String common = target.without(List.of("numa", "near")).toString();
        return devices.size() == 1
                ? List.of(text)
                : devices.stream().map(name -> common + ",device=" + name).toList();
    }

    /**
     * Makes a group of open domains of one fabric. It takes them over: they close with it, or if this call throws.
     *
     * @throws FabricException with ENODATA if one of them lacks {@link Feature#RMA}
     */
    public static DomainGroup of(List<Domain> domains, GroupOptions options) {
        List<Domain> all = List.copyOf(domains);
        try {
            Checks.inRange("the number of a group's domains", all.size(), 1, MAX_ADAPTERS);
            if (Set.copyOf(all).size() < all.size()) {
                throw new IllegalArgumentException("a group takes each domain once");
            }
            all.forEach(domain -> checkMember(domain, all.get(0)));
            return new DomainGroup(all, requireNonNull(options, "options"));
        } catch (RuntimeException | Error e) {
            all.forEach(Domain::close);
            throw e;
        }
    }

    private static void checkMember(Domain domain, Domain first) {
        if (!domain.capabilities().has(Feature.RMA)) {
            throw new FabricException(
                    ErrorCode.ENODATA, "a group needs writes and reads, but " + domain + " lacks RMA");
        }
        if (!domain.capabilities().fabric().equals(first.capabilities().fabric())
                || !domain.scheduler().equals(first.scheduler())) {
            throw new IllegalArgumentException("a group's domains share one fabric, and one simulation or none, unlike "
                    + first + " and " + domain);
        }
    }

    /** Its domains, one for each adapter. You may use them for other work. Closing one closes the group. */
    public List<Domain> domains() {
        return domains;
    }

    /** Where peers reach it. */
    public GroupAddress address() {
        return address;
    }

    /**
     * The handle for another group, which is the same one until it is closed. A group serves only those that it has a
     * handle for, so the target of a batch calls this too.
     *
     * @throws FabricException with EINVAL if the address is of another fabric, or ENOMEM beyond {@link #MAX_PEERS}
     */
    public GroupPeer peer(GroupAddress other) {
        requireOpen();
        address.identity.requireSameFabric(other.identity, "an address");
        GroupPeer peer;
        synchronized (thread.peers.handles) {
            if (thread.peers.handles.size() == MAX_PEERS && !thread.peers.handles.containsKey(other.identity.id())) {
                throw new FabricException(ErrorCode.ENOMEM, "a group has at most " + MAX_PEERS + " peers: close some");
            }
            peer = thread.peers.handles.computeIfAbsent(other.identity.id(), id -> new GroupPeer(thread, other));
        }
        if (!peer.address().equals(other)) {
            throw new IllegalArgumentException("the address is damaged: it differs from the known one of " + peer);
        }
        return peer;
    }

    /** Allocates zeroed memory as {@link Domain#allocate} does, and registers it with every domain. */
    public GroupRegion allocate(long size, Access... access) {
        return extend(domains.get(0).allocate(size, access), access);
    }

    /** Registers a direct buffer, from its position to its limit, with every domain. */
    public GroupRegion register(ByteBuffer direct, Access... access) {
        return extend(domains.get(0).register(direct, access), access);
    }

    /** Registers device memory, such as a GPU's, with every domain. It throws as {@link Domain} does for that. */
    public GroupRegion register(DeviceMemory memory, Access... access) {
        return extend(domains.get(0).register(memory, access), access);
    }

    /**
     * Registers some bytes of a region of any domain with every domain, under keys of their own. The region may be of
     * device memory, or the {@link GroupRegion#memory()} of a larger one. Each closes on its own.
     */
    public GroupRegion register(Region memory, long offset, long length, Access... access) {
        return extend(domains.get(0).register(memory, offset, length, access), access);
    }

    private GroupRegion extend(Region first, Access... access) {
        List<Region> regions = new ArrayList<>(List.of(first));
        try {
            for (Domain domain : domains.subList(1, domains.size())) {
                regions.add(domain.register(first, 0, first.size(), access));
            }
            return new GroupRegion(address.identity, regions);
        } catch (RuntimeException | Error e) {
            regions.forEach(Region::close);
            throw e;
        }
    }

    /**
     * Starts a batch. Those to one peer start in this order, and may end in any. If this throws, no byte has moved.
     *
     * @throws IllegalArgumentException if a region or the peer is another group's, or a descriptor another peer's
     * @throws IllegalStateException if the group, the peer or a region is closed
     * @throws FabricException with EINVAL if a descriptor is of another fabric, or EAGAIN beyond {@link #MAX_TRANSFERS}
     */
    public Transfer submit(GroupPeer peer, Batch batch) {
        requireOpen();
        if (!peer.thread.equals(thread)) {
            throw new IllegalArgumentException("the peer belongs to another group: call peer() on this one");
        }
        if (!peer.isOpen()) {
            throw Checks.closed("peer");
        }
        batch.regions.forEach(regions -> check(regions, peer));
        count(thread.transfers, MAX_TRANSFERS, "batches under way");
        BatchRun run = new BatchRun(peer, batch);
        thread.execute(() -> thread.peers.submit(run));
        return new Transfer(run);
    }

    private void check(Batch.Regions regions, GroupPeer peer) {
        if (!regions.local().owner.equals(address.identity)) {
            throw new IllegalArgumentException("a region of the batch belongs to another group: register it with this");
        }
        if (regions.local().closed) {
            throw Checks.closed("region");
        }
        GroupIdentity owner = regions.remote().owner;
        address.identity.requireSameFabric(owner, "a descriptor");
        if (!owner.equals(peer.address().identity)) {
            throw new IllegalArgumentException("a descriptor of the batch comes from " + owner + ", not from " + peer);
        }
    }

    /**
     * A future for the oldest {@link Notice} that no earlier future has got, from any peer. If it fails or is
     * cancelled, it has taken none. It fails with ETIMEDOUT after the timeout, unless that is negative.
     *
     * @throws FabricException with EAGAIN if {@link #MAX_NOTICES} futures wait already
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The stage cannot fail.
    public CompletableFuture<Notice> nextNotice(Duration timeout) {
        requireOpen();
        long nanos = timeout.isNegative() ? GroupClock.NEVER : Checks.nanos(timeout);
        count(thread.notices.pendingFutures, MAX_NOTICES, "futures that wait for a notice");
        CompletableFuture<Notice> future = new GroupFuture<>(thread);
        future.whenComplete((notice, thrown) -> thread.notices.pendingFutures.decrementAndGet());
        thread.execute(() -> {
            if (thread.hasStopped()) {
                future.completeExceptionally(BatchRun.cancelled("the group was closed"));
            } else {
                thread.notices.ask(future, Math.min(thread.clock.nowNanos + nanos, GroupClock.NEVER));
            }
        });
        return future;
    }

    private static void count(AtomicInteger count, int limit, String what) {
        if (count.getAndUpdate(before -> Math.min(before + 1, limit)) == limit) {
            throw new FabricException(ErrorCode.EAGAIN, "a group has at most " + limit + " " + what);
        }
    }

    private void requireOpen() {
        if (!thread.isOpen()) {
            throw Checks.closed("group");
        }
    }

    /**
     * Closes it and its domains, and fails its pending futures with ECANCELED. Once it returns, no byte of this side's
     * regions moves. In a stage on the group's own thread, it only starts the close. It may be repeated.
     */
    @Override
    public void close() {
        thread.close();
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
