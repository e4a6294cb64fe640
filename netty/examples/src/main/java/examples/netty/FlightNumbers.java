package examples.netty;

import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightGrpcUtils;
import org.apache.arrow.flight.FlightServer;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.ofi4j.netty.FabricServerSocketChannel;
import org.ofi4j.netty.FabricSocketChannel;

/** An Arrow Flight service and its client. Arrow needs {@code --add-opens=java.base/java.nio=ALL-UNNAMED}. */
public final class FlightNumbers {
    private static final int BATCHES = 10;
    private static final int ROWS = 100_000;

    private FlightNumbers() {}

    /** Fetches a column of a million numbers, and prints their sum. */
    public static void main(String[] arguments) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, NioIoHandler.newFactory());
        try (BufferAllocator memory = new RootAllocator();
                FlightServer server = FlightServer.builder(
                                memory, Location.forGrpcInsecure("127.0.0.1", 0), new Numbers(memory))
                        .transportHint("netty.channelType", FabricServerSocketChannel.class)
                        .transportHint("netty.bossEventLoopGroup", group)
                        .transportHint("netty.workerEventLoopGroup", group)
                        .build()
                        .start()) {
            ManagedChannel channel = NettyChannelBuilder.forAddress("127.0.0.1", server.getPort())
                    .channelType(FabricSocketChannel.class, InetSocketAddress.class)
                    .eventLoopGroup(group)
                    .usePlaintext()
                    .build();
            try (FlightClient client = FlightGrpcUtils.createFlightClient(memory, channel);
                    FlightStream stream = client.getStream(new Ticket(new byte[0]))) {
                System.out.println("the sum is " + sum(stream));
            }
        } finally {
            group.shutdownGracefully(0, 10, TimeUnit.SECONDS).sync();
        }
    }

    private static long sum(FlightStream stream) {
        long sum = 0;
        while (stream.next()) {
            BigIntVector column = (BigIntVector) stream.getRoot().getVector(0);
            for (int row = 0; row < column.getValueCount(); row++) {
                sum += column.get(row);
            }
        }
        return sum;
    }

    private static final class Numbers extends NoOpFlightProducer {
        private final BufferAllocator memory;

        Numbers(BufferAllocator memory) {
            this.memory = memory;
        }

        @Override
        public void getStream(CallContext context, Ticket ticket, ServerStreamListener client) {
            BigIntVector column = new BigIntVector("number", memory);
            try (VectorSchemaRoot table = VectorSchemaRoot.of(column)) {
                client.start(table);
                for (int batch = 0; batch < BATCHES; batch++) {
                    column.allocateNew(ROWS);
                    for (int row = 0; row < ROWS; row++) {
                        column.set(row, (long) batch * ROWS + row);
                    }
                    table.setRowCount(ROWS);
                    client.putNext();
                }
            }
            client.completed();
        }
    }
}
