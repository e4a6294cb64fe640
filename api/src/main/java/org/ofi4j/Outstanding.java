package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Request;

/** An endpoint's operations in flight, in posting order, with their holds on regions and peers. */
final class Outstanding {
    private final Endpoint endpoint;
    private final Domain domain;
    private final int transmitDepth;
    private final int receiveDepth;
    private final boolean refusesMixing;
    private final Pending operations = new Pending(0);
    private final Pending claims = new Pending(0);
    /** Receives by {@link #receiveClass}. */
    private final int[] receivesByClass = new int[4];

    private int transmits;
    private int receives;

    Outstanding(Endpoint endpoint, Domain domain, EndpointSettings settings) {
        this.endpoint = endpoint;
        this.domain = domain;
        transmitDepth = settings.transmitDepth;
        receiveDepth = settings.receiveDepth;
        refusesMixing = domain.capabilities().has(Guard.REFUSE_MIXED_RECEIVES);
    }

    /** The place for a request, or null if there is no room. It is not outstanding until {@link #begin}. */
    @Nullable
    Pending reserve(Request request, long context) {
        if (request.has(Request.CLAIMED)) {
            return claimOf(context);
        }
        if (refusesMixing
                && request.kind == OperationKind.RECEIVE
                && receivesByClass[receiveClass(request.flags, request.peer != Request.ANY_PEER) ^ 1] > 0) {
            throw Checks.refusedBy(Guard.REFUSE_MIXED_RECEIVES);
        }
        boolean room = request.kind.isTransmit() ? transmits < transmitDepth : receives < receiveDepth;
        return room ? domain.operations.take() : null;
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
            domain.operations.give(place);
        }
    }

    void begin(Pending place, RequestBuilder built, long context, boolean silent) {
        Request request = built.request;
        if (place.holdsClaim) {
            place.holdsClaim = false;
            place.unlink();
            receives--;
        }
        place.endpoint = endpoint;
        place.kind = request.kind;
        place.flags = request.flags;
        place.context = context;
        place.silent = silent;
        place.length = request.length;
        place.tag = request.tag;
        place.offset = request.segments > 0 ? request.offsets[0] : 0;
        place.peer = built.peer;
        place.segments = request.has(Request.INJECT) ? 0 : request.segments;
        for (int i = 0; i < place.segments; i++) {
            place.regions[i] = built.regions[i];
        }
        place.appendTo(operations);
        hold(place, 1);
    }

    /** Ends an operation. A peek that has claimed a message keeps its place. */
    void end(Pending place, boolean claimed) {
        place.unlink();
        hold(place, -1);
        for (int i = 0; i < place.segments; i++) {
            requireNonNull(place.regions[i]).tryRelease();
            place.regions[i] = null;
        }
        if (place.peer != null) {
            endpoint.peers.noteIfUnused(place.peer.line);
            place.peer = null;
        }
        if (claimed) {
            place.holdsClaim = true;
            place.appendTo(claims);
            receives++;
        } else {
            domain.operations.give(place);
        }
    }

    private void hold(Pending place, int change) {
        boolean transmit = place.kind.isTransmit();
        if (transmit) {
            transmits += change;
        } else {
            receives += change;
            if (place.kind == OperationKind.RECEIVE && !place.has(Request.CLAIMED)) {
                receivesByClass[receiveClass(place.flags, place.peer != null)] += change;
            }
        }
        if (place.peer != null) {
            place.peer.line.operations += change;
        }
        for (int i = 0; i < place.segments; i++) {
            Region region = requireNonNull(place.regions[i]);
            if (transmit) {
                region.transmits += change;
            } else {
                region.receives += change;
            }
        }
    }

    /** The receives with this context, oldest first. */
    List<Pending> receivesWith(long context) {
        List<Pending> found = new ArrayList<>();
        for (Pending place = operations.next; place != operations; place = place.next) {
            if (place.context == context && place.kind == OperationKind.RECEIVE && !place.has(Request.CLAIMED)) {
                found.add(place);
            }
        }
        return found;
    }

    void discardAll() {
        while (operations.next != operations) {
            Pending place = operations.next;
            place.discardedToken = place.token;
            end(place, false);
            domain.count(Statistic.DISCARDS);
        }
        while (claims.next != claims) {
            Pending claim = claims.next;
            claim.unlink();
            domain.operations.give(claim);
        }
    }

    /** Tagged or not in the upper bit, directed or not in the lower. */
    private static int receiveClass(int flags, boolean directed) {
        return ((flags & Request.TAGGED) != 0 ? 2 : 0) | (directed ? 1 : 0);
    }
}
