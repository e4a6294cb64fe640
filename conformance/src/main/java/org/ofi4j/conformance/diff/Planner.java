package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.Feature;
import org.ofi4j.Guard;
import org.ofi4j.Limit;

/**
 * Makes a scenario's outcome independent of timing. It puts a barrier before each step that could race with what is
 * under way, marks the operations whose outcome the rules leave free, and refuses a step for which neither is enough.
 *
 * <p>It predicts only which entries come. What they say, and what memory holds, is left to the comparison.
 */
final class Planner {
    /** An endpoint's depths. The operations of a scenario leave room for markers. */
    static final int DEPTH = 32;

    private static final int MAX_OUTSTANDING = 24;

    /** Under a hold nothing frees a packet, and libfabric's efa has few. */
    private static final int MAX_HELD = 6;

    private static final int MAX_BYTES = 64 * Key.MIB;

    /** What only the rules of level EFA decide. */
    private static final Set<Trait> ONLY_EFA =
            EnumSet.of(Trait.UNEXPECTED, Trait.TRUNCATED, Trait.UNREACHABLE, Trait.STALE, Trait.HELD, Trait.CANCELLED);

    private final Plan plan;
    private final Supported supported;
    private final MatchPlanner matching;
    private final ClosePlanner closing;
    private final Set<PlannedOp> usedClaims = new HashSet<>();

    /** The barrier before the hold that is in force. */
    private @Nullable Barrier hold;

    private int index;

    private Planner(Scenario scenario, Supported supported) {
        this.supported = supported;
        plan = new Plan(scenario, supported);
        matching = new MatchPlanner(plan, supported);
        closing = new ClosePlanner(plan, matching);
    }

    static Plan plan(Scenario scenario, Supported supported) {
        Planner planner = new Planner(scenario, supported);
        for (Step step : scenario.steps()) {
            try {
                planner.add(step);
            } catch (BadScenario e) {
                throw step.line() == 0 ? e : e.at(step.line());
            }
            planner.index++;
        }
        planner.hold = null;
        planner.barrier();
        return planner.plan;
    }

    private void add(Step step) {
        switch (step.verb()) {
            case OPEN -> open(step);
            case REGION -> region(step);
            case SEND, WRITE, READ, ATOMIC -> transmit(step);
            case RECEIVE, PEEK -> receive(step);
            case TAKE, DROP -> useClaim(step);
            case CANCEL -> cancel(plan.op(step.name(0)));
            case FLUSH -> endBatches(openEndpoint(step.name(0)));
            case CLOSE -> close(step.name(0));
            case FORGET -> forget(openEndpoint(step.name(0)), plan.endpoint(step.name(1)));
            case HOLD -> {
                BadScenario.unless(supported.holds(), "a target's device cannot be held");
                hold = barrier();
            }
            case RELEASE -> {
                BadScenario.unless(hold != null, "nothing is held");
                hold = null;
            }
            case SETTLE -> barrier();
            case WAIT, SIGNAL, COUNT -> {
                boolean counts = openEndpoint(step.name(0)).has(Key.COUNTERS);
                BadScenario.unless(counts || step.verb() != Verb.COUNT, "the endpoint was opened without counters");
                barrier();
            }
        }
        plan.endpoints.values().forEach(this::markThoseOfClosedSenders);
        if (!supported.isEfa()) {
            BadScenario.unless(
                    plan.ops.values().stream()
                            .allMatch(op -> Collections.disjoint(op.traits, ONLY_EFA) && !op.has(Key.FORGE)),
                    "the rules decide its outcome only for two targets of one EFA fabric");
        }
    }

    private void markThoseOfClosedSenders(PlannedEndpoint endpoint) {
        for (PlannedOp receive : endpoint.posted) {
            if (endpoint.open && receive.has(Key.FROM) && !plan.endpoint(receive.step.text(Key.FROM, "")).open) {
                receive.outlivesSender = true;
                receive.optional = true;
                plan.lingering.add(receive.name());
            }
        }
    }

