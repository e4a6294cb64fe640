package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Memory;
import org.ofi4j.spi.ProviderRegion;

/**
 * Memory that is registered with a {@link Domain}, so that operations can use it.
 *
 * <p>Threads: any. Bytes under an outstanding operation belong to that operation until its completion.
 */
public final class Region implements AutoCloseable {
    /** From this size on, a second registration costs enough of an adapter's page budget to be put off. */
    private static final long LARGE_BYTES = 8 << 20;

    final Domain domain;
    final boolean readOnly;
    final String origin;
    final @Nullable Allocation allocation;
    private final long size;
    private final Set<Access> rights;
    private volatile boolean closed;
    private volatile @Nullable Memory memory;
    /*
     * Peers get a registration of their own, so that a close can shut them out at once, even while the owner's has to
     * stay for a posted receive. A large region with rights begins with the peers' registration, and any other with the
     * owner's. The second is made when it is first needed.
     */
    private @Nullable ProviderRegion local;
    private @Nullable ProviderRegion remote;
    /** The outstanding receives' uses of it. */
    private int receives;

    private final Roster.Place<Region> inDomain;
    private final Remains.Keys keys;
    private Roster.@Nullable Place<Region> amongLingering;
    private @Nullable List<CompletableFuture<Void>> waiters;

    Region(Domain domain, Memory memory, @Nullable Allocation allocation, Set<Access> rights) {
        this.allocation = allocation;
        this.domain = domain;
        this.memory = memory;
        this.rights = rights;
        origin = domain.origin();
        size = memory.size();
        readOnly = memory.isReadOnly();
        if (size >= LARGE_BYTES && !rights.isEmpty()) {
            remote = register(memory, true);
        } else {
            local = register(memory, false);
        }
        keys = domain.remains.addRegion(size, origin, allocation);
        keys.update(local, remote);
        inDomain = domain.regions.add(this);
    }

    private ProviderRegion register(Memory bytes, boolean forPeers) {
        Object event = Recorder.beginRegistration();
        ProviderRegion registration = domain.provider.register(bytes, forPeers ? rights : Set.of());
        Recorder.endRegistration(event, domain, size, forPeers);
        return registration;
    }

    /** Its size in bytes. */
    public long size() {
        return size;
    }

    /**
     * A buffer over some of its bytes. It stays harmless after the close, but memory from {@link Domain#allocate} may
     * lose its content at the release. In a region above 2 GiB, one view spans at most 1 GiB.
     */
    public ByteBuffer view(long offset, int length) {
        return range(offset, length).view(offset, length);
    }

    /** The byte at an offset. */
    public byte get(long offset) {
        Memory bytes = range(offset, 1);
        return bytes.window(offset).get(bytes.index(offset));
    }

    /** Fills an array from an offset. */
    public void get(long offset, byte[] into) {
        get(offset, into, 0, into.length);
    }

    /** Copies {@code length} bytes from an offset to {@code into[at]}. */
    public void get(long offset, byte[] into, int at, int length) {
        Checks.within("array", at, length, into.length);
        range(offset, length).get(offset, into, at, length);
    }

    /** Fills what remains of a buffer from an offset, and moves its position to its limit. */
    public void get(long offset, ByteBuffer into) {
        int length = into.remaining();
        range(offset, length).get(offset, into, into.position(), length);
        into.position(into.limit());
    }

    /** Sets the byte at an offset. */
    public void put(long offset, byte value) {
        Memory bytes = range(offset, 1);
        bytes.window(offset).put(bytes.index(offset), value);
    }

    /** Copies an array to an offset. */
    public void put(long offset, byte[] from) {
        put(offset, from, 0, from.length);
    }

    /** Copies {@code length} bytes from {@code from[at]} to an offset. */
    public void put(long offset, byte[] from, int at, int length) {
        Checks.within("array", at, length, from.length);
        range(offset, length).put(offset, from, at, length);
    }

    /** Copies what remains of a buffer to an offset, and moves its position to its limit. */
    public void put(long offset, ByteBuffer from) {
        int length = from.remaining();
        range(offset, length).put(offset, from, from.position(), length);
        from.position(from.limit());
    }

    /**
     * The descriptor that peers need to write or read it, with those of its rights that this target can serve. On EFA,
     * whoever holds it can read the region.
     */
    public RemoteRegion export() {
        return domain.locked(() -> {
            Memory bytes = range(0, size);
            if (remote == null) {
                remote = register(bytes, true);
                keys.update(local, remote);
            }
            int bits = rights.stream()
                    .filter(this::isServed)
                    .mapToInt(RemoteRegion::bit)
                    .sum();
            return new RemoteRegion(remote.key(), remote.address(), size, bits);
        });
    }

