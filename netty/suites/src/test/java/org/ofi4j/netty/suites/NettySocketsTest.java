package org.ofi4j.netty.suites;

import static net.bytebuddy.matcher.ElementMatchers.named;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.testsuite.transport.TestsuitePermutation;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.AbstractSocketTest;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodHandles;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.implementation.FixedValue;
import net.bytebuddy.implementation.InvocationHandlerAdapter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;
import org.ofi4j.netty.FabricServerSocketChannel;
import org.ofi4j.netty.FabricSocketChannel;

/**
 * The socket tests of netty-testsuite, on the default target. Each class gets a subclass that overrides {@code
 * newFactories}. The property {@code ofi4j.test.all} adds the slow ones, and Netty's other allocators.
 *
 * <p>The manual names those that are left out. <b>Read a class before you add it:</b> some dial other hosts.
 */
class NettySocketsTest {
    private static final boolean ALL = Boolean.getBoolean("ofi4j.test.all");

    private static final String QUICK = "CompositeBufferGatheringWriteTest SocketAddressesTest SocketAutoReadTest"
            + " SocketBufReleaseTest SocketCancelWriteTest SocketChannelNotYetConnectedTest SocketCloseForciblyTest"
            + " SocketConditionalWritabilityTest SocketConnectTest SocketDataReadInitialStateTest SocketEchoTest"
            + " SocketExceptionHandlingTest SocketFileRegionTest SocketHalfClosedTest SocketMultipleConnectTest"
            + " SocketReadPendingTest SocketRstTest SocketStartTlsTest WriteBeforeRegisteredTest";
    private static final String SLOW = "AbstractSocketReuseFdTest SocketFixedLengthEchoTest SocketGatheringWriteTest"
            + " SocketObjectEchoTest SocketSpdyEchoTest SocketSslEchoTest"
            + " SocketSslGreetingTest SocketSslSessionReuseTest SocketStringEchoTest TrafficShapingHandlerTest";
    /** Even with one allocator, these take most of the time. */
    private static final List<String> SLOWEST = List.of("SocketSslEchoTest", "TrafficShapingHandlerTest");

    /** Its server is a plain TCP socket. */
    private static final String ON_TCP = "readMustBePendingUntilChannelIsActive";

    private static final BootstrapFactory<Bootstrap> CLIENTS =
            () -> new Bootstrap().group(Groups.CLIENTS).channel(FabricSocketChannel.class);

    private static final BootstrapComboFactory<ServerBootstrap, Bootstrap> PAIRS = new BootstrapComboFactory<>() {
        @Override
        public ServerBootstrap newServerInstance() {
            return new ServerBootstrap().group(Groups.BOSS, Groups.WORKERS).channel(FabricServerSocketChannel.class);
        }

        @Override
        public Bootstrap newClientInstance() {
            return CLIENTS.newInstance();
        }
    };

    static Stream<String> classes() {
        return Stream.of(System.getProperty("ofi4j.test.classes", ALL ? QUICK + " " + SLOW : QUICK)
                .split("[ ,]"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("classes")
    void allPass(String name) throws ReflectiveOperationException {
        PostDiscoveryFilter notOnTcp =
                test -> FilterResult.includedIf(!test.getDisplayName().startsWith(ON_TCP));
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(onFabric(name)))
                                .filters(notOnTcp)
                                .build(),
                        listener);
        TestExecutionSummary summary = listener.getSummary();
        System.out.println(name + ": " + summary.getTestsStartedCount() + " run, " + summary.getTotalFailureCount()
                + " failed, " + (summary.getTestsAbortedCount() + summary.getTestsSkippedCount()) + " skipped");
        StringWriter failures = new StringWriter();
        summary.printFailuresTo(new PrintWriter(failures));
        assertThat(failures.toString()).isEmpty();
        assertThat(summary.getTestsSucceededCount()).isPositive();
    }

    private static Class<?> onFabric(String name) throws ReflectiveOperationException {
        Class<?> suite = Class.forName(AbstractSocketTest.class.getPackageName() + "." + name);
        List<?> factories = List.of(AbstractSocketTest.class.isAssignableFrom(suite) ? PAIRS : CLIENTS);
        List<ByteBufAllocator> allocators =
                ALL && !SLOWEST.contains(name) ? TestsuitePermutation.allocator() : List.of(ByteBufAllocator.DEFAULT);
        return new ByteBuddy()
                .subclass(suite)
                .name(suite.getName() + "OnFabric")
                .method(named("newFactories"))
                .intercept(FixedValue.value(factories))
                .method(named("newAllocators"))
                .intercept(FixedValue.value(allocators))
                .method(named("newSocketAddress"))
                .intercept(FixedValue.value(new InetSocketAddress("127.0.0.1", 0)))
                .method(named("assertAddress"))
                .intercept(InvocationHandlerAdapter.of((test, method, arguments) ->
                        assertThat(((InetSocketAddress) arguments[0]).getPort()).isPositive()))
                .make()
                .load(
                        suite.getClassLoader(),
                        ClassLoadingStrategy.UsingLookup.of(
                                MethodHandles.privateLookupIn(suite, MethodHandles.lookup())))
                .getLoaded();
    }
}
