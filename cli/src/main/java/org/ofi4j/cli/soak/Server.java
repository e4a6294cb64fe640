package org.ofi4j.cli.soak;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.ofi4j.Acceptor;
import org.ofi4j.Address;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Feature;
import org.ofi4j.Limit;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/**
 * The server: one endpoint and one thread for all clients. It keeps a {@link ClientSession} until the client says
 * goodbye, its peer fails, or one of its operations does. It has no timeout of its own, so it shows what the target
 * reports.
 *
 * <p>Threads: one runs it, and any may call {@link #admit} and {@link #clients}.
 */
final class Server implements CompletionListener, Executor {
    /** Each client has a tagged receive, also during the seconds that its death takes to show. */
    private static final int RECEIVE_DEPTH = 4096;

    private static final int ENTRIES_PER_TURN = 64;
    private static final Duration IDLE_WAIT = Duration.ofMillis(100);
    private static final Duration RETRY_WAIT = Duration.ofMillis(1);

    private final Domain domain;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Region pattern;
    private final SharedReceives shared;
    private final Map<Long, ClientSession> byNumber = new HashMap<>();
    private final Map<Address, ClientSession> byAddress = new HashMap<>();
    private final Set<ClientSession> posting = new LinkedHashSet<>();
    /** At most one for each session, and one of the acceptor. */
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

    private long lastNumber;
    private boolean discardsStrays;
    private long nextSearchNanos = System.nanoTime();

    Server(Domain domain) {
        this.domain = domain;
        queue = domain.completionQueue();
        int depth = (int) Math.min(RECEIVE_DEPTH, domain.capabilities().limit(Limit.RECEIVE_DEPTH));
        endpoint = domain.endpoint(
                queue, new EndpointOptions().receiveDepth(depth).multiReceiveMinimum(SoakProtocol.LONG_BYTES));
        pattern = domain.register(SoakProtocol.PATTERN);
        shared = new SharedReceives(domain, endpoint);
        shared.post();
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        queue.signal();
    }

    Acceptor.Welcome admit(Address client) {
        return CompletableFuture.supplyAsync(() -> begin(client), this).join();
    }

    /** How many sessions it has. */
    int clients() {
        return CompletableFuture.supplyAsync(byNumber::size, this).join();
    }

    /** Posts what it can, waits briefly for entries, and handles them. */
    void turn() throws InterruptedException {
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
        }
        shared.post();
        posting.removeIf(session -> !session.post());
        discardStray();
        queue.await(this, ENTRIES_PER_TURN, posting.isEmpty() ? IDLE_WAIT : RETRY_WAIT);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It is cancelled when the peer closes.
    private Acceptor.Welcome begin(Address client) {
        ClientSession earlier = byAddress.get(client);
        if (earlier != null) {
            end(earlier);
        }
        lastNumber += ClientSession.CONTEXTS;
        ClientSession session = new ClientSession(lastNumber, domain, endpoint, endpoint.openPeer(client), pattern);
        byNumber.put(session.number, session);
        byAddress.put(client, session);
        posting.add(session);
        session.peer.whenFailed().thenRunAsync(() -> end(session), this);
        return session.welcome();
    }

    private void end(ClientSession session) {
        if (byNumber.remove(session.number, session)) {
            byAddress.remove(session.peer.address());
            posting.remove(session);
            session.close();
        }
    }

    @Override
    public void onCompletion(Completion done) {
        if (done.kind() == OperationKind.PEEK) {
            onPeek(done);
        } else if (SharedReceives.owns(done)) {
            if (done.kind() == OperationKind.RECEIVE) {
                onRequest(done);
            }
            shared.onEntry(done);
        } else {
            ClientSession session = byNumber.get(ClientSession.numberOf(done.context()));
            if (session != null) {
                check(session.onCompletion(done), done);
                posting.add(session);
            }
        }
    }

    @Override
    public void onError(Completion failed) {
        ClientSession session = byNumber.get(ClientSession.numberOf(failed.context()));
        if (SharedReceives.owns(failed)) {
            shared.onEntry(failed);
        } else if (session != null) {
            end(session);
        }
    }

    private void onRequest(Completion request) {
        Peer sender = request.peer();
        ClientSession session = sender == null ? null : byAddress.get(sender.address());
        if (session == null) {
            return; // Its sender has left since.
        }
        int length = (int) request.length();
        posting.add(session);
        switch (SoakProtocol.kind(request.data())) {
            case ECHO -> {
                check(SoakProtocol.holdsPattern(shared.region, request.offset(), length, request.data()), request);
                session.echo(request.data(), length);
            }
            case FETCH ->
                session.fetch(request.data(), RemoteRegion.readFrom(shared.region.view(request.offset(), length)));
            case GOODBYE -> end(session);
        }
    }

    private void check(boolean right, Completion request) {
        if (!right) {
            Soak.reportFault("the server received wrong bytes: " + request);
        }
    }

    /**
     * A tagged message that comes after its session's end has no receive, and would stay for ever. So the server looks
     * at the oldest waiting one from time to time. No session has the context of these looks, which is 0.
     */
    private void discardStray() {
        long now = System.nanoTime();
        if ((discardsStrays || now - nextSearchNanos >= 0)
                && domain.capabilities().has(Feature.TAGGED)) {
            discardsStrays = !endpoint.tryPost(new Operation().peek(0, -1));
            nextSearchNanos = now + IDLE_WAIT.toNanos();
        }
    }

    private void onPeek(Completion found) {
        long tag = found.tag();
        if (byNumber.values().stream().noneMatch(session -> session.tag == tag)) {
            discardsStrays = endpoint.tryPost(new Operation().peek(tag, 0).discard());
        }
    }
}
