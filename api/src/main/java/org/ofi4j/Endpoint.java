package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.EndpointSettings;
import org.ofi4j.spi.Entry;
import org.ofi4j.spi.ProviderCounter;
import org.ofi4j.spi.ProviderEndpoint;
import org.ofi4j.spi.Request;

/**
 * Sends, receives, writes and reads, reliably and without connections.
 *
 * <p>Each {@code try…} method returns false for one reason only: there is no room now, so poll and try again. Each
 * accepted operation ends once: in a completion, in an error, or discarded by {@link #close()}. Its {@code context} is
 * any number, which its completion carries. Wherever the length is 0, the region may be null.
 *
 * <p>A range outside its region throws {@link IndexOutOfBoundsException}, a closed object {@link
 * IllegalStateException}, and what the target cannot do {@link FabricException}. Threads: any.
 */
public final class Endpoint implements AutoCloseable {
    final Domain domain;
    final ProviderEndpoint provider;
    final CompletionQueue transmitQueue;
    final CompletionQueue receiveQueue;
    final AddressBook peers = new AddressBook(this);
    final Outstanding outstanding;
    final PeerFailures failures;
    final KeepAlive keepAlive;
    final String origin;
    /** The token of the receive that is being cancelled, until its entry shows that it was. */
    long cancelling;
    /** What that receive reports in place of ECANCELED. */
    @Nullable
    PeerFailure cancelCause;

    private final List<Counter> counters;
    private final Address address;
    private final RequestBuilder transmits;
    private final RequestBuilder receives;
    private @Nullable OperationKind refusedKind;
    private boolean batchOpen;
    private volatile boolean closed;

    Endpoint(Domain domain, CompletionQueue queue, EndpointOptions options) {
        this.domain = domain;
        origin = domain.origin();
        transmitQueue = requireNonNull(queue, "queue");
        receiveQueue = Objects.requireNonNullElse(options.receiveQueue, queue);
        Map<OperationKind, Counter> counted = new EnumMap<>(options.counters);
        Map<OperationKind, ProviderCounter> providerCounters = new EnumMap<>(OperationKind.class);
        counted.forEach((kind, counter) -> providerCounters.put(kind, counter.providerIn(domain)));
        EndpointSettings settings = options.settle(domain.capabilities());
        Shares shares = new Shares(settings.transmitDepth, domain.capabilities().limit(Limit.TRANSMIT_DEPTH));
        settings.transmitDepth = shares.total();
        provider = domain.provider.openEndpoint(
                transmitQueue.providerIn(domain), receiveQueue.providerIn(domain), providerCounters, settings);
        domain.remains.add(provider, "an endpoint" + origin);
        address = new Address(domain.capabilities().fabric(), provider.address());
        outstanding = new Outstanding(this, shares, settings.receiveDepth, counted);
        failures = new PeerFailures(this);
        transmits = new RequestBuilder(this, domain.capabilities(), options.deliveryComplete);
        receives = new RequestBuilder(this, domain.capabilities(), options.deliveryComplete);
        counters = List.copyOf(counted.values());
        keepAlive = new KeepAlive(this, counters);
        counters.forEach(counter -> counter.users++);
        transmitQueue.users++;
        receiveQueue.users++;
        receiveQueue.receivers.add(this);
    }

    /** Where peers reach it. */
    public Address address() {
        return address;
    }

    /**
     * The shared handle for an address. It is the same one until any of its holders closes it, so a part of a program
     * that closes its peers on its own should use {@link #openPeer}.
     */
    public Peer peer(Address address) {
        requireNonNull(address, "address");
        return domain.locked(() -> {
            requireOpen();
            return peers.openShared(address);
        });
    }

    /** A new handle for an address, which only its own close ends. The address is known while any handle is open. */
    public Peer openPeer(Address address) {
        requireNonNull(address, "address");
        return domain.locked(() -> {
            requireOpen();
            return peers.openUnshared(address);
        });
    }

    /** Sends a message. */
    public boolean trySend(Peer to, @Nullable Region from, long offset, long length, long context) {
        return send(0, to, 0, from, offset, length, context);
    }

    /** Receives an untagged message from anyone. */
    public boolean tryReceive(@Nullable Region into, long offset, long length, long context) {
        return receive(0, 0, 0, into, offset, length, context);
    }

    /** Sends a tagged message. */
    public boolean trySendTagged(Peer to, long tag, @Nullable Region from, long offset, long length, long context) {
        return send(Request.TAGGED, to, tag, from, offset, length, context);
    }

    /** Receives a message whose tag agrees with {@code tag} outside the bits of {@code ignore}. */
    public boolean tryReceiveTagged(
            long tag, long ignore, @Nullable Region into, long offset, long length, long context) {
        return receive(Request.TAGGED, tag, ignore, into, offset, length, context);
    }

    /** Writes to a peer's region, starting at its offset {@code at}. */
    public boolean tryWrite(
            Peer to, @Nullable Region from, long offset, long length, RemoteRegion target, long at, long context) {
        return access(OperationKind.WRITE, to, from, offset, length, target, at, context);
    }

    /** Reads from a peer's region, starting at its offset {@code at}. */
    public boolean tryRead(
            Peer from, @Nullable Region into, long offset, long length, RemoteRegion source, long at, long context) {
        return access(OperationKind.READ, from, into, offset, length, source, at, context);
    }