    private Barrier barrier() {
        BadScenario.unless(hold == null, "it must wait for earlier steps, which the hold keeps back: release first");
        if (!plan.barriers.containsKey(index)) {
            for (PlannedEndpoint endpoint : plan.endpoints.values()) {
                if (endpoint.open && (endpoint.transmitBatch || endpoint.receiveBatch)) {
                    plan.next.flushes.add(endpoint);
                }
                endBatches(endpoint);
            }
            for (PlannedOp op : plan.next.transmits) {
                if (op.is(Trait.HELD) || ((op.is(Verb.WRITE) || op.is(Verb.READ)) && isPlain(op))) {
                    op.at.handshaken.add(op.peer());
                }
                op.peer().nextMatchUnknown &= !supported.has(Feature.CANCEL);
            }
            plan.barriers.put(index, plan.next);
            plan.next = new Barrier();
        }
        return requireNonNull(plan.barriers.get(index));
    }

    /** Whether an access surely reaches an open peer, and is not refused at the post. */
    private boolean isPlain(PlannedOp access) {
        Step region = requireNonNull(plan.regions.get(access.region()));
        return !access.is(Trait.UNREACHABLE) && (!region.has(Key.RIGHTS) || access.has(Key.FORGE));
    }

    private static void endBatches(PlannedEndpoint endpoint) {
        endpoint.transmitBatch = false;
        endpoint.receiveBatch = false;
    }

    private PlannedEndpoint openEndpoint(String name) {
        PlannedEndpoint endpoint = plan.endpoint(name);
        BadScenario.unless(endpoint.open, "its endpoint is closed");
        return endpoint;
    }

    private void requireNew(String name) {
        if (plan.endpoints.containsKey(name) || plan.ops.containsKey(name) || plan.regions.containsKey(name)) {
            throw new BadScenario("an earlier step has the name " + name);
        }
    }

    private void open(Step step) {
        requireNew(step.name(0));
        PlannedEndpoint endpoint = new PlannedEndpoint(step);
        BadScenario.unless(endpoint.minimum() > 0, "the minimum is at least 1");
        if (step.has(Key.SOLICITED)) {
            supported.require(Feature.SOLICITED_WRITES);
        }
        BadScenario.unless(
                supported.isEfa() || !step.has(Key.STRANGER), "only EFA is sure to take a stranger's messages");
        barrier();
        for (PlannedEndpoint other : plan.endpoints.values()) {
            boolean sibling = other.domain() == endpoint.domain();
            other.replaced |= sibling && !other.open;
            endpoint.successor |= !other.open;
            if (sibling) {
                supported.refuse(Guard.REFUSE_SIBLING_PEERS);
            }
            if (other.open) {
                endpoint.known.add(other);
                other.known.addAll(step.has(Key.STRANGER) ? List.of() : List.of(endpoint));
            }
        }
        plan.endpoints.put(endpoint.name, endpoint);
    }

    private void region(Step step) {
        requireNew(step.name(0));
        int[] segments = step.segments();
        BadScenario.unless(segments.length == 1 && segments[0] > 0, "a region is one segment of at least 1 byte");
        reserve(segments);
        plan.regions.put(step.name(0), step);
    }

    private void reserve(int[] segments) {
        plan.bytes += ScenarioBuffer.footprint(segments);
        BadScenario.unless(plan.bytes <= MAX_BYTES, "a scenario's buffers take at most 64 MiB");
    }

    private PlannedOp newOp(Step step, PlannedEndpoint at) {
        requireNew(step.name(0));
        PlannedOp op = new PlannedOp(index, step, at);
        BadScenario.unless(op.length <= Key.MAX_SIZE_BYTES, "its segments together take at most 4MiB");
        reserve(op.segments);
        if (op.isTagged()) {
            supported.require(Feature.TAGGED);
        }
        op.mark(Trait.COUNTED, at.has(Key.COUNTERS));
        int outstanding = 0;
        for (PlannedOp other : plan.ops.values()) {
            boolean busy = !other.ended || other.has(Key.CLAIM) || plan.next.due.containsKey(other);
            outstanding += other.at.equals(at) && busy ? 1 : 0;
        }
        BadScenario.unless(outstanding < MAX_OUTSTANDING, "an endpoint has at most 24 operations outstanding");
        plan.ops.put(op.name(), op);
        return op;
    }

    /** Gives an endpoint a handle, which changes what its entries say of their sender. */
    private void learn(PlannedEndpoint at, PlannedEndpoint peer) {
        BadScenario.unless(!at.equals(peer), "an endpoint is not its own peer");
        if (!at.known.contains(peer)) {
            barrier();
            at.known.add(peer);
            at.hasStaleHandle |= !peer.open;
        }
    }

