package org.ofi4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ofi4j.netty.Fixture.assertCarries;
import static org.ofi4j.netty.Fixture.bytes;
import static org.ofi4j.netty.Fixture.inputOf;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.ofi4j.Domain;
import org.ofi4j.Statistic;
import org.ofi4j.netty.Fixture.Pair;

/** How channels, event loops and endpoints share each other, and end. */
@Timeout(300)
class EventLoopsTest {
    @AutoClose
    private final Fixture fixture = new Fixture();

    @Test
    void aGroupsShutdownClosesItsChannelsAndDeliversWhatTheyWrote() throws Exception {
        Pair pair = fixture.pair();
        CompletableFuture<byte[]> input = inputOf(pair.accepted());
        pair.client().writeAndFlush(Unpooled.wrappedBuffer(bytes(5_000_000))).sync();
        Fixture.stop(fixture.clients.config().group());
        assertThat(pair.client().closeFuture().isDone()).isTrue();
        assertThat(fixture.clientDomain.unclosed()).isEmpty();
        fixture.clientDomain.close();
        assertThat(Unpooled.wrappedBuffer(input.get())).isEqualTo(Unpooled.wrappedBuffer(bytes(5_000_000)));
        Fixture.stop(fixture.servers.config().group());
        assertThat(fixture.server().closeFuture().isDone()).isTrue();
    }

    @Test
    void loopsBeyondTheLimitShareEndpointsThatOutliveTheirFirstLoops() throws Exception {
        EventLoopGroup first = fixture.group(32);
        Bootstrap owners = fixture.clientsOn(first);
        for (int i = 0; i < 32; i++) {
            fixture.connect(owners);
            fixture.accept();
        }
        Bootstrap guests = fixture.clientsOn(fixture.group(3));
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            pairs.add(new Pair(fixture.connect(guests), fixture.accept()));
        }
        assertThat(fixture.clientDomain.statistic(Statistic.ENDPOINTS)).isEqualTo(32);
        for (int i = 0; i < 6; i += 2) {
            assertCarries(pairs.get(i).client(), pairs.get(i).accepted(), 3_000_000);
            assertCarries(pairs.get(i + 1).accepted(), pairs.get(i + 1).client(), 3_000_000);
            Fixture.stop(first);
            assertThat(fixture.clientDomain.statistic(Statistic.ENDPOINTS)).isEqualTo(3);
        }
    }

    @Test
    void aLoopThatGetsNoEndpointSharesAnother() throws Exception {
        try (Domain small = Domain.open("java:efa,memlock=3M")) {
            Bootstrap clients = new Bootstrap()
                    .group(fixture.group(2))
                    .channelFactory(FabricSocketChannel.factory(small))
                    .handler(fixture.clients.config().handler());
            for (int i = 0; i < 2; i++) {
                assertCarries(fixture.connect(clients), fixture.accept(), 1_000_000);
            }
            assertThat(small.statistic(Statistic.ENDPOINTS)).isOne();
        }
    }

    @Test
    void aChannelMovesToAnotherGroup() throws Exception {
        Pair pair = fixture.pair();
        pair.client().deregister().sync();
        fixture.group(1).register(pair.client()).sync();
        Fixture.stop(fixture.clients.config().group());
        assertCarries(pair.accepted(), pair.client(), 3_000_000);
    }

    @Test
    void theLoopOfAnIdleChannelSleeps() throws Exception {
        Pair pair = fixture.pair();
        pair.client().writeAndFlush(Unpooled.wrappedBuffer(bytes(1000))).sync();
        long thread = pair.client()
                .eventLoop()
                .submit(() -> Thread.currentThread().getId())
                .get();
        long beforeNanos = -1;
        while (beforeNanos != ManagementFactory.getThreadMXBean().getThreadCpuTime(thread)) {
            beforeNanos = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread);
            assertThat(pair.client().closeFuture().await(1200, TimeUnit.MILLISECONDS))
                    .isFalse();
        }
        assertCarries(pair.accepted(), pair.client(), 1000);
    }

    @Test
    void tenThousandIdleChannelsShareOneEndpointAndTakeLittleMemory() throws Exception {
        int count = 10_000;
        fixture.clients.option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
        Pair first = fixture.pair();
        long beforeBytes = usedBytes();
        List<Channel> channels = new ArrayList<>();
        while (channels.size() < 2 * count) {
            List<ChannelFuture> connects = Stream.generate(
                            () -> fixture.clients.connect(first.client().remoteAddress()))
                    .limit(500)
                    .toList();
            for (ChannelFuture connect : connects) {
                channels.add(connect.sync().channel());
                channels.add(fixture.accept());
            }
        }
        channels.forEach(channel -> channel.writeAndFlush(Unpooled.copyLong(1)));
        assertCarries(first.client(), first.accepted(), 1000);
        long eachBytes = (usedBytes() - beforeBytes) / count;
        System.out.println("an idle stream takes " + eachBytes + " bytes, for its two channels together");
        assertThat(eachBytes).isLessThan(16 << 10);
        assertThat(channels).allMatch(Channel::isActive);
        assertThat(fixture.serverDomain.statistic(Statistic.ENDPOINTS)).isOne();
        assertThat(fixture.clientDomain.statistic(Statistic.ENDPOINTS)).isOne();
    }

    private static long usedBytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }
}
