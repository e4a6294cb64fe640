package org.ofi4j.group;

/** A group's handle for another group. All callers of {@link DomainGroup#peer} share it. Threads: any. */
public final class GroupPeer implements AutoCloseable {
    final GroupThread thread;
    private final GroupAddress address;

    GroupPeer(GroupThread thread, GroupAddress address) {
        this.thread = thread;
        this.address = address;
    }

    /** Where it is. */
    public GroupAddress address() {
        return address;
    }

    /**
     * Aborts this group's batches to it, and takes no more of its notices. To be sure that its writes have stopped,
     * close the regions that it knows. It may be repeated.
     */
    @Override
    public void close() {
        if (thread.peers.handles.remove(id(), this)) {
            thread.execute(() -> thread.peers.onClosed(this));
        }
    }

    long id() {
        return address.identity.id();
    }

    boolean isOpen() {
        return equals(thread.peers.handles.get(id()));
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
