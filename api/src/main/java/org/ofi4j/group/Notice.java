package org.ofi4j.group;

/**
 * Tells a target that all of a peer's batch is done: its writes have landed, and its reads have been fetched. Threads:
 * it is immutable.
 *
 * @param from the group that submitted the batch
 * @param value what that group gave to {@link Batch#notice}
 */
public record Notice(GroupPeer from, long value) {}
