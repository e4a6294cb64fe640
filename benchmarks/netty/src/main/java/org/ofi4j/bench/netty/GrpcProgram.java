package org.ofi4j.bench.netty;

import io.grpc.CallOptions;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ClientResponseObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/** gRPC without TLS, with byte arrays as messages, and with its default windows. */
record GrpcProgram(Calls calls) implements Workload.Program {
    private static final byte[] SMALL = new byte[Workload.SMALL_BYTES];
    private static final byte[] LARGE = new byte[Workload.LARGE_BYTES];
    private static final MethodDescriptor<byte[], byte[]> ECHO = method("Bench/Echo", MethodType.UNARY);
    private static final MethodDescriptor<byte[], byte[]> UPLOAD = method("Bench/Upload", MethodType.CLIENT_STREAMING);

    /** How the client calls. */
    enum Calls {
        /** One small call after another, with both sides' code on their event loops. */
        UNARY,
        /** The same from a blocking stub, to a server with gRPC's default executor. */
        BLOCKING,
        /** One call with large messages, on the event loops. */
        STREAM
    }

    /** It lets gRPC copy a message once, as protobuf's marshaller does. */
    private static final class Bytes extends ByteArrayInputStream implements KnownLength, Drainable {
        Bytes(byte[] bytes) {
            super(bytes);
        }

        @Override
        public int drainTo(OutputStream target) throws IOException {
            return (int) transferTo(target);
        }
    }

    private static MethodDescriptor<byte[], byte[]> method(String name, MethodType type) {
        MethodDescriptor.Marshaller<byte[]> arrays = new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(byte[] message) {
                return new Bytes(message);
            }

            @Override
            public byte[] parse(InputStream stream) {
                try {
                    byte[] message = new byte[stream.available()];
                    stream.readNBytes(message, 0, message.length);
                    return message;
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
        return MethodDescriptor.newBuilder(arrays, arrays)
                .setFullMethodName(name)
                .setType(type)
                .build();
    }

    @Override
    public int serve(Transport transport) throws IOException {
        NettyServerBuilder server = NettyServerBuilder.forAddress(Workload.ANY_PORT)
                .channelFactory(transport.servers())
                .bossEventLoopGroup(transport.group())
                .workerEventLoopGroup(transport.group())
                .addService(ServerServiceDefinition.builder("Bench")
                        .addMethod(ECHO, ServerCalls.asyncUnaryCall(GrpcProgram::answer))
                        .addMethod(UPLOAD, ServerCalls.asyncClientStreamingCall(GrpcProgram::discard))
                        .build());
        return (calls == Calls.BLOCKING ? server : server.directExecutor())
                .build()
                .start()
                .getPort();
    }

    private static void answer(byte[] message, StreamObserver<byte[]> reply) {
        reply.onNext(message);
        reply.onCompleted();
    }

    private static StreamObserver<byte[]> discard(StreamObserver<byte[]> reply) {
        return new Ending(new CompletableFuture<>()) {
            @Override
            public void onCompleted() {
                answer(SMALL, reply);
            }
        };
    }

    @Override
    public Workload.Client connect(Transport transport, InetSocketAddress server) {
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(server)
                .channelFactory(transport.clients(), InetSocketAddress.class)
                .eventLoopGroup(transport.group())
                .usePlaintext();
        ManagedChannel channel = (calls == Calls.BLOCKING ? builder : builder.directExecutor()).build();
        return untilNanos -> {
            CompletableFuture<Long> result = new CompletableFuture<>();
            switch (calls) {
                case UNARY -> call(channel, untilNanos, 1, result);
                case BLOCKING -> result.complete(block(channel, untilNanos));
                case STREAM ->
                    ClientCalls.asyncClientStreamingCall(
                            channel.newCall(UPLOAD, CallOptions.DEFAULT.withOnReadyThreshold(8 * LARGE.length)),
                            new Upload(untilNanos, result));
            }
            return result;
        };
    }

    private static long block(ManagedChannel channel, long untilNanos) {
        long count = 0;
        do {
            ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, SMALL);
            count++;
        } while (System.nanoTime() - untilNanos < 0);
        return count;
    }

    private static void call(ManagedChannel channel, long untilNanos, long count, CompletableFuture<Long> result) {
        ClientCalls.asyncUnaryCall(channel.newCall(ECHO, CallOptions.DEFAULT), SMALL, new Ending(result) {
            @Override
            public void onCompleted() {
                if (System.nanoTime() - untilNanos < 0) {
                    call(channel, untilNanos, count + 1, result);
                } else {
                    result.complete(count);
                }
            }
        });
    }

    /** Heeds only how a call ends. */
    private abstract static class Ending implements StreamObserver<byte[]> {
        final CompletableFuture<Long> result;

        Ending(CompletableFuture<Long> result) {
            this.result = result;
        }

        @Override
        public void onNext(byte[] message) {}

        @Override
        public void onError(Throwable cause) {
            result.completeExceptionally(cause);
        }
    }

    private static final class Upload extends Ending implements ClientResponseObserver<byte[], byte[]> {
        private final long untilNanos;
        private long count;
        private boolean ended;

        Upload(long untilNanos, CompletableFuture<Long> result) {
            super(result);
            this.untilNanos = untilNanos;
        }

        @Override
        public void beforeStart(ClientCallStreamObserver<byte[]> requests) {
            requests.setOnReadyHandler(() -> {
                while (!ended && requests.isReady()) {
                    requests.onNext(LARGE);
                    count++;
                    if (System.nanoTime() - untilNanos >= 0) {
                        ended = true;
                        requests.onCompleted();
                    }
                }
            });
        }

        @Override
        public void onCompleted() {
            result.complete(count);
        }
    }
}
