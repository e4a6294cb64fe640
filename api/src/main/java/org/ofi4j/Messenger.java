package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.messenger.MessengerThread;
import org.ofi4j.internal.messenger.Transfer;

/**
 * An endpoint that needs no polling: each transfer returns a future, and a thread of the messenger's drives them all.
 * It adds nothing to the wire, so its peers may be plain {@link Endpoint}s.
 *
 * <p><b>Buffers.</b> A transfer uses its buffer from the position to the limit, and moves neither. The bytes belong to
 * the messenger until the future is done, and then to the caller, with one exception. A direct buffer of 64 KiB or more
 * is not copied, and a target cannot always stop a transfer that has begun. So after a failure, a timeout or a cancel,
 * drop such a buffer, or wait for {@link #whenReleased} before you reuse or free it.
 *
 * <p><b>Regions.</b> A transfer on a {@link Region} of the messenger's domain needs no registration, and no copy except
 * for a receive on {@code efa-direct}. The messenger never closes the region. So after a failure, a timeout or a
 * cancel, close it yourself, which aborts what can be aborted, and reuse the bytes once it {@linkplain
 * Region#isReleased() is released}. A receive cannot use {@link DeviceMemory}, since its message is a view.
 *
 * <p><b>Timeouts and cancelling.</b> A transfer that outlasts its timeout fails with {@link ErrorCode#ETIMEDOUT}. A
 * negative timeout never ends, but {@link DomainOptions#transmitTimeout} also bounds sends, writes and reads. A send or
 * write that timed out or was cancelled may still take effect, a write also in part. A receive that was cancelled has
 * taken no message: if one has begun to arrive, {@code cancel} returns false, and a timeout is put off by {@link
 * MessengerOptions#grace}. Completing a future by hand cancels its transfer.
 *
 * <p><b>Errors.</b> A wrong argument throws. All else fails the future with a {@link FabricException}: EAGAIN beyond
 * the {@link MessengerOptions#capacity} and {@link MessengerOptions#backlog}, ECANCELED once the messenger is closed,
 * or what the target refuses or reports.
 *
 * <p>Threads: any. Stages that depend on a future usually run on the messenger's thread, and must not block. In a
 * simulation, wait only for its futures and for stages made by their methods, not for {@code allOf} or {@code anyOf}.
 */
public final class Messenger implements AutoCloseable {
    private static final int DEFAULT_CAPACITY = 1024;

    private final Endpoint endpoint;
    private final MessengerThread thread;

    private Messenger(Domain domain, CompletionQueue queue, int capacity, MessengerOptions options) {
        endpoint = domain.endpoint(
                queue, new EndpointOptions().transmitDepth(capacity).receiveDepth(capacity));
        thread = new MessengerThread(
                endpoint.core, Message::new, capacity, options.backlog, options.poolBytes, options.graceNanos);
    }

    /** Opens one on a domain, which it does not own. Closing the domain closes it too. */
    public static Messenger open(Domain domain) {
        return open(domain, new MessengerOptions());
    }

    /** Like {@link #open(Domain)}, with options. */
    public static Messenger open(Domain domain, MessengerOptions options) {
        Capabilities capabilities = domain.capabilities();
        int max = (int) Math.min(capabilities.limit(Limit.TRANSMIT_DEPTH), capabilities.limit(Limit.RECEIVE_DEPTH));
        int capacity = options.capacity == 0
                ? Math.min(DEFAULT_CAPACITY, max)
                : Checks.inRange("a messenger's capacity on " + domain, options.capacity, 1, max);
        QueueOptions size = new QueueOptions();
        CompletionQueue queue = domain.completionQueue(size.size(Math.max(size.size(), 2 * capacity)));
        try {
            Messenger messenger = new Messenger(domain, queue, capacity, options);
            messenger.thread.start();
            return messenger;
        } catch (RuntimeException | Error e) {
            queue.close();
            throw e;
        }
    }

    /** Where peers reach it. Those that it has a handle for can also write and read the domain's regions. */
    public Address address() {
        return endpoint.address();
    }

    /** The shared handle for an address, as {@link Endpoint#peer} gives it. */
    public Peer peer(Address address) {
        return endpoint.peer(address);
    }

    /** A new handle for an address, as {@link Endpoint#openPeer} gives it. */
    public Peer openPeer(Address address) {
        return endpoint.openPeer(address);
    }

    /** Sends a message. Success does not say that the peer has received it. */
    public CompletableFuture<Void> send(Peer to, ByteBuffer from, Duration timeout) {
        return transmit(OperationKind.SEND, to, timeout).on(from).start();
    }

    /** Sends a tagged message. */
    public CompletableFuture<Void> sendTagged(Peer to, long tag, ByteBuffer from, Duration timeout) {
        return transmit(OperationKind.SEND, to, timeout).on(from).tag(tag, 0).start();
    }

