package org.ofi4j.bridge;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.WaitCause;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/** An endpoint with an address vector of its own. */
final class NativeEndpoint implements ProviderEndpoint {
    private static final int MAX_ADDRESS_BYTES = 255;

    /** On efa these sizes count packets. Half are for messages that take several, and for answers. */
    private static final int PACKETS_FOR_EACH_TRANSMIT = 2;

    private static final int MIN_TRANSMITS = 32;
    /** How long a close goes on answering the senders of messages that the program has been given. */
    private static final long MAX_LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Each takes 9 KiB of registered memory, and efa copies out of them what it cannot deliver yet. */
    private static final int MAX_RECEIVE_PACKETS = 512;

    /** efa_post_recv has room for two segments in each receive, and puts a third into the next receive's place. */
    private static final int MIN_DIRECT_RECEIVES = 2;

    private final NativeDomain domain;
    private final @Nullable Subdomain subdomain;
    private final Fabric fabric;
    private final NativeQueue transmitQueue;
    private final NativeQueue receiveQueue;
    /** The depths of the device's two queues. Each place in them can be an entry in a completion queue. */
    private final int transmitSize;

    private final int receiveSize;
    private final long handle;
    private final byte[] address;
    private final ClaimedMessages claims = new ClaimedMessages();
    private final Set<NativeQueue> queues;
    /** The queues and counters whose reads poll its queues on EFA. */
    private final List<Object> pollers = new ArrayList<>();

    private final List<CountedQueue> countedQueues = new ArrayList<>();

    /** Null where a multi-receive is the shim's, or with guards off libfabric's. */
    private final @Nullable MultiReceiveEmulator receives;

    /** libfabric cannot end a batch but by another post, so the last transmit of an open batch waits here. */
    private final Request last = new Request();

    private boolean holding;

    /** A counter that rises only as a queue is read. */
    private record CountedQueue(NativeCounter counter, NativeQueue queue) {}

    NativeEndpoint(
            NativeDomain domain,
            @Nullable Subdomain subdomain,
            QueueGroup transmits,
            QueueGroup received,
            Map<OperationKind, ProviderCounter> counters,
            EndpointSettings settings) {
        this.domain = domain;
        this.subdomain = subdomain;
        fabric = domain.settings.fabric();
        transmitSize = transmitSize(domain, settings);
        receiveSize = receiveSize(domain, settings);
        boolean oneQueue = transmits.equals(received);
        transmitQueue = member(transmits, subdomain, transmitSize + (oneQueue ? receiveSize : 0));
        receiveQueue = oneQueue ? transmitQueue : member(received, subdomain, receiveSize);
        long home = subdomain == null ? domain.handle : subdomain.handle;
        int solicited = Shim.bit(!settings.unsolicitedWriteReceive);
        handle = ShimResults.check(
                Shim.endpointOpen(
                        home, transmitQueue.handle, receiveQueue.handle, transmitSize, receiveSize, solicited),
                "open an endpoint");
        try {
            counters.forEach((kind, counter) -> bind((NativeCounter) counter, kind));
            int homogeneous =
                    Shim.bit(settings.homogeneousPeers && domain.capabilities().has(Feature.HOMOGENEOUS_PEERS));
            ShimResults.check(
                    Shim.endpointEnable(handle, settings.rnrRetry, settings.multiReceiveMinimum, homogeneous),
                    "enable an endpoint");
            byte[] name = new byte[MAX_ADDRESS_BYTES];
            long length =
                    ShimResults.check(Shim.endpointAddress(handle, name, name.length), "get an endpoint's address");
            address = Arrays.copyOf(name, (int) length);
        } catch (FabricException e) {
            Shim.endpointClose(handle);
            throw e;
        }
        transmitQueue.unreservedEntries -= transmitSize;
        receiveQueue.unreservedEntries -= receiveSize;
        receives = domain.settings.guarded() && !domain.settings.servesPeers()
                ? new MultiReceiveEmulator(domain, receiveQueue, handle, settings.multiReceiveMinimum)
                : null;
        queues = Set.copyOf(List.of(transmitQueue, receiveQueue));
        if (fabric.isEfa()) {
            pollers.addAll(counters.values());
            pollers.addAll(fabric == Fabric.EFA ? queues : Set.of());
        }
        domain.pollLists.opened(queues, pollers);
        countedQueues.forEach(counted -> counted.counter.countedQueues.add(counted.queue));
    }

    private static NativeQueue member(QueueGroup group, @Nullable Subdomain subdomain, int entries) {
        return subdomain == null ? group.withRoomFor(entries) : subdomain.queueFor(group);
    }

    private static int transmitSize(NativeDomain domain, EndpointSettings settings) {
        int most = (int) domain.capabilities().limit(Limit.TRANSMIT_DEPTH);
        return switch (domain.settings.fabric()) {
            case EFA -> Math.min(most, PACKETS_FOR_EACH_TRANSMIT * Math.max(settings.transmitDepth, MIN_TRANSMITS));
            case EFA_DIRECT -> settings.transmitDepth;
            // These share their queues with peers and with their own traffic.
            default -> domain.has(Quirk.EARLY_TCP) ? 2 * most : most;
        };
    }

