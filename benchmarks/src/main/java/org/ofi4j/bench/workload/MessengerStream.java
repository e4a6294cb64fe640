package org.ofi4j.bench.workload;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.ofi4j.Access;
import org.ofi4j.Domain;
import org.ofi4j.Messenger;
import org.ofi4j.MessengerOptions;
import org.ofi4j.OperationKind;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.Scheduler;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.AllocationMeter;
import org.ofi4j.bench.runner.ControlChannel;

/** One side of {@link Rate}'s or {@link Rma}'s work, done by a {@link Messenger} that lasts for all trials. */
final class MessengerStream implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final ByteBuffer EMPTY = ByteBuffer.allocateDirect(0);

    private final ControlChannel control;
    private final Scheduler clock;
    private final OperationKind kind;
    private final int window;
    private final ByteBuffer buffer;
    private final Messenger messenger;
    private final Peer peer;
    private final Region shared;
    private final RemoteRegion remote;
    private final Queue<CompletableFuture<?>> inFlight = new ArrayDeque<>();
    private final Queue<CompletableFuture<?>> answers = new ArrayDeque<>();

    MessengerStream(Domain domain, ControlChannel control, OperationKind kind, int window, ByteBuffer buffer)
            throws InterruptedException {
        this.control = control;
        this.kind = kind;
        this.window = window;
        this.buffer = buffer;
        clock = domain.scheduler();
        messenger = Messenger.open(domain, new MessengerOptions().capacity(2 * window));
        peer = messenger.peer(control.exchange(messenger.address()));
        shared = domain.allocate(kind == OperationKind.SEND ? 1 : Math.max(1, buffer.remaining()), Access.values());
        remote = control.exchange(shared.export());
    }

    /** Runs one window, which brings the two sides into step, and then times so many. */
    Trial run(int windows) throws InterruptedException {
        long nanos;
        AllocationMeter meter = new AllocationMeter();
        try {
            transfer(1);
            meter.restart();
            long start = clock.nanoTime();
            transfer(windows);
            nanos = clock.nanoTime() - start;
        } catch (CompletionException e) {
            throw new IllegalStateException(String.valueOf(e.getCause()), e);
        }
        long ownBytes = meter.bytes();
        long allocatedBytes = ownBytes + control.exchangeUntimed(ownBytes)[0];
        long operations = (long) windows * window;
        return Trial.ofStream(nanos, operations).withAllocation(allocatedBytes, operations);
    }

    private void transfer(int windows) {
        if (kind == OperationKind.SEND && control.leads) {
            send(windows);
        } else if (kind == OperationKind.SEND) {
            receive(windows);
        } else if (control.leads) {
            writeOrRead(windows);
        }
        awaitAllBut(0);
    }

    private void send(int windows) {
        for (int done = 0; done < windows; done++) {
            inFlight.add(messenger.receive(EMPTY, TIMEOUT));
            for (int i = 0; i < window; i++) {
                inFlight.add(messenger.send(peer, buffer, TIMEOUT));
            }
            awaitAllBut(0);
        }
    }

    /** Like {@link Rate}, it replaces each receive as it is used, and does not wait for an answer to leave. */
    private void receive(int windows) {
        for (int i = 0; i < window; i++) {
            inFlight.add(messenger.receive(buffer, TIMEOUT));
        }
        for (int done = 1; done <= windows; done++) {
            for (int i = 0; i < window; i++) {
                inFlight.remove().join();
                if (done < windows) {
                    inFlight.add(messenger.receive(buffer, TIMEOUT));
                }
            }
            answers.add(messenger.send(peer, EMPTY, TIMEOUT));
            while (!answers.isEmpty() && (done == windows || answers.element().isDone())) {
                answers.remove().join();
            }
        }
    }

    private void writeOrRead(int windows) {
        for (long left = (long) windows * window; left > 0; left--) {
            if (inFlight.size() == window) {
                awaitAllBut(window - 1);
            }
            inFlight.add(
                    kind == OperationKind.WRITE
                            ? messenger.write(peer, buffer, remote, 0, TIMEOUT)
                            : messenger.read(peer, buffer, remote, 0, TIMEOUT));
        }
    }

    private void awaitAllBut(int newest) {
        while (inFlight.size() > newest) {
            inFlight.remove().join();
        }
    }

    @Override
    public void close() {
        messenger.close();
        shared.close();
    }
}
