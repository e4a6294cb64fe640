package org.ofi4j.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Acceptor;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Acceptor.Introduction;
import org.ofi4j.Domain;
import org.ofi4j.FabricException;
import org.ofi4j.streams.internal.Failures;

/**
 * A {@link ServerSocketChannel} that accepts {@link FabricSocketChannel}s. It listens on a TCP port, which carries only
 * each client's introduction. It registers with the program's own event loop group, of any transport.
 *
 * <p>Threads: as any Netty channel.
 */
public final class FabricServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    /** A handler may drop an accepted channel without registering or closing it. */
    private static final int ANSWER_SECONDS = 30;

    final SocketOptionsConfig options;

    private final Domain domain;
    /** The channels that came while nobody asked for one. Their streams are open, so that their clients can write. */
    private final Queue<FabricSocketChannel> backlog = new LinkedBlockingQueue<>();

    private volatile @Nullable LoopResources resources;
    private volatile @Nullable Acceptor acceptor;
    private volatile boolean asked;
    private volatile boolean open = true;

    /**
     * A channel on the target that {@link Domain#open()} chooses. All such channels share one domain.
     *
     * @throws io.netty.channel.ChannelException with the reason, if that target is unavailable
     */
    public FabricServerSocketChannel() {
        this(DefaultDomain.get());
    }

    /** A channel on a domain, which it does not own. */
    public FabricServerSocketChannel(Domain domain) {
        this.domain = requireNonNull(domain, "domain");
        options = new SocketOptionsConfig(this, SocketOptionsConfig.OF_SERVER, () -> asked = false);
    }

    /** Makes channels on a domain. Close the domain after the event loop groups have shut down. */
    public static ChannelFactory<FabricServerSocketChannel> factory(Domain domain) {
        requireNonNull(domain, "domain");
        return () -> new FabricServerSocketChannel(domain);
    }

    @Override
    public ServerSocketChannelConfig config() {
        return options;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && acceptor != null;
    }

    @Override
    public @Nullable InetSocketAddress localAddress() {
        return (InetSocketAddress) super.localAddress();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        Acceptor bound = acceptor;
        return bound == null ? null : bound.address();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return LoopResources.isCompatible(loop);
    }

    @Override
    @SuppressWarnings("deprecation") // Netty 4.1 has no other.
    protected void doRegister() {
        resources = LoopResources.register(this, this::doClose);
    }

    @Override
    protected void doDeregister() {
        LoopResources own = resources;
        resources = null;
        if (own != null) {
            own.deregister(this);
        }
    }

    @Override
    protected void doBind(SocketAddress local) throws IOException {
        if (acceptor != null) {
            throw new AlreadyBoundException();
        }
        try {
            acceptor = Acceptor.listenAsync(FabricSocketChannel.resolved(local), client -> {
                CompletableFuture<Greeting> answer = new CompletableFuture<>();
                eventLoop().execute(() -> admit(client, answer));
                return answer.orTimeout(ANSWER_SECONDS, TimeUnit.SECONDS);
            });
        } catch (FabricException e) {
            throw Failures.ofIntroduction(e);
        }
    }

    private void admit(Introduction client, CompletableFuture<Greeting> answer) {
        LoopResources own = resources;
        if (!open || own == null) {
            answer.completeExceptionally(new IOException("it has stopped accepting"));
            return;
        }
        FabricSocketChannel child = new FabricSocketChannel(this, domain, client, answer);
        if (asked && backlog.isEmpty()) {
            deliver(child);
        } else if (backlog.size() >= Math.max(options.getBacklog(), 1)) {
            answer.completeExceptionally(new IOException(backlog.size() + " channels wait to be accepted"));
        } else {
            try {
                child.accept(own);
                backlog.add(child);
            } catch (IOException | RuntimeException e) { // The client has been told.
                child.unsafe().closeForcibly();
            }
        }
    }

    private void deliver(FabricSocketChannel child) {
        asked = options.isAutoRead();
        pipeline().fireChannelRead(child).fireChannelReadComplete();
    }

    @Override
    protected void doBeginRead() {
        asked = true;
        if (!backlog.isEmpty()) {
            eventLoop().execute(() -> {
                FabricSocketChannel next = asked ? backlog.poll() : null;
                if (next != null) {
                    deliver(next);
                }
            });
        }
    }

    @Override
    protected void doClose() {
        open = false;
        Acceptor bound = acceptor;
        if (bound != null) {
            bound.close();
        }
        for (FabricSocketChannel child = backlog.poll(); child != null; child = backlog.poll()) {
            child.config().setSoLinger(0);
            child.unsafe().closeForcibly();
        }
    }
}
