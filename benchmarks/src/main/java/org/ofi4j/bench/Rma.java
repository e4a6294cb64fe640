package org.ofi4j.bench;

import java.util.Arrays;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Limit;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.QueueOptions;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Scheduler;
import org.ofi4j.WaitObject;

/**
 * One side of a stream of writes or reads over several endpoints, which share a queue. Each pass serves every
 * {@link Lane} once, and then polls.
 */
final class Rma implements Game, CompletionListener {
    private static final int BATCH = 64;
    private static final int SMALLEST_QUEUE = 1024;

    private final Party party;
    private final RmaPlan plan;
    private final Scheduler clock;
    private final Patience patience;
    private final CompletionQueue queue;
    private final Slots slots;
    private final Lane[] lanes;
    private final int batch;
    private long start;
    private long end;

    Rma(Party party, RmaPlan plan) throws InterruptedException {
        this.party = party;
        this.plan = plan;
        Domain domain = party.domain();
        clock = domain.scheduler();
        patience = new Patience(party::checkAlive);
        int receives = (int) Math.min(plan.receives(), domain.capabilities().limit(Limit.RECEIVE_DEPTH));
        queue = domain.completionQueue(new QueueOptions()
                .size(Math.max(SMALLEST_QUEUE, plan.queueEntries()))
                .waitObject(WaitObject.NONE));
        slots = new Slots(
                domain,
                plan.endpoints() * plan.window(),
                plan.verify(),
                plan.verb() == RmaPlan.Verb.READ ? Access.REMOTE_READ : Access.REMOTE_WRITE);
        EndpointOptions options = new EndpointOptions()
                .transmitDepth(plan.depth())
                .receiveDepth(receives)
                .unsolicitedWriteReceive(!plan.solicited());
        lanes = new Lane[plan.endpoints()];
        for (int i = 0; i < lanes.length; i++) {
            Endpoint endpoint = domain.endpoint(queue, options);
            Peer peer = endpoint.peer(party.exchange(endpoint.address()));
            Signals signals = new Signals(endpoint, peer, i, party.leads() ? RmaPlan.LAPS_AHEAD : receives);
            lanes[i] = party.leads()
                    ? new InitiatorLane(plan, i, signals, slots, clock)
                    : new TargetLane(plan, i, signals, slots);
        }
        batch = BATCH * lanes.length;
    }

    @Override
    public void prepare(long size, int laps) throws InterruptedException {
        slots.resize(size);
        patience.allowFor(size * operationsInAStep());
        RemoteRegion remote = party.exchange(slots.region().export());
        for (Lane lane : lanes) {
            lane.prepare(size, laps, remote);
        }
    }

    @Override
    public void play(int laps) {
        start = clock.nanoTime();
        for (boolean busy = true; busy; ) {
            busy = false;
            for (Lane lane : lanes) {
                busy |= lane.serve();
            }
            patience.after(queue.poll(this, batch));
        }
        end = clock.nanoTime();
    }

    @Override
    public void poll() {
        queue.poll(this, batch);
    }

    @Override
    public long operationsInAStep() {
        return (long) plan.endpoints() * plan.window();
    }

    @Override
    public Trial result(int laps) {
        return Trial.ofStream(
                end - start,
                laps * operationsInAStep(),
                Arrays.stream(lanes)
                        .map(lane -> ((InitiatorLane) lane).share(start))
                        .toList());
    }

    @Override
    public void onCompletion(Completion completion) {
        // A write with data does not tell which endpoint it reached, so its data does.
        int place = completion.kind() == OperationKind.REMOTE_WRITE ? completion.data() : (int) completion.context();
        int lane = Lane.laneOf(place);
        if (lane >= lanes.length || Lane.slotOf(place) >= plan.window()) {
            throw new IllegalStateException("a completion belongs to no endpoint's window: " + completion);
        }
        lanes[lane].onCompletion(completion, Lane.slotOf(place));
    }

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
