package examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.ofi4j.Acceptor;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Messenger;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/** An echo server that runs on a Netty event loop. It never blocks the loop, and lets it sleep while nothing comes. */
public final class NettyServer implements CompletionListener {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final int SLOTS = 16;
    private static final int SLOT_SIZE = 4096;

    private final EventLoop loop;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    /** Each slot takes a request, sends it back, and then takes the next. Its offset is the context of both. */
    private final Region slots;

    private final Queue<BooleanSupplier> posts = new ArrayDeque<>();

    private NettyServer(Domain domain, EventLoop loop) {
        this.loop = loop;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue);
        slots = domain.allocate(SLOTS * SLOT_SIZE);
        for (long slot = 0; slot < slots.size(); slot += SLOT_SIZE) {
            receive(slot);
        }
    }

    private void work() {
        if (!endpoint.isOpen()) {
            return;
        }
        queue.poll(this, SLOTS);
        while (!posts.isEmpty() && posts.element().getAsBoolean()) {
            posts.remove();
        }
        // The callback comes when there is an entry, or when a refused post may pass. If entries wait already, the
        // loop's other channels get their turn first.
        if (!queue.tryWait(() -> loop.execute(this::work))) {
            loop.execute(this::work);
        }
    }

    private void receive(long slot) {
        posts.add(() -> endpoint.tryReceive(slots, slot, SLOT_SIZE, slot));
    }

    @Override
    public void onCompletion(Completion done) {
        // A completion is valid only during this call, so the post keeps copies.
        long slot = done.context();
        long length = done.length();
        Peer client = done.peer();
        if (done.kind() == OperationKind.RECEIVE && client != null) {
            posts.add(() -> endpoint.trySend(client, slots, slot, length, slot));
        } else {
            receive(slot);
        }
    }

    @Override
    public void onError(Completion failed) {
        System.err.println(failed.toException().getMessage());
        receive(failed.context());
    }

    public static void main(String[] arguments) throws InterruptedException {
        String target = arguments.length > 0 ? arguments[0] : "java:efa";
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        try (Domain domain = Domain.open(target)) {
            NettyServer server = new NettyServer(domain, group.next());
            server.loop.execute(server::work);
            try (Acceptor door = Acceptor.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), client -> {
                server.endpoint.peer(client);
                return new Acceptor.Welcome(server.endpoint.address(), List.of());
            })) {
                for (String text : List.of("one", "two", "three")) {
                    System.out.println("echo: " + ask(target, door.address(), text));
                }
            } finally {
                server.loop.submit(server.endpoint::close).sync(); // On the loop, so that it does not cut into work().
            }
        } finally {
            group.shutdownGracefully(0, 5, TimeUnit.SECONDS).sync();
        }
    }

    /** A client that comes, asks once and goes. */
    private static String ask(String target, InetSocketAddress door, String text) throws InterruptedException {
        try (Domain domain = Domain.open(target);
                Messenger client = Messenger.open(domain)) {
            Peer server = client.peer(
                    Acceptor.introduce(door, client.address(), TIMEOUT).address());
            var answer = client.receive(ByteBuffer.allocate(SLOT_SIZE), TIMEOUT);
            client.send(server, UTF_8.encode(text), TIMEOUT).join();
            return UTF_8.decode(answer.join().bytes()).toString();
        }
    }
}
