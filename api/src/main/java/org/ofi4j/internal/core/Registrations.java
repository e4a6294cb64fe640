package org.ofi4j.internal.core;

import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.NodeList;
import org.ofi4j.internal.memory.Allocation;
import org.ofi4j.spi.ProviderRegion;

/**
 * The registrations that a region still has, and its use of the memory, which ends with the last of them. The {@link
 * LeakTracker} holds it, so it must not refer to the region. The domain's lock guards changes.
 */
final class Registrations {
    volatile @Nullable ProviderRegion local;
    volatile @Nullable ProviderRegion remote;
    boolean closedByProgram;

    private final NodeList.Node<Registrations> tracked;
    private final long sizeBytes;
    private final String origin;
    private @Nullable Allocation allocation;

    Registrations(NodeList<Registrations> all, long sizeBytes, String origin, @Nullable Allocation allocation) {
        tracked = all.addNew(this);
        this.sizeBytes = sizeBytes;
        this.origin = origin;
        this.allocation = allocation;
    }

    /** Closes those that the provider lets go of, and returns whether none is left. */
    boolean tryClose(boolean keepLocal) {
        remote = remote == null || remote.tryClose() ? null : remote;
        local = local == null || (!keepLocal && local.tryClose()) ? null : local;
        if (local != null || remote != null) {
            return false;
        }
        forget();
        return true;
    }

    void forget() {
        tracked.unlink();
        if (allocation != null) {
            allocation.release();
            allocation = null;
        }
    }

    /** The line that names it among what is unclosed, or an empty one. */
    String describe() {
        return closedByProgram ? "" : "a region of " + sizeBytes + " bytes" + origin;
    }
}
