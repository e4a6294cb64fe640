package org.ofi4j.cli.soak;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Acceptor;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;

/** What the server holds for one client, and does for it. Threads: the server's. */
final class ClientSession implements AutoCloseable {
    /** Replies beyond this many are dropped. Only a flood asks for more. */
    private static final int MAX_TRANSMITS = 64;

    /** What a session's operation is for. Its context is the session's number plus the ordinal. */
    private enum Step {
        RECEIVE,
        TAGGED_REPLY,
        REPLY,
        FETCH
    }

    private static final Step[] STEPS = Step.values();

    /** The distance between the numbers of two sessions. */
    static final int CONTEXTS = STEPS.length;

    final long number;
    final Peer peer;
    final long tag;

    private final Endpoint endpoint;
    private final Region pattern;
    /** It takes the client's tagged messages, so that a client that stalls in one holds up nobody else. */
    private final @Nullable Region inbox;
    /** The client writes to it and reads from it. */
    private final @Nullable Region window;

    private final ArrayDeque<Operation> unposted = new ArrayDeque<>();
    private int transmits;
    private int fetchData;

    ClientSession(long number, Domain domain, Endpoint endpoint, Peer peer, Region pattern) {
        this.number = number;
        this.endpoint = endpoint;
        this.peer = peer;
        this.pattern = pattern;
        tag = SoakProtocol.tag(peer.address());
        inbox = domain.capabilities().has(Feature.TAGGED) ? domain.allocate(SoakProtocol.MAX_BYTES) : null;
        // Without tags, messages are short, and the largest transfers are writes and reads.
        int windowBytes = inbox == null ? SoakProtocol.MAX_BYTES : SoakProtocol.LONG_BYTES;
        window = domain.capabilities().has(Feature.RMA)
                ? domain.allocate(windowBytes, Access.REMOTE_READ, Access.REMOTE_WRITE)
                : null;
        if (inbox != null) {
            receiveTagged();
        }
    }

    static long numberOf(long context) {
        return context - context % CONTEXTS;
    }

    Acceptor.Welcome welcome() {
        return new Acceptor.Welcome(endpoint.address(), window == null ? List.of() : List.of(window.export()));
    }

    /** Answers an untagged ECHO. */
    void echo(int data, int length) {
        Operation reply = new Operation().send(peer, pattern, SoakProtocol.patternOffset(data), length);
        transmit(reply.data(data), Step.REPLY);
    }

    void fetch(int data, RemoteRegion source) {
        fetchData = data;
        long length = requireNonNull(window).size();
        transmit(new Operation().read(peer, window, 0, length, source, SoakProtocol.patternOffset(data)), Step.FETCH);
    }

    /** Takes the success of one of its own operations, and returns false if that brought wrong bytes. */
    boolean onCompletion(Completion done) {
        if (done.kind() != OperationKind.RECEIVE) {
            transmits--;
        }
        switch (STEPS[(int) (done.context() - number)]) {
            case RECEIVE -> {
                Operation reply = new Operation().send(peer, inbox, 0, done.length());
                transmit(reply.tag(tag).data(done.data()), Step.TAGGED_REPLY);
                return SoakProtocol.holdsPattern(requireNonNull(inbox), 0, (int) done.length(), done.data());
            }
            case TAGGED_REPLY -> receiveTagged();
            case FETCH -> echo(fetchData, 0);
            case REPLY -> {}
        }
        return true;
    }

    /** Posts what has found no room so far, and returns whether some of it is left. */
    boolean post() {
        while (!unposted.isEmpty() && endpoint.tryPost(unposted.getFirst())) {
            unposted.removeFirst();
        }
        return !unposted.isEmpty();
    }

    private void receiveTagged() {
        Operation receive = new Operation().receive(inbox, 0, SoakProtocol.MAX_BYTES);
        unposted.add(receive.tag(tag).context(number));
    }

    private void transmit(Operation operation, Step step) {
        if (transmits < MAX_TRANSMITS) {
            transmits++;
            unposted.add(operation.context(number + step.ordinal()));
        }
    }

    /** What is under way ends later, and the regions are released then. */
    @Override
    public void close() {
        unposted.clear();
        if (inbox != null) {
            endpoint.cancelReceive(number);
            inbox.close();
        }
        if (window != null) {
            window.close();
        }
        peer.close();
    }
}
