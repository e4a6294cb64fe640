package org.ofi4j.internal.messenger;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Capabilities;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.internal.core.CapabilityChecks;
import org.ofi4j.internal.core.FabricAddress;
import org.ofi4j.internal.core.OperationSpec;
import org.ofi4j.internal.core.PeerFailure;
import org.ofi4j.spi.Request;

/** Posts transfers in their order, and keeps those that the endpoint has no room for. The endpoint's lock guards it. */
final class TransferPoster {
    private static final int MAX_SPARE_BYTES = 1 << 20;

    final boolean cancellable;
    final boolean keepsLonger;

    private final TransferTable table;
    private final Capabilities capabilities;
    private final long maxMessageBytes;
    private final OperationSpec operation = new OperationSpec();
    /** A queue for each peer, so that one holds up no other, and one for the receives. */
    private final Map<@Nullable FabricAddress, ArrayDeque<Transfer<?>>> waiting = new LinkedHashMap<>();

    TransferPoster(TransferTable table, Capabilities capabilities) {
        this.table = table;
        this.capabilities = capabilities;
        cancellable = capabilities.has(Feature.CANCEL);
        keepsLonger = capabilities.has(Feature.KEEP_LONGER);
        maxMessageBytes = capabilities.limit(Limit.MESSAGE_SIZE);
    }

    /** Refuses what a post would, before memory is spent on it. */
    void check(Transfer<?> transfer) {
        if (transfer.tagged) {
            CapabilityChecks.require(capabilities, Feature.TAGGED);
        }
        if (transfer.kind == OperationKind.SEND) {
            CapabilityChecks.atMost(transfer.lengthBytes, Limit.MESSAGE_SIZE, capabilities, ErrorCode.EMSGSIZE);
        } else if (transfer.kind != OperationKind.RECEIVE) {
            CapabilityChecks.requireRma(capabilities, transfer.kind);
        } else if (!cancellable && (transfer.tagged || maxMessageBytes > MAX_SPARE_BYTES)) {
            CapabilityChecks.require(capabilities, Feature.CANCEL);
        }
    }

    /** How many bytes of registered memory it needs. */
    private int room(Transfer<?> transfer) {
        if (transfer.peer == null && !cancellable) {
            return (int) maxMessageBytes;
        }
        return transfer.allocates() && keepsLonger ? transfer.guessBytes : transfer.lengthBytes;
    }

    void provide(Transfer<?> transfer) {
        if (transfer.peer == null && !cancellable) {
            transfer.region = table.memory.block(room(transfer));
        } else {
            table.memory.provide(transfer, room(transfer));
        }
    }

    void enqueue(Transfer<?> transfer) {
        if ((hasWaiting() && waiting.containsKey(transfer.destination())) || !tryPost(transfer)) {
            waiting.computeIfAbsent(transfer.destination(), address -> new ArrayDeque<>())
                    .addLast(transfer);
            table.thread.wakeBy(table.nextDueNanos());
        }
    }

    /** Returns false if it has to be tried again. */
    private boolean tryPost(Transfer<?> transfer) {
        try {
            if (transfer.region == null) {
                provide(transfer);
            }
            transfer.posted = post(transfer, transfer.inPlace ? transfer.lentOffset : 0);
            return transfer.posted;
        } catch (FabricException e) {
            table.finish(transfer, e);
        } catch (IllegalStateException e) {
            table.finish(transfer, transfer.error(ErrorCode.ECANCELED, "could not start: " + e.getMessage(), e));
        }
        return true;
    }

    private boolean post(Transfer<?> it, long offset) {
        if (it.remote == null) {
            int flags = (it.tagged ? Request.TAGGED : 0) | (keepsLonger && it.peer == null ? Request.KEEP_LONGER : 0);
            return table.endpoint.postLocked(
                    flags, it.peer, it.tag, it.ignore, it.region, offset, room(it), it.context);
        }
        long pieceBytes = Math.min(it.lengthBytes - it.movedBytes, capabilities.limit(Limit.RMA_SIZE));
        operation.begin(it.kind, it.peer);
        operation.setSegment(0, it.region, offset + it.movedBytes, pieceBytes);
        operation.context = it.context;
        operation.remote = it.remote;
        operation.remoteOffset = it.remoteOffset + it.movedBytes;
        operation.flags = it.kind == OperationKind.WRITE ? Request.DELIVERY_COMPLETE : 0;
        return table.endpoint.post(operation);
    }

    boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    void postWaiting() {
        if (hasWaiting()) {
            waiting.values().removeIf(queue -> {
                while (!queue.isEmpty() && tryPost(queue.getFirst())) {
                    queue.removeFirst();
                }
                return queue.isEmpty();
            });
        }
    }

    void withdraw(Transfer<?> transfer) {
        waiting.computeIfPresent(
                transfer.destination(), (address, queue) -> queue.remove(transfer) && queue.isEmpty() ? null : queue);
    }

    /** Ends the transfers that wait for room towards a peer that has failed. */
    void failWaiting(FabricAddress address, PeerFailure failure) {
        ArrayDeque<Transfer<?>> queue = waiting.remove(address);
        if (queue != null) {
            queue.forEach(each -> table.finish(each, failure.toException(requireNonNull(each.peer))));
        }
    }

    void clear() {
        waiting.clear();
    }
}
