package org.ofi4j.conformance.diff;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** An endpoint as the planner sees it. */
final class PlannedEndpoint {
    static final int DEFAULT_MINIMUM = 64;

    final String name;
    final Step opening;

    /** The endpoints that it has a handle for, had one for, and has surely shaken hands with. */
    final Set<PlannedEndpoint> known = new HashSet<>();

    final Set<PlannedEndpoint> forgotten = new HashSet<>();
    final Set<PlannedEndpoint> handshaken = new HashSet<>();

    /** Receives that wait for a message, and messages that wait for a receive, oldest first. */
    final List<PlannedOp> posted = new ArrayList<>();

    final List<PlannedOp> waiting = new ArrayList<>();

    boolean open = true;

    /** An endpoint has opened in its domain since it closed. */
    boolean replaced;

    /** It opened after another had closed, whose queue pair number the device may have given it. */
    boolean successor;

    /** It has made a handle for a closed endpoint, which may displace that of the successor. */
    boolean hasStaleHandle;

    boolean transmitBatch;
    boolean receiveBatch;

    /** After an aborted send, it is unknown which receive the next message would take. */
    boolean nextMatchUnknown;

    PlannedEndpoint(Step opening) {
        this.opening = opening;
        name = opening.name(0);
    }

    /** 0 for domain a, and 1 for b. */
    int domain() {
        return domainOf(name);
    }

    static int domainOf(String name) {
        return name.charAt(0) - 'a';
    }

    boolean has(Key key) {
        return opening.has(key);
    }

    int minimum() {
        return opening.bytes(Key.MINIMUM, DEFAULT_MINIMUM);
    }
}
