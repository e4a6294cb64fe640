package org.ofi4j.conformance.diff;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a run waits for before a step, so that nothing is under way. */
final class Pause {
    /** Two endpoints, in the direction of a transmit. */
    record Route(Station from, Station to) {}

    /** Endpoints with an open batch. */
    final Set<Station> flushes = new LinkedHashSet<>();

    /** How many entries each of these operations must have had. */
    final Map<Op, Integer> due = new LinkedHashMap<>();

    /** The transmits since the last pause. */
    final List<Op> transmits = new ArrayList<>();

    /**
     * Where no entry tells that the receiver has dealt with something, a marker message follows it in order. The value
     * says whether the marker's receive names its sender, as it must beside others that do.
     */
    final Map<Route, Boolean> markers = new LinkedHashMap<>();

    /** Handshakes that must be done now, because the hold that follows would keep them back. */
    final Set<Route> greetings = new LinkedHashSet<>();

    /** A send is left to retry. Only time can show that it does not fail. */
    boolean lingers;

    /** Makes one more entry of an operation due, which may be its last. */
    void expect(Op op, boolean last) {
        op.ended = last;
        due.put(op, ++op.entries);
        if (op.isSilent() || op.has(Key.MULTI)) {
            for (Op other : due.keySet()) {
                // A silent success shows only in the domain's count, where a buffer's release may count or not.
                BadScenario.unless(
                        other.at.domain() != op.at.domain()
                                || !(op.isSilent() ? other.has(Key.MULTI) : other.isSilent()),
                        "a silent operation and a multi-receive of one domain cannot end together: settle first");
            }
        }
    }

    boolean involves(Station station) {
        return due.keySet().stream().anyMatch(op -> op.at.equals(station))
                || transmits.stream().anyMatch(op -> station.equals(op.to));
    }
}
