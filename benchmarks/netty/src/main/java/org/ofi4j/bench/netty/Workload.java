package org.ofi4j.bench.netty;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** What is measured. A latency is that of a round trip, and a throughput is that of one direction. */
enum Workload {
    ECHO(true, new EchoProgram(true)),
    STREAM(false, new EchoProgram(false)),
    GRPC_UNARY(true, new GrpcProgram(GrpcProgram.Calls.UNARY)),
    GRPC_BLOCKING(true, new GrpcProgram(GrpcProgram.Calls.BLOCKING)),
    GRPC_STREAM(false, new GrpcProgram(GrpcProgram.Calls.STREAM));

    static final int SMALL_BYTES = 64;
    static final int LARGE_BYTES = 64 << 10;
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    /** A server and its client. */
    interface Program {
        /** Starts the server, and returns its port. */
        int serve(Transport transport) throws IOException;

        Client connect(Transport transport, InetSocketAddress server);
    }

    /** One connection. */
    interface Client {
        /** Works until a time, and gives how many round trips or large messages the server has answered for. */
        CompletableFuture<Long> run(long untilNanos);
    }

    final boolean isLatency;

    @SuppressWarnings("ImmutableEnumChecker") // The programs keep no state.
    final Program program;

    Workload(boolean isLatency, Program program) {
        this.isLatency = isLatency;
        this.program = program;
    }

    /** Microseconds, or gigabytes a second. */
    double figure(long count, long nanos) {
        return isLatency ? nanos / 1e3 / (double) count : (double) count * LARGE_BYTES / (double) nanos;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
