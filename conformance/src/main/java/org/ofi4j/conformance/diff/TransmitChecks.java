package org.ofi4j.conformance.diff;

import org.ofi4j.Feature;
import org.ofi4j.Limit;

/** What the planner asks of a transmit: that both targets can post it, and whether it races with another. */
final class TransmitChecks {
    private TransmitChecks() {}

    /** Checks a transmit, and gives it the traits that it has from the start. */
    static void check(Plan plan, PlannedOp op) {
        Supported supported = plan.supported;
        PlannedEndpoint to = op.peer();
        op.mark(Trait.EMPTY, op.length == 0);
        op.mark(Trait.CONFIRMED, (op.has(Key.DELIVERY) || op.at.has(Key.DELIVERY)) && !op.has(Key.INJECT));
        op.mark(Trait.UNKNOWN, !to.known.contains(op.at));
        op.mark(Trait.FORGOTTEN, op.at.forgotten.contains(to) || to.forgotten.contains(op.at));
        op.mark(Trait.UNREACHABLE, !to.open);
        op.mark(Trait.REPLACED, to.replaced);
        if (op.has(Key.INJECT)) {
            supported.require(op.is(Verb.SEND) ? Limit.INJECT_SIZE : Limit.INJECT_RMA_SIZE, op.length);
        }
        if (op.is(Verb.SEND)) {
            supported.require(Limit.MESSAGE_SIZE, op.length);
            supported.require(Limit.SEND_SEGMENTS, op.segments.length);
        } else {
            checkAccess(plan, op);
        }
    }

    private static void checkAccess(Plan plan, PlannedOp op) {
        Supported supported = plan.supported;
        PlannedEndpoint to = op.peer();
        if (!op.is(Verb.READ) || !supported.reads()) {
            supported.require(op.is(Verb.ATOMIC) ? Feature.ATOMICS : Feature.RMA);
        }
        Step region = plan.regions.get(op.region());
        if (region == null || PlannedEndpoint.domainOf(region.name(1)) != to.domain()) {
            throw new BadScenario("no earlier step makes a region " + op.region() + " in the domain of " + to.name);
        }
        BadScenario.unless(op.is(Verb.ATOMIC) || op.segments.length == 1, "a write or read has one segment");
        BadScenario.unless(op.offset() + op.length <= region.segments()[0], "it goes past the end of its region");
        if (op.is(Trait.UNKNOWN) && !supported.has(Feature.UNEXPECTED_MESSAGES)) {
            // A device knows devices, not endpoints, and targets differ in which domains share a device.
            BadScenario.unless(
                    supported.isEfa()
                            && plan.endpoints.values().stream()
                                    .filter(other -> other.domain() == to.domain())
                                    .allMatch(other -> other.known.isEmpty() && other.forgotten.isEmpty()),
                    "whether the peer's device knows this endpoint depends on the other peers of its domain");
        }
        if (op.is(Verb.WRITE) && op.has(Key.DATA)) {
            requireClearSender(supported, op);
            BadScenario.unless(
                    op.at.has(Key.SOLICITED) == to.has(Key.SOLICITED), "both endpoints are solicited, or neither");
            BadScenario.unless(
                    plan.ops.values().stream()
                            .filter(other -> other.is(Verb.WRITE) && other.has(Key.DATA) && !other.equals(op))
                            .allMatch(other -> other.step.number(Key.DATA) != op.step.number(Key.DATA)),
                    "each write needs data of its own, by which its entry is known");
        }
        if (op.isMessage()) {
            BadScenario.unless(
                    !op.has(Key.FORGE) && !region.has(Key.RIGHTS) && !op.is(Trait.STALE) && !op.is(Trait.UNKNOWN),
                    "it is open whether a solicited write that fails uses a receive");
            BadScenario.unless(!to.open || !to.posted.isEmpty(), "a solicited write needs a posted receive");
        }
        op.free = op.is(Trait.STALE) && supported.keysLinger();
        BadScenario.unless(
                !op.free || !(op.isSilent() || op.is(Verb.ATOMIC) || op.has(Key.FORGE) || !to.open),
                "a guard keeps the closed region's key valid, so only a plain write or read can be judged");
    }

    /** An entry that the device writes knows its sender only by device and queue pair number (PEER-4). */
    static void requireClearSender(Supported supported, PlannedOp op) {
        boolean byDevice = op.is(Verb.WRITE) || !supported.has(Feature.UNEXPECTED_MESSAGES);
        BadScenario.unless(
                !byDevice || !op.at.successor || (op.peer().known.contains(op.at) && !op.peer().hasStaleHandle),
                "its peer may take it for a closed endpoint with the same queue pair number");
    }

    /** Whether the outcome could depend on which of two transmits arrives first. */
    static boolean race(Supported supported, PlannedOp one, PlannedOp other) {
        boolean sameRoute = one.at.equals(other.at) && one.peer().equals(other.peer());
        if (one.isMessage() && other.isMessage() && one.peer().equals(other.peer())) {
            return !(sameRoute && supported.has(Feature.ORDERED_SENDS));
        }
        if (one.is(Verb.SEND) || other.is(Verb.SEND) || !one.region().equals(other.region())) {
            return false;
        }
        boolean overlap = one.offset() < other.offset() + other.length && other.offset() < one.offset() + one.length;
        boolean ordered =
                sameRoute && one.is(Verb.ATOMIC) && other.is(Verb.ATOMIC) && supported.has(Feature.ORDERED_ATOMICS);
        return overlap && !ordered && !(one.is(Verb.READ) && other.is(Verb.READ));
    }
}
