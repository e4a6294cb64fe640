package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.runner.UsageException;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildCommand.Tuning;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ChildProcess;

/** A target in a worker JVM. A crash or a hang is the result of one run, and a new worker takes the next. */
final class WorkerTarget implements DiffTarget {
    private static final int DETAIL_LINES = 8;
    private static final Duration OPEN_TIMEOUT = Duration.ofSeconds(60);

    private final String target;
    private final Duration timeout;
    private final ChildCommand command;
    private @Nullable ChildProcess worker;
    private @Nullable ChildMessage opened;

    /** Starts its worker, without waiting for it. */
    WorkerTarget(String target, Duration timeout, Tuning tuning) {
        this.target = target;
        this.timeout = timeout;
        command = ChildCommand.java(DiffWorker.class, target).tuning(tuning);
        worker = command.start();
    }

    /** Waits until the worker has opened the target. */
    void awaitOpen() {
        try {
            opened = requireNonNull(worker).receive(OPEN_TIMEOUT);
        } catch (ChildException e) {
            throw new UsageException(target + " is unavailable: opening it " + e.reason(), e);
        }
        if (!opened.kind().equals(DiffWorker.OPENED)) {
            String cause = opened.field(0);
            throw new UsageException(cause.contains(target) ? cause : target + " is unavailable: " + cause);
        }
    }

    @Override
    public Info info() {
        return requireNonNull(opened).field(0, Info.class);
    }

    @Override
    public void begin(Plan plan, Duration timeout, boolean fresh) {
        if (worker == null) {
            worker = command.start();
            awaitOpen();
        }
        worker.send("run", plan.scenario, plan.supported, timeout, fresh);
    }

    @Override
    public Trace result() {
        ChildProcess process = requireNonNull(worker);
        try {
            return process.receive(timeout).field(0, Trace.class);
        } catch (ChildException e) {
            process.close();
            worker = null;
            return Trace.lost(e.reason(), e.detail().lines().limit(DETAIL_LINES).collect(Collectors.joining("\n")));
        }
    }

    @Override
    public void close() {
        try (ChildProcess process = worker) {
            if (process != null) {
                process.quit(); // Its shutdown hooks remove what a provider has left in shared memory.
            }
        } catch (ChildException e) {
            // The scenarios have their results, and it has been killed.
        }
    }
}
