package org.ofi4j.internal.bootstrap;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.EOFException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.CompletionHandler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Checks;

/** The client's side of an exchange of greetings: one attempt, whose steps run on the JDK's threads for sockets. */
@SuppressWarnings("FutureReturnValueIgnored") // Each step ends in the one result.
public final class GreetingCall<G> {
    private final InetSocketAddress server;
    private final AsynchronousSocketChannel channel;
    private final Greetings.Parser<G> parser;
    private final CompletableFuture<G> result = new CompletableFuture<>();

    private interface Step {
        void run() throws IOException;
    }

    private GreetingCall(InetSocketAddress server, Greetings.Parser<G> parser) throws IOException {
        this.server = server;
        this.parser = parser;
        channel = AsynchronousSocketChannel.open();
    }

    /** Starts a call. However its future ends, that closes the connection. */
    public static <G> CompletableFuture<G> start(
            InetSocketAddress server,
            @Nullable InetSocketAddress local,
            byte[] greeting,
            Greetings.Parser<G> parser,
            long timeoutNanos) {
        BootstrapConnection.family(server);
        GreetingCall<G> call;
        try {
            call = new GreetingCall<>(server, parser);
        } catch (IOException e) {
            return CompletableFuture.failedFuture(
                    new FabricException(ErrorCode.EMFILE, "cannot open a socket: " + e.getMessage(), e));
        }
        CompletableFuture<Void> timer = new CompletableFuture<>();
        if (timeoutNanos != Checks.ENDLESS_NANOS) {
            timer.orTimeout(timeoutNanos, NANOSECONDS).whenComplete((none, late) -> {
                if (late != null) {
                    call.fail(new TimeoutException("no answer within " + NANOSECONDS.toMillis(timeoutNanos) + " ms"));
                }
            });
        }
        call.result.whenComplete((answer, failure) -> {
            timer.complete(null);
            BootstrapListener.closeQuietly(call.channel);
        });
        call.run(() -> call.connect(local, Greetings.frame(greeting)));
        return call.result;
    }

    private void connect(@Nullable InetSocketAddress local, ByteBuffer request) throws IOException {
        if (local != null) {
            channel.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(local);
        }
        channel.connect(server, null, then(() -> {
            if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
                throw new ConnectException("TCP connected the socket to itself");
            }
            write(request);
        }));
    }

    private void write(ByteBuffer request) {
        if (request.hasRemaining()) {
            channel.write(request, null, then(() -> write(request)));
            return;
        }
        ByteBuffer header = ByteBuffer.allocate(BootstrapFrame.HEADER_BYTES);
        fill(header, () -> {
            BootstrapFrame frame = BootstrapFrame.announcedBy(header.array(), BootstrapFrame.MAX_VALUE_BYTES);
            fill(frame.body, () -> {
                frame.body.flip();
                result.complete(parser.parse(
                        frame.require(BootstrapFrame.Type.GREETING).body,
                        (InetSocketAddress) channel.getLocalAddress(),
                        (InetSocketAddress) channel.getRemoteAddress()));
            });
        });
    }

    private void fill(ByteBuffer buffer, Step next) {
        if (!buffer.hasRemaining()) {
            run(next);
            return;
        }
        int before = buffer.position();
        channel.read(buffer, null, then(() -> {
            if (buffer.position() == before) {
                throw new EOFException("it hung up without an answer, so it is closing or is no ofi4j server");
            }
            fill(buffer, next);
        }));
    }

    private <V> CompletionHandler<V, @Nullable Void> then(Step next) {
        return new CompletionHandler<>() {
            @Override
            public void completed(V value, @Nullable Void none) {
                run(next);
            }

            @Override
            public void failed(Throwable cause, @Nullable Void none) {
                fail(cause);
            }
        };
    }

    private void run(Step step) {
        try {
            step.run();
        } catch (IOException | RuntimeException e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        if (cause instanceof FabricException) {
            result.completeExceptionally(cause);
        } else if (cause instanceof IllegalArgumentException || cause instanceof BufferUnderflowException) {
            result.completeExceptionally(BootstrapConnection.stranger(server, cause));
        } else {
            String text = "cannot greet " + BootstrapConnection.text(server) + ": " + cause.getMessage();
            result.completeExceptionally(new FabricException(codeOf(cause), text, cause));
        }
    }

    private static ErrorCode codeOf(Throwable cause) {
        if (cause instanceof TimeoutException) {
            return ErrorCode.ETIMEDOUT;
        } else if (cause instanceof BindException) {
            return ErrorCode.EADDRNOTAVAIL;
        }
        return cause instanceof ConnectException ? ErrorCode.ECONNREFUSED : ErrorCode.ECONNRESET;
    }
}
