package org.ofi4j.conformance.diff;

import java.util.List;
import java.util.Set;
import org.ofi4j.Feature;
import org.ofi4j.Guard;

/** Plans the close of an endpoint, a region or an operation's buffer. Only under a hold is anything under way then. */
record ClosePlanner(Plan plan, MatchPlanner matching) {

    /** Marks an access to a region that is closed. */
    void markIfStale(PlannedOp access) {
        Set<PlannedEndpoint> openedBefore = plan.closed.get(access.region());
        access.mark(Trait.STALE, openedBefore != null);
        access.mark(Trait.EXPIRED, openedBefore != null && !openedBefore.contains(access.peer()));
    }

    void close(String name) {
        BadScenario.unless(plan.closed.put(name, Set.copyOf(plan.endpoints.values())) == null, "it is closed already");
        if (plan.endpoints.containsKey(name)) {
            endpoint(plan.endpoint(name));
        } else if (plan.regions.containsKey(name)) {
            region(name);
        } else if (plan.ops.containsKey(name)) {
            buffer(plan.op(name));
        } else {
            throw new BadScenario("no earlier step has the name " + name);
        }
    }

    static void requireCancellable(Supported supported, PlannedOp receive) {
        if (receive.has(Key.FROM) && !receive.isTagged()) {
            supported.refuse(Guard.REFUSE_DIRECTED_CANCEL);
        }
    }

    private void endpoint(PlannedEndpoint endpoint) {
        for (PlannedOp held : plan.next.transmits) {
            if (held.at.equals(endpoint) || endpoint.equals(held.to)) {
                BadScenario.unless(
                        held.at.equals(endpoint) && !held.isMessage() && !held.is(Verb.ATOMIC),
                        "under a hold, an endpoint can close only over its own writes and reads");
                plan.next.due.remove(held);
                held.ended = false;
                MatchPlanner.leaveOpen(held);
            }
        }
        endpoint.open = false;
        for (PlannedOp op : plan.ops.values()) {
            if (!op.ended && op.at.equals(endpoint)) {
                op.traits.add(Trait.DROPPED);
                op.ended = true;
                if (op.isMessage() && !plan.supported.has(Feature.UNEXPECTED_MESSAGES)) {
                    // Its last retry may still be on its way, and could take a later receive.
                    op.peer().nextMatchUnknown = true;
                    op.peer().posted.clear();
                }
            } else if (!op.ended && endpoint.equals(op.to)) {
                op.traits.add(Trait.STRANDED);
                if (plan.supported.has(Feature.UNEXPECTED_MESSAGES)) {
                    MatchPlanner.leaveOpen(op);
                } else {
                    matching.end(op);
                }
            }
        }
    }

    private void region(String name) {
        if (plan.supported.keysLinger()) {
            plan.lingering.add(name);
        }
        for (PlannedOp held : plan.next.transmits) {
            if (held.step.verb().isRemoteAccess() && held.region().equals(name)) {
                abort(held, Trait.REVOKED);
            }
        }
    }

    private void buffer(PlannedOp op) {
        BadScenario.unless(op.segments.length > 0, "it has no buffer");
        if (!plan.next.transmits.contains(op)) {
            BadScenario.unless(
                    op.ended || !op.step.verb().isTransmit(), "the outcome of aborting a send that waits is open");
            if (op.free || plan.next.due.containsKey(op)) {
                plan.lingering.add(op.name());
            }
            return;
        }
        plan.lingering.add(op.name());
        abort(op, Trait.ABORTED);
        if (op.is(Verb.SEND)) {
            abortMessage(op);
        }
    }

    private static void abort(PlannedOp held, Trait how) {
        BadScenario.unless(
                !held.is(Verb.ATOMIC) && (held.is(Verb.SEND) || !held.isMessage()),
                "no rule says how an atomic or a solicited write is aborted");
        BadScenario.unless(
                !held.has(Key.FORGE) && !held.is(Trait.STALE) && (held.is(Verb.SEND) || !held.is(Trait.UNKNOWN)),
                "it may fail for more than one reason");
        held.traits.add(how);
        held.free = true;
    }

    /** Its receive may succeed, fail or stay posted. Where it can, the run cancels it, so that both targets agree. */
    private void abortMessage(PlannedOp send) {
        PlannedOp receive = send.partner;
        List<PlannedOp> held = plan.next.transmits;
        if (receive == null
                || receive.has(Key.MULTI)
                || send.is(Trait.TRUNCATED)
                || held.subList(held.indexOf(send) + 1, held.size()).stream()
                        .anyMatch(later -> later.isMessage() && later.peer().equals(send.to))) {
            throw new BadScenario("an aborted send must be the last to its peer, and fit a plain posted receive");
        }
        plan.next.due.remove(receive);
        receive.traits.add(Trait.ABORTED);
        receive.free = true;
        receive.optional = true;
        receive.at.nextMatchUnknown = true;
        plan.lingering.add(receive.name());
        if (plan.supported.has(Feature.CANCEL)) {
            requireCancellable(plan.supported, receive);
            matching.follow(send);
        }
    }
}
