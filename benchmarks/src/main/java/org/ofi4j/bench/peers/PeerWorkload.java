package org.ofi4j.bench.peers;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.HdrHistogram.Histogram;
import org.ofi4j.bench.report.Trial;
import org.ofi4j.bench.runner.ControlChannel;
import org.ofi4j.bench.runner.StallDetector;
import org.ofi4j.bench.runner.Workload;

/** The work of {@code pingpong} and {@code rate}, on a peer's {@link PeerTransport}. */
final class PeerWorkload implements Workload {
    private final PeerTransport transport;
    private final boolean leads;
    private final boolean pingPong;
    private final boolean more;
    private final int window;
    private final StallDetector stalls;
    private final Histogram roundTripNanos = Trial.newHistogram();
    private long received;
    private long elapsedNanos;

    PeerWorkload(PeerTransport transport, WorkloadSpec spec, ControlChannel control) {
        this.transport = transport;
        leads = control.leads;
        stalls = new StallDetector(control::checkAlive);
        pingPong = spec.kind() == WorkloadSpec.Kind.PINGPONG;
        more = spec.kind() == WorkloadSpec.Kind.RATE_MORE;
        window = spec.window();
    }

    @Override
    public void prepare(long sizeBytes, int steps) {
        transport.prepare(pingPong || leads ? (int) sizeBytes : 0, pingPong || !leads ? (int) sizeBytes : 0);
        stalls.allowFor(sizeBytes * window);
        received = 0;
        roundTripNanos.reset();
        for (int i = 0; i < (leads ? 1 : window); i++) {
            transport.postReceive();
        }
    }

    @Override
    public void run(int steps) throws IOException {
        if (leads) {
            lead(steps);
        } else {
            follow(steps);
        }
        while (transport.isSending()) {
            progress();
        }
        transport.endTrial();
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
                transport.postReceive();
            }
            while (received < step) {
                progress();
            }
            if (pingPong) {
                long end = System.nanoTime();
                roundTripNanos.recordValue(end - start);
                start = end;
            }
        }
        elapsedNanos = System.nanoTime() - first;
    }

    private void follow(int steps) throws IOException {
        long posted = window;
        long total = (long) steps * window;
        for (long step = 1; step <= steps; step++) {
            while (received < step * window) {
                // This is off the path of a ping-pong's answer.
                for (; posted < total && posted - received < window + 1; posted++) {
                    transport.postReceive();
                }
                progress();
            }
            for (; !pingPong && posted < total && posted - received < window; posted++) {
                transport.postReceive();
            }
            send(false);
        }
    }

    private void send(boolean withMore) throws IOException {
        while (!transport.trySend(withMore)) {
            progress();
        }
    }

    private void progress() throws IOException {
        int messages = transport.poll();
        received += messages;
        stalls.afterPoll(messages);
    }

    @Override
    public void poll() {
        try {
            transport.poll();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long operationsPerStep() {
        return pingPong ? 2 : window;
    }

    @Override
    public Trial result(int steps) {
        return pingPong ? Trial.ofRoundTrips(roundTripNanos) : Trial.ofStream(elapsedNanos, (long) steps * window);
    }
}
