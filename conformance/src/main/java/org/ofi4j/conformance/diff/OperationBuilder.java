package org.ofi4j.conformance.diff;

import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Region;

/** Turns a step into the API's operation. */
record OperationBuilder(RunResources resources, PlannedOp op) {
    Operation build() {
        Step step = op.step;
        Operation operation = begin().context(op.context);
        if (op.isTagged()) {
            operation.tag(step.number(Key.TAG), step.number(Key.IGNORE));
        }
        for (Key key : step.options().keySet()) {
            switch (key) {
                case DATA -> operation.data((int) step.number(key));
                case FROM -> operation.from(resources.peer(op.at.name, step.text(key, "")));
                case INJECT -> operation.inject();
                case SILENT -> operation.silent();
                case DELIVERY -> operation.deliveryComplete();
                case HIGH_PPS -> operation.highPps();
                case MORE -> operation.more();
                case MULTI -> operation.multiReceive();
                case CLAIM -> operation.claim();
                case DISCARD -> operation.discard();
                default -> {} // The verb has taken it.
            }
        }
        return operation;
    }

    private Operation begin() {
        Operation operation = new Operation();
        if (op.segments.length == 0) {
            return op.is(Verb.PEEK) ? operation.peek(0, 0) : operation.discardClaimed();
        }
        ScenarioBuffer buffer = resources.allocate(op.at.domain(), op.step);
        Region region = buffer.region;
        int offset = buffer.offset(0);
        int length = op.segments[0];
        switch (op.step.verb()) {
            case SEND -> operation.send(peer(), region, offset, length);
            case RECEIVE -> operation.receive(region, offset, length);
            case TAKE -> operation.receiveClaimed(region, offset, length);
            case WRITE -> operation.write(peer(), region, offset, length, resources.descriptor(op), op.offset());
            case READ -> operation.read(peer(), region, offset, length, resources.descriptor(op), op.offset());
            default -> {
                return atomic(buffer);
            }
        }
        for (int i = 1; i < op.segments.length; i++) {
            operation.segment(region, buffer.offset(i), op.segments[i]);
        }
        return operation;
    }

    private Peer peer() {
        return resources.peer(op.at.name, op.peer().name);
    }

    private Operation atomic(ScenarioBuffer buffer) {
        Step step = op.step;
        int size = step.atomicType().size();
        // Random bytes alone would never be false, and never equal to the target's.
        for (int i = 0; i < step.elements(); i++) {
            if (i % 3 == 2) {
                buffer.now(0, i * size, size).put(new byte[size]);
            }
            if (i % 2 == 0) {
                buffer.now(2, i * size, size)
                        .put(resources.buffer(op.region()).atFirst(0, op.offset() + i * size, size));
            }
        }
        Operation operation = new Operation()
                .atomic(
                        peer(),
                        step.atomicOperation(),
                        step.atomicType(),
                        buffer.region,
                        buffer.offset(0),
                        step.elements(),
                        resources.descriptor(op),
                        op.offset());
        if (step.fetches()) {
            operation.fetchInto(buffer.region, buffer.offset(1));
        }
        return step.atomicOperation().compares() ? operation.compareWith(buffer.region, buffer.offset(2)) : operation;
    }
}
