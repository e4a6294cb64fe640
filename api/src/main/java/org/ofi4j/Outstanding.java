package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EfaStatus;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Request;

/** An endpoint's operations in flight, in posting order, with their holds on regions and peers. */
final class Outstanding {
    private static final int FITS_ONE_PACKET = 8192;

    final Pending transmitList = new Pending(0);
    final Pending receiveList = new Pending(0);
    /** Transmits that have timed out, and that the provider has not let go of. */
    final Pending strandedList = new Pending(0);

    final Timeouts timeouts;

    private final Endpoint endpoint;
    private final Domain domain;
    private final OperationTable table;
    private final Watchdog watchdog;
    private final int transmitDepth;
    private final int receiveDepth;
    private final boolean refusesMixing;
    /** Each transmit has a place in the device's queue, which a stranded one keeps. Elsewhere only its peer pays. */
    private final boolean strandedFillDepth;

    private final Pending claims = new Pending(0);
    /** Receives by {@link #receiveClass}. */
    private final int[] receivesByClass = new int[4];

    /** The regions of operations that libfabric has failed, and {@link #mayResume}. They are held as by a receive. */
    private final Set<Region> underLost = new LinkedHashSet<>();

    private @Nullable ReceiveIndex byContext;
    private int transmits;
    private int stranded;
    private int receives;

    Outstanding(
            Endpoint endpoint,
            EndpointSettings settings,
            CompletionQueue transmitQueue,
            Map<OperationKind, Counter> counters) {
        this.endpoint = endpoint;
        domain = endpoint.domain;
        table = domain.operations;
        watchdog = domain.watchdog;
        transmitDepth = settings.transmitDepth;
        receiveDepth = settings.receiveDepth;
        refusesMixing = domain.capabilities().has(Guard.REFUSE_MIXED_RECEIVES);
        strandedFillDepth = !domain.capabilities().has(Feature.UNEXPECTED_MESSAGES);
        timeouts = new Timeouts(endpoint, this, transmitQueue, counters);
    }

    /** The place for a request, or null if there is no room. It is not outstanding until {@link #begin}. */
    @Nullable
    Pending reserve(RequestBuilder built, long context) {
        Request request = built.request;
        if (built.transmit) {
            int blocked = strandedFillDepth ? stranded : requireNonNull(built.peer).line.stranded;
            return transmits + blocked < transmitDepth && lossBefore(built) == 0 ? table.take() : null;
        }
        if (request.has(Request.CLAIMED)) {
            return claimOf(context);
        }
        if (refusesMixing
                && request.kind == OperationKind.RECEIVE
                && receivesByClass[receiveClass(request.flags, request.peer != Request.ANY_PEER) ^ 1] > 0) {
            throw Checks.refusedBy(Guard.REFUSE_MIXED_RECEIVES);
        }
        return receives < receiveDepth ? table.take() : null;
    }

    /** Notes a refusal. It returns true if there has been no room for so long that the post has failed instead. */
    boolean failsRefused(RequestBuilder built, long context) {
        if (built.transmit && lossBefore(built) != 0) {
            return timeouts.failsUnstarted(built, context, transmitDepth, lossBefore(built));
        }
        // A depth that is full of running transmits makes room by their own timeouts.
        return built.transmit && transmits < transmitDepth && timeouts.failsRefused(built, context, transmitDepth);
    }

    /** A provider has failed an operation, perhaps one that had timed out before. */
    void noteFailure(Pending place, int providerError) {
        if (!EfaStatus.isLoss(providerError) || !domain.capabilities().has(Guard.FAIL_AFTER_LOSS)) {
            return;
        }
        if (isNumbered(place.kind)) {
            requireNonNull(place.peer).line.loss = providerError;
        }
        if (providerError != EfaStatus.RECEIVER_NOT_READY && mayResume(place)) {
            for (int i = 0; i < place.segments; i++) {
                Region region = place.region(i);
                region.receives += underLost.add(region) ? 1 : 0;
            }
        }
    }

    /**
     * Whether a packet of a peer that has returned makes libfabric use a failed operation's memory. It stores late data
     * (efa_rdm_pke_proc_ctsdata), and a late clear-to-send starts the sending (efa_rdm_pke_handle_cts_recv).
     */
    private boolean mayResume(Pending place) {
        return switch (place.kind) {
            case SEND -> place.length > FITS_ONE_PACKET;
            case WRITE -> !domain.capabilities().has(Feature.DEVICE_WRITE);
            case READ -> !domain.capabilities().has(Feature.DEVICE_READ);
            default -> true;
        };
    }

    /** The provider error of a lost message for which the peer would hold this transmit back for ever, or 0. */
    private static int lossBefore(RequestBuilder built) {
        int loss = requireNonNull(built.peer).line.loss;
        return loss != 0 && isNumbered(built.request.kind) ? loss : 0;
    }

    private static boolean isNumbered(OperationKind kind) {
        return kind == OperationKind.SEND || kind == OperationKind.ATOMIC;
    }

    boolean hasTransmits() {
        return transmits > 0;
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
            place.seenAt = Timeouts.UNSEEN;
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

    /** Sets aside a transmit that has timed out. It keeps its holds until it {@link #end}s. */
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
            if (refusesMixing && place.kind == OperationKind.RECEIVE && !place.has(Request.CLAIMED)) {
                receivesByClass[receiveClass(place.flags, place.peer != null)] += change;
            }
        }
        if (place.peer != null) {
            place.peer.line.operations += change;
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
        for (Region region : underLost) {
            region.receives--;
            region.tryRelease();
        }
        underLost.clear();
        while (claims.next != claims) {
            Pending claim = claims.next;
            claim.unlink();
            table.give(claim);
        }
    }

    /** Tagged or not in the upper bit, directed or not in the lower. */
    private static int receiveClass(int flags, boolean directed) {
        return ((flags & Request.TAGGED) != 0 ? 2 : 0) | (directed ? 1 : 0);
    }
}
