package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.Statistic;
import org.ofi4j.WaitCause;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.Locks;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * An endpoint: where a post is checked, given a slot and handed to the provider. The lock of its queues guards it and
 * all its parts. The short forms of a post lock by hand, because a lambda may allocate.
 */
public final class EndpointCore {
    /** The public endpoint. */
    public final Object facade;

    public final DomainCore domain;
    public final Lock lock;
    public final FabricAddress address;
    public final String origin;
    public final QueueCore transmitQueue;
    public final Watchdog watchdog;
    public final InFlightOperations inFlight;
    public final TransmitTimeouts timeouts;

    final ProviderEndpoint provider;
    final QueueCore receiveQueue;
    final Bindings bindings;
    final PeerTable peers = new PeerTable(this);
    final PeerFailureHandler failures;
    final KeepAlive keepAlive;
    final BooleanSupplier observer;

    private final RequestBuilder transmits;
    private final RequestBuilder receives;
    private @Nullable OperationKind refusedKind;
    private boolean batchOpen;
    private volatile boolean closed;

    /** The token of the receive that is being cancelled, until its entry shows that it was. */
    private long cancellingToken;
    /** What that receive reports in place of ECANCELED. */
    private @Nullable PeerFailure cancelCause;

    /** Where an endpoint reports, and whether each of its transmits is delivery-complete. */
    public record Bindings(
            QueueCore transmitQueue,
            QueueCore receiveQueue,
            Map<OperationKind, CounterCore> counters,
            boolean deliveryComplete) {
        List<Pollable> pollables() {
            return Stream.<Pollable>concat(Stream.of(transmitQueue, receiveQueue), counters.values().stream())
                    .distinct()
                    .toList();
        }
    }

    EndpointCore(Object facade, Bindings bindings, EndpointSettings settings) {
        this.facade = facade;
        this.bindings = bindings;
        transmitQueue = bindings.transmitQueue;
        receiveQueue = bindings.receiveQueue;
        domain = transmitQueue.domain;
        lock = transmitQueue.lock;
        watchdog = transmitQueue.watchdog;
        origin = domain.origin();
        bindings.pollables().forEach(Pollable::requireOpen);

        Map<OperationKind, ProviderCounter> counters = new EnumMap<>(OperationKind.class);
        bindings.counters.forEach((kind, counter) -> counters.put(kind, counter.provider));
        TransmitQuota quota =
                new TransmitQuota(settings.transmitDepth, domain.capabilities.limit(Limit.TRANSMIT_DEPTH));
        settings.transmitDepth = quota.total();
        provider = domain.provider.openEndpoint(transmitQueue.provider, receiveQueue.provider, counters, settings);
        domain.leaks.add(provider, lock, "an endpoint" + origin);
        address = new FabricAddress(domain.capabilities.fabric(), provider.address());

        watchdog.start();
        inFlight = new InFlightOperations(this, quota, settings.receiveDepth);
        timeouts = new TransmitTimeouts(this);
        failures = new PeerFailureHandler(this);
        keepAlive = new KeepAlive(this);
        transmits = new RequestBuilder(this, transmitQueue);
        receives = new RequestBuilder(this, receiveQueue);
        observer = domain.observer.watch(this);
        bindings.pollables().forEach(each -> each.endpoints.add(this));
        receiveQueue.receivers.add(this);
    }

    /** The shared handle for an address, or a new one. A new handle gets its public peer from {@code facades}. */
    public PeerHandle openPeer(FabricAddress of, boolean shared, Function<PeerHandle, Object> facades) {
        return Locks.call(lock, () -> {
            requireOpen();
            return peers.open(of, shared, facades);
        });
    }

