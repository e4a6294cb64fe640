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
 * Makes a scenario's outcome independent of timing. It puts a pause before each step that could race with what is under
 * way, marks the operations whose outcome the rules leave free, and refuses a step for which neither is enough.
 *
 * <p>It predicts only which entries come. What they say, and what memory holds, is left to the comparison.
 */
final class Planner {
    /** An endpoint's depths. The operations of a scenario leave room for markers. */
    static final int DEPTH = 32;

    private static final int MOST_OUTSTANDING = 24;

    /** Under a hold nothing frees a packet, and libfabric's efa has few. */
    private static final int MOST_HELD = 6;

    private static final int MOST_BYTES = 64 * Key.MIB;

    /** What only the rules of level EFA decide. */
    private static final Set<Trait> ONLY_EFA =
            EnumSet.of(Trait.UNEXPECTED, Trait.TRUNCATED, Trait.UNREACHABLE, Trait.STALE, Trait.HELD, Trait.CANCELLED);

    private final Plan plan;
    private final Terms terms;
    private final Matching matching;
    private final Closing closing;
    private final Set<Op> usedClaims = new HashSet<>();
    private Pause next = new Pause();

    /** The pause before the hold that is in force. */
    private @Nullable Pause hold;

    private int index;

    private Planner(Scenario scenario, Terms terms) {
        this.terms = terms;
        plan = new Plan(scenario, terms);
        matching = new Matching(terms, () -> next);
        closing = new Closing(plan, matching, () -> next);
    }

