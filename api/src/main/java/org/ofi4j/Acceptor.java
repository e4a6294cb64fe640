package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.ofi4j.internal.Log;

/**
 * A TCP port at which clients that a server has never heard of introduce themselves, at any time. The server learns a
 * client's address before that client learns the server's, so it knows the sender of the very first message or read.
 *
 * <p>Threads: any.
 */
public final class Acceptor implements AutoCloseable {
    private static final int MOST_REGIONS = 512;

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
            Checks.inRange("the number of regions in a welcome", regions.size(), 0, MOST_REGIONS);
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
        return new Acceptor(BootstrapListener.open(address, (from, frame) -> {
            if (frame.type != BootstrapFrame.Type.INTRODUCTION) {
                throw new IllegalArgumentException("it is an Acceptor, and did not expect " + frame.type);
            }
            from.dismiss(answer(Address.fromBytes(frame.body.array()), onClient));
        }));
    }

    private static ByteBuffer answer(Address client, Function<Address, Welcome> onClient) {
        Welcome welcome;
        try {
            welcome = requireNonNull(onClient.apply(client), "the server has no welcome");
        } catch (RuntimeException e) {
            Log.write(System.Logger.Level.DEBUG, "refused the client " + client, e);
            return BootstrapFrame.failure(ErrorCode.ECONNREFUSED, "the server refused: " + e.getMessage());
        }
        byte[] server = welcome.address().toBytes();
        ByteBuffer frame = BootstrapFrame.create(
                        BootstrapFrame.Type.WELCOME,
                        server.length + welcome.regions().size() * RemoteRegion.BYTES)
                .put(server);
        welcome.regions().forEach(region -> region.writeTo(frame));
        return frame;
    }

    /**
     * The client's side: tells a server the address of the client's endpoint. It calls until the server answers, and
     * keeps no connection. A negative timeout never ends.
     *
     * @throws FabricException with ETIMEDOUT if the server does not answer, or ECONNREFUSED if it refuses the client
     */
    public static Welcome introduce(InetSocketAddress server, Address own, Duration timeout)
            throws InterruptedException {
        byte[] bytes = own.toBytes();
        ByteBuffer request = BootstrapFrame.create(BootstrapFrame.Type.INTRODUCTION, bytes.length)
                .put(bytes);
        BootstrapConnection connection = new BootstrapConnection(server);
        try {
            return connection.dial(
                    "the server", request, BootstrapFrame.Type.WELCOME, Acceptor::read, Checks.nanos(timeout));
        } finally {
            connection.close();
        }
    }

    private static Welcome read(BootstrapFrame frame) {
        Address address = Address.readFrom(frame.body);
        List<RemoteRegion> regions = new ArrayList<>();
        while (frame.body.hasRemaining()) {
            regions.add(RemoteRegion.readFrom(frame.body));
        }
        return new Welcome(address, regions);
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
