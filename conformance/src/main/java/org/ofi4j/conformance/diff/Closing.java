package org.ofi4j.conformance.diff;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.ofi4j.Feature;
import org.ofi4j.Guard;

/** Plans the close of an endpoint, a region or an operation's buffer. Only under a hold is anything under way then. */
final class Closing {
    private final Plan plan;
    private final Matching matching;
    private final Supplier<Pause> pause;

    /** What is closed, with the endpoints that had been opened by then. */
    private final Map<String, Set<Station>> closed = new HashMap<>();

    Closing(Plan plan, Matching matching, Supplier<Pause> pause) {
        this.plan = plan;
        this.matching = matching;
        this.pause = pause;
    }

    /** Marks an access to a region that is closed. */
    void markIfStale(Op access) {
        Set<Station> witnesses = closed.get(access.region());
        access.mark(Trait.STALE, witnesses != null);
        access.mark(Trait.EXPIRED, witnesses != null && !witnesses.contains(access.peer()));
    }

    void close(String name) {
        BadScenario.unless(closed.put(name, Set.copyOf(plan.stations.values())) == null, "it is closed already");
        if (plan.stations.containsKey(name)) {
            endpoint(plan.station(name));
        } else if (plan.regions.containsKey(name)) {
            region(name);
        } else if (plan.ops.containsKey(name)) {
            buffer(plan.op(name));
        } else {
            throw new BadScenario("no earlier step has the name " + name);
        }
    }

    static void requireCancellable(Terms terms, Op receive) {
        if (receive.has(Key.FROM) && !receive.isTagged()) {
            terms.refuse(Guard.REFUSE_DIRECTED_CANCEL);
        }
    }

    private void endpoint(Station station) {
        Pause next = pause.get();
        for (Op held : next.transmits) {
            if (held.at.equals(station) || station.equals(held.to)) {
                BadScenario.unless(
                        held.at.equals(station) && !held.isMessage() && !held.is(Verb.ATOMIC),
                        "under a hold, an endpoint can close only over its own writes and reads");
                next.due.remove(held);
                held.ended = false;
                Matching.leaveOpen(held);
            }
        }
        station.open = false;
        for (Op op : plan.ops.values()) {
            if (!op.ended && op.at.equals(station)) {
                op.traits.add(Trait.DROPPED);
                op.ended = true;
                if (op.isMessage() && !plan.terms.has(Feature.UNEXPECTED_MESSAGES)) {
                    // Its last retry may still be on its way, and could take a later receive.
                    op.peer().spoiled = true;
                    op.peer().posted.clear();
                }
            } else if (!op.ended && station.equals(op.to)) {
                op.traits.add(Trait.STRANDED);
                if (plan.terms.has(Feature.UNEXPECTED_MESSAGES)) {
                    Matching.leaveOpen(op);
                } else {
                    matching.end(op);
                }
            }
        }
    }

    private void region(String name) {
        if (plan.terms.keysLinger()) {
            plan.lingering.add(name);
        }
        for (Op held : pause.get().transmits) {
            if (held.step.verb().isRemoteAccess() && held.region().equals(name)) {
                abort(held, Trait.REVOKED);
            }
        }
    }

    private void buffer(Op op) {
        BadScenario.unless(op.segments.length > 0, "it has no buffer");
        if (!pause.get().transmits.contains(op)) {
            BadScenario.unless(
                    op.ended || !op.step.verb().isTransmit(), "the outcome of aborting a send that waits is open");
            if (op.free || pause.get().due.containsKey(op)) {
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

    private static void abort(Op held, Trait how) {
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
    private void abortMessage(Op send) {
        Op receive = send.partner;
        List<Op> held = pause.get().transmits;
        if (receive == null
                || receive.has(Key.MULTI)
                || send.is(Trait.TRUNCATED)
                || held.subList(held.indexOf(send) + 1, held.size()).stream()
                        .anyMatch(later -> later.isMessage() && later.peer().equals(send.to))) {
            throw new BadScenario("an aborted send must be the last to its peer, and fit a plain posted receive");
        }
        pause.get().due.remove(receive);
        receive.traits.add(Trait.ABORTED);
        receive.free = true;
        receive.optional = true;
        receive.at.spoiled = true;
        plan.lingering.add(receive.name());
        if (plan.terms.has(Feature.CANCEL)) {
            requireCancellable(plan.terms, receive);
            matching.follow(send);
        }
    }
}