    static Plan plan(Scenario scenario, Terms terms) {
        Planner planner = new Planner(scenario, terms);
        for (Step step : scenario.steps()) {
            try {
                planner.add(step);
            } catch (BadScenario e) {
                throw step.line() == 0 ? e : e.at(step.line());
            }
            planner.index++;
        }
        planner.hold = null;
        planner.pause();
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
            case FLUSH -> endBatches(openStation(step.name(0)));
            case CLOSE -> close(step.name(0));
            case FORGET -> forget(openStation(step.name(0)), plan.station(step.name(1)));
            case HOLD -> {
                BadScenario.unless(terms.holds(), "a target's device cannot be held");
                hold = pause();
            }
            case RELEASE -> {
                BadScenario.unless(hold != null, "nothing is held");
                hold = null;
            }
            case SETTLE -> pause();
            case WAIT, SIGNAL, COUNT -> {
                boolean counts = openStation(step.name(0)).has(Key.COUNTERS);
                BadScenario.unless(counts || step.verb() != Verb.COUNT, "the endpoint was opened without counters");
                pause();
            }
        }
        plan.stations.values().forEach(this::markThoseOfClosedSenders);
        if (!terms.isEfa()) {
            BadScenario.unless(
                    plan.ops.values().stream()
                            .allMatch(op -> Collections.disjoint(op.traits, ONLY_EFA) && !op.has(Key.FORGE)),
                    "the rules decide its outcome only for two targets of one EFA fabric");
        }
    }

    private void markThoseOfClosedSenders(Station station) {
        for (Op receive : station.posted) {
            if (station.open && receive.has(Key.FROM) && !plan.station(receive.step.text(Key.FROM, "")).open) {
                receive.outlivesSender = true;
                receive.optional = true;
                plan.lingering.add(receive.name());
            }
        }
    }

    private Pause pause() {
        BadScenario.unless(hold == null, "it must wait for earlier steps, which the hold keeps back: release first");
        if (!plan.pauses.containsKey(index)) {
            for (Station station : plan.stations.values()) {
                if (station.open && (station.transmitBatch || station.receiveBatch)) {
                    next.flushes.add(station);
                }
                endBatches(station);
            }
            for (Op op : next.transmits) {
                if (op.is(Trait.HELD) || ((op.is(Verb.WRITE) || op.is(Verb.READ)) && isPlain(op))) {
                    op.at.greeted.add(op.peer());
                }
                op.peer().spoiled &= !terms.has(Feature.CANCEL);
            }
            plan.pauses.put(index, next);
            next = new Pause();
        }
        return requireNonNull(plan.pauses.get(index));
    }

    /** Whether an access surely reaches an open peer, and is not refused at the post. */
    private boolean isPlain(Op access) {
        Step region = requireNonNull(plan.regions.get(access.region()));
        return !access.is(Trait.UNREACHABLE) && (!region.has(Key.RIGHTS) || access.has(Key.FORGE));
    }

    private static void endBatches(Station station) {
        station.transmitBatch = false;
        station.receiveBatch = false;
    }

    private Station openStation(String name) {
        Station station = plan.station(name);
        BadScenario.unless(station.open, "its endpoint is closed");
        return station;
    }

    private void requireNew(String name) {
        if (plan.stations.containsKey(name) || plan.ops.containsKey(name) || plan.regions.containsKey(name)) {
            throw new BadScenario("an earlier step has the name " + name);
        }
    }

    private void open(Step step) {
        requireNew(step.name(0));
        Station station = new Station(step);
        BadScenario.unless(station.minimum() > 0, "the minimum is at least 1");
        if (step.has(Key.SOLICITED)) {
            terms.require(Feature.SOLICITED_WRITES);
        }
        BadScenario.unless(terms.isEfa() || !step.has(Key.STRANGER), "only EFA is sure to take a stranger's messages");
        pause();
        for (Station other : plan.stations.values()) {
            boolean sibling = other.domain() == station.domain();
            other.replaced |= sibling && !other.open;
            station.successor |= !other.open;
            if (sibling) {
                terms.refuse(Guard.REFUSE_SIBLING_PEERS);
            }
            if (other.open) {
                station.known.add(other);
                other.known.addAll(step.has(Key.STRANGER) ? List.of() : List.of(station));
            }
        }
        plan.stations.put(station.name, station);
    }

    private void region(Step step) {
        requireNew(step.name(0));
        int[] segments = step.segments();
        BadScenario.unless(segments.length == 1 && segments[0] > 0, "a region is one segment of at least 1 byte");
        reserve(segments);
        plan.regions.put(step.name(0), step);
    }

    private void reserve(int[] segments) {
        plan.bytes += Buffer.footprint(segments);
        BadScenario.unless(plan.bytes <= MOST_BYTES, "a scenario's buffers take at most 64 MiB");
    }

    private Op newOp(Step step, Station at) {
        requireNew(step.name(0));
        Op op = new Op(index, step, at);
        BadScenario.unless(op.length <= Key.LARGEST_SIZE, "its segments together take at most 4MiB");
        reserve(op.segments);
        if (op.isTagged()) {
            terms.require(Feature.TAGGED);
        }
        op.mark(Trait.COUNTED, at.has(Key.COUNTERS));
        int outstanding = 0;
        for (Op other : plan.ops.values()) {
            boolean busy = !other.ended || other.has(Key.CLAIM) || next.due.containsKey(other);
            outstanding += other.at.equals(at) && busy ? 1 : 0;
        }
        BadScenario.unless(outstanding < MOST_OUTSTANDING, "an endpoint has at most 24 operations outstanding");
        plan.ops.put(op.name(), op);
        return op;
    }

    /** Gives an endpoint a handle, which changes what its entries say of their sender. */
    private void learn(Station at, Station peer) {
        BadScenario.unless(!at.equals(peer), "an endpoint is not its own peer");
        if (!at.known.contains(peer)) {
            pause();
            at.known.add(peer);
            at.misled |= !peer.open;
        }
    }

    private void transmit(Step step) {
        Station to = plan.station(step.name(2));
        Op op = newOp(step, openStation(step.name(1)));
        op.to = to;
        learn(op.at, to);
        if (step.verb().isRemoteAccess()) {
            closing.markIfStale(op);
        }
        Transmits.check(plan, op);
        // A send that has waited for its receive is under way again, and only ordering keeps it ahead.
        Collection<Op> underWay = terms.has(Feature.ORDERED_SENDS) ? List.of() : next.due.keySet();
        if (to.receiveBatch
                || Stream.concat(next.transmits.stream(), underWay.stream())
                        .anyMatch(other -> other.to != null && Transmits.race(terms, op, other))) {
            pause();
        }
        op.mark(Trait.UNGREETED, !op.at.greeted.contains(to) && hold == null);
        if (hold != null) {
            BadScenario.unless(to.open && !op.isSilent(), "under a hold, a transmit is not silent and has a live peer");
            BadScenario.unless(next.transmits.size() < MOST_HELD, "a hold keeps back at most 6 transmits");
            op.traits.add(Trait.HELD);
            if (terms.has(Feature.UNEXPECTED_MESSAGES) && terms.has(Feature.RMA)) { // A greeting is a write.
                hold.greetings.add(new Pause.Route(op.at, to));
            }
        }
        op.at.transmitBatch = step.has(Key.MORE);
        next.transmits.add(op);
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
        Op op = newOp(step, openStation(step.name(1)));
        BadScenario.unless(!step.has(Key.CLAIM) || !step.has(Key.DISCARD), "a peek claims or discards, not both");
        terms.require(Limit.RECEIVE_SEGMENTS, op.segments.length);
        if (step.has(Key.FROM)) {
            terms.require(Feature.DIRECTED_RECEIVE);
            learn(op.at, plan.station(step.text(Key.FROM, "")));
        }
        if (step.has(Key.MULTI)) {
            terms.require(Feature.MULTI_RECEIVE);
            BadScenario.unless(
                    !op.isTagged() && op.segments.length == 1 && op.length >= op.at.minimum(),
                    "a multi-receive is untagged, and is one segment of at least its endpoint's minimum");
        }
        if (hold != null || next.involves(op.at)) {
            pause();
        }
        op.at.receiveBatch = step.has(Key.MORE) || (op.at.receiveBatch && op.is(Verb.PEEK));
        if (op.is(Verb.PEEK)) {
            matching.peek(op);
        } else {
            matching.post(op);
        }
    }

    private void useClaim(Step step) {
        Op peek = plan.op(step.name(1));
        Op message = peek.partner;
        if (!peek.has(Key.CLAIM) || message == null || !usedClaims.add(peek)) {
            throw new BadScenario(peek.name() + " holds no claimed message");
        }
        pause();
        Op op = newOp(step, openStation(peek.at.name));
        terms.require(Limit.RECEIVE_SEGMENTS, op.segments.length);
        op.context = peek.context;
        if (op.is(Verb.TAKE)) {
            matching.give(op, message);
        } else {
            matching.end(op);
            matching.discard(op, message);
        }
    }

    private void cancel(Op receive) {
        terms.require(Feature.CANCEL);
        BadScenario.unless(receive.is(Verb.RECEIVE), "only a receive can be cancelled");
        pause();
        if (openStation(receive.at.name).posted.remove(receive)) {
            Closing.requireCancellable(terms, receive);
            receive.traits.add(Trait.CANCELLED);
            matching.end(receive);
        }
    }

    private void close(String name) {
        if (hold == null) {
            pause();
        }
        closing.close(name);
    }

    private void forget(Station at, Station peer) {
        pause();
        BadScenario.unless(at.known.remove(peer), "the endpoint has no handle for that peer");
        at.forgotten.add(peer);
        for (Op op : plan.ops.values()) {
            op.mark(Trait.FORGOTTEN, !op.ended && op.at.equals(at) && peer.equals(op.to));
        }
    }
}
