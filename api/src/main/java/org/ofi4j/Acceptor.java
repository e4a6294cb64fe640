package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Checks;
import org.ofi4j.internal.bootstrap.BootstrapListener;
import org.ofi4j.internal.bootstrap.GreetingCall;
import org.ofi4j.internal.bootstrap.Greetings;
import org.ofi4j.internal.bootstrap.Introductions;

/**
 * A TCP port at which clients that a server has never heard of introduce themselves, at any time. The server learns a
 * client's address before that client learns the server's, so it knows the sender of the very first message or read.
 *
 * <p>Threads: any.
 */
public final class Acceptor implements AutoCloseable {
    private static final int MAX_REGIONS = 512;
    private static final int MAX_PAYLOAD_BYTES = 8192;

    /**
     * What a server tells a client. Threads: it is immutable.
     *
     * @param address the server's endpoint
     * @param regions what the client may read or write, at most 512
     */
    public record Welcome(Address address, List<RemoteRegion> regions) {
        /** Checks and copies. */
        public Welcome {
            requireNonNull(address, "address");
            regions = List.copyOf(regions);
            Checks.inRange("the number of regions in a welcome", regions.size(), 0, MAX_REGIONS);
        }
    }

    /**
     * What one side tells the other in {@link #listenAsync} and {@link #introduceAsync}. Threads: it is immutable.
     *
     * @param address its endpoint
     * @param payload anything else, of at most 8 KiB
     */
    public record Greeting(Address address, ByteBuffer payload) {
        /** Checks, and copies the payload from its position to its limit. */
        public Greeting {
            requireNonNull(address, "address");
            int length = Checks.inRange("a greeting's payload", payload.remaining(), 0, MAX_PAYLOAD_BYTES);
            payload = ByteBuffer.allocate(length).put(payload.duplicate()).flip();
        }

        /** A new read-only view of the payload. */
        @Override
        public ByteBuffer payload() {
            return payload.asReadOnlyBuffer();
        }

        private byte[] toBytes() {
            byte[] own = address.toBytes();
            return ByteBuffer.allocate(own.length + payload.remaining())
                    .put(own)
                    .put(payload())
                    .array();
        }
    }

    /**
     * What one side learns of the other. Threads: it is immutable.
     *
     * @param greeting what the other side said
     * @param localAddress this side's end of the TCP connection that carried it
     * @param remoteAddress the other side's end
     */
    public record Introduction(Greeting greeting, InetSocketAddress localAddress, InetSocketAddress remoteAddress) {
        private static Introduction read(ByteBuffer bytes, InetSocketAddress local, InetSocketAddress remote) {
            return new Introduction(new Greeting(Address.readFrom(bytes), bytes), local, remote);
        }
    }

    private final BootstrapListener listener;

    private Acceptor(BootstrapListener listener) {
        this.listener = listener;
    }

    /**
     * Listens on an address, whose port may be 0.
     *
     * @param onClient gets each client's address, and should pass it to {@link Endpoint#peer}. It runs on the
     *     acceptor's thread, for one client at a time, and again if a client calls again. If it throws, that client is
     *     refused and is told the exception's message.
     * @throws FabricException with EADDRNOTAVAIL if it cannot listen there
     */
    public static Acceptor listen(InetSocketAddress address, Function<Address, Welcome> onClient) {
        requireNonNull(onClient, "onClient");
        return new Acceptor(Introductions.listen(address, Address::fromBytes, onClient.andThen(Acceptor::toBytes)));
    }

    private static byte[] toBytes(Welcome welcome) {
        byte[] server =
                requireNonNull(welcome, "the server has no welcome").address().toBytes();
        ByteBuffer bytes = ByteBuffer.allocate(server.length + welcome.regions().size() * RemoteRegion.BYTES)
                .put(server);
        welcome.regions().forEach(region -> region.writeTo(bytes));
        return bytes.array();
    }

    /**
     * The client's side: tells a server the address of the client's endpoint. It calls until the server answers, and
     * keeps no connection. A negative timeout never ends.
     *
     * @throws FabricException with ETIMEDOUT if the server does not answer, or ECONNREFUSED if it refuses the client
     */
    public static Welcome introduce(InetSocketAddress server, Address own, Duration timeout)
            throws InterruptedException {
        return Introductions.introduce(server, own.toBytes(), Acceptor::read, Checks.nanos(timeout));
    }

    private static Welcome read(ByteBuffer bytes) {
        Address address = Address.readFrom(bytes);
        List<RemoteRegion> regions = new ArrayList<>();
        while (bytes.hasRemaining()) {
            regions.add(RemoteRegion.readFrom(bytes));
        }
        return new Welcome(address, regions);
    }

    /**
     * Like {@link #listen}, for clients that call {@link #introduceAsync}. The server may answer later, so no client
     * waits for another. Beyond 4096 unanswered clients, further ones are refused.
     *
     * @param onClient runs on the acceptor's thread, and must not block. If it throws or its stage fails, that client
     *     is refused and is told the exception's message.
     */
    public static Acceptor listenAsync(
            InetSocketAddress address, Function<Introduction, ? extends CompletionStage<Greeting>> onClient) {
        requireNonNull(onClient, "onClient");
        return new Acceptor(Greetings.listen(
                address, Introduction::read, client -> onClient.apply(client).thenApply(Greeting::toBytes)));
    }

    /**
     * The client's side of {@link #listenAsync}. It does not block, and calls only once, as a socket's connect does.
     * Cancelling the future hangs up. A negative timeout never ends. The future's stages must not block.
     *
     * <p>It fails with a {@link FabricException}: ECONNREFUSED if nobody listens or the server refuses, ETIMEDOUT,
     * ECONNRESET if the connection breaks, or EREMOTEIO if the answer is not that of such a server.
     *
     * @param local the address to call from, or null for any
     */
    public static CompletableFuture<Introduction> introduceAsync(
            InetSocketAddress server, @Nullable InetSocketAddress local, Greeting own, Duration timeout) {
        return GreetingCall.start(server, local, own.toBytes(), Introduction::read, Checks.nanos(timeout));
    }

    /** Where it listens, with the port that it was given if it asked for port 0. */
    public InetSocketAddress address() {
        return listener.address();
    }

    /** Stops listening. Clients that were welcomed are not affected. It may be repeated. */
    @Override
    public void close() {
        listener.close();
    }
}
