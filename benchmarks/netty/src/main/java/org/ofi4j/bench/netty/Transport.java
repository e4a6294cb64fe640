package org.ofi4j.bench.netty;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import org.ofi4j.Domain;
import org.ofi4j.netty.FabricServerSocketChannel;
import org.ofi4j.netty.FabricSocketChannel;

/** All that differs between the sides of the comparison: the channels' classes. Both run on one epoll event loop. */
record Transport(
        EventLoopGroup group,
        ChannelFactory<? extends ServerChannel> servers,
        ChannelFactory<? extends Channel> clients) {
    static final String EPOLL = "epoll";

    static Transport of(String name) {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        if (name.equals(EPOLL)) {
            return new Transport(group, EpollServerSocketChannel::new, EpollSocketChannel::new);
        }
        Domain domain = Domain.open(name);
        return new Transport(group, FabricServerSocketChannel.factory(domain), FabricSocketChannel.factory(domain));
    }
}
