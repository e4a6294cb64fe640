package org.ofi4j.bench;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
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

/**
 * One side of one trial of {@link Rate}'s or {@link Rma}'s work, done by a {@link Messenger}. The messenger lasts only
 * for the trial, since even its sleeping thread could slow the polling that it is compared with.
 */
final class MessengerStream implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final Party party;
    private final OperationKind kind;
    private final int window;
    private final ByteBuffer buffer;
    private final Messenger messenger;
    private final Peer peer;
    private final Region shared;
    private final RemoteRegion remote;
    private final Queue<CompletableFuture<?>> flying = new ArrayDeque<>();

    MessengerStream(Party party, OperationKind kind, int window, ByteBuffer buffer) throws InterruptedException {
        this.party = party;
        this.kind = kind;
        this.window = window;
        this.buffer = buffer;
        Domain domain = party.domain();
        messenger = Messenger.open(domain, new MessengerOptions().capacity(2 * window));
        peer = messenger.peer(party.exchange(messenger.address()));
        shared = domain.allocate(kind == OperationKind.SEND ? 1 : Math.max(1, buffer.remaining()), Access.values());
        remote = party.exchange(shared.export());
    }

    /** Plays one lap, which makes the connection and fills the pool, and then times the laps. */
    Trial run(int laps) throws InterruptedException {
        long nanos;
        AllocationMeter meter = new AllocationMeter();
        try {
            play(1);
            meter.restart();
            long start = party.domain().scheduler().nanoTime();
            play(laps);
            nanos = party.domain().scheduler().nanoTime() - start;
        } catch (CompletionException e) {
            throw new IllegalStateException(String.valueOf(e.getCause()), e);
        }
        long own = meter.bytes();
        long allocated = own + party.hear(own)[0];
        long operations = (long) laps * window;
        return Trial.ofStream(nanos, operations, List.of()).allocating((double) allocated / (double) operations);
    }

    private void play(int laps) {
        if (kind == OperationKind.SEND && party.leads()) {
            send(laps);
        } else if (kind == OperationKind.SEND) {
            receive(laps);
        } else if (party.leads()) {
            access(laps);
        }
        landAllBut(0);
    }

    private void send(int laps) {
        for (int lap = 0; lap < laps; lap++) {
            flying.add(messenger.receive(EMPTY, TIMEOUT));
            for (int i = 0; i < window; i++) {
                flying.add(messenger.send(peer, buffer, TIMEOUT));
            }
            landAllBut(0);
        }
    }

    private void receive(int laps) {
        for (int lap = 0; lap <= laps; lap++) {
            for (int i = 0; lap < laps && i < window; i++) {
                flying.add(messenger.receive(buffer, TIMEOUT));
            }
            if (lap > 0) {
                landAllBut(lap < laps ? window : 0);
                messenger.send(peer, EMPTY, TIMEOUT).join();
            }
        }
    }

    private void access(int laps) {
        for (long left = (long) laps * window; left > 0; left--) {
            if (flying.size() == window) {
                landAllBut(window / 2);
            }
            flying.add(
                    kind == OperationKind.WRITE
                            ? messenger.write(peer, buffer, remote, 0, TIMEOUT)
                            : messenger.read(peer, buffer, remote, 0, TIMEOUT));
        }
    }

    /** It waits for the last of them first, since each wake-up takes a core from one of the two messengers. */
    private void landAllBut(int newest) {
        CompletableFuture<?>[] oldest = new CompletableFuture<?>[flying.size() - newest];
        Arrays.setAll(oldest, i -> flying.remove());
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
