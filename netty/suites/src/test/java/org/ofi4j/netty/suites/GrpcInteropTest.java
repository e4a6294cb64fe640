package org.ofi4j.netty.suites;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.testing.integration.AbstractInteropTest;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;
import org.junit.runner.notification.Failure;
import org.ofi4j.netty.FabricServerSocketChannel;
import org.ofi4j.netty.FabricSocketChannel;

/** gRPC's tests of a transport, all of them, on the default target. They are written for JUnit 4. */
class GrpcInteropTest {
    /** The tests that gRPC runs. */
    public static final class OnFabric extends AbstractInteropTest {
        @Override
        protected ServerBuilder<?> getServerBuilder() {
            NettyServerBuilder builder = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
                    .channelType(FabricServerSocketChannel.class)
                    .bossEventLoopGroup(Groups.BOSS)
                    .workerEventLoopGroup(Groups.WORKERS)
                    .maxInboundMessageSize(MAX_MESSAGE_SIZE);
            InternalNettyServerBuilder.setStatsEnabled(builder, false);
            return builder.addStreamTracerFactory(createCustomCensusTracerFactory());
        }

        @Override
        protected ManagedChannelBuilder<?> createChannelBuilder() {
            NettyChannelBuilder builder = NettyChannelBuilder.forAddress(serverAddress())
                    .channelType(FabricSocketChannel.class, InetSocketAddress.class)
                    .eventLoopGroup(Groups.CLIENTS)
                    .maxInboundMessageSize(MAX_MESSAGE_SIZE)
                    .usePlaintext();
            InternalNettyChannelBuilder.setStatsEnabled(builder, false);
            return builder.intercept(createCensusStatsClientInterceptor());
        }

        /** gRPC shows it only to its own package. */
        private SocketAddress serverAddress() {
            try {
                Method getter = AbstractInteropTest.class.getDeclaredMethod("getListenAddress");
                getter.setAccessible(true);
                return (SocketAddress) getter.invoke(this);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        @Override
        protected boolean metricsExpected() {
            return false;
        }

        @Override
        protected boolean customCensusModulePresent() {
            return true;
        }
    }

    @Test
    void allPass() {
        Result result = JUnitCore.runClasses(OnFabric.class);
        System.out.println("AbstractInteropTest: " + result.getRunCount() + " run, " + result.getFailureCount()
                + " failed, " + result.getAssumptionFailureCount() + " skipped");
        assertThat(result.getFailures()).map(Failure::getTrace).isEmpty();
        assertThat(result.getRunCount() - result.getAssumptionFailureCount()).isEqualTo(35);
    }
}
