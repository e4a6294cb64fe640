package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.ofi4j.Capabilities;

/**
 * Judges the operations whose outcome is free, against what the rules and this target's own guards allow. It then puts
 * their bytes into one state, so that everything else can still be compared exactly.
 */
final class Freedom {
    private final Stage stage;
    private final Ledger ledger;
    private final Trace trace;

    Freedom(Stage stage, Ledger ledger, Trace trace) {
        this.stage = stage;
        this.ledger = ledger;
        this.trace = trace;
    }

    /** The outcomes that an operation may have. */
    private Set<String> allowed(Op op) {
        Capabilities own = stage.capabilities();
        Set<String> allowed = new TreeSet<>();
        if (op.is(Verb.RECEIVE) || op.is(Verb.TAKE)) {
            return allowedAfterAbort(op);
        }
        if (!op.is(Trait.STALE) || !own.closeAbortsRemoteAccess() || op.is(Trait.EMPTY)) {
            allowed.add(Ledger.OK);
        }
        if (op.is(Trait.STALE) || (op.is(Trait.REVOKED) && own.closeAbortsRemoteAccess())) {
            allowed.add("EINVAL/7"); // ABORT-3, MR-4
        }
        if (op.is(Trait.ABORTED) && own.closeAbortsTransmits()) {
            allowed.addAll(List.of("EINVAL/5", "ECANCELED/4127")); // ABORT-2
            allowed.addAll(op.is(Verb.SEND) ? List.of("ECANCELED/1", "ECANCELED/4100") : List.of()); // ABORT-5
        }
        if (op.optional && !op.peer().open) {
            allowed.add("ENOTCONN/9"); // PEER-1
        }
        return allowed;
    }

    /** ABORT-6, which leaves the provider's number open. */
    private Set<String> allowedAfterAbort(Op receive) {
        String outcome = ledger.of(receive).outcome;
        boolean excused = ledger.of(requireNonNull(receive.partner)).failed()
                && (outcome.startsWith("ECANCELED/") || outcome.startsWith("EINVAL/"));
        return Set.of(excused ? outcome : Ledger.OK);
    }

    /** Writes the fact about a free operation's entries. */
    void judgeEntries(Op op) {
        Ledger.Account account = ledger.of(op);
        Set<String> allowed = allowed(op);
        if (account.entries.size() > 1 || account.arrivals.size() > 1) {
            trace.fault(op.index, "entry", "too many: " + account.entries + account.arrivals);
        } else if (!account.outcome.isEmpty() && !allowed.contains(account.outcome)) {
            trace.fault(op.index, "entry", account.outcome + " is not among " + new TreeSet<>(allowed));
        } else {
            trace.put(op.index, "entry", "an allowed outcome");
        }
    }

    /** Checks the bytes of a write or a read that has come to rest. */
    void judgeAccess(Op op) {
        Ledger.Account account = ledger.of(op);
        Buffer local = stage.buffer(op.name());
        Buffer remote = stage.buffer(op.region());
        boolean write = op.is(Verb.WRITE);
        if (!account.refused && !(write ? remote : local).isScribbled()) {
            ByteBuffer now = write ? remote.now(0, op.offset(), op.length) : local.now(0, 0, op.length);
            ByteBuffer own = local.atFirst(0, 0, op.length);
            check(op, now, write ? account.before : own, write ? own : account.before);
            now.put(own);
        }
    }

    /** Checks the bytes of a receive, once nothing can change them. */
    void judgeReceive(Op receive) {
        Buffer buffer = stage.buffer(receive.name());
        ByteBuffer message =
                stage.buffer(requireNonNull(receive.partner).name()).joined(true);
        ByteBuffer wanted = buffer.joined(true);
        wanted.put(0, message, 0, Math.min(message.limit(), wanted.limit()));
        check(receive, buffer.joined(false), buffer.joined(true), wanted);
    }

    /** A success has moved every byte, and anything else some of them. */
    private void check(Op op, ByteBuffer now, ByteBuffer old, ByteBuffer wanted) {
        boolean whole = ledger.of(op).outcome.equals(Ledger.OK);
        if (now.equals(wanted) || (!whole && now.equals(old))) {
            return;
        }
        for (int i = 0; i < now.limit(); i++) {
            if (now.get(i) != wanted.get(i) && (whole || now.get(i) != old.get(i))) {
                String allowed = whole ? "not the source's" : "neither the old one nor the source's";
                trace.fault(op.index, "bytes", "byte " + i + " of the destination is " + allowed);
                return;
            }
        }
    }
}
