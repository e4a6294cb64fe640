package org.ofi4j;

import static java.util.Objects.requireNonNull;
import static org.ofi4j.OperationKind.READ;
import static org.ofi4j.OperationKind.WRITE;

import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.core.DomainCore;
import org.ofi4j.internal.core.EndpointCore;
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
    final EndpointCore core;

    Endpoint(DomainCore domain, CompletionQueue queue, EndpointOptions options) {
        core = domain.openEndpoint(
                this, options.bindings(requireNonNull(queue, "queue")), options.settings(domain.capabilities));
    }

    /** Where peers reach it. */
    public Address address() {
        return new Address(core.address);
    }

    /**
     * The shared handle for an address. It is the same one until any of its holders closes it, so a part of a program
     * that closes its peers on its own should use {@link #openPeer}.
     */
    public Peer peer(Address address) {
        return (Peer) core.openPeer(requireNonNull(address, "address").core, true, Peer::new).facade;
    }

    /** A new handle for an address, which only its own close ends. The address is known while any handle is open. */
    public Peer openPeer(Address address) {
        return (Peer) core.openPeer(requireNonNull(address, "address").core, false, Peer::new).facade;
    }

    /** Sends a message. */
    public boolean trySend(Peer to, @Nullable Region from, long offset, long length, long context) {
        return core.send(0, Peer.coreOf(to), 0, Region.coreOf(from), offset, length, context);
    }

    /** Receives an untagged message from anyone. */
    public boolean tryReceive(@Nullable Region into, long offset, long length, long context) {
        return core.receive(0, 0, 0, Region.coreOf(into), offset, length, context);
    }

    /** Sends a tagged message. */
    public boolean trySendTagged(Peer to, long tag, @Nullable Region from, long offset, long length, long context) {
        return core.send(Request.TAGGED, Peer.coreOf(to), tag, Region.coreOf(from), offset, length, context);
    }

    /** Receives a message whose tag agrees with {@code tag} outside the bits of {@code ignore}. */
    public boolean tryReceiveTagged(
            long tag, long ignore, @Nullable Region into, long offset, long length, long context) {
        return core.receive(Request.TAGGED, tag, ignore, Region.coreOf(into), offset, length, context);
    }

    /** Writes to a peer's region, starting at its offset {@code at}. */
    public boolean tryWrite(
            Peer to, @Nullable Region from, long offset, long length, RemoteRegion target, long at, long context) {
        return core.access(
                WRITE, Peer.coreOf(to), Region.coreOf(from), offset, length, RemoteRegion.coreOf(target), at, context);
    }

    /** Reads from a peer's region, starting at its offset {@code at}. */
    public boolean tryRead(
            Peer from, @Nullable Region into, long offset, long length, RemoteRegion source, long at, long context) {
        return core.access(
                READ, Peer.coreOf(from), Region.coreOf(into), offset, length, RemoteRegion.coreOf(source), at, context);
    }

    /** Posts any operation. One that is refused or throws still ends an open batch. */
    public boolean tryPost(Operation operation) {
        return core.post(operation.spec);
    }

    /** Starts the operations that wait for others to join them, as those with {@link Operation#more()} do. */
    public void flush() {
        core.flush();
    }

    /**
     * Cancels the oldest receive with this context that no message has matched, if there is one. It then fails with
     * {@link ErrorCode#ECANCELED}.
     *
     * @throws FabricException with ENOSYS if the target lacks {@link Feature#CANCEL}, or with EAGAIN if it is a
     *     multi-receive in which a message is landing
     */
    public void cancelReceive(long context) {
        core.cancelReceive(context);
    }

    /**
     * Closes it and silently discards its outstanding operations and unreported completions. Once it returns, none of
     * their buffers is read or written. It may be repeated.
     */
    @Override
    public void close() {
        core.close();
    }

    /** Whether neither it nor its domain has been closed. */
    public boolean isOpen() {
        return core.isOpen();
    }

    @Override
    public String toString() {
        return core.address.toString();
    }
}
