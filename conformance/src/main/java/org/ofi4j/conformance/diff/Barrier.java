package org.ofi4j.conformance.diff;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a run waits for before a step, so that nothing is under way. */
final class Barrier {
    /** Two endpoints, in the direction of a transmit. */
    record Route(PlannedEndpoint from, PlannedEndpoint to) {}

    /** Endpoints with an open batch. */
    final Set<PlannedEndpoint> flushes = new LinkedHashSet<>();

    /** How many entries each of these operations must have had. */
    final Map<PlannedOp, Integer> due = new LinkedHashMap<>();

    /** The transmits since the last barrier. */
    final List<PlannedOp> transmits = new ArrayList<>();

    /**
     * Where no entry tells that the receiver has dealt with something, a marker message follows it in order. The value
     * says whether the marker's receive names its sender, as it must beside others that do.
     */
    final Map<Route, Boolean> markers = new LinkedHashMap<>();

    /** Handshakes that must be done now, because the hold that follows would keep them back. */
    final Set<Route> handshakes = new LinkedHashSet<>();

    /** A send is left to retry. Only time can show that it does not fail. */
    boolean awaitsRetry;

    /** Makes one more entry of an operation due, which may be its last. */
    void expect(PlannedOp op, boolean last) {
        op.ended = last;
        due.put(op, ++op.entries);
        if (op.isSilent() || op.has(Key.MULTI)) {
            for (PlannedOp other : due.keySet()) {
                // A silent success shows only in the domain's count, where a buffer's release may count or not.
                BadScenario.unless(
                        other.at.domain() != op.at.domain()
                                || !(op.isSilent() ? other.has(Key.MULTI) : other.isSilent()),
                        "a silent operation and a multi-receive of one domain cannot end together: settle first");
            }
        }
    }

    boolean involves(PlannedEndpoint endpoint) {
        return due.keySet().stream().anyMatch(op -> op.at.equals(endpoint))
                || transmits.stream().anyMatch(op -> endpoint.equals(op.to));
    }
}