    /** Posts a send whose only flag, if any, is the tag's. */
    public boolean send(
            int flags,
            @Nullable PeerHandle to,
            long tag,
            @Nullable RegionCore from,
            long offset,
            long length,
            long context) {
        boolean accepted = false;
        lock.lock();
        try {
            requireOpen();
            transmits.buildSend(flags, to, tag, from, offset, length);
            accepted = postTransmit(context, 0);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    /** Posts a receive whose only flag, if any, is the tag's. */
    public boolean receive(
            int flags, long tag, long ignore, @Nullable RegionCore into, long offset, long length, long context) {
        boolean accepted = false;
        lock.lock();
        try {
            requireOpen();
            receives.buildReceive(flags, tag, ignore, into, offset, length);
            accepted = postReceive(context, 0);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    /** Posts a send, or without a peer a receive, for a caller that holds the lock and never opens a batch. */
    public boolean postLocked(
            int flags,
            @Nullable PeerHandle to,
            long tag,
            long ignore,
            @Nullable RegionCore region,
            long offset,
            long length,
            long context) {
        requireOpen();
        if (to == null) {
            receives.buildReceive(flags, tag, ignore, region, offset, length);
            return postReceive(context, 0);
        }
        transmits.buildSend(flags, to, tag, region, offset, length);
        return postTransmit(context, 0);
    }

    /** Posts a write or a read without flags. */
    public boolean access(
            OperationKind kind,
            @Nullable PeerHandle with,
            @Nullable RegionCore local,
            long offset,
            long length,
            @Nullable RegionDescriptor remote,
            long remoteOffset,
            long context) {
        boolean accepted = false;
        lock.lock();
        try {
            requireOpen();
            transmits.buildRma(kind, with, local, offset, length, remote, remoteOffset);
            accepted = postTransmit(context, 0);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    /** Posts any operation. */
    public boolean post(OperationSpec operation) {
        boolean accepted = false;
        lock.lock();
        try {
            requireOpen();
            OperationKind kind = operation.kind;
            if (kind == null) {
                throw new IllegalArgumentException("the operation has no verb: begin it with send, receive or another");
            }
            int flags = operation.silent ? OperationSlot.SILENT : 0;
            if (kind.isTransmit()) {
                transmits.build(kind, operation);
                accepted = postTransmit(operation.context, flags);
            } else {
                receives.build(kind, operation);
                accepted = postReceive(operation.context, flags);
            }
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    private boolean postTransmit(long context, int flags) {
        RequestBuilder built = transmits;
        PeerState to = requireNonNull(built.peer).state;
        OperationSlot slot = inFlight.reserveTransmit(to);
        if (slot == null || !offer(built.request, slot)) {
            return refuse(built, context);
        }
        inFlight.beginTransmit(slot, built, to, context, flags);
        noteAccepted(built);
        return true;
    }

    private boolean postReceive(long context, int flags) {
        RequestBuilder built = receives;
        OperationSlot slot = inFlight.reserveReceive(built.request, context);
        if (slot == null || !offer(built.request, slot)) {
            return refuse(built, context);
        }
        inFlight.beginReceive(slot, built, context, flags);
        noteAccepted(built);
        return true;
    }

    /** Gives the provider a request, under a slot's token. */
    boolean offer(Request request, OperationSlot slot) {
        request.token = slot.token;
        return provider.post(request);
    }

    private void noteAccepted(RequestBuilder built) {
        transmitQueue.posts++;
        if (refusedKind == built.request.kind) {
            refusedKind = null;
            built.queue.noteAcceptance(this);
        }
        batchOpen |= built.request.has(Request.MORE);
    }

    /** Returns true if there has been no room for so long that the post counts as accepted, and has failed. */
    private boolean refuse(RequestBuilder built, long context) {
        endBatch();
        if (built.transmit && timeouts.failsRefused(built, context)) {
            return true;
        }
        transmitQueue.count(Statistic.REFUSED_POSTS);
        refusedKind = built.request.kind;
        built.queue.noteRefusal(this);
        return false;
    }

    private void endPost(boolean accepted) {
        try {
            if (!accepted && !closed) {
                endBatch();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Starts the operations that wait for others to join them. */
    public void flush() {
        lock.lock();
        try {
            requireOpen();
            batchOpen = false;
            provider.flush();
        } finally {
            lock.unlock();
        }
    }

    /** Whether the last transmit may still wait for another to join it. */
    boolean hasOpenBatch() {
        return batchOpen
                && transmits.request.has(Request.MORE)
                && transmitQueue.slots.find(transmits.request.token) != null;
    }

    void endBatch() {
        if (batchOpen) {
            batchOpen = false;
            provider.flush();
        }
    }

    /** Cancels the oldest receive with this context that no message has matched, and returns whether there was one. */
    public boolean cancelReceive(long context) {
        return Locks.call(lock, () -> {
            requireOpen();
            if (!domain.capabilities.has(Feature.CANCEL)) {
                throw new FabricException(
                        ErrorCode.ENOSYS,
                        domain.capabilities.fabric() + " cannot cancel a receive: close the endpoint to drop it");
            }
            ReceiveIndex index = inFlight.receivesByContext();
            Set<Long> tried = new HashSet<>();
            OperationSlot slot = index.oldest(context, tried);
            while (slot != null && tried.add(slot.token)) {
                if (cancel(slot, null)) {
                    return true;
                }
                slot = index.oldest(context, tried);
            }
            return false;
        });
    }

    /** Cancels a receive unless a message has matched it, and returns whether it did. */
    boolean cancel(OperationSlot slot, @Nullable PeerFailure cause) {
        cancellingToken = slot.token;
        cancelCause = cause;
        provider.cancel(slot.token);
        // A provider tells only by the error entry whether it found the receive unmatched.
        receiveQueue.drain();
        return cancellingToken == Entry.NO_TOKEN;
    }

    /** Looks at an entry with ECANCELED, during a poll. */
    void onCancelled(Entry entry) {
        if (entry.token == cancellingToken) {
            cancellingToken = Entry.NO_TOKEN;
            if (cancelCause != null) {
                cancelCause.applyTo(entry);
            }
        }
    }

    /** Takes an entry that no listener gets: that of a probe, or of a transmit that has already been reported. */
    void onHiddenEntry(OperationSlot slot, Entry entry) {
        if (slot.has(Request.PROBE)) {
            keepAlive.onEnd(slot, entry);
        } else {
            transmitQueue.count(Statistic.LATE_COMPLETIONS);
            inFlight.noteOutcome(slot, entry);
            inFlight.end(slot, false);
        }
    }

    /** Does what the {@link Watchdog} has asked for, within a call on one of its queues or counters. */
    void doHousekeeping(Pollable polled) {
        timeouts.doHousekeeping(polled);
        keepAlive.doHousekeeping(polled);
    }

    /** What the provider knows of the operations' waits, by token. It drives no transfer. */
    public Map<Long, Set<WaitCause>> knownWaits() {
        Map<Long, Set<WaitCause>> known = new HashMap<>();
        provider.explain((cause, token) -> known.computeIfAbsent(token, any -> EnumSet.noneOf(WaitCause.class))
                .add(cause));
        return known;
    }

    /** Closes it, and discards its operations. It may be repeated. */
    public void close() {
        Locks.run(lock, () -> {
            if (!closed) {
                closed = true;
                Locks.run(domain.lock, this::release);
            }
        });
    }

    private void release() {
        domain.leaks.close(provider);
        domain.endpoints.remove(this);
        bindings.pollables().forEach(each -> each.endpoints.remove(this));
        inFlight.discardAll();
        failures.close();
        // Whatever the provider still holds for this endpoint must be gone before its slots are reused.
        transmitQueue.drain();
        receiveQueue.drain();
        receiveQueue.receivers.remove(this);
        receiveQueue.noteAcceptance(this);
        transmitQueue.noteAcceptance(this);
        domain.closedRegions.toList().forEach(RegionCore::tryRelease);
    }

    public boolean isOpen() {
        return !closed;
    }

    private void requireOpen() {
        if (closed) {
            throw Checks.closed("endpoint");
        }
    }
}
