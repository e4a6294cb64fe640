package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.util.EnumSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.OperationKind;

/** An operation as the planner sees it. */
final class PlannedOp {
    final int index;
    final Step step;
    final PlannedEndpoint at;
    final int[] segments;

    /** The bytes that it moves, or has room for. */
    final int length;

    final Set<Trait> traits = EnumSet.noneOf(Trait.class);

    /** A transmit's peer. */
    @Nullable
    PlannedEndpoint to;

    /** The receive that took its message, or the last message that it took or saw. */
    @Nullable
    PlannedOp partner;

    /** The context that it is posted with. */
    long context;

    /** The entries that must have come by the next barrier. That of a silent operation is not delivered. */
    int entries;

    /** The bytes of a multi-receive that are taken. */
    int used;

    boolean ended;

    /** The rules let it end, or stay outstanding. */
    boolean optional;

    /** The rules or a guard allow it more than one outcome. */
    boolean free;
    /** It is a receive that names a closed endpoint, so it fails whenever a probe finds that out. */
    boolean outlivesSender;

    PlannedOp(int index, Step step, PlannedEndpoint at) {
        this.index = index;
        this.step = step;
        this.at = at;
        context = index;
        segments = step.segments();
        length = is(Verb.ATOMIC) ? segments[0] : IntStream.of(segments).sum();
    }

    String name() {
        return step.name(0);
    }

    PlannedEndpoint peer() {
        return requireNonNull(to);
    }

    /** The name of the remote region. */
    String region() {
        return step.name(3);
    }

    int offset() {
        return step.bytes(Key.AT, 0);
    }

    boolean is(Verb verb) {
        return step.verb() == verb;
    }

    boolean is(Trait trait) {
        return traits.contains(trait);
    }

    boolean has(Key key) {
        return step.has(key);
    }

    void mark(Trait trait, boolean applies) {
        if (applies) {
            traits.add(trait);
        }
    }

    boolean isSilent() {
        return has(Key.SILENT) || has(Key.INJECT);
    }

    boolean isTagged() {
        return has(Key.TAG) || has(Key.IGNORE) || is(Verb.PEEK);
    }

    /** Whether it needs a receive at its peer. */
    boolean isMessage() {
        return is(Verb.SEND) || (is(Verb.WRITE) && has(Key.DATA) && at.has(Key.SOLICITED));
    }

    /** The kind under which a counter has it. */
    OperationKind counted() {
        return switch (step.verb()) {
            case SEND -> OperationKind.SEND;
            case WRITE -> OperationKind.WRITE;
            case READ -> OperationKind.READ;
            case ATOMIC -> step.fetches() ? OperationKind.READ : OperationKind.WRITE;
            default -> OperationKind.RECEIVE;
        };
    }
}
