package org.ofi4j.bench.workload;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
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

/**
 * One side of one trial of {@link Rate}'s or {@link Rma}'s work, done by a {@link Messenger}. The messenger lasts only
 * for the trial, since even its sleeping thread could slow the polling that it is compared with.
 */
final class MessengerStream implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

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

    /** Runs one window, which makes the connection and fills the pool, and then times so many. */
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

    private void receive(int windows) {
        for (int done = 0; done <= windows; done++) {
            for (int i = 0; done < windows && i < window; i++) {
                inFlight.add(messenger.receive(buffer, TIMEOUT));
            }
            if (done > 0) {
                awaitAllBut(done < windows ? window : 0);
                messenger.send(peer, EMPTY, TIMEOUT).join();
            }
        }
    }

    private void writeOrRead(int windows) {
        for (long left = (long) windows * window; left > 0; left--) {
            if (inFlight.size() == window) {
                awaitAllBut(window / 2);
            }
            inFlight.add(
                    kind == OperationKind.WRITE
                            ? messenger.write(peer, buffer, remote, 0, TIMEOUT)
                            : messenger.read(peer, buffer, remote, 0, TIMEOUT));
        }
    }

    /** It waits for the last of them first, since each wake-up takes a core from one of the two messengers. */
    private void awaitAllBut(int newest) {
        CompletableFuture<?>[] oldest = new CompletableFuture<?>[inFlight.size() - newest];
        Arrays.setAll(oldest, i -> inFlight.remove());
        for (int i = oldest.length - 1; i >= 0; i--) {
            oldest[i].join();
        }
    }

    @Override
    public void close() {
        messenger.close();
        shared.close();
    }
}
