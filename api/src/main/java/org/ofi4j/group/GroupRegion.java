package org.ofi4j.group;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ofi4j.Region;

/**
 * Memory that is registered with every domain of a {@link DomainGroup}.
 *
 * <p>Threads: any. Bytes under a batch belong to that batch until its {@link Transfer} has ended.
 */
public final class GroupRegion implements AutoCloseable {
    final GroupIdentity owner;
    final List<Region> byAdapter;
    final boolean readOnly;

    volatile boolean closed;

    GroupRegion(GroupIdentity owner, List<Region> byAdapter) {
        this.owner = owner;
        this.byAdapter = List.copyOf(byAdapter);
        readOnly = !memory().isDeviceMemory() && memory().view(0, 0).isReadOnly();
    }

    /** Its size in bytes. */
    public long size() {
        return memory().size();
    }

    /** Its registration with the first domain, through which you reach its bytes. Do not close that on its own. */
    public Region memory() {
        return byAdapter.get(0);
    }

    /** The descriptor that peers need to write or read it, with a key for each adapter. */
    public RemoteGroupRegion export() {
        return new RemoteGroupRegion(
                owner, byAdapter.stream().map(Region::export).toList());
    }

    /**
     * Closes it as {@link Region#close()} does. Batches that still need it fail, this group's and its peers'. That is
     * how a target stops a batch. It may be repeated.
     */
    @Override
    public void close() {
        closed = true;
        byAdapter.forEach(Region::close);
    }

    /** Whether it is closed, and nothing can touch the bytes through it any more. */
    public boolean isReleased() {
        return byAdapter.stream().allMatch(Region::isReleased);
    }

    /** A new future that completes once it {@linkplain #isReleased() is released}, as {@link Region#whenReleased()}. */
    public CompletableFuture<Void> whenReleased() {
        return byAdapter.stream()
                .map(Region::whenReleased)
                .reduce((first, second) -> first.thenCompose(released -> second))
                .orElseThrow();
    }

    @Override
    public String toString() {
        return memory() + " in " + owner;
    }
}
