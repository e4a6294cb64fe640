package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * An endpoint that needs no polling: each transfer returns a future, and a thread of the messenger's drives them all.
 * It adds nothing to the wire, so its peers may be plain {@link Endpoint}s.
 *
 * <p><b>Buffers.</b> A transfer uses its buffer from the position to the limit, and moves neither. The bytes belong to
 * the messenger until the future is done, and then to the caller, with one exception. A direct buffer of 64 KiB or more
 * is not copied, and a target cannot always stop a transfer that has begun. So after a failure, a timeout or a cancel,
 * drop such a buffer, or wait for {@link #whenReleased} before you reuse or free it.
 *
 * <p><b>Timeouts and cancelling.</b> A transfer that outlasts its timeout fails with {@link ErrorCode#ETIMEDOUT}. A
 * negative timeout never ends, but {@link DomainOptions#transmitTimeout} also bounds sends, writes and reads. A send or
 * write that timed out or was cancelled may still take effect, a write also in part. A receive that was cancelled has
 * taken no message: if one has begun to arrive, {@code cancel} returns false, and a timeout is put off by {@link
 * MessengerOptions#grace}. Completing a future by hand cancels its transfer.
 *
 * <p><b>Errors.</b> A wrong argument throws. All else fails the future with a {@link FabricException}: EAGAIN beyond
 * the {@link MessengerOptions#capacity}, ECANCELED once the messenger is closed, or what the target refuses or reports.
 *
 * <p>Threads: any. Stages that depend on a future usually run on the messenger's thread, and must not block. In a
 * simulation, wait only for its futures and for stages made by their methods, not for {@code allOf} or {@code anyOf}.
 */
public final class Messenger implements AutoCloseable {
    private final MessengerThread thread;
    private final Transfers transfers;

    private Messenger(MessengerThread thread) {
        this.thread = thread;
        transfers = thread.transfers;
    }

    /** Opens one on a domain, which it does not own. Closing the domain closes it too. */
    public static Messenger open(Domain domain) {
        return open(domain, new MessengerOptions());
    }

    /** Like {@link #open(Domain)}, with options. */
    public static Messenger open(Domain domain, MessengerOptions options) {
        return new Messenger(MessengerThread.start(domain, options));
    }

    /** Where peers reach it. Those that it has a handle for can also write and read the domain's regions. */
    public Address address() {
        return transfers.endpoint.address();
    }

    /** The shared handle for an address, as {@link Endpoint#peer} gives it. */
    public Peer peer(Address address) {
        return transfers.endpoint.peer(address);
    }

    /** A new handle for an address, as {@link Endpoint#openPeer} gives it. */
    public Peer openPeer(Address address) {
        return transfers.endpoint.openPeer(address);
    }

    /** Sends a message. Success does not say that the peer has received it. */
    public CompletableFuture<Void> send(Peer to, ByteBuffer from, Duration timeout) {
        return start(transmit(OperationKind.SEND, to, from, timeout));
    }

    /** Sends a tagged message. */
    public CompletableFuture<Void> sendTagged(Peer to, long tag, ByteBuffer from, Duration timeout) {
        return start(transmit(OperationKind.SEND, to, from, timeout).tag(tag, 0));
    }

    /**
     * Receives an untagged message from anyone. One that does not fit fails it with ETRUNC, and stays for a larger
     * receive. Only a target that has {@link Feature#CANCEL} but lacks {@link Feature#KEEP_LONGER} loses it.
     */
    public CompletableFuture<Message> receive(ByteBuffer into, Duration timeout) {
        return start(new Transfer<>(thread, Message.class, OperationKind.RECEIVE, null, into, timeout));
    }

    /** Receives a message whose tag agrees with {@code tag} outside the bits of {@code ignore}. */
    public CompletableFuture<Message> receiveTagged(long tag, long ignore, ByteBuffer into, Duration timeout) {
        return start(
                new Transfer<>(thread, Message.class, OperationKind.RECEIVE, null, into, timeout).tag(tag, ignore));
    }

    /** Writes to a peer's region, starting at its offset {@code at}. Success says that the bytes are there. */
    public CompletableFuture<Void> write(Peer to, ByteBuffer from, RemoteRegion target, long at, Duration timeout) {
        return start(transmit(OperationKind.WRITE, to, from, timeout).aim(target, at));
    }

    /** Fills a buffer from a peer's region, starting at its offset {@code at}. */
    public CompletableFuture<Void> read(Peer from, ByteBuffer into, RemoteRegion source, long at, Duration timeout) {
        return start(transmit(OperationKind.READ, from, into, timeout).aim(source, at));
    }

    /**
     * Completes once no transfer that has failed, timed out or been cancelled can touch a buffer: often at once, and at
     * the latest when the messenger closes. Pass the very object that the transfer was given.
     */
    public CompletableFuture<Void> whenReleased(ByteBuffer buffer) {
        requireNonNull(buffer, "buffer");
        CompletableFuture<Void> released = new MessengerFuture<>(thread);
        thread.change(() -> transfers.memory.whenReleased(buffer, released));
        return released;
    }

    /** Fails what is pending with ECANCELED, and ends its thread. All buffers are then released. It may be repeated. */
    @Override
    public void close() {
        thread.stop(null);
    }

    @Override
    public String toString() {
        return "messenger at " + address();
    }

    private Transfer<Void> transmit(OperationKind kind, Peer peer, ByteBuffer buffer, Duration timeout) {
        if (!requireNonNull(peer, "peer").endpoint.equals(transfers.endpoint)) {
            throw new IllegalArgumentException("the peer belongs to another endpoint: call peer() on this messenger");
        }
        if (!peer.isOpen()) {
            throw Checks.closed("peer");
        }
        return new Transfer<>(thread, Void.class, kind, peer, buffer, timeout);
    }

    private <T> CompletableFuture<T> start(Transfer<T> transfer) {
        thread.change(() -> transfers.start(transfer));
        transfer.publish();
        return transfer;
    }
}
