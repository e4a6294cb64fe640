package org.ofi4j.netty;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Acceptor;
import org.ofi4j.Acceptor.Greeting;
import org.ofi4j.Acceptor.Introduction;
import org.ofi4j.Domain;
import org.ofi4j.streams.internal.Failures;
import org.ofi4j.streams.internal.Stream;

/**
 * A {@link SocketChannel} whose bytes go over a fabric, to a {@link FabricServerSocketChannel}. It registers with the
 * program's own event loop group, of any transport, and takes the usual socket options.
 *
 * <p>Threads: as any Netty channel.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's methods return their own promise.
public final class FabricSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);
    private static final Duration NO_TIMEOUT = Duration.ofSeconds(-1);

    private final Domain domain;
    private final SocketOptionsConfig config;
    private final InboundBytes inbound = new InboundBytes(this);
    private final AtomicBoolean newsDue = new AtomicBoolean();
    private final Runnable newsTask = this::onScheduledNews;

    /** It is null while the channel is not registered. */
    private volatile @Nullable LoopResources resources;

    private volatile @Nullable EndpointDriver driver;
    private volatile @Nullable Stream stream;
    private volatile @Nullable InetSocketAddress boundAddress;
    /** The other side's part of the introduction, from when the channel counts as connected. */
    private volatile @Nullable Introduction peer;
    /** What an accepted channel owes its client, once it knows its event loop and so its endpoint. */
    private final @Nullable CompletableFuture<Greeting> answer;

    private @Nullable Connecting connecting;
    private boolean streamFull;
    private volatile boolean outputShut;
    private volatile boolean open = true;

    /**
     * A channel on the target that {@link Domain#open()} chooses. All such channels share one domain.
     *
     * @throws io.netty.channel.ChannelException with the reason, if that target is unavailable
     */
    public FabricSocketChannel() {
        this(DefaultDomain.get());
    }

    /** A channel on a domain, which it does not own. */
    public FabricSocketChannel(Domain domain) {
        this(null, domain, null, null);
    }

    FabricSocketChannel(
            @Nullable FabricServerSocketChannel parent,
            Domain domain,
            @Nullable Introduction client,
            @Nullable CompletableFuture<Greeting> answer) {
        super(parent);
        this.domain = requireNonNull(domain, "domain");
        this.answer = answer;
        peer = client;
        config = new SocketOptionsConfig(this, SocketOptionsConfig.OF_STREAM, () -> inLoop(inbound::stopAsking));
        if (parent != null) {
            config.inheritFrom(parent.options);
        }
    }

    /** Makes channels on a domain. Close the domain after the event loop group has shut down. */
    public static ChannelFactory<FabricSocketChannel> factory(Domain domain) {
        requireNonNull(domain, "domain");
        return () -> new FabricSocketChannel(domain);
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && peer != null;
    }

    /** It is not cached, since a channel that was bound learns its port only when it connects. */
    @Override
    public @Nullable InetSocketAddress localAddress() {
        return localAddress0();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return remoteAddress0();
    }

    @Override
    protected @Nullable InetSocketAddress localAddress0() {
        Introduction other = peer;
        return other == null ? boundAddress : other.localAddress();
    }

    @Override
    protected @Nullable InetSocketAddress remoteAddress0() {
        Introduction other = peer;
        return other == null ? null : other.remoteAddress();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return LoopResources.isCompatible(loop);
    }

    @Override
    @SuppressWarnings("deprecation") // Netty 4.1 has no other.
    protected void doRegister() throws IOException {
        LoopResources own = LoopResources.register(this, this::release);
        try {
            if (driver != null) {
                own.use(driver);
            } else if (answer != null) {
                accept(own);
            }
        } catch (IOException | RuntimeException e) {
            own.deregister(this);
            throw e;
        }
        resources = own;
        if (driver != null) {
            scheduleNews();
        }
    }

    @Override
    protected void doDeregister() {
        LoopResources own = resources;
        resources = null;
        if (own != null) {
            own.deregister(this);
        }
    }

    /** Opens an accepted channel's stream on the endpoint of a loop, and answers its client. */
    void accept(LoopResources loop) throws IOException {
        CompletableFuture<Greeting> owed = requireNonNull(answer);
        try {
            Stream opened = openStream(loop);
            opened.connect(requireNonNull(peer).greeting());
            owed.complete(opened.greeting());
        } catch (IOException | RuntimeException e) {
            owed.completeExceptionally(e);
            throw e;
        }
    }

    private Stream openStream(LoopResources loop) throws IOException {
        EndpointDriver chosen = loop.driverFor(domain);
        Stream opened = chosen.multiplexer.open(
                config.buffering(ChannelOption.SO_SNDBUF), config.buffering(ChannelOption.SO_RCVBUF));
        driver = chosen;
        stream = opened;
        opened.listen(() -> {
            LoopResources own = resources;
            if (own != null && own.loop.inEventLoop()) {
                onNews();
            } else {
                scheduleNews();
            }
        });
        return opened;
    }

    private void scheduleNews() {
        LoopResources own = resources;
        if (own != null && newsDue.compareAndSet(false, true)) {
            try {
                own.loop.execute(newsTask);
            } catch (RejectedExecutionException e) { // The loop has ended, which closes the channel.
                newsDue.set(false);
            }
        }
    }

    private void onScheduledNews() {
        newsDue.set(false);
        onNews();
    }

    /** Reads come before writes, so that a write's failure loses none of the bytes that preceded it. */
    private void onNews() {
        Stream own = stream;
        LoopResources loop = resources;
        if (own == null || loop == null || !open) {
            return;
        }
        if (!loop.loop.inEventLoop()) { // It has moved to another loop since.
            scheduleNews();
            return;
        }
        if (connecting != null) {
            connecting.tryFinish(own);
        }
        if (isActive() && inbound.isDue(own)) {
            inbound.deliver(own);
            if (inbound.isDue(own)) {
                scheduleNews();
            }
        }
        if (streamFull) {
            streamFull = false;
            ((StreamUnsafe) unsafe()).flush0();
        }
    }

    private void inLoop(Runnable action) {
        if (!isRegistered() || eventLoop().inEventLoop()) {
            action.run();
        } else {
            eventLoop().execute(action);
        }
    }

    @Override
    protected void doBind(SocketAddress local) {
        boundAddress = resolved(local);
    }

    static InetSocketAddress resolved(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        }
        if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return inet;
    }

    @Override
    protected void doBeginRead() {
        Stream own = stream;
        if (inbound.ask() && own != null && isActive() && inbound.isDue(own)) {
            scheduleNews();
        }
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "unsupported message type: " + message.getClass().getName() + " (expected: ByteBuf, FileRegion)");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer flushed) throws Exception {
        Stream own = requireNonNull(stream);
        LoopResources loop = resources;
        requireNonNull(driver).beforeWrite();
        for (int left = config.getWriteSpinCount(); left > 0 && loop != null; left--) {
            Object next = flushed.current();
            if (next == null) {
                return;
            }
            streamFull = next instanceof FileRegion file
                    ? !OutboundBytes.writeFile(flushed, file, own)
                    : !loop.outbound.writeBuffers(flushed, own);
            if (streamFull) {
                return;
            }
        }
        streamFull = true; // Other channels get their turn first.
        scheduleNews();
    }

    @Override
    public boolean isInputShutdown() {
        return inbound.isShut() || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShut || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        inLoop(() -> {
            try {
                inbound.shut(connectedStream());
                scheduleNews();
                promise.trySuccess();
            } catch (ClosedChannelException | NotYetConnectedException e) {
                promise.tryFailure(e);
            }
        });
        return promise;
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        inLoop(() -> ((AbstractUnsafe) unsafe()).shutdownOutput(promise));
        return promise;
    }

    @Override
    protected void doShutdownOutput() throws ClosedChannelException {
        connectedStream().shutdownOutput();
        outputShut = true;
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        shutdownOutput()
                .addListener(output -> shutdownInput().addListener(input -> {
                    Throwable cause = output.isSuccess() ? input.cause() : output.cause();
                    if (cause == null) {
                        promise.trySuccess();
                    } else {
                        promise.tryFailure(cause);
                    }
                }));
        return promise;
    }

    private Stream connectedStream() throws ClosedChannelException {
        Stream own = stream;
        if (!open) {
            throw new ClosedChannelException();
        }
        if (own == null || peer == null) {
            throw new NotYetConnectedException();
        }
        return own;
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        release();
        if (connecting != null) {
            connecting.promise.tryFailure(new ClosedChannelException());
        }
    }

    private void release() {
        open = false;
        Stream own = stream;
        if (own != null && (peer == null || config.getSoLinger() == 0)) {
            own.reset();
        } else if (own != null) {
            own.close();
        }
        if (answer != null && !answer.isDone()) {
            answer.completeExceptionally(new IOException("it closed the channel without accepting it"));
        }
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new StreamUnsafe();
    }

    private final class StreamUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (stream != null) {
                promise.tryFailure(peer != null ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            try {
                InetSocketAddress server = resolved(remote);
                InetSocketAddress from = local == null ? boundAddress : resolved(local);
                Greeting own = openStream(requireNonNull(resources)).greeting();
                Connecting attempt = new Connecting(promise);
                connecting = attempt;
                attempt.start(server, Acceptor.introduceAsync(server, from, own, NO_TIMEOUT));
            } catch (IOException | RuntimeException e) {
                promise.tryFailure(e);
                close(voidPromise());
            }
        }

        @Override
        protected void flush0() {
            if (!streamFull) {
                super.flush0();
            }
        }

        /** With a positive SO_LINGER, the close ends once the bytes are delivered or that time is up. */
        @Override
        protected @Nullable Executor prepareToClose() {
            Stream own = stream;
            int lingerSeconds = config.getSoLinger();
            if (own == null || !isActive() || lingerSeconds <= 0) {
                return null;
            }
            CompletableFuture<@Nullable Void> finished = new CompletableFuture<>();
            Runnable check = () -> {
                if (own.isFinished()) {
                    finished.complete(null);
                }
            };
            own.listen(check);
            own.close();
            check.run();
            return finished.completeOnTimeout(null, lingerSeconds, TimeUnit.SECONDS)::thenRun;
        }
    }

    /** A connect that is under way: first the introduction, and then the wait for the server's first frame. */
    private final class Connecting {
        final ChannelPromise promise;
        private @Nullable Introduction server;

        Connecting(ChannelPromise promise) {
            this.promise = promise.unvoid();
        }

        void start(InetSocketAddress address, CompletableFuture<Introduction> introduction) {
            int millis = config.getConnectTimeoutMillis();
            Future<?> timeout = millis <= 0
                    ? null
                    : eventLoop().schedule(() -> timeOut(millis, address), millis, TimeUnit.MILLISECONDS);
            promise.addListener(done -> {
                introduction.cancel(false);
                if (timeout != null) {
                    timeout.cancel(false);
                }
                if (!done.isSuccess()) {
                    unsafe().close(unsafe().voidPromise());
                }
            });
            introduction.whenCompleteAsync(this::onIntroduction, eventLoop());
        }

        private void timeOut(int millis, InetSocketAddress address) {
            String where = server == null ? "" : ", which answered by TCP, but not over the fabric";
            promise.tryFailure(
                    new ConnectTimeoutException("connection timed out after " + millis + " ms: " + address + where));
        }

        private void onIntroduction(@Nullable Introduction other, @Nullable Throwable failure) {
            if (other == null) {
                promise.tryFailure(Failures.ofIntroduction(requireNonNull(failure)));
                return;
            }
            try {
                requireNonNull(stream).connect(other.greeting());
                server = other;
                onNews();
            } catch (IOException e) {
                promise.tryFailure(e);
            }
        }

        void tryFinish(Stream own) {
            try {
                if (server != null && own.isEstablished() && promise.setUncancellable() && !promise.isDone()) {
                    connecting = null;
                    peer = server;
                    promise.trySuccess();
                    pipeline().fireChannelActive();
                }
            } catch (IOException e) {
                promise.tryFailure(Failures.ofIntroduction(e));
            }
        }
    }
}
