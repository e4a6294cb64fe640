package org.ofi4j.conformance.diff;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Feature;
import org.ofi4j.Guard;

/** Works out which receive takes which message, and so which entries become due. */
record MatchPlanner(Plan plan, Supported supported) {
    /** Where efa's protocols take over: more than one packet, a wait for the receive, and a read by the receiver. */
    private static final int PACKET_BYTES = 8760;

    private static final int MAX_MEDIUM_BYTES = 64 * Key.KIB;
    private static final int MIN_READ_BYTES = Key.MIB;

    void arrive(PlannedOp message) {
        PlannedEndpoint to = message.peer();
        BadScenario.unless(!to.nextMatchUnknown, "after an aborted send, it is open which receive this one would take");
        if (supported.has(Feature.UNEXPECTED_MESSAGES)) {
            message.mark(Trait.SEGMENTED, message.length > PACKET_BYTES);
            message.mark(Trait.LONG, message.length > MAX_MEDIUM_BYTES);
            message.mark(Trait.HUGE, message.length >= MIN_READ_BYTES);
        }
        for (PlannedOp receive : to.posted) {
            if (takes(receive, message)) {
                give(receive, message);
                return;
            }
        }
        message.traits.add(Trait.UNEXPECTED);
        if (supported.has(Feature.UNEXPECTED_MESSAGES)) {
            to.waiting.add(message);
            follow(message);
            if (!message.is(Trait.LONG) && !message.is(Trait.CONFIRMED)) {
                end(message);
            }
        } else if (message.at.has(Key.NO_RETRY)) {
            end(message);
        } else {
            BadScenario.unless(to.waiting.isEmpty(), "two sends that wait for a receive may match in any order");
            to.waiting.add(message);
            plan.next.awaitsRetry = true;
        }
    }

    /** Has a marker follow a transmit. */
    void follow(PlannedOp transmit) {
        PlannedEndpoint to = transmit.peer();
        supported.require(Feature.TAGGED);
        boolean directed = supported.has(Guard.REFUSE_MIXED_RECEIVES)
                && Stream.concat(to.posted.stream(), Stream.ofNullable(transmit.free ? transmit.partner : null))
                        .anyMatch(receive -> receive.isTagged() && receive.has(Key.FROM));
        if (directed && !to.known.contains(transmit.at)) {
            supported.refuse(Guard.REFUSE_MIXED_RECEIVES);
        }
        plan.next.markers.merge(new Barrier.Route(transmit.at, to), directed, Boolean::logicalOr);
    }

    void post(PlannedOp receive) {
        List<PlannedOp> posted = receive.at.posted;
        for (PlannedOp other : posted) {
            if (other.isTagged() == receive.isTagged() && other.has(Key.FROM) != receive.has(Key.FROM)) {
                supported.refuse(Guard.REFUSE_MIXED_RECEIVES);
                receive.traits.add(Trait.MIXED);
            }
        }
        posted.add(receive);
        for (PlannedOp message = oldestFor(receive);
                message != null;
                message = receive.ended ? null : oldestFor(receive)) {
            receive.at.waiting.remove(message);
            give(receive, message);
        }
    }

    void peek(PlannedOp peek) {
        PlannedOp message = oldestFor(peek);
        peek.partner = message;
        peek.mark(Trait.MISSED, message == null);
        end(peek);
        if (message != null) {
            inherit(peek, message);
            if (peek.has(Key.CLAIM) || peek.has(Key.DISCARD)) {
                peek.at.waiting.remove(message);
            }
            if (peek.has(Key.DISCARD)) {
                discard(peek, message);
            }
        }
    }

    void discard(PlannedOp by, PlannedOp message) {
        requireSender(message);
        message.traits.add(Trait.DISCARDED);
        inherit(by, message);
        end(message);
    }

    void give(PlannedOp receive, PlannedOp message) {
        requireSender(message);
        TransmitChecks.requireClearSender(supported, message);
        boolean multi = receive.has(Key.MULTI);
        int room = receive.length - receive.used;
        message.partner = receive;
        receive.partner = message;
        message.mark(Trait.TRUNCATED, message.is(Verb.SEND) && message.length > room);
        message.mark(Trait.PACKED, multi);
        inherit(receive, message);
        end(message);
        if (multi) {
            receive.used += Math.min(room, message.length);
            plan.next.expect(receive, false);
        }
        if (!multi || receive.length - receive.used < receive.at.minimum()) {
            receive.at.posted.remove(receive);
            end(receive);
        }
    }

    void end(PlannedOp op) {
        if (!op.ended) {
            plan.next.expect(op, true);
        }
    }

    /** Lets a send end or stay outstanding. */
    static void leaveOpen(PlannedOp send) {
        BadScenario.unless(!send.isSilent(), "it could not be seen whether a silent send has ended");
        send.free = true;
        send.optional = true;
    }

    private static void requireSender(PlannedOp message) {
        BadScenario.unless(!message.is(Trait.DROPPED), "the outcome is open, since its message's sender has closed");
    }

    private static void inherit(PlannedOp receive, PlannedOp message) {
        message.mark(Trait.ORPHANED, !message.at.open);
        message.mark(Trait.FORGOTTEN, receive.at.forgotten.contains(message.at));
        for (Trait trait : message.traits) {
            receive.mark(trait, trait != Trait.COUNTED);
        }
    }

    private static @Nullable PlannedOp oldestFor(PlannedOp receive) {
        PlannedOp oldest = null;
        for (PlannedOp message : receive.at.waiting) {
            if (takes(receive, message)) {
                oldest = oldest == null ? message : oldest;
                receive.mark(Trait.CONTESTED, !message.at.equals(oldest.at));
            }
        }
        return oldest;
    }

    private static boolean takes(PlannedOp receive, PlannedOp message) {
        long differing = receive.step.number(Key.TAG) ^ message.step.number(Key.TAG);
        return receive.isTagged() == message.isTagged()
                && (differing & ~receive.step.number(Key.IGNORE)) == 0
                && receive.step.text(Key.FROM, message.at.name).equals(message.at.name);
    }
}
