package org.ofi4j.spark.transport;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.FabricException;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.spark.transport.BufferPool.Buffer;

/**
 * The endpoint. It queues the messages and reads for each peer, admits only messages that begin with the secret, and
 * reports the peers that fail. Threads: the transport's.
 */
final class Peers implements CompletionListener {
    private static final int RECEIVES = 128;
    private static final int SEND_BUFFERS = 256;

    /** So that a few silent peers cannot hold all send buffers. */
    private static final int TRANSMITS_PER_PEER = 16;

    static final long MAX_REGISTERED_BYTES = (long) (RECEIVES + SEND_BUFFERS) * Message.MAX_BYTES;

    /** Who hears of the peers. */
    interface Listener {
        void onMessage(Address sender, Message message);

        /** Messages to that peer may have been lost. The next one tries it afresh. */
        void onFailure(Address peer, IOException cause);
    }

    private sealed interface Transmit {}

    private record Send(Message message) implements Transmit {}

    private record Read(Message.Offer offer, Buffer into, Consumer<@Nullable IOException> onEnd) implements Transmit {}

    private record Posted(Route route, Transmit transmit, Buffer buffer) {}

    private static final class Route {
        final Address address;
        final Queue<Transmit> waiting = new ArrayDeque<>();

        @Nullable
        Peer peer;

        int outstanding;

        Route(Address address) {
            this.address = address;
        }
    }

    private final Endpoint endpoint;
    private final Mailbox mailbox;
    private final Listener listener;
    private final byte[] secret;
    private final byte[] ownAddress;
    private final Region inbox;
    private final BufferPool sendBuffers;
    private final Queue<Integer> idleReceives = new ArrayDeque<>();
    private final Map<Address, Route> routes = new HashMap<>();
    private final Set<Route> routesWithWork = new LinkedHashSet<>();
    /** By context. The contexts below {@link #RECEIVES} are those of the receives. */
    private final Map<Long, Posted> posted = new HashMap<>();

    private long nextContext = RECEIVES;
    private volatile long rejectedMessages;

    Peers(Domain domain, CompletionQueue queue, Mailbox mailbox, byte[] secret, Listener listener) {
        this.mailbox = mailbox;
        this.secret = secret.clone();
        this.listener = listener;
        endpoint = domain.endpoint(queue, new EndpointOptions().transmitDepth(512));
        ownAddress = endpoint.address().toBytes();
        inbox = domain.register(ByteBuffer.allocateDirect(RECEIVES * Message.MAX_BYTES));
        sendBuffers =
                new BufferPool(SEND_BUFFERS, Message.MAX_BYTES, () -> domain.allocate(Message.MAX_BYTES), mailbox);
        for (int index = 0; index < RECEIVES; index++) {
            idleReceives.add(index);
        }
    }

    Address address() {
        return Address.fromBytes(ownAddress);
    }

    long registeredBytes() {
        return inbox.size() + sendBuffers.registeredBytes();
    }

    long rejectedMessages() {
        return rejectedMessages;
    }

    void send(Address to, Message message) {
        enqueue(to, new Send(message));
    }

    /** Reads an offered chunk. After a failure, the read may still write to the buffer. */
    void read(Address from, Message.Offer offer, Buffer into, Consumer<@Nullable IOException> onEnd) {
        enqueue(from, new Read(offer, into, onEnd));
    }

    private void enqueue(Address to, Transmit transmit) {
        Route route = routes.computeIfAbsent(to, Route::new);
        route.waiting.add(transmit);
        routesWithWork.add(route);
    }

    /** Posts what waits. It returns false if something found no room, which may come without a completion. */
    boolean postWaiting() {
        while (!idleReceives.isEmpty() && tryReceive(idleReceives.element())) {
            idleReceives.remove();
        }
        boolean hadRoom = idleReceives.isEmpty();
        for (Route route : routesWithWork.toArray(new Route[0])) {
            routesWithWork.remove(route);
            try {
                if (!postWaiting(route)) {
                    routesWithWork.add(route);
                    hadRoom = false;
                }
            } catch (FabricException | IllegalArgumentException e) {
                mailbox.submit(() -> fail(route, e));
            }
        }
        return hadRoom;
    }

    private boolean tryReceive(int index) {
        return endpoint.tryReceive(inbox, (long) index * Message.MAX_BYTES, Message.MAX_BYTES, index);
    }

