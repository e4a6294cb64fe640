package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Access;
import org.ofi4j.Capabilities;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.NodeList;
import org.ofi4j.internal.memory.Allocation;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderRegion;

/**
 * Registered memory, from its registration to its release. The domain's lock guards its registrations.
 *
 * <p>Posts on several queues may use one region side by side, each under its queue's lock, so each queue counts in a
 * {@link RegionUse} of its own. A close first marks the region closed, and then takes each of those locks in turn.
 * After that no post is in progress or will come, and the counts change only under the domain's lock, where they can be
 * added.
 */
public final class RegionCore {
    /** From this size on, a second registration costs enough of an adapter's page budget to be put off. */
    private static final long LARGE_BYTES = 8 << 20;

    private static final RegionUse[] NO_USES = {};

    /** No device registers an empty range, so the keys of all empty regions cover this byte, which nobody uses. */
    private static final Memory SPARE_BYTE = Memory.allocate(1);

    public final long sizeBytes;
    public final boolean onDevice;

    final DomainCore domain;
    final boolean readOnly;

    private final @Nullable Allocation allocation;
    private final Set<Access> rights;
    /**
     * Peers get a registration of their own, so that a close can shut them out at once, even while the owner's has to
     * stay for a posted receive. A large region with rights begins with the peers' registration, and any other with the
     * owner's. The second is made when it is first needed.
     */
    private final Registrations registrations;

    private final NodeList.Node<RegionCore> inDomain;
    private NodeList.@Nullable Node<RegionCore> amongClosed;
    private @Nullable List<CompletableFuture<Void>> releaseFutures;

    private volatile RegionUse[] uses = NO_USES;
    /** The first of them, which spares most posts the search. */
    private volatile @Nullable RegionUse firstUse;

    private volatile boolean closed;
    private volatile @Nullable Memory memory;

    RegionCore(DomainCore domain, Memory memory, @Nullable Allocation allocation, Set<Access> rights) {
        this.domain = domain;
        this.memory = memory;
        this.allocation = allocation;
        this.rights = rights;
        sizeBytes = memory.size();
        onDevice = memory.kind() == Memory.Kind.DEVICE;
        readOnly = memory.isReadOnly();
        boolean forPeers = sizeBytes >= LARGE_BYTES && !rights.isEmpty();
        ProviderRegion first = register(forPeers);
        registrations = domain.leaks.addRegion(sizeBytes, domain.origin(), allocation);
        registrations.local = forPeers ? null : first;
        registrations.remote = forPeers ? first : null;
        inDomain = domain.regions.addNew(this);
    }

    private ProviderRegion register(boolean forPeers) {
        Memory bytes = sizeBytes == 0 ? SPARE_BYTE : range(0, sizeBytes);
        return domain.observer.register(
                sizeBytes, forPeers, () -> domain.provider.register(bytes, forPeers ? rights : Set.of()));
    }

    /** The memory, once it is known that the region is open and holds the range. */
    public Memory range(long offset, long length) {
        Memory bytes = memory;
        if (closed || bytes == null) {
            throw Checks.closed("region");
        }
        Checks.within("region", offset, length, sizeBytes);
        return bytes;
    }

    /** Whether it is open, and holds a range that is not empty. */
    boolean holds(long offset, long length) {
        return offset >= 0 && length > 0 && length <= sizeBytes - offset && !closed;
    }

    /** Registers some of its bytes again, in any domain. */
    public RegionCore registerPart(DomainCore in, long offset, long length, Access... access) {
        Memory part = range(offset, length).slice(length == 0 ? 0 : offset, length);
        if (allocation != null && !allocation.tryRetain()) {
            throw Checks.closed("region");
        }
        return in.register(part, allocation, access);
    }

    /** What peers need to reach it, with those of its rights that this target can serve. */
    public RegionDescriptor export() {
        return Locks.call(domain.lock, () -> {
            range(0, sizeBytes);
            ProviderRegion remote = registrations.remote != null ? registrations.remote : register(true);
            registrations.remote = remote;
            int bits = rights.stream().mapToInt(this::bitsOf).sum() | (onDevice ? RegionDescriptor.ON_DEVICE : 0);
            return new RegionDescriptor(remote.key(), remote.address(), sizeBytes, bits);
        });
    }

