package org.ofi4j.stress.misuse;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.ofi4j.Completion;
import org.ofi4j.OperationKind;

/** One round's operations, each under a context of its own, and how they ended. Threads: any. */
final class Ledger {
    /** What shows that an operation has ended. */
    enum End {
        ENTRY,
        ENTRY_IF_FAILED,
        BUFFER_RELEASED
    }

    private record Line(Port port, End end) {}

    private final AtomicLong contexts = new AtomicLong();
    private final Map<Long, Line> open = new ConcurrentHashMap<>();

    long newContext() {
        return contexts.incrementAndGet();
    }

    /** Comes before the post, since another thread may get the entry before the post returns. */
    void expect(long context, Port port, End end) {
        open.put(context, new Line(port, end));
    }

    void refused(long context) {
        if (open.remove(context) == null) {
            throw new AssertionError("a refused operation got an entry: context " + context);
        }
    }

    void note(Completion completion) {
        if (!completion.hasContext()) {
            return;
        }
        // Two threads may deliver a multi-receive's messages and its release in either order.
        if (completion.kind() == OperationKind.RECEIVE && isMultiReceive(completion.context())) {
            return;
        }
        Line line = open.remove(completion.context());
        if (line == null) {
            throw new AssertionError("an entry for an operation that has ended or never began: " + completion);
        } else if (!line.port.endpoint().equals(completion.endpoint())) {
            throw new AssertionError("an entry names the wrong endpoint: " + completion);
        }
    }

    long newMultiReceiveContext() {
        return -newContext();
    }

    private static boolean isMultiReceive(long context) {
        return context < 0;
    }

    /** A context that may well be outstanding. */
    long recent(int age) {
        return contexts.get() - age;
    }

    /** Checks that a close discarded exactly those of an endpoint's operations that no listener has seen end. */
    void checkDiscards(Port port, long discarded) {
        long unseen = open.values().stream().filter(line -> line.port == port).count();
        long silent = open.values().stream()
                .filter(line -> line.port == port && line.end == End.ENTRY_IF_FAILED)
                .count();
        if (discarded > unseen || discarded < unseen - silent) {
            throw new AssertionError(unseen + " operations had no entry, " + silent
                    + " of them silent, but the close discarded " + discarded);
        }
    }
}
