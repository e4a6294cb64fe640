package org.ofi4j.bench.runner;

import java.io.IOException;
import org.ofi4j.FabricException;
import org.ofi4j.bench.report.Trial;

/** Leads or follows a {@link Workload}, trial by trial. */
public record WorkloadRunner(ControlChannel control, Workload workload) implements TrialRunner {
    @Override
    public Trial run(long sizeBytes, int steps) throws IOException, InterruptedException {
        control.exchange(sizeBytes, steps);
        long allocatedBytes = runOwnSide(sizeBytes, steps);
        return workload.result(steps).withAllocation(allocatedBytes, steps * workload.operationsPerStep());
    }

    /** Tells the follower that there are no more trials. */
    public void end() throws InterruptedException {
        control.exchange();
    }

    /** Runs the trials that the leader asks for, at sizes up to the one that both have checked. */
    public void follow(long maxSizeBytes) throws IOException, InterruptedException {
        for (long[] asked = control.exchangeUntimed(); asked.length > 0; asked = control.exchangeUntimed()) {
            if (asked.length != 2 || asked[0] < 0 || asked[0] > maxSizeBytes || asked[1] < 1 || asked[1] > MAX_STEPS) {
                throw new IllegalStateException("the other party asked for a trial that its options do not allow");
            }
            runOwnSide(asked[0], (int) asked[1]);
        }
    }

    /** Returns the heap bytes that both sides allocated. */
    private long runOwnSide(long sizeBytes, int steps) throws IOException, InterruptedException {
        workload.prepare(sizeBytes, steps);
        AllocationMeter meter = new AllocationMeter();
        control.exchange();
        meter.restart();
        try {
            workload.run(steps);
        } catch (FabricException e) {
            // If the other side has failed, that is the cause.
            control.checkAlive();
            throw e;
        }
        long ownBytes = meter.bytes();
        return ownBytes + control.exchangePolling(workload::poll, ownBytes)[0];
    }
}
