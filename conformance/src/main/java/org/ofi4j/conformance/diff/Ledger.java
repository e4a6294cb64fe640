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
final class Ledger implements CompletionListener {
    static final String OK = "ok";

    /** The context of markers and greetings. */
    static final long OWN = -1;

    /** What has been seen of one operation. */
    static final class Account {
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

    /** The step whose pause comes next. */
    int epoch;

    int ownEntries;

    private final Plan plan;
    private final Stage stage;
    private final Trace trace;
    private final Map<Op, Account> accounts = new LinkedHashMap<>();
    private final Map<Long, Op> byContext = new HashMap<>();
    private final Map<Integer, Op> byData = new HashMap<>();
    private final Set<Op> released = new HashSet<>();

    /** For each domain, the successes that are not those of silent operations since {@link #forgetSilentOnes}. */
    private final long[] heard = new long[2];

    Ledger(Plan plan, Stage stage, Trace trace) {
        this.plan = plan;
        this.stage = stage;
        this.trace = trace;
        forgetSilentOnes();
    }

    Account open(Op op) {
        byContext.put(op.context, op);
        if (op.is(Verb.WRITE) && op.has(Key.DATA)) {
            byData.put((int) op.step.number(Key.DATA), op);
        }
        accounts.put(op, new Account());
        return of(op);
    }

    Account of(Op op) {
        return requireNonNull(accounts.get(op));
    }

    Set<Op> posted() {
        return accounts.keySet();
    }

    void forgetSilentOnes() {
        Arrays.setAll(heard, domain -> stage.domains.get(domain).statistic(Statistic.COMPLETIONS));
    }

    long silentSuccesses(int domain) {
        return stage.domains.get(domain).statistic(Statistic.COMPLETIONS) - heard[domain];
    }

    @Override
    public void onCompletion(Completion entry) {
        file(entry, OK);
    }

    @Override
    public void onError(Completion entry) {
        file(entry, entry.error() + (plan.terms.isEfa() ? "/" + entry.providerError() : ""));
    }

    private void file(Completion entry, String outcome) {
        Op op = entry.hasContext() ? byContext.get(entry.context()) : byData.get(entry.data());
        Endpoint endpoint = entry.endpoint();
        if (outcome.equals(OK) && (endpoint != null || op != null)) {
            heard[endpoint == null ? requireNonNull(op).peer().domain() : Station.domainOf(nameOf(endpoint))]++;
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
            String content = filled ? " crc=" + stage.buffer(op.name()).checksum() : "";
            of(op).entries.add(describe(entry, outcome) + content);
            of(op).outcome = outcome;
        }
    }

    private static boolean isFilling(OperationKind kind) {
        return kind == OperationKind.RECEIVE || kind == OperationKind.READ;
    }

    private String nameOf(Endpoint endpoint) {
        return stage.nameOf(endpoint.address());
    }

    private String describe(Completion entry, String outcome) {
        StringBuilder text = new StringBuilder(Words.of(entry.kind()) + " " + outcome + " length=" + entry.length());
        Op op = entry.hasContext() ? byContext.get(entry.context()) : null;
        if (op != null && op.has(Key.MULTI)) {
            text.append(" at=").append(entry.offset() - stage.buffer(op.name()).offset(0));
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
        if (peer != null && plan.terms.has(Feature.SOURCE)) {
            text.append(" peer=").append(stage.nameOf(peer.address()));
        }
        Endpoint endpoint = entry.endpoint();
        if (endpoint != null && (op == null || !op.at.name.equals(nameOf(endpoint)))) {
            text.append(" on=").append(nameOf(endpoint));
        }
        return text.append(epoch < plan.scenario.steps().size() ? ", before step " + (epoch + 1) : "")
                .toString();
    }
}
