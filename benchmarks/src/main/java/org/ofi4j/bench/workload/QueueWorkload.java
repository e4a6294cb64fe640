package org.ofi4j.bench.workload;

import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.QueueOptions;
import org.ofi4j.Scheduler;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.StallDetector;
import org.ofi4j.bench.runner.Workload;

/** A workload on ofi4j, whose endpoints share one queue that it polls. Any failed operation ends the run. */
abstract class QueueWorkload implements Workload, CompletionListener {
    /** The context of a send. That of a receive is its slot. */
    static final long SEND = -1;

    final boolean leads;
    final Scheduler clock;
    final StallDetector stalls;
    final CompletionQueue queue;
    long sizeBytes;

    private final int pollLimit;

    QueueWorkload(Domain domain, ControlChannel control, QueueOptions options, int pollLimit) {
        this.pollLimit = pollLimit;
        leads = control.leads;
        clock = domain.scheduler();
        stalls = new StallDetector(control::checkAlive);
        queue = domain.completionQueue(options);
    }

    /** Polls for something that is owed. */
    final void progress() {
        stalls.afterPoll(queue.poll(this, pollLimit));
    }

    @Override
    public final void poll() {
        queue.poll(this, pollLimit);
    }

    final void checkLength(Completion received) {
        if (received.length() != sizeBytes) {
            throw new IllegalStateException("a message of " + sizeBytes + " bytes arrived with " + received.length());
        }
    }

    @Override
    public final void onError(Completion completion) {
        throw completion.toException();
    }
}
