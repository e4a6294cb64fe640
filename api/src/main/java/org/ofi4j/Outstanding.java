package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.Request;

/** An endpoint's operations in flight, in posting order, with their holds on regions and peers. */
final class Outstanding {
    final Pending transmitList = new Pending(0);
    final Pending receiveList = new Pending(0);
    /** Transmits that a timeout or a peer's failure has ended, and that the provider has not let go of. */
    final Pending strandedList = new Pending(0);

    final Pending probeList = new Pending(0);
    final Shares shares;
    final Timeouts timeouts;

    private final Endpoint endpoint;
    private final Domain domain;
    private final OperationTable table;
    private final Watchdog watchdog;
    private final int transmitDepth;
    private final int receiveDepth;
    /** Each transmit has a place in the device's queue, which a stranded one keeps. Elsewhere only its peer pays. */
    private final boolean waitAtSender;

    private final Pending claims = new Pending(0);

    private @Nullable ReceiveIndex byContext;
    private int transmits;
    private int stranded;
    private int receives;
    private int directedReceives;

    Outstanding(Endpoint endpoint, Shares shares, int receiveDepth, Map<OperationKind, Counter> counters) {
        this.endpoint = endpoint;
        domain = endpoint.domain;
        table = domain.operations;
        watchdog = domain.watchdog;
        this.shares = shares;
        this.receiveDepth = receiveDepth;
        transmitDepth = shares.depth;
        waitAtSender = !domain.capabilities().has(Feature.UNEXPECTED_MESSAGES);
        timeouts = new Timeouts(endpoint, this, endpoint.transmitQueue, counters);
    }

    /** The place for a request, or null if there is no room. It is not outstanding until {@link #begin}. */
    @Nullable
    Pending reserve(RequestBuilder built, long context) {
        Request request = built.request;
        if (built.transmit) {
            AddressBook.Line line = requireNonNull(built.peer).line;
            int used = transmits + (waitAtSender ? stranded : line.stranded);
            return used < transmitDepth || shares.admits(used, line.transmits()) ? table.take() : null;
        }
        if (request.has(Request.CLAIMED)) {
            return claimOf(context);
        }
        return receives < receiveDepth ? table.take() : null;
    }

    /** Notes a refusal. It returns true if there has been no room for so long that the post has failed instead. */
    boolean failsRefused(RequestBuilder built, long context) {
        if (!built.transmit) {
            return false;
        }
        AddressBook.Line line = requireNonNull(built.peer).line;
        // A peer whose share is full of running transmits gets room by their own timeouts.
        boolean busy = transmits >= transmitDepth && line.transmits() > line.stranded;
        return !busy && timeouts.failsRefused(built, context, transmitDepth);
    }

    boolean hasTransmits() {
        return transmits > 0;
    }

    boolean hasDirectedReceives() {
        return directedReceives > 0;
    }

    /** Whether one of the program's operations names a peer. */
    boolean namesPeers() {
        return transmits + stranded + directedReceives > 0;
    }

    private Pending claimOf(long context) {
        for (Pending claim = claims.next; claim != claims; claim = claim.next) {
            if (claim.context == context) {
                return claim;
            }
        }
        throw new FabricException(
                ErrorCode.ENOMSG, "no message is claimed with context " + context + ": await the peek's completion");
    }

    /** Gives back a reserved place that the provider did not accept. */
    void abandon(Pending place) {
        if (!place.holdsClaim) {
            table.give(place);
        }
    }

    void begin(Pending place, RequestBuilder built, long context, boolean silent) {
        if (place.holdsClaim) {
            place.holdsClaim = false;
            place.unlink();
            receives--;
        }
        place.endpoint = endpoint;
        place.describe(built, context);
        place.silent = silent;
        place.holdRegions(built);
        timeouts.watch();
        place.postedAt = watchdog.now;
        if (place.transmit) {
            place.seenAt = Deadlines.UNSEEN;
            requireNonNull(place.peer).line.refusing = false;
            place.appendTo(transmitList);
        } else {
            place.appendTo(receiveList);
            if (byContext != null) {
                byContext.add(place);
            }
        }
        hold(place, 1);
    }