    private static int receiveSize(NativeDomain domain, EndpointSettings settings) {
        return switch (domain.settings.fabric()) {
            case EFA -> Math.min(settings.receiveDepth, MAX_RECEIVE_PACKETS);
            case EFA_DIRECT -> Math.max(settings.receiveDepth, MIN_DIRECT_RECEIVES);
            default -> (int) domain.capabilities().limit(Limit.RECEIVE_DEPTH);
        };
    }

    private void bind(NativeCounter counter, OperationKind kind) {
        if (ShimResults.check(Shim.endpointCount(handle, counter.handle, kind.ordinal()), "bind a counter") > 0) {
            countedQueues.add(new CountedQueue(counter, kind.isTransmit() ? transmitQueue : receiveQueue));
        }
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public int insert(byte[] peer) {
        byte[] checked = fabric.checkAddress(peer, address);
        domain.quiesce();
        // The address handles of all endpoints are in one table of the domain.
        return (int)
                ShimResults.check(Locks.call(domain.lock, () -> Shim.endpointInsert(handle, checked)), "add a peer");
    }

    @Override
    public void remove(int index) {
        domain.quiesce();
        ShimResults.check(Locks.call(domain.lock, () -> Shim.endpointRemove(handle, index)), "remove a peer");
    }

    @Override
    public boolean post(Request request) {
        OperationKind kind = request.kind;
        boolean receive = kind == OperationKind.RECEIVE || kind == OperationKind.PEEK || kind == OperationKind.DISCARD;
        int result = receive ? receive(request) : transmit(request);
        if (result < 0 && result != ShimRequests.NO_ROOM) {
            if (result == -ErrorCode.EINVAL.number() && request.has(Request.TAGGED) && request.length == 0) {
                throw new FabricException(
                        ErrorCode.EINVAL,
                        "an empty message with the tag " + request.tag + " is a notice of ofi4j's own");
            }
            throw ShimResults.failure(result, "post a " + kind + " of " + request.length + " bytes");
        }
        return result == 0;
    }

    private int receive(Request request) {
        int result = receives == null || request.has(Request.TAGGED)
                ? ShimRequests.start(handle, request, request.flags & ~Request.MORE)
                : receives.post(request);
        if (result == ClaimedMessages.MADE) {
            claims.add(request.token);
            result = 0;
        } else if (result == 0 && request.has(Request.CLAIMED)) {
            claims.remove(request.token);
        }
        if (fabric == Fabric.EFA) {
            receiveQueue.wakeReader(); // A message that was waiting ends the receive at once, and wakes nobody.
        }
        return result;
    }

    /** Only efa-direct gets FI_MORE: on efa, an operation queued before the handshake keeps it and is never started. */
    private int transmit(Request request) {
        release(Request.MORE);
        if (request.has(Request.MORE) && fabric == Fabric.EFA_DIRECT && !request.has(Request.INJECT)) {
            last.copyFrom(request);
            holding = true;
            transmitQueue.batching.add(this);
            return 0;
        }
        return ShimRequests.start(handle, request, request.flags & ~Request.MORE);
    }

    @Override
    public void flush() {
        release(0);
    }

    private void release(int more) {
        if (holding) {
            holding = false;
            transmitQueue.batching.remove(this);
            // There is room: the device's queue is as deep as the API lets transmits be outstanding.
            int result = ShimRequests.start(handle, last, (last.flags & ~Request.MORE) | more);
            if (result != 0) {
                transmitQueue.fail(last.token, ErrorCode.of(-result));
            }
        }
    }

    @Override
    public void cancel(long token) {
        domain.quiesce();
        if (receives == null || !receives.cancel(token)) {
            int result = Shim.endpointCancel(handle, token);
            if (result < 0 && result != -ErrorCode.ENOENT.number()) {
                throw ShimResults.failure(result, "cancel the receive");
            }
        }
    }

    /** libfabric tells nothing of an operation before its end, so only the transmit that waits here is known. */
    @Override
    public void explain(ObjLongConsumer<WaitCause> causes) {
        if (holding) {
            causes.accept(WaitCause.OPEN_BATCH, last.token);
        }
    }

    /** A delivery-complete or long send ends only with the receiver's answer, which the close would cut off. */
    private void linger() {
        long start = System.nanoTime();
        for (long waited = 0; waited < MAX_LINGER_NANOS && Shim.endpointOwes(handle) != 0; ) {
            LockSupport.parkNanos(BackoffSchedule.between(waited, MAX_LINGER_NANOS - waited));
            queues.forEach(NativeQueue::drainDevice);
            waited = System.nanoTime() - start;
        }
    }

    @Override
    public void close() {
        domain.quiesce();
        if (receives != null) {
            receives.discard();
            claims.discardAll(handle, receiveQueue);
        }
        countedQueues.forEach(counted -> counted.queue.readAhead());
        linger();
        domain.logEvents();
        if (domain.has(Quirk.ERROR_KEEPS_POLL_OPEN)) {
            queues.forEach(NativeQueue::endOpenPoll);
        }
        ShimResults.warnIfFailed(Shim.endpointClose(handle), "close an endpoint");
        transmitQueue.unreservedEntries += transmitSize;
        receiveQueue.unreservedEntries += receiveSize;
        domain.pollLists.closed(queues, pollers);
        countedQueues.forEach(counted -> counted.counter.countedQueues.remove(counted.queue));
        domain.subdomains.giveBack(subdomain);
    }
}
