package org.ofi4j.internal.bootstrap;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.ofi4j.ErrorCode;
import org.ofi4j.internal.Log;

/** Both sides of an acceptor's exchange: a client sends its address, and the server answers with a welcome. */
public final class Introductions {
    private Introductions() {}

    /** Listens. A client whose address the parser rejects, or for which {@code welcomes} throws, is refused. */
    public static <A> BootstrapListener listen(
            InetSocketAddress address, Function<byte[], A> parser, Function<A, byte[]> welcomes) {
        return BootstrapListener.open(address, (from, frame) -> {
            if (frame.type != BootstrapFrame.Type.INTRODUCTION) {
                throw new IllegalArgumentException("it is an Acceptor, and did not expect " + frame.type);
            }
            from.dismiss(answer(parser.apply(frame.body.array()), welcomes));
        });
    }

    private static <A> ByteBuffer answer(A client, Function<A, byte[]> welcomes) {
        try {
            byte[] welcome = welcomes.apply(client);
            return BootstrapFrame.create(BootstrapFrame.Type.WELCOME, welcome.length)
                    .put(welcome);
        } catch (RuntimeException e) {
            Log.API.write(System.Logger.Level.DEBUG, "refused the client " + client, e);
            return BootstrapFrame.failure(ErrorCode.ECONNREFUSED, "the server refused: " + e.getMessage());
        }
    }

    /** Calls a server until it answers, and returns what the parser makes of its welcome. */
    public static <W> W introduce(
            InetSocketAddress server, byte[] own, Function<ByteBuffer, W> parser, long timeoutNanos)
            throws InterruptedException {
        ByteBuffer request = BootstrapFrame.create(BootstrapFrame.Type.INTRODUCTION, own.length)
                .put(own);
        BootstrapConnection connection = new BootstrapConnection(server);
        try {
            return connection.dial(
                    "the server",
                    request,
                    BootstrapFrame.Type.WELCOME,
                    frame -> parser.apply(frame.body),
                    timeoutNanos);
        } finally {
            connection.close();
        }
    }
}