    /** A peer's provider would emulate what this one has withdrawn, and crash it with a stale key. */
    private boolean isServed(Access right) {
        Capabilities capabilities = domain.capabilities();
        return capabilities.has(Feature.RMA) || (right == Access.REMOTE_READ && capabilities.has(Feature.DEVICE_READ));
    }

    /**
     * Closes it, and aborts what the target can abort: see {@link Capabilities#closeAbortsTransmits()} and {@link
     * Capabilities#closeAbortsRemoteAccess()}. An aborted write may have landed in part. A posted receive is never
     * aborted, and while one uses the region, neither are its transmits. It never waits for a peer, never fails, and
     * may be repeated.
     */
    @Override
    public void close() {
        domain.locked(() -> {
            if (!closed) {
                closed = true;
                keys.noteClose();
                tryRelease();
            }
        });
    }

    /**
     * Whether it is closed and nothing can touch the bytes through it any more. What its close could not abort ends
     * when that operation's completion is polled, or when its endpoint closes.
     */
    public boolean isReleased() {
        return memory == null;
    }

    /**
     * A new future that completes once it {@linkplain #isReleased() is released}, and never fails. It does not close
     * the region, and polls no queue.
     *
     * <p>Its stages run without the domain's lock: on a thread of the domain's {@link Scheduler}, where they must not
     * block, or on the thread that closes the domain. In a simulation, waiting for it lets the simulation run.
     */
    public CompletableFuture<Void> whenReleased() {
        CompletableFuture<Void> released = new DomainFuture<>(domain);
        domain.locked(() -> {
            if (isReleased()) {
                released.complete(null);
            } else {
                waiters = waiters != null ? waiters : new ArrayList<>();
                waiters.removeIf(CompletableFuture::isDone);
                waiters.add(released);
            }
        });
        return released;
    }

    /** The memory, once it is known that the region is open and holds the range. */
    Memory range(long offset, long length) {
        Memory bytes = memory;
        if (closed || bytes == null) {
            throw Checks.closed("region");
        }
        Checks.within("region", offset, length, size);
        return bytes;
    }

    boolean isOpen() {
        return !closed;
    }

    /** The registration for an operation of its owner. */
    ProviderRegion registration(OperationKind kind) {
        return local != null ? local : registrationOfLarge(kind);
    }

    private ProviderRegion registrationOfLarge(OperationKind kind) {
        if (canUsePeersRegistration(kind)) {
            return requireNonNull(remote);
        }
        local = register(range(0, size), false);
        keys.update(local, remote);
        return local;
    }

    /**
     * Whether a close aborts such an operation, and its key stays at home. An adapter's own operations never pass the
     * local key on, but a message or an emulated write lets the other side fetch the bytes.
     */
    private boolean canUsePeersRegistration(OperationKind kind) {
        Capabilities capabilities = domain.capabilities();
        return capabilities.closeAbortsTransmits()
                && switch (kind) {
                    case SEND -> !capabilities.has(Feature.UNEXPECTED_MESSAGES);
                    case WRITE -> capabilities.has(Feature.DEVICE_WRITE);
                    case READ -> capabilities.has(Feature.DEVICE_READ);
                    default -> false;
                };
    }

    /** Counts an operation's use of it, or the end of one. */
    void use(boolean transmit, int change) {
        if (!transmit) {
            receives += change;
        }
        if (change < 0) {
            tryRelease();
        }
    }

    /** Gives up as much of a closed region as is safe by now. */
    void tryRelease() {
        if (closed && !isReleased()) {
            release();
        }
    }

    /** It stands apart so that the check above is small enough to be inlined into each completion. */
    private void release() {
        if (remote != null && remote.tryClose()) {
            remote = null;
        }
        if (local != null && receives == 0 && local.tryClose()) {
            local = null;
        }
        keys.update(local, remote);
        if (local == null && remote == null) {
            memory = null;
            inDomain.leave();
            if (amongLingering != null) {
                amongLingering.leave();
            }
            if (waiters != null) {
                domain.notifier.add(waiters, future -> future.complete(null));
                waiters = null;
            }
        } else if (amongLingering == null) {
            amongLingering = domain.lingering.add(this);
        }
    }

    @Override
    public String toString() {
        return (closed ? "closed region of " : "region of ") + size + " bytes";
    }
}
