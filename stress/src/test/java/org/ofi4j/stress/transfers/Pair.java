package org.ofi4j.stress.transfers;

import org.ofi4j.Access;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.group.Batch;
import org.ofi4j.group.DomainGroup;
import org.ofi4j.group.GroupOptions;
import org.ofi4j.group.GroupPeer;
import org.ofi4j.group.GroupRegion;
import org.ofi4j.group.RemoteGroupRegion;
import org.ofi4j.group.Transfer;
import org.ofi4j.stress.Needs;

/** Two groups that know each other, each with a pool. */
final class Pair implements AutoCloseable {
    final DomainGroup initiator;
    final DomainGroup target;
    final GroupPeer peer;
    final GroupRegion near;
    final GroupRegion far;
    final RemoteGroupRegion remote;

    Pair(DomainGroup initiator, DomainGroup target, long poolBytes) {
        this.initiator = initiator;
        this.target = target;
        target.peer(initiator.address());
        peer = initiator.peer(target.address());
        near = initiator.allocate(poolBytes);
        far = target.allocate(poolBytes, Access.REMOTE_READ, Access.REMOTE_WRITE);
        remote = far.export();
    }

    static Pair on(String target, long poolBytes) {
        return new Pair(open(target, new GroupOptions()), open(target, new GroupOptions()), poolBytes);
    }

    static DomainGroup open(String target, GroupOptions options) {
        try {
            return DomainGroup.open(target, options);
        } catch (FabricException e) {
            if (e.code() == ErrorCode.ENODATA) {
                Needs.missing(e.getMessage());
            }
            throw e;
        }
    }

    Batch writeAll() {
        return new Batch().write(near, 0, near.size(), remote, 0);
    }

    Transfer submit(Batch batch) {
        return initiator.submit(peer, batch);
    }

    void run(Batch batch) {
        submit(batch).whenDone().join();
    }

    @Override
    public void close() {
        try (target) {
            initiator.close();
        }
    }
}
