package org.ofi4j.netty;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.netty.channel.socket.SocketChannelConfig;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.ofi4j.streams.internal.Buffering;

/**
 * The configuration of either kind of channel. One class serves both, because Netty's interfaces make each repeat the
 * same setters. It keeps the socket options that its channel has, including those that mean nothing on a fabric.
 */
final class SocketOptionsConfig extends DefaultChannelConfig implements SocketChannelConfig, ServerSocketChannelConfig {
    static final Map<ChannelOption<?>, Object> OF_STREAM = Map.of(
            ChannelOption.SO_RCVBUF,
            Buffering.DEFAULT.heapBytes(),
            ChannelOption.SO_SNDBUF,
            Buffering.DEFAULT.heapBytes(),
            ChannelOption.SO_LINGER,
            -1,
            ChannelOption.ALLOW_HALF_CLOSURE,
            false,
            ChannelOption.TCP_NODELAY,
            true,
            ChannelOption.SO_KEEPALIVE,
            true,
            ChannelOption.SO_REUSEADDR,
            true,
            ChannelOption.IP_TOS,
            0);

    static final Map<ChannelOption<?>, Object> OF_SERVER = Map.of(
            ChannelOption.SO_RCVBUF,
            Buffering.DEFAULT.heapBytes(),
            ChannelOption.SO_BACKLOG,
            4096,
            ChannelOption.SO_REUSEADDR,
            true);

    private final Map<ChannelOption<?>, Object> defaults;
    private final Map<ChannelOption<?>, Object> chosen = new ConcurrentHashMap<>(2);
    private final Runnable onAutoReadCleared;

    SocketOptionsConfig(Channel channel, Map<ChannelOption<?>, Object> defaults, Runnable onAutoReadCleared) {
        super(channel);
        this.defaults = defaults;
        this.onAutoReadCleared = onAutoReadCleared;
    }

    /** The limits that SO_RCVBUF or SO_SNDBUF gives. As on Linux, a buffer grows only if the option is not set. */
    Buffering buffering(ChannelOption<Integer> size) {
        return chosen.get(size) instanceof Integer bytes ? Buffering.of(bytes) : Buffering.DEFAULT;
    }

    /** An accepted socket begins with its server's SO_RCVBUF. */
    void inheritFrom(SocketOptionsConfig server) {
        if (server.chosen.get(ChannelOption.SO_RCVBUF) instanceof Integer bytes) {
            setReceiveBufferSize(bytes);
        }
    }

    @Override
    protected void autoReadCleared() {
        onAutoReadCleared.run();
    }

    @Override
    public Map<ChannelOption<?>, Object> getOptions() {
        return getOptions(super.getOptions(), defaults.keySet().toArray(ChannelOption<?>[]::new));
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T getOption(ChannelOption<T> option) {
        return defaults.containsKey(option)
                ? (T) chosen.getOrDefault(option, defaults.get(option))
                : super.getOption(option);
    }

    @Override
    public <T> boolean setOption(ChannelOption<T> option, T value) {
        if (!defaults.containsKey(option)) {
            return super.setOption(option, value);
        }
        validate(option, value);
        boolean isSize = option.equals(ChannelOption.SO_RCVBUF) || option.equals(ChannelOption.SO_SNDBUF);
        if ((isSize && (Integer) value < 1) || (option.equals(ChannelOption.SO_BACKLOG) && (Integer) value < 0)) {
            throw new IllegalArgumentException(option + " cannot be " + value);
        }
        chosen.put(option, value);
        return true;
    }

    private <T> T get(ChannelOption<T> option) {
        return requireNonNull(getOption(option), "this kind of channel lacks the option");
    }

    private <T> SocketOptionsConfig set(ChannelOption<T> option, T value) {
        setOption(option, value);
        return this;
    }

    @Override
    public int getReceiveBufferSize() {
        return get(ChannelOption.SO_RCVBUF);
    }

    @Override
    public SocketOptionsConfig setReceiveBufferSize(int value) {
        return set(ChannelOption.SO_RCVBUF, value);
    }

    @Override
    public int getSendBufferSize() {
        return get(ChannelOption.SO_SNDBUF);
    }

    @Override
    public SocketOptionsConfig setSendBufferSize(int value) {
        return set(ChannelOption.SO_SNDBUF, value);
    }

    @Override
    public int getSoLinger() {
        return get(ChannelOption.SO_LINGER);
    }

    @Override
    public SocketOptionsConfig setSoLinger(int value) {
        return set(ChannelOption.SO_LINGER, value);
    }

    @Override
    public int getBacklog() {
        return get(ChannelOption.SO_BACKLOG);
    }

    @Override
    public SocketOptionsConfig setBacklog(int value) {
        return set(ChannelOption.SO_BACKLOG, value);
    }

    @Override
    public boolean isAllowHalfClosure() {
        return get(ChannelOption.ALLOW_HALF_CLOSURE);
    }

    @Override
    public SocketOptionsConfig setAllowHalfClosure(boolean value) {
        return set(ChannelOption.ALLOW_HALF_CLOSURE, value);
    }

    @Override
    public boolean isTcpNoDelay() {
        return get(ChannelOption.TCP_NODELAY);
    }

    @Override
    public SocketOptionsConfig setTcpNoDelay(boolean value) {
        return set(ChannelOption.TCP_NODELAY, value);
    }

    @Override
    public boolean isKeepAlive() {
        return get(ChannelOption.SO_KEEPALIVE);
    }

    @Override
    public SocketOptionsConfig setKeepAlive(boolean value) {
        return set(ChannelOption.SO_KEEPALIVE, value);
    }

    @Override
    public boolean isReuseAddress() {
        return get(ChannelOption.SO_REUSEADDR);
    }

    @Override
    public SocketOptionsConfig setReuseAddress(boolean value) {
        return set(ChannelOption.SO_REUSEADDR, value);
    }

    @Override
    public int getTrafficClass() {
        return get(ChannelOption.IP_TOS);
    }

    @Override
    public SocketOptionsConfig setTrafficClass(int value) {
        return set(ChannelOption.IP_TOS, value);
    }

    /** The JDK's sockets ignore these too. */
    @Override
    public SocketOptionsConfig setPerformancePreferences(int connectionTime, int latency, int bandwidth) {
        return this;
    }

    @Override
    public SocketOptionsConfig setConnectTimeoutMillis(int value) {
        super.setConnectTimeoutMillis(value);
        return this;
    }

    @Deprecated
    @Override
    public SocketOptionsConfig setMaxMessagesPerRead(int value) {
        super.setMaxMessagesPerRead(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setWriteSpinCount(int value) {
        super.setWriteSpinCount(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setAllocator(ByteBufAllocator value) {
        super.setAllocator(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setRecvByteBufAllocator(RecvByteBufAllocator value) {
        super.setRecvByteBufAllocator(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setAutoRead(boolean value) {
        super.setAutoRead(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setAutoClose(boolean value) {
        super.setAutoClose(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setMessageSizeEstimator(MessageSizeEstimator value) {
        super.setMessageSizeEstimator(value);
        return this;
    }

    @Deprecated
    @Override
    public SocketOptionsConfig setWriteBufferHighWaterMark(int value) {
        super.setWriteBufferHighWaterMark(value);
        return this;
    }

    @Deprecated
    @Override
    public SocketOptionsConfig setWriteBufferLowWaterMark(int value) {
        super.setWriteBufferLowWaterMark(value);
        return this;
    }

    @Override
    public SocketOptionsConfig setWriteBufferWaterMark(WriteBufferWaterMark value) {
        super.setWriteBufferWaterMark(value);
        return this;
    }
}
