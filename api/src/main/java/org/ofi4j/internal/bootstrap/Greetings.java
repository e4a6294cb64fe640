package org.ofi4j.internal.bootstrap;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.ofi4j.ErrorCode;
import org.ofi4j.internal.Log;

/** The server's side of an exchange of greetings, whose answers may come later and from any thread. */
public final class Greetings<G> implements BootstrapListener.Service {
    /** The limit both of the callers that have not greeted, and of those that wait for their answer. */
    private static final int MAX_CALLERS = 4096;

    /** Makes a value of a greeting's bytes, and of this side's and the other side's address. */
    public interface Parser<G> {
        /** It throws {@link IllegalArgumentException} for bytes that make no sense. */
        G parse(ByteBuffer bytes, InetSocketAddress local, InetSocketAddress remote);
    }

    private final Parser<G> parser;
    private final Function<G, CompletionStage<byte[]>> answers;
    private final AtomicInteger unanswered = new AtomicInteger();

    private Greetings(Parser<G> parser, Function<G, CompletionStage<byte[]>> answers) {
        this.parser = parser;
        this.answers = answers;
    }

    /** Listens. A client is refused if {@code answers} throws, or if its stage fails. */
    public static <G> BootstrapListener listen(
            InetSocketAddress address, Parser<G> parser, Function<G, CompletionStage<byte[]>> answers) {
        return BootstrapListener.open(address, new Greetings<>(parser, answers));
    }

    static ByteBuffer frame(byte[] greeting) {
        return BootstrapFrame.create(BootstrapFrame.Type.GREETING, greeting.length)
                .put(greeting)
                .flip();
    }

    @Override
    public int maxUnidentified() {
        return MAX_CALLERS;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The last stage reports each failure to the client.
    public void onFrame(BootstrapListener.Caller from, BootstrapFrame frame) {
        if (frame.type != BootstrapFrame.Type.GREETING) {
            throw new IllegalArgumentException("it takes greetings, and did not expect " + frame.type);
        }
        G client = parser.parse(frame.body, from.localAddress(), from.remoteAddress());
        if (unanswered.get() >= MAX_CALLERS) {
            from.dismiss(refusal(MAX_CALLERS + " clients wait for its answer already"));
            return;
        }
        unanswered.incrementAndGet();
        from.suspend();
        CompletableFuture.completedFuture(client).thenCompose(answers).whenComplete((answer, failure) -> {
            unanswered.decrementAndGet();
            if (failure == null) {
                from.dismissLater(frame(answer));
            } else {
                Throwable cause = failure instanceof CompletionException && failure.getCause() != null
                        ? failure.getCause()
                        : failure;
                Log.API.write(System.Logger.Level.DEBUG, "refused the client " + client, cause);
                from.dismissLater(refusal(String.valueOf(cause.getMessage())));
            }
        });
    }

    private static ByteBuffer refusal(String why) {
        return BootstrapFrame.failure(ErrorCode.ECONNREFUSED, "the server refused: " + why);
    }
}