    /**
     * Receives an untagged message from anyone. One that does not fit fails it with ETRUNC, and stays for a larger
     * receive. Only a target that has {@link Feature#CANCEL} but lacks {@link Feature#KEEP_LONGER} loses it.
     */
    public CompletableFuture<Message> receive(ByteBuffer into, Duration timeout) {
        return newReceive(timeout).on(into).start();
    }

    /** Receives a message whose tag agrees with {@code tag} outside the bits of {@code ignore}. */
    public CompletableFuture<Message> receiveTagged(long tag, long ignore, ByteBuffer into, Duration timeout) {
        return newReceive(timeout).on(into).tag(tag, ignore).start();
    }

    /**
     * Receives an untagged message of any size up to {@code maxBytes}, which is at most 1 GiB, into a new heap buffer.
     * A longer one fails it as in {@link #receive(ByteBuffer, Duration)}.
     */
    public CompletableFuture<Message> receive(int maxBytes, Duration timeout) {
        return newReceive(timeout).upTo(maxBytes).start();
    }

    /** Like {@link #receive(int, Duration)}, for a tagged message. */
    public CompletableFuture<Message> receiveTagged(long tag, long ignore, int maxBytes, Duration timeout) {
        return newReceive(timeout).upTo(maxBytes).tag(tag, ignore).start();
    }

    /** Writes to a peer's region, starting at its offset {@code at}. Success says that the bytes are there. */
    public CompletableFuture<Void> write(Peer to, ByteBuffer from, RemoteRegion target, long at, Duration timeout) {
        return transmit(OperationKind.WRITE, to, timeout)
                .on(from)
                .remote(requireNonNull(target, "remote region").core, at)
                .start();
    }

    /** Fills a buffer from a peer's region, starting at its offset {@code at}. */
    public CompletableFuture<Void> read(Peer from, ByteBuffer into, RemoteRegion source, long at, Duration timeout) {
        return transmit(OperationKind.READ, from, timeout)
                .on(into)
                .remote(requireNonNull(source, "remote region").core, at)
                .start();
    }

    /** Sends some bytes of a region. */
    public CompletableFuture<Void> send(Peer to, Region from, long offset, int length, Duration timeout) {
        return transmit(OperationKind.SEND, to, timeout)
                .on(from.core, offset, length)
                .start();
    }

    /** Sends some bytes of a region as a tagged message. */
    public CompletableFuture<Void> sendTagged(
            Peer to, long tag, Region from, long offset, int length, Duration timeout) {
        return transmit(OperationKind.SEND, to, timeout)
                .on(from.core, offset, length)
                .tag(tag, 0)
                .start();
    }

    /** Receives an untagged message into some bytes of a region. */
    public CompletableFuture<Message> receive(Region into, long offset, int length, Duration timeout) {
        return newReceive(timeout).on(into.core, offset, length).start();
    }

    /** Receives a tagged message into some bytes of a region. */
    public CompletableFuture<Message> receiveTagged(
            long tag, long ignore, Region into, long offset, int length, Duration timeout) {
        return newReceive(timeout)
                .on(into.core, offset, length)
                .tag(tag, ignore)
                .start();
    }

    /** Writes some bytes of a region to a peer's region. */
    public CompletableFuture<Void> write(
            Peer to, Region from, long offset, int length, RemoteRegion target, long at, Duration timeout) {
        return transmit(OperationKind.WRITE, to, timeout)
                .on(from.core, offset, length)
                .remote(requireNonNull(target, "remote region").core, at)
                .start();
    }

    /** Fills some bytes of a region from a peer's region. */
    public CompletableFuture<Void> read(
            Peer from, Region into, long offset, int length, RemoteRegion source, long at, Duration timeout) {
        return transmit(OperationKind.READ, from, timeout)
                .on(into.core, offset, length)
                .remote(requireNonNull(source, "remote region").core, at)
                .start();
    }

    /**
     * Completes once no transfer that has failed, timed out or been cancelled can touch a buffer: often at once, and at
     * the latest when the messenger closes. Pass the very object that the transfer was given.
     */
    public CompletableFuture<Void> whenReleased(ByteBuffer buffer) {
        return thread.whenReleased(requireNonNull(buffer, "buffer"));
    }

    /** Fails what is pending with ECANCELED, and ends its thread. All buffers are then released. It may be repeated. */
    @Override
    public void close() {
        thread.stop();
    }

    @Override
    public String toString() {
        return "messenger at " + address();
    }

    private Transfer<Void> transmit(OperationKind kind, Peer peer, Duration timeout) {
        return new Transfer<>(thread, kind, requireNonNull(peer, "peer").core, timeout);
    }

    private Transfer<Message> newReceive(Duration timeout) {
        return new Transfer<>(thread, OperationKind.RECEIVE, null, timeout);
    }
}
