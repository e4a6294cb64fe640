package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.Endpoint;
import org.ofi4j.Feature;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;

/** Takes the entries of one run, and files each under its operation. */
final class EntryLog implements CompletionListener {
    static final String OK = "ok";

    /** The context of markers and handshakes. */
    static final long OWN = -1;

    /** What has been seen of one operation. */
    static final class OpEntries {
        final List<String> entries = new ArrayList<>();

        /** The entries that its peer got for it, which have no context. */
        final List<String> arrivals = new ArrayList<>();

        /** Its last entry's {@link #OK} or error, or empty. */
        String outcome = "";

        /** Its post threw. */
        boolean refused;

        /** The remote bytes at its post, if they are needed to judge it. */
        ByteBuffer before = ByteBuffer.allocate(0);

        boolean failed() {
            return refused || !(outcome.isEmpty() || outcome.equals(OK));
        }
    }

    /** The step whose barrier comes next. */
    int epoch;

    int ownEntries;

    private final Plan plan;
    private final RunResources resources;
    private final Trace trace;
    private final Map<PlannedOp, OpEntries> byOp = new LinkedHashMap<>();
    private final Map<Long, PlannedOp> byContext = new HashMap<>();
    private final Map<Integer, PlannedOp> byData = new HashMap<>();
    private final Set<PlannedOp> released = new HashSet<>();

    /** For each domain, the successes that are not those of silent operations since {@link #forgetSilentOnes}. */
    private final long[] reportedSuccesses = new long[2];

    EntryLog(Plan plan, RunResources resources, Trace trace) {
        this.plan = plan;
        this.resources = resources;
        this.trace = trace;
        forgetSilentOnes();
    }

    OpEntries open(PlannedOp op) {
        byContext.put(op.context, op);
        if (op.is(Verb.WRITE) && op.has(Key.DATA)) {
            byData.put((int) op.step.number(Key.DATA), op);
        }
        byOp.put(op, new OpEntries());
        return of(op);
    }

    OpEntries of(PlannedOp op) {
        return requireNonNull(byOp.get(op));
    }

    Set<PlannedOp> posted() {
        return byOp.keySet();
    }

    void forgetSilentOnes() {
        Arrays.setAll(reportedSuccesses, domain -> resources.domains.get(domain).statistic(Statistic.COMPLETIONS));
    }

    long silentSuccesses(int domain) {
        return resources.domains.get(domain).statistic(Statistic.COMPLETIONS) - reportedSuccesses[domain];
    }

    @Override
    public void onCompletion(Completion entry) {
        file(entry, OK);
    }

    @Override
    public void onError(Completion entry) {
        file(entry, entry.error() + (plan.supported.isEfa() ? "/" + entry.providerError() : ""));
    }

    private void file(Completion entry, String outcome) {
        PlannedOp op = entry.hasContext() ? byContext.get(entry.context()) : byData.get(entry.data());
        Endpoint endpoint = entry.endpoint();
        if (outcome.equals(OK) && (endpoint != null || op != null)) {
            int domain =
                    endpoint == null ? requireNonNull(op).peer().domain() : PlannedEndpoint.domainOf(nameOf(endpoint));
            reportedSuccesses[domain]++;
        }
        if (entry.hasContext() && entry.context() == OWN && outcome.equals(OK)) {
            ownEntries++;
        } else if (op == null) {
            trace.fault(Trace.END, "stray", describe(entry, outcome));
        } else if (!entry.hasContext()) {
            of(op).arrivals.add(describe(entry, outcome));
        } else {
            if (released.contains(op)) {
                trace.fault(op.index, "order", "an entry follows the buffer's release");
            } else if (entry.kind() == OperationKind.BUFFER_RELEASED) {
                released.add(op);
            }
            boolean filled = outcome.equals(OK) && !op.free && !op.has(Key.MULTI) && isFilling(entry.kind());
            String content = filled ? " crc=" + resources.buffer(op.name()).checksum() : "";
            of(op).entries.add(describe(entry, outcome) + content);
            of(op).outcome = outcome;
        }
    }

    private static boolean isFilling(OperationKind kind) {
        return kind == OperationKind.RECEIVE || kind == OperationKind.READ;
    }

    private String nameOf(Endpoint endpoint) {
        return resources.nameOf(endpoint.address());
    }

    private String describe(Completion entry, String outcome) {
        StringBuilder text = new StringBuilder(Keywords.of(entry.kind()) + " " + outcome + " length=" + entry.length());
        PlannedOp op = entry.hasContext() ? byContext.get(entry.context()) : null;
        if (op != null && op.has(Key.MULTI)) {
            text.append(" at=")
                    .append(entry.offset() - resources.buffer(op.name()).offset(0));
        }
        if (entry.overflow() != 0) {
            text.append(" overflow=").append(entry.overflow());
        }
        if (entry.isTagged()) {
            text.append(" tag=").append(entry.tag());
        }
        if (entry.hasData()) {
            text.append(" data=").append(Integer.toUnsignedString(entry.data()));
        }
        Peer peer = entry.peer();
        if (peer != null && plan.supported.has(Feature.SOURCE)) {
            text.append(" peer=").append(resources.nameOf(peer.address()));
        }
        Endpoint endpoint = entry.endpoint();
        if (endpoint != null && (op == null || !op.at.name.equals(nameOf(endpoint)))) {
            text.append(" on=").append(nameOf(endpoint));
        }
        return text.append(epoch < plan.scenario.steps().size() ? ", before step " + (epoch + 1) : "")
                .toString();
    }
}