    void beginProbe(Pending place, Peer peer) {
        place.endpoint = endpoint;
        place.peer = peer;
        place.flags = Request.PROBE;
        place.postedAt = watchdog.now;
        place.stranded = true;
        place.appendTo(probeList);
        peer.line.probes++;
        peer.line.operations++;
    }

    void endProbe(Pending place) {
        AddressBook.Line line = requireNonNull(place.peer).line;
        place.unlink();
        place.peer = null;
        place.stranded = false;
        line.probes--;
        line.operations--;
        endpoint.peers.noteIfUnused(line);
        table.give(place);
    }

    /** Learns from a provider's entry whether the other side lives, and whether its transmits advance. */
    void noteOutcome(Pending place, Entry entry) {
        if (place.transmit) {
            AddressBook.Line line = requireNonNull(place.peer).line;
            // Where sends wait at the sender, they take the peer's receives in any order, so each is ahead of all.
            boolean aheadOfAll = waitAtSender && place.kind == OperationKind.SEND;
            line.advancedPostAt = aheadOfAll ? Long.MIN_VALUE : Math.min(line.advancedPostAt, place.postedAt);
            if (entry.error == ErrorCode.SUCCESS) {
                line.signsOfLife++;
                line.refusalSeenAt = Deadlines.UNSEEN;
            } else {
                endpoint.failures.onError(place, entry);
            }
        } else if ((directedReceives > 0 || endpoint.failures.hasWatchers()) && entry.error == ErrorCode.SUCCESS) {
            Peer sender = place.peer != null ? place.peer : endpoint.peers.at(entry.source);
            if (sender != null) {
                sender.line.signsOfLife++;
            }
        }
    }

    /** Sets aside a transmit that the API has failed. It keeps its holds until it {@link #end}s. */
    void strand(Pending place) {
        place.unlink();
        place.appendTo(strandedList);
        markStranded(place, 1);
    }

    private void markStranded(Pending place, int change) {
        place.stranded = change > 0;
        transmits -= change;
        stranded += change;
        requireNonNull(place.peer).line.stranded += change;
    }

    /** Ends an operation. A peek that has claimed a message keeps its place. */
    void end(Pending place, boolean claimed) {
        place.unlink();
        if (place.stranded) {
            markStranded(place, -1);
        }
        if (byContext != null && !place.transmit) {
            byContext.remove(place);
        }
        hold(place, -1);
        place.releaseRegions();
        if (place.peer != null) {
            endpoint.peers.noteIfUnused(place.peer.line);
            place.peer = null;
        }
        if (claimed) {
            place.holdsClaim = true;
            place.appendTo(claims);
            receives++;
        } else {
            table.give(place);
        }
    }

    private void hold(Pending place, int change) {
        if (place.transmit) {
            transmits += change;
        } else {
            receives += change;
        }
        if (place.peer != null) {
            place.peer.line.operations += change;
            if (!place.transmit) {
                place.peer.line.receives += change;
                directedReceives += change;
            }
        }
    }

    ReceiveIndex receivesByContext() {
        if (byContext == null) {
            byContext = new ReceiveIndex(receiveList);
        }
        return byContext;
    }

    void discardAll() {
        for (Pending head : List.of(transmitList, receiveList, strandedList)) {
            while (head.next != head) {
                Pending place = head.next;
                place.discardedToken = place.token;
                if (!place.stranded) {
                    domain.count(Statistic.DISCARDS);
                }
                end(place, false);
            }
        }
        while (probeList.next != probeList) {
            probeList.next.discardedToken = probeList.next.token;
            endProbe(probeList.next);
        }
        while (claims.next != claims) {
            Pending claim = claims.next;
            claim.unlink();
            table.give(claim);
        }
    }
}
