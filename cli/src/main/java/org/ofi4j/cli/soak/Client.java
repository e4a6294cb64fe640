package org.ofi4j.cli.soak;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Acceptor;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.cli.soak.SoakProtocol.Kind;

/**
 * One client in a domain of its own. It makes one checked exchange at a time, and throws an IOException if that fails,
 * brings wrong bytes or does not end. Threads: one.
 */
final class Client implements CompletionListener {
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    private static final int DEPTH = 128;
    private static final int SMALL_BYTES = 1024;
    private static final int MEDIUM_BYTES = 8 * SoakProtocol.KIB;
    private static final int LONG_BYTES = 64 * SoakProtocol.KIB;
    private static final Duration RETRY_WAIT = Duration.ofMillis(1);

    private final Domain domain;
    private final SplittableRandom random;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Region pattern;
    private final Region sink;
    private final Region key;
    private final Peer server;
    private final @Nullable RemoteRegion window;
    private final long tag;
    private final int maxUntaggedBytes;

    private final ArrayDeque<Operation> unposted = new ArrayDeque<>();
    private int outstanding;
    private int number;
    private @Nullable String failure;

    /** What the last exchange was, in words. */
    String exchange = "its introduction";

    /* The exchange under way. */
    private int data;
    private int replyBytes;
    private int sinkBytes;
    private @Nullable Operation readBack;

    Client(Domain domain, int port, SplittableRandom random) throws InterruptedException {
        this.domain = domain;
        this.random = random;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(
                queue, new EndpointOptions().transmitDepth(DEPTH).receiveDepth(DEPTH));
        pattern = domain.register(SoakProtocol.PATTERN, Access.REMOTE_READ);
        sink = domain.allocate(SoakProtocol.MAX_BYTES);
        key = domain.allocate(RemoteRegion.BYTES);
        InetSocketAddress acceptor = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        Acceptor.Welcome welcome = Acceptor.introduce(acceptor, endpoint.address(), TIMEOUT);
        server = endpoint.peer(welcome.address());
        window = welcome.regions().isEmpty() ? null : welcome.regions().get(0);
        tag = SoakProtocol.tag(endpoint.address());
        maxUntaggedBytes = SoakProtocol.maxUntaggedBytes(domain.capabilities());
        number = random.nextInt();
    }

    /** Prepares an exchange of any kind and size. */
    void beginAny() {
        switch (random.nextInt(5)) {
            case 0, 1 -> beginEcho(random.nextInt(SMALL_BYTES));
            case 2 -> beginEcho(random.nextInt(MEDIUM_BYTES, LONG_BYTES));
            default -> beginLong();
        }
    }

    /** Prepares an exchange that takes several steps on both sides. */
    void beginLong() {
        int kind = random.nextInt(4);
        if (window != null && (kind < 2 || !domain.capabilities().has(Feature.TAGGED))) {
            beginAccess(window, kind % 2 == 0);
        } else if (kind % 2 == 0) {
            beginEcho(random.nextInt(LONG_BYTES + 1, SoakProtocol.LONG_BYTES));
        } else {
            beginEcho(random.nextInt(SoakProtocol.MIB, SoakProtocol.MAX_BYTES));
        }
    }

    private void beginEcho(int wantedBytes) {
        boolean tagged =
                domain.capabilities().has(Feature.TAGGED) && (wantedBytes > maxUntaggedBytes || random.nextBoolean());
        int bytes = tagged ? wantedBytes : Math.min(wantedBytes, maxUntaggedBytes);
        begin(Kind.ECHO, tagged ? "a tagged echo" : "an untagged echo", bytes);
        replyBytes = bytes;
        Operation reply = new Operation().receive(sink, 0, bytes);
        Operation request = sendOf(bytes);
        unposted.add(tagged ? reply.tag(tag) : reply);
        unposted.add(tagged ? request.tag(tag) : request);
    }

    /** The window is filled by the client's write or by the server's read, and then read back. */
    private void beginAccess(RemoteRegion target, boolean serverReads) {
        int bytes = (int) (serverReads ? target.size() : target.size() - random.nextLong(target.size()));
        begin(Kind.FETCH, serverReads ? "a read by the server" : "a write and a read", bytes);
        if (serverReads) {
            key.put(0, pattern.export().toBytes());
            replyBytes = 0;
            unposted.add(new Operation().receive(sink, 0, 0));
            unposted.add(new Operation().send(server, key, 0, key.size()).data(data));
        } else {
            unposted.add(new Operation()
                    .write(server, pattern, SoakProtocol.patternOffset(data), bytes, target, 0)
                    .deliveryComplete());
        }
        readBack = new Operation().read(server, sink, 0, bytes, target, 0);
    }

    private void begin(Kind kind, String what, int bytes) {
        data = SoakProtocol.data(kind, ++number);
        exchange = what + " of " + bytes + " bytes";
        sinkBytes = bytes;
    }

    private Operation sendOf(int bytes) {
        return new Operation()
                .send(server, pattern, SoakProtocol.patternOffset(data), bytes)
                .data(data);
    }

    /** Prepares requests that go flat out, and whose replies it never receives. */
    void beginFlood(int messages) {
        int bytes = random.nextBoolean() ? random.nextInt(SMALL_BYTES) : MEDIUM_BYTES;
        for (int i = 0; i < messages; i++) {
            begin(Kind.ECHO, "a flood with messages", bytes);
            unposted.add(sendOf(bytes));
        }
        sinkBytes = 0;
    }

    /** Prepares its last message, behind whatever is under way. */
    void beginGoodbye() {
        unposted.add(new Operation().send(server, key, 0, 0).data(SoakProtocol.data(Kind.GOODBYE, 0)));
    }

    /** Advances the exchange by a few steps, which may leave it anywhere. */
    void advance(int steps) throws InterruptedException {
        for (int i = 0; i < steps && post(); i++) {
            queue.await(this, 1, RETRY_WAIT);
        }
    }

    /** Takes the exchange to its end, and checks it. */
    void finish() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        while (post() && failure == null) {
            long leftNanos = deadline - System.nanoTime();
            if (leftNanos <= 0) {
                System.err.println(domain.describe());
                throw new IOException(exchange + " did not end within " + TIMEOUT.toSeconds() + " s");
            }
            queue.await(this, DEPTH, unposted.isEmpty() ? Duration.ofNanos(leftNanos) : RETRY_WAIT);
        }
        if (failure != null) {
            throw new IOException(exchange + " failed: " + failure);
        }
        if (!SoakProtocol.holdsPattern(sink, 0, sinkBytes, data)) {
            throw new IOException(exchange + " brought wrong bytes");
        }
    }

    /** Posts what it can, and returns whether anything is left to wait for. */
    private boolean post() {
        if (outstanding == 0 && unposted.isEmpty() && readBack != null) {
            unposted.add(readBack);
            readBack = null;
        }
        while (!unposted.isEmpty() && endpoint.tryPost(unposted.getFirst())) {
            unposted.removeFirst();
            outstanding++;
        }
        return outstanding > 0 || !unposted.isEmpty();
    }

    @Override
    public void onCompletion(Completion done) {
        outstanding--;
        if (done.kind() == OperationKind.RECEIVE && (done.data() != data || done.length() != replyBytes)) {
            failure = "the reply was another's: " + done;
        }
    }

    @Override
    public void onError(Completion failed) {
        outstanding--;
        failure = failed.toException().getMessage();
    }
}