    /** Posts any operation. One that is refused or throws still ends an open batch. */
    public boolean tryPost(Operation operation) {
        boolean accepted = false;
        domain.lock.lock();
        try {
            requireOpen();
            RequestBuilder builder = operation.kind == OperationKind.RECEIVE ? receives : transmits;
            builder.build(operation);
            accepted = post(builder, operation.context, operation.silent);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    private boolean send(int flags, Peer to, long tag, @Nullable Region from, long offset, long length, long context) {
        boolean accepted = false;
        domain.lock.lock();
        try {
            requireOpen();
            transmits.buildSend(flags, to, tag, from, offset, length);
            accepted = post(transmits, context, false);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    private boolean receive(
            int flags, long tag, long ignore, @Nullable Region into, long offset, long length, long context) {
        boolean accepted = false;
        domain.lock.lock();
        try {
            requireOpen();
            receives.buildReceive(flags, tag, ignore, into, offset, length);
            accepted = post(receives, context, false);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    private boolean access(
            OperationKind kind,
            Peer with,
            @Nullable Region local,
            long offset,
            long length,
            RemoteRegion remote,
            long at,
            long context) {
        boolean accepted = false;
        domain.lock.lock();
        try {
            requireOpen();
            transmits.buildRma(kind, with, local, offset, length, remote, at);
            accepted = post(transmits, context, false);
            return accepted;
        } finally {
            endPost(accepted);
        }
    }

    private boolean post(RequestBuilder built, long context, boolean silent) {
        Request request = built.request;
        Pending place = outstanding.reserve(built, context);
        if (place == null || !offer(request, place)) {
            return refuse(built, context);
        }
        outstanding.begin(place, built, context, silent);
        domain.count(Statistic.POSTS);
        if (refusedKind == request.kind) {
            refusedKind = null;
            queueOf(request).noteAcceptance(this);
        }
        batchOpen |= request.has(Request.MORE);
        return true;
    }

    /** Gives the provider a request. The place goes back unless it is accepted. */
    boolean offer(Request request, Pending place) {
        boolean accepted = false;
        try {
            request.token = place.token;
            accepted = provider.post(request);
            return accepted;
        } finally {
            if (!accepted) {
                outstanding.abandon(place);
            }
        }
    }

    /** Returns true if there has been no room for so long that the post counts as accepted, and has failed. */
    private boolean refuse(RequestBuilder built, long context) {
        endBatch();
        if (outstanding.failsRefused(built, context)) {
            return true;
        }
        domain.count(Statistic.REFUSED_POSTS);
        refusedKind = built.request.kind;
        queueOf(built.request).noteRefusal(this);
        return false;
    }

    private CompletionQueue queueOf(Request request) {
        return request.kind.isTransmit() ? transmitQueue : receiveQueue;
    }

    private void endPost(boolean accepted) {
        try {
            if (!accepted && !closed) {
                endBatch();
            }
        } finally {
            domain.lock.unlock();
        }
    }

    /** Starts the operations that wait for others to join them, as those with {@link Operation#more()} do. */
    public void flush() {
        domain.lock.lock();
        try {
            requireOpen();
            batchOpen = false;
            provider.flush();
        } finally {
            domain.lock.unlock();
        }
    }

    /** Whether the last transmit may still wait for another to join it. */
    boolean hasOpenBatch() {
        return batchOpen && transmits.request.has(Request.MORE) && outstanding.transmitList.previous.has(Request.MORE);
    }

    private void endBatch() {
        if (batchOpen) {
            batchOpen = false;
            provider.flush();
        }
    }

    /**
     * Cancels the oldest receive with this context that no message has matched, if there is one. It then fails with
     * {@link ErrorCode#ECANCELED}.
     *
     * @throws FabricException with ENOSYS if the target lacks {@link Feature#CANCEL}, or with EAGAIN if it is a
     *     multi-receive in which a message is landing
     */
    public void cancelReceive(long context) {
        withdraw(context);
    }

    /** Does {@link #cancelReceive}, and returns whether there was such a receive. */
    boolean withdraw(long context) {
        return domain.locked(() -> {
            requireOpen();
            if (!domain.capabilities().has(Feature.CANCEL)) {
                throw new FabricException(
                        ErrorCode.ENOSYS,
                        domain.capabilities().fabric() + " cannot cancel a receive: close the endpoint to drop it");
            }
            ReceiveIndex receives = outstanding.receivesByContext();
            Set<Long> tried = new HashSet<>();
            Pending place = receives.oldest(context, tried);
            while (place != null && tried.add(place.token)) {
                if (cancel(place, null)) {
                    return true;
                }
                place = receives.oldest(context, tried);
            }
            return false;
        });
    }

    /** Cancels a receive unless a message has matched it, and returns whether it did. */
    boolean cancel(Pending place, @Nullable PeerFailure cause) {
        cancelling = place.token;
        cancelCause = cause;
        provider.cancel(place.token);
        // libfabric tells only by the error entry whether it found the receive unmatched.
        receiveQueue.drain();
        return cancelling == Entry.NO_TOKEN;
    }

    /**
     * Closes it and silently discards its outstanding operations and unreported completions. Once it returns, none of
     * their buffers is read or written. It may be repeated.
     */
    @Override
    public void close() {
        domain.locked(() -> {
            if (closed) {
                return;
            }
            closed = true;
            provider.close();
            domain.remains.remove(provider);
            domain.endpoints.remove(this);
            outstanding.discardAll();
            failures.close();
            domain.watchdog.forget(this);
            // Whatever the provider still holds for this endpoint must be gone before its tokens' places are reused.
            transmitQueue.drain();
            receiveQueue.drain();
            receiveQueue.receivers.remove(this);
            receiveQueue.noteAcceptance(this);
            transmitQueue.noteAcceptance(this);
            receiveQueue.users--;
            transmitQueue.users--;
            counters.forEach(counter -> counter.users--);
            domain.lingering.toList().forEach(Region::tryRelease);
        });
    }

    /** Whether neither it nor its domain has been closed. */
    public boolean isOpen() {
        return !closed;
    }

    private void requireOpen() {
        if (closed) {
            throw Checks.closed("endpoint");
        }
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
