package org.ofi4j.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.HdrHistogram.Histogram;

/** The work of {@link PingPong} and {@link Rate}, on a rival's {@link Conduit}. */
final class ConduitGame implements Game {
    private final Conduit conduit;
    private final boolean leads;
    private final boolean pingPong;
    private final boolean more;
    private final int window;
    private final Patience patience;
    private final Histogram times = PingPong.newHistogram();
    private long received;
    private long nanos;

    ConduitGame(Conduit conduit, Workload workload, boolean leads, Patience patience) {
        this.conduit = conduit;
        this.leads = leads;
        this.patience = patience;
        pingPong = workload.kind() == Workload.Kind.PINGPONG;
        more = workload.kind() == Workload.Kind.RATE_MORE;
        window = workload.window();
    }

    @Override
    public void prepare(long size, int steps) {
        try {
            conduit.prepare(pingPong || leads ? (int) size : 0, pingPong || !leads ? (int) size : 0, window);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        patience.allowFor(size * window);
        received = 0;
        times.reset();
        for (int i = 0; i < (leads ? 1 : window); i++) {
            conduit.expect();
        }
    }

    @Override
    public void play(int steps) {
        try {
            if (leads) {
                lead(steps);
            } else {
                follow(steps);
            }
            while (conduit.isSending()) {
                progress();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        conduit.rest();
    }

    /** A ping-pong is a stream with a window of 1, whose answers are as long as its messages. */
    private void lead(int steps) throws IOException {
        long first = System.nanoTime();
        long start = first;
        for (int step = 1; step <= steps; step++) {
            for (int i = 1; i <= window; i++) {
                send(more && i < window);
            }
            if (step < steps) {
                conduit.expect();
            }
            while (received < step) {
                progress();
            }
            if (pingPong) {
                long end = System.nanoTime();
                times.recordValue(end - start);
                start = end;
            }
        }
        nanos = System.nanoTime() - first;
    }

    private void follow(int steps) throws IOException {
        long posted = window;
        long total = (long) steps * window;
        for (long step = 1; step <= steps; step++) {
            while (received < step * window) {
                // This is off the path of a ping-pong's answer.
                for (; posted < total && posted - received < window + 1; posted++) {
                    conduit.expect();
                }
                progress();
            }
            for (; !pingPong && posted < total && posted - received < window; posted++) {
                conduit.expect();
            }
            send(false);
        }
    }

    private void send(boolean withMore) throws IOException {
        while (!conduit.trySend(withMore)) {
            progress();
        }
    }

    private void progress() throws IOException {
        int messages = conduit.poll();
        received += messages;
        patience.after(messages);
    }

    @Override
    public void poll() {
        try {
            conduit.poll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long operationsInAStep() {
        return pingPong ? 2 : window;
    }

    @Override
    public Trial result(int steps) {
        return pingPong ? Trial.ofRoundTrips(times) : Trial.ofStream(nanos, (long) steps * window, List.of());
    }
}