    private void transmit(Step step) {
        PlannedEndpoint to = plan.endpoint(step.name(2));
        PlannedOp op = newOp(step, openEndpoint(step.name(1)));
        op.to = to;
        learn(op.at, to);
        if (step.verb().isRemoteAccess()) {
            closing.markIfStale(op);
        }
        TransmitChecks.check(plan, op);
        // A send that has waited for its receive is under way again, and only ordering keeps it ahead.
        Collection<PlannedOp> underWay = supported.has(Feature.ORDERED_SENDS) ? List.of() : plan.next.due.keySet();
        if (to.receiveBatch
                || Stream.concat(plan.next.transmits.stream(), underWay.stream())
                        .anyMatch(other -> other.to != null && TransmitChecks.race(supported, op, other))) {
            barrier();
        }
        op.mark(Trait.UNGREETED, !op.at.handshaken.contains(to) && hold == null);
        if (hold != null) {
            BadScenario.unless(to.open && !op.isSilent(), "under a hold, a transmit is not silent and has a live peer");
            BadScenario.unless(plan.next.transmits.size() < MAX_HELD, "a hold keeps back at most 6 transmits");
            op.traits.add(Trait.HELD);
            if (supported.has(Feature.UNEXPECTED_MESSAGES)
                    && supported.has(Feature.RMA)) { // A write brings about the handshake.
                hold.handshakes.add(new Barrier.Route(op.at, to));
            }
        }
        op.at.transmitBatch = step.has(Key.MORE);
        plan.next.transmits.add(op);
        if (op.isMessage() && to.open) {
            matching.arrive(op);
            return;
        }
        matching.end(op);
        if (op.is(Verb.ATOMIC) && to.open && !step.fetches()) {
            matching.follow(op);
        }
    }

    private void receive(Step step) {
        PlannedOp op = newOp(step, openEndpoint(step.name(1)));
        BadScenario.unless(!step.has(Key.CLAIM) || !step.has(Key.DISCARD), "a peek claims or discards, not both");
        supported.require(Limit.RECEIVE_SEGMENTS, op.segments.length);
        if (step.has(Key.FROM)) {
            supported.require(Feature.DIRECTED_RECEIVE);
            learn(op.at, plan.endpoint(step.text(Key.FROM, "")));
        }
        if (step.has(Key.MULTI)) {
            supported.require(Feature.MULTI_RECEIVE);
            BadScenario.unless(
                    !op.isTagged() && op.segments.length == 1 && op.length >= op.at.minimum(),
                    "a multi-receive is untagged, and is one segment of at least its endpoint's minimum");
        }
        if (hold != null || plan.next.involves(op.at)) {
            barrier();
        }
        op.at.receiveBatch = step.has(Key.MORE) || (op.at.receiveBatch && op.is(Verb.PEEK));
        if (op.is(Verb.PEEK)) {
            matching.peek(op);
        } else {
            matching.post(op);
        }
    }

    private void useClaim(Step step) {
        PlannedOp peek = plan.op(step.name(1));
        PlannedOp message = peek.partner;
        if (!peek.has(Key.CLAIM) || message == null || !usedClaims.add(peek)) {
            throw new BadScenario(peek.name() + " holds no claimed message");
        }
        barrier();
        PlannedOp op = newOp(step, openEndpoint(peek.at.name));
        supported.require(Limit.RECEIVE_SEGMENTS, op.segments.length);
        op.context = peek.context;
        if (op.is(Verb.TAKE)) {
            matching.give(op, message);
        } else {
            matching.end(op);
            matching.discard(op, message);
        }
    }

    private void cancel(PlannedOp receive) {
        supported.require(Feature.CANCEL);
        BadScenario.unless(receive.is(Verb.RECEIVE), "only a receive can be cancelled");
        barrier();
        if (openEndpoint(receive.at.name).posted.remove(receive)) {
            ClosePlanner.requireCancellable(supported, receive);
            receive.traits.add(Trait.CANCELLED);
            matching.end(receive);
        }
    }

    private void close(String name) {
        if (hold == null) {
            barrier();
        }
        closing.close(name);
    }

    private void forget(PlannedEndpoint at, PlannedEndpoint peer) {
        barrier();
        BadScenario.unless(at.known.remove(peer), "the endpoint has no handle for that peer");
        at.forgotten.add(peer);
        for (PlannedOp op : plan.ops.values()) {
            op.mark(Trait.FORGOTTEN, !op.ended && op.at.equals(at) && peer.equals(op.to));
        }
    }
}
