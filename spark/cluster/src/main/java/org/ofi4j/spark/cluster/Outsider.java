package org.ofi4j.spark.cluster;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.internal.plugin.PluginEndpoint;
import org.apache.spark.internal.plugin.PluginMessage;
import org.apache.spark.rpc.RpcEnv;
import org.ofi4j.Address;
import org.ofi4j.Domain;
import org.ofi4j.spark.FabricPlugin;
import org.ofi4j.spark.transport.BlockName;
import org.ofi4j.spark.transport.BlockSink;
import org.ofi4j.spark.transport.BlockSource;
import org.ofi4j.spark.transport.Transport;
import scala.Option;
import scala.reflect.ClassTag$;

/** Asks the driver's own cluster for a block from outside its executors, with and without its secrets. Threads: one. */
final class Outsider {
    private Outsider() {}

    static boolean fetch(JavaSparkContext spark, Report report) throws Exception {
        FaultJobs.writeOnBothExecutors(spark, 2);
        long[] numbers = FaultJobs.numbersOf(FaultJobs.newestFile("data"));
        BlockName block = new BlockName((int) numbers[0], numbers[1], 0, 1);
        RpcEnv own = spark.env().rpcEnv();
        byte[] secret = (byte[]) ask(own, own, "secret");
        Map<?, ?> addresses = (Map<?, ?>) ask(own, own, "addresses");
        report.set("withSecret", fetch(addresses, secret, block));
        report.set("withoutSecret", fetch(addresses, new byte[secret.length], block));
        report.set("unknownBlock", fetch(addresses, secret, new BlockName(block.shuffleId(), block.mapId(), 2, 3)));

        SparkConf plain = new SparkConf(false);
        var security = new SecurityManager(plain, Option.empty(), SecurityManager.$lessinit$greater$default$3());
        RpcEnv stranger = RpcEnv.create("stranger", "127.0.0.1", 0, plain, security, true);
        try {
            ask(stranger, own, "secret");
            report.set("unauthenticatedCall", "answered");
        } catch (Exception e) {
            report.set("unauthenticatedCall", "refused");
        } finally {
            stranger.shutdown();
        }
        return true;
    }

    private static Object ask(RpcEnv caller, RpcEnv driver, String call) {
        return caller.setupEndpointRef(driver.address(), PluginEndpoint.class.getName())
                .askSync(new PluginMessage(FabricPlugin.class.getName(), new Object[] {call}), ClassTag$.MODULE$.Any());
    }

    /** The outcomes at all executors, of which one has the block. */
    private static Set<String> fetch(Map<?, ?> addresses, byte[] secret, BlockName block) {
        var options = new Transport.Options(
                Transport.MIN_MEMORY_BYTES,
                Duration.ofSeconds(10),
                Runnable::run,
                ByteBufAllocator.DEFAULT,
                Throwable::printStackTrace);
        try (Transport transport = new Transport(Domain.open("java:efa"), secret, Outsider::nothing, options)) {
            List<Outcome> outcomes = addresses.values().stream()
                    .map(address -> {
                        Outcome outcome = new Outcome();
                        transport.fetch(Address.fromBytes((byte[]) address), List.of(block), outcome);
                        return outcome;
                    })
                    .toList();
            return new TreeSet<>(outcomes.stream().map(Outcome::join).toList());
        }
    }

    private static BlockSource.Range nothing(BlockName block) throws IOException {
        throw new IOException("an outsider has no " + block);
    }

    private static final class Outcome extends CompletableFuture<String> implements BlockSink {
        @Override
        public boolean writesToDisk() {
            return false;
        }

        @Override
        public void accept(ByteBuf part, boolean endsBlock) {
            complete("bytes");
        }

        @Override
        public void fail(Throwable cause) {
            complete(cause instanceof IOException ? "silence" : "error");
        }
    }
}
