package org.ofi4j.conformance.diff;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.conformance.runner.Accident;
import org.ofi4j.conformance.runner.Note;
import org.ofi4j.conformance.runner.WorkerProcess;
import org.ofi4j.conformance.runner.WrongCall;

/** A target in a worker JVM. A crash or a hang is the result of one run, and a new worker takes the next. */
final class WorkerSide implements Side {
    private static final int DETAIL_LINES = 8;
    private static final Duration OPENING = Duration.ofSeconds(60);

    private final String target;
    private final Duration timeout;
    private final boolean longLived;
    private @Nullable WorkerProcess worker;
    private @Nullable Note opened;

    /** Starts its worker, without waiting for it. */
    WorkerSide(String target, Duration timeout, boolean longLived) {
        this.target = target;
        this.timeout = timeout;
        this.longLived = longLived;
        start();
    }

    private void start() {
        worker = new WorkerProcess(DiffWorker.class, longLived);
        worker.send(Note.Kind.PROBE, target);
    }

    /** Waits until the worker has opened the target. */
    void awaitOpen() throws InterruptedException {
        WorkerProcess process = requireNonNull(worker);
        Note answer = process.next(OPENING);
        if (answer == null || answer.kind() == Note.Kind.GONE) {
            Accident accident = answer == null ? process.hang(OPENING) : process.crash();
            throw new WrongCall(target + " is unavailable: opening it " + accident.reason());
        } else if (answer.kind() == Note.Kind.UNAVAILABLE) {
            String cause = answer.field(0);
            throw new WrongCall(cause.contains(target) ? cause : target + " is unavailable: " + cause);
        }
        opened = answer;
    }

    @Override
    public String target() {
        return target;
    }

    @Override
    public String version() {
        return requireNonNull(opened).field(0);
    }

    @Override
    public Terms terms() {
        return Terms.decode(requireNonNull(opened).field(1));
    }

    @Override
    public void begin(Plan plan, Duration patience, boolean fresh) throws InterruptedException {
        if (worker == null) {
            start();
            awaitOpen();
        }
        Stream<String> settings = Stream.of(plan.terms.encode(), patience.toString(), Boolean.toString(fresh));
        requireNonNull(worker)
                .send(
                        Note.Kind.PLAY,
                        Stream.concat(settings, plan.scenario.text().lines()).toArray(String[]::new));
    }

    @Override
    public Trace result() throws InterruptedException {
        WorkerProcess process = requireNonNull(worker);
        Note answer = process.next(timeout);
        if (answer != null && answer.kind() == Note.Kind.PLAYED) {
            return Trace.decode(answer.fields());
        }
        Accident accident = answer == null ? process.hang(timeout) : process.crash();
        process.close();
        worker = null;
        return Trace.lost(
                accident.reason(), accident.detail().lines().limit(DETAIL_LINES).collect(Collectors.joining("\n")));
    }

    @Override
    public void close() {
        if (worker != null) {
            try (WorkerProcess process = worker) {
                process.quit(); // Its shutdown hooks remove what a provider has left in shared memory.
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            worker = null;
        }
    }
}