    private boolean postWaiting(Route route) {
        while (!route.waiting.isEmpty() && route.outstanding < TRANSMITS_PER_PEER) {
            Transmit next = route.waiting.element();
            Peer peer = open(route);
            Buffer buffer = next instanceof Read read ? tryRead(peer, read) : trySend(peer, ((Send) next).message());
            if (buffer == null) {
                return false;
            }
            posted.put(nextContext++, new Posted(route, route.waiting.remove(), buffer));
            route.outstanding++;
        }
        return true;
    }

    /** A server's first message opens the handle, without which EFA would refuse the client's reads. */
    @SuppressWarnings("FutureReturnValueIgnored") // It fails only if the handle closes first.
    private Peer open(Route route) {
        Peer peer = route.peer;
        if (peer == null) {
            peer = endpoint.openPeer(route.address);
            route.peer = peer;
            peer.whenFailed().thenAccept(cause -> mailbox.submit(() -> fail(route, cause)));
        }
        return peer;
    }

    private @Nullable Buffer tryRead(Peer peer, Read read) {
        Message.Offer offer = read.offer();
        return endpoint.tryRead(peer, read.into().region(), 0, offer.lengthBytes(), offer.source(), 0, nextContext)
                ? read.into()
                : null;
    }

    private @Nullable Buffer trySend(Peer peer, Message message) {
        Buffer buffer = sendBuffers.take();
        if (buffer == null) {
            return null;
        }
        boolean accepted = false;
        try {
            message.writeTo(buffer.bytes().clear().put(secret).put(ownAddress));
            accepted = endpoint.trySend(peer, buffer.region(), 0, buffer.bytes().position(), nextContext);
            return accepted ? buffer : null;
        } finally {
            if (!accepted) {
                sendBuffers.giveBack(buffer);
            }
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        if (completion.context() < RECEIVES) {
            idleReceives.add((int) completion.context());
            admit(inbox.view(completion.context() * Message.MAX_BYTES, (int) completion.length()));
            return;
        }
        Posted ended = end(completion);
        if (ended.transmit() instanceof Read read) {
            read.onEnd().accept(null);
        } else {
            sendBuffers.giveBack(ended.buffer());
        }
    }

    @Override
    public void onError(Completion completion) {
        FabricException cause = completion.toException();
        if (completion.context() < RECEIVES) {
            idleReceives.add((int) completion.context());
            reject(cause.toString());
            return;
        }
        Posted ended = end(completion);
        if (ended.transmit() instanceof Read read) {
            read.onEnd().accept(new IOException("a read failed: " + cause.getMessage(), cause));
        } else {
            // A send that has failed may still go out, and must not carry a later message's bytes.
            sendBuffers.discard(ended.buffer());
            fail(ended.route(), cause);
        }
    }

    private Posted end(Completion completion) {
        Posted ended = requireNonNull(posted.remove(completion.context()));
        ended.route().outstanding--;
        if (!ended.route().waiting.isEmpty()) {
            routesWithWork.add(ended.route());
        }
        return ended;
    }

    private void admit(ByteBuffer in) {
        Address sender;
        Message message;
        try {
            byte[] claimed = new byte[secret.length];
            in.get(claimed);
            if (!MessageDigest.isEqual(claimed, secret)) {
                reject("it lacks the application's secret");
                return;
            }
            sender = Address.readFrom(in);
            message = Message.readFrom(in);
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            reject("it is malformed: " + e);
            return;
        }
        listener.onMessage(sender, message);
    }

    private void reject(String reason) {
        long earlier = rejectedMessages;
        rejectedMessages = earlier + 1;
        if (earlier == 0) {
            Transport.LOGGER.log(Level.WARNING, "the shuffle dropped a message, and logs no further one: " + reason);
        }
    }

    private void fail(Route route, RuntimeException reason) {
        if (!routes.remove(route.address, route)) {
            return;
        }
        routesWithWork.remove(route);
        if (route.peer != null) {
            route.peer.close();
        }
        IOException cause = new IOException("the peer has failed: " + reason.getMessage(), reason);
        listener.onFailure(route.address, cause);
        for (Transmit unposted = route.waiting.poll(); unposted != null; unposted = route.waiting.poll()) {
            if (unposted instanceof Read read) {
                read.onEnd().accept(cause);
            }
        }
    }
}