    /**
     * What a right adds to its descriptor. A peer's provider would emulate what this one has withdrawn, and crash it
     * with a stale key. It would also crash it by emulating an access to device memory.
     */
    private int bitsOf(Access right) {
        Capabilities capabilities = domain.capabilities;
        boolean reads = right == Access.REMOTE_READ;
        boolean byAdapter = capabilities.has(reads ? Feature.DEVICE_READ : Feature.DEVICE_WRITE);
        if (!(capabilities.has(Feature.RMA) || (reads && byAdapter)) || (onDevice && !byAdapter)) {
            return 0;
        }
        int emulated = reads ? RegionDescriptor.EMULATES_READS : RegionDescriptor.EMULATES_WRITES;
        return RegionDescriptor.bit(right) | (capabilities.has(Feature.EFA) && !byAdapter ? emulated : 0);
    }

    /** A queue's use of it, for a post that holds that queue's lock. */
    RegionUse useBy(QueueCore queue) {
        RegionUse first = firstUse;
        return first != null && first.queue == queue ? first : findUse(queue);
    }

    private RegionUse findUse(QueueCore queue) {
        for (RegionUse use : uses) {
            if (use.queue == queue) {
                return use;
            }
        }
        return Locks.call(domain.lock, () -> addUse(queue));
    }

    private RegionUse addUse(QueueCore queue) {
        range(0, sizeBytes);
        RegionUse[] kept = new RegionUse[uses.length + 1];
        int count = 0;
        for (RegionUse use : uses) {
            if (domain.queues.contains(use.queue)) {
                kept[count++] = use;
            }
        }
        RegionUse added = new RegionUse(this, queue, registrations.local);
        kept[count++] = added;
        uses = count == kept.length ? kept : Arrays.copyOf(kept, count);
        firstUse = kept[0];
        return added;
    }

    /** The registration for an operation whose use does not know the owner's yet. */
    ProviderRegion registrationFor(RegionUse use, OperationKind kind) {
        if (canUsePeersRegistration(kind) && registrations.local == null) {
            return requireNonNull(registrations.remote);
        }
        use.local = Locks.call(domain.lock, () -> {
            registrations.local = registrations.local != null ? registrations.local : register(false);
            return registrations.local;
        });
        return use.local;
    }

    /**
     * Whether a close aborts such an operation, and its key stays at home. An adapter's own operations never pass the
     * local key on, but a message or an emulated write lets the other side fetch the bytes.
     */
    private boolean canUsePeersRegistration(OperationKind kind) {
        Capabilities capabilities = domain.capabilities;
        return capabilities.closeAbortsTransmits()
                && capabilities.closeAbortsRemoteAccess()
                && switch (kind) {
                    case SEND -> !capabilities.has(Feature.UNEXPECTED_MESSAGES);
                    case WRITE -> capabilities.has(Feature.DEVICE_WRITE);
                    case READ -> capabilities.has(Feature.DEVICE_READ);
                    default -> false;
                };
    }

    /** Closes it, and releases as much as is safe by now. It may be repeated. */
    public void close() {
        RegionUse[] users = Locks.call(domain.lock, () -> {
            closed = true;
            registrations.closedByProgram = true;
            return uses;
        });
        for (RegionUse use : users) {
            use.seal();
        }
        Locks.run(domain.lock, () -> {
            if (amongClosed == null) {
                amongClosed = domain.closedRegions.addNew(this);
                tryRelease();
            }
        });
    }

    /** Gives up as much of a closed region as is safe by now. The caller holds the domain's lock. */
    void tryRelease() {
        if (amongClosed == null || isReleased()) {
            return;
        }
        boolean localInUse = false;
        for (RegionUse use : uses) {
            localInUse |= use.holdsRegistration(domain.capabilities.closeAbortsTransmits());
        }
        if (registrations.tryClose(localInUse)) {
            memory = null;
            uses = NO_USES;
            firstUse = null;
            inDomain.unlink();
            amongClosed.unlink();
            if (releaseFutures != null) {
                domain.futures.add(releaseFutures, future -> future.complete(null));
                releaseFutures = null;
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    public boolean belongsTo(DomainCore owner) {
        return domain == owner;
    }

    public boolean isOpen() {
        return !closed;
    }

    public boolean isReleased() {
        return memory == null;
    }

    /** A new future that completes at its release. */
    public CompletableFuture<Void> whenReleased() {
        CompletableFuture<Void> released = new DomainFuture<>(domain);
        Locks.run(domain.lock, () -> {
            if (isReleased()) {
                released.complete(null);
            } else {
                releaseFutures = releaseFutures != null ? releaseFutures : new ArrayList<>();
                releaseFutures.removeIf(CompletableFuture::isDone);
                releaseFutures.add(released);
            }
        });
        return released;
    }
}
