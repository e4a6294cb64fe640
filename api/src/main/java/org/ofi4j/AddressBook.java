package org.ofi4j;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An endpoint's peers. An address stays with the provider while a handle or an operation needs it. */
final class AddressBook {
    private static final int MOST = 1 << 20;

    private final Endpoint endpoint;
    private final Map<Address, Line> byAddress = new HashMap<>();
    private final List<@Nullable Line> byIndex = new ArrayList<>();
    /** Lines whose last operation ended during a poll, where the provider cannot be called. */
    private final List<Line> unused = new ArrayList<>();

    /** One address that the provider knows. */
    static final class Line {
        final Address address;
        final int index;
        /** Its transmits, the receives that name it, and its probe. */
        int operations;

        int receives;
        int probes;
        /** Those of its transmits that the API has failed, and that the provider still holds. */
        int stranded;
        /** Its transfers in the endpoint's messenger, posted or not. */
        int transfers;

        /** The transmits that have succeeded, and the messages that have come from it. */
        long signsOfLife;

        /** The earliest time of posting among the transmits that have advanced since {@link Deadlines} last looked. */
        long advancedPostAt = Deadlines.NONE;
        /** The length of its running transmits at that look. */
        long outstandingBytes;

        /* What the KeepAlive knows from the last round that considered it. */
        long roundAt;
        long signsAtRound;
        boolean chosen;

        /* What Timeouts knows of the transmits that found no room since the last one was accepted. */
        boolean refusing;
        boolean listed;
        long firstRefusedAt;
        long lastRefusedAt;
        long refusalSeenAt;

        @Nullable
        PeerFailure refusalFailure;

        /** What names it as a sender: the shared handle, or else the oldest open one. It is null if none is open. */
        @Nullable
        Peer handle;

        private @Nullable Peer shared;
        /** The open handles that have one holder each, oldest first. */
        private final Set<Peer> unshared = new LinkedHashSet<>();

        Line(Address address, int index) {
            this.address = address;
            this.index = index;
        }

        /** Its transmits, stranded ones included. */
        int transmits() {
            return operations - receives - probes;
        }

        void forEachHandle(Consumer<Peer> action) {
            if (shared != null) {
                action.accept(shared);
            }
            unshared.forEach(action);
        }

        private void chooseHandle() {
            handle = shared != null || unshared.isEmpty()
                    ? shared
                    : unshared.iterator().next();
        }
    }

    AddressBook(Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    Peer openShared(Address address) {
        Line line = lineOf(address);
        Peer peer = line.shared != null ? line.shared : new Peer(endpoint, line);
        line.shared = peer;
        line.chooseHandle();
        return peer;
    }

    Peer openUnshared(Address address) {
        Line line = lineOf(address);
        Peer peer = new Peer(endpoint, line);
        line.unshared.add(peer);
        line.chooseHandle();
        return peer;
    }

    private Line lineOf(Address address) {
        removeUnused();
        Line line = byAddress.get(address);
        return line != null ? line : insert(address);
    }

    private Line insert(Address address) {
        String fabric = endpoint.domain.capabilities().fabric();
        if (!address.fabric().equals(fabric)) {
            throw new FabricException(
                    ErrorCode.EINVAL,
                    "an endpoint on " + fabric + " cannot reach one on " + address.fabric() + ": open the same fabric");
        }
        if (byAddress.size() == MOST) {
            throw new FabricException(ErrorCode.ENOMEM, "an endpoint takes at most " + MOST + " peers");
        }
        int index = endpoint.provider.insert(address.raw());
        while (byIndex.size() <= index) {
            byIndex.add(null);
        }
        Line line = byIndex.get(index);
        if (line == null) { // Otherwise other bytes, such as padding, name an endpoint that is known.
            line = new Line(address, index);
            byIndex.set(index, line);
            byAddress.put(address, line);
        }
        return line;
    }

    @Nullable
    Peer at(int index) {
        Line line = index >= 0 && index < byIndex.size() ? byIndex.get(index) : null;
        return line == null ? null : line.handle;
    }

    void close(Peer peer) {
        if (peer.isOpen() && endpoint.isOpen()) {
            peer.closed = true;
            endpoint.failures.forget(peer);
            if (!peer.line.unshared.remove(peer)) {
                peer.line.shared = null;
            }
            peer.line.chooseHandle();
            noteIfUnused(peer.line);
            removeUnused();
        }
    }

    void noteIfUnused(Line line) {
        if (line.handle == null && line.operations == 0) {
            unused.add(line);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void removeUnused() {
        if (unused.isEmpty()) {
            return;
        }
        // Queued entries name their sender by an index that is about to be free for another.
        endpoint.receiveQueue.drain();
        for (Line line : unused) {
            if (line.handle == null && line.operations == 0 && byIndex.get(line.index) == line) {
                endpoint.provider.remove(line.index);
                byIndex.set(line.index, null);
                byAddress.remove(line.address);
            }
        }
        unused.clear();
    }
}
