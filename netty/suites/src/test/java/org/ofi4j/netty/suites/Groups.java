package org.ofi4j.netty.suites;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;

/** Event loop groups of the transport that the property {@code ofi4j.test.transport} names: nio, or epoll. */
@SuppressWarnings("deprecation") // Netty 4.1 has no other way.
final class Groups {
    static final EventLoopGroup BOSS = create(1);
    static final EventLoopGroup WORKERS = create(2);
    static final EventLoopGroup CLIENTS = create(2);

    private Groups() {}

    private static EventLoopGroup create(int threads) {
        DefaultThreadFactory daemons = new DefaultThreadFactory("suite", true);
        return System.getProperty("ofi4j.test.transport", "nio").equals("epoll")
                ? new EpollEventLoopGroup(threads, daemons)
                : new NioEventLoopGroup(threads, daemons);
    }
}
