package org.ofi4j.emulation.fabric;

import java.util.ArrayDeque;
import org.ofi4j.emulation.device.Device;

/**
 * Moves a queue's or counter's endpoints forward when it is read. It visits only those that have asked, so an idle
 * endpoint costs a poll nothing.
 */
final class ProgressEngine {
    private final Device device;
    private final ArrayDeque<Seat> asking = new ArrayDeque<>();

    private boolean polling;

    /** An endpoint's place with this driver. */
    final class Seat {
        private final EmulatedEndpoint endpoint;
        private boolean asks;

        private Seat(EmulatedEndpoint endpoint) {
            this.endpoint = endpoint;
        }

        /** Asks for progress, until the endpoint is idle. */
        void ask() {
            if (!asks) {
                asks = true;
                asking.addLast(this);
            }
        }

        void leave() {
            asking.remove(this);
            asks = true; // So it never joins the line again.
        }
    }

    ProgressEngine(Device device) {
        this.device = device;
    }

    Seat seat(EmulatedEndpoint endpoint) {
        return new Seat(endpoint);
    }

    /** Does the device's work, and then the endpoints'. */
    void poll() {
        polling = true;
        try {
            device.poll();
        } finally {
            polling = false;
        }
        progress();
    }

    /** Whether the device is working for it, so that its endpoints' progress follows in this call. */
    boolean isPolling() {
        return polling;
    }

    /** Does the endpoints' work. This is enough for a thread that is about to sleep, or has just slept. */
    void progress() {
        for (int left = asking.size(); left > 0; left--) {
            Seat seat = asking.getFirst();
            seat.endpoint.progress();
            asking.removeFirst();
            seat.asks = false;
            if (!seat.endpoint.isIdle()) {
                seat.ask();
            }
        }
    }

    /** Sleeps until something happens on the device, an endpoint's timer runs out, or the time is over. */
    void sleep(long nanos) throws InterruptedException {
        long now = now();
        long deadline = now + nanos;
        for (int left = asking.size(); left > 0; left--) {
            Seat seat = asking.removeFirst();
            asking.addLast(seat);
            deadline = Math.min(deadline, seat.endpoint.progressDue());
        }
        if (deadline > now) {
            device.link().await(deadline);
        }
    }

    void endBurst() {
        device.endBurst();
    }

    long now() {
        return device.link().nanoTime();
    }

    void wake() {
        device.link().wake();
    }
}
