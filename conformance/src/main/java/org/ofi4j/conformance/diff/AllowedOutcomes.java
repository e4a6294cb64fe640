package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.ofi4j.Capabilities;

/**
 * Checks the operations whose outcome is free, against what the rules and this target's own guards allow. It then puts
 * their bytes into one state, so that everything else can still be compared exactly.
 */
record AllowedOutcomes(RunResources resources, EntryLog log, Trace trace) {

    /** The outcomes that an operation may have. */
    private Set<String> allowed(PlannedOp op) {
        Capabilities own = resources.capabilities();
        Set<String> allowed = new TreeSet<>();
        if (op.is(Verb.RECEIVE) || op.is(Verb.TAKE)) {
            return allowedAfterAbort(op);
        }
        if (!op.is(Trait.STALE) || !own.closeAbortsRemoteAccess() || op.is(Trait.EMPTY)) {
            allowed.add(EntryLog.OK);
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
    private Set<String> allowedAfterAbort(PlannedOp receive) {
        String outcome = log.of(receive).outcome;
        boolean excused = log.of(requireNonNull(receive.partner)).failed()
                && (outcome.startsWith("ECANCELED/") || outcome.startsWith("EINVAL/"));
        return Set.of(excused ? outcome : EntryLog.OK);
    }

    /** Writes the fact about a free operation's entries. */
    void checkEntries(PlannedOp op) {
        EntryLog.OpEntries seen = log.of(op);
        Set<String> allowed = allowed(op);
        if (seen.entries.size() > 1 || seen.arrivals.size() > 1) {
            trace.fault(op.index, "entry", "too many: " + seen.entries + seen.arrivals);
        } else if (!seen.outcome.isEmpty() && !allowed.contains(seen.outcome)) {
            trace.fault(op.index, "entry", seen.outcome + " is not among " + new TreeSet<>(allowed));
        } else {
            trace.put(op.index, "entry", "an allowed outcome");
        }
    }

    /** Checks the bytes of a write or a read that has come to rest. */
    void checkAccess(PlannedOp op) {
        EntryLog.OpEntries seen = log.of(op);
        ScenarioBuffer local = resources.buffer(op.name());
        ScenarioBuffer remote = resources.buffer(op.region());
        boolean write = op.is(Verb.WRITE);
        if (!seen.refused && !(write ? remote : local).isOverwritten()) {
            ByteBuffer now = write ? remote.now(0, op.offset(), op.length) : local.now(0, 0, op.length);
            ByteBuffer own = local.atFirst(0, 0, op.length);
            check(op, now, write ? seen.before : own, write ? own : seen.before);
            now.put(own);
        }
    }

    /** Checks the bytes of a receive, once nothing can change them. */
    void checkReceive(PlannedOp receive) {
        ScenarioBuffer buffer = resources.buffer(receive.name());
        ByteBuffer message =
                resources.buffer(requireNonNull(receive.partner).name()).joined(true);
        ByteBuffer wanted = buffer.joined(true);
        wanted.put(0, message, 0, Math.min(message.limit(), wanted.limit()));
        check(receive, buffer.joined(false), buffer.joined(true), wanted);
    }

    /** A success has moved every byte, and anything else some of them. */
    private void check(PlannedOp op, ByteBuffer now, ByteBuffer old, ByteBuffer wanted) {
        boolean whole = log.of(op).outcome.equals(EntryLog.OK);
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
