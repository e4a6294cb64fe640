package org.ofi4j.bench.workload;

import java.util.Arrays;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.RemoteRegion;
import org.ofi4j.WaitObject;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.report.Trial.EndpointShare;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.workload.RmaPlan.Verb;

/**
 * One side of a stream of writes or reads over several endpoints, which share a queue. Each pass serves every
 * {@link RmaEndpoint} once, and then polls.
 */
final class Rma extends QueueWorkload {
    private static final int POLL_LIMIT = 64;
    private static final int MIN_QUEUE_ENTRIES = 1024;

    private final ControlChannel control;
    private final RmaPlan plan;
    private final SlotBuffer slots;
    private final RmaEndpoint[] endpoints;
    private long startNanos;
    private long endNanos;

    Rma(Domain domain, ControlChannel control, RmaPlan plan) throws InterruptedException {
        super(domain, control, queueOptions(plan), POLL_LIMIT * plan.endpoints());
        this.control = control;
        this.plan = plan;
        int receives = (int) Math.min(plan.receives(), domain.capabilities().limit(Limit.RECEIVE_DEPTH));
        slots = new SlotBuffer(
                domain,
                plan.endpoints() * plan.window(),
                plan.verify(),
                plan.verb() == Verb.READ ? Access.REMOTE_READ : Access.REMOTE_WRITE);
        EndpointOptions options = new EndpointOptions()
                .transmitDepth(plan.depth())
                .receiveDepth(receives)
                .unsolicitedWriteReceive(!plan.solicited());
        endpoints = new RmaEndpoint[plan.endpoints()];
        for (int i = 0; i < endpoints.length; i++) {
            Endpoint endpoint = domain.endpoint(queue, options);
            Peer peer = endpoint.peer(control.exchange(endpoint.address()));
            endpoints[i] = leads
                    ? new RmaInitiator(plan, i, endpoint, peer, slots, clock)
                    : new RmaTarget(plan, i, endpoint, peer, slots, receives);
        }
    }

    private static QueueOptions queueOptions(RmaPlan plan) {
        int entries = plan.endpoints() * (plan.depth() + RmaPlan.WINDOWS_AHEAD * (plan.window() + 1));
        return new QueueOptions().size(Math.max(MIN_QUEUE_ENTRIES, entries)).waitObject(WaitObject.NONE);
    }

    @Override
    public void prepare(long bytes, int windows) throws InterruptedException {
        slots.resize(bytes);
        stalls.allowFor(bytes * operationsPerStep());
        RemoteRegion remote = control.exchange(slots.region().export());
        for (RmaEndpoint endpoint : endpoints) {
            endpoint.prepare(bytes, windows, remote);
        }
    }

    @Override
    public void run(int windows) {
        startNanos = clock.nanoTime();
        for (boolean busy = true; busy; ) {
            busy = false;
            for (RmaEndpoint endpoint : endpoints) {
                busy |= endpoint.serve();
            }
            progress();
        }
        endNanos = clock.nanoTime();
    }

    @Override
    public long operationsPerStep() {
        return (long) plan.endpoints() * plan.window();
    }

    @Override
    public Trial result(int windows) {
        EndpointShare[] shares = new EndpointShare[endpoints.length];
        Arrays.setAll(shares, i -> ((RmaInitiator) endpoints[i]).share(startNanos));
        return Trial.ofStream(endNanos - startNanos, windows * operationsPerStep(), shares);
    }

    @Override
    public void onCompletion(Completion completion) {
        // A write with data does not tell which endpoint it reached, so its data does.
        int context = completion.kind() == OperationKind.REMOTE_WRITE ? completion.data() : (int) completion.context();
        int index = context >>> RmaEndpoint.SLOT_BITS;
        int slot = context & ((1 << RmaEndpoint.SLOT_BITS) - 1);
        if (index >= endpoints.length || slot >= plan.window()) {
            throw new IllegalStateException("a completion belongs to no endpoint's window: " + completion);
        }
        endpoints[index].onCompletion(completion, slot);
    }
}
