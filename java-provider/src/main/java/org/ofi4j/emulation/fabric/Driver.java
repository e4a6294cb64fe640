package org.ofi4j.emulation.fabric;

import java.util.ArrayList;
import java.util.List;
import org.ofi4j.emulation.device.Device;

/** The endpoints that one queue or counter moves forward when it is read. */
final class Driver {
    final List<FabricEndpoint> endpoints = new ArrayList<>();
    private final Device device;

    Driver(Device device) {
        this.device = device;
    }

    /** Does the device's work, and then the endpoints'. */
    void poll() {
        device.poll();
        progress();
    }

    /** Does the endpoints' work. This is enough for a thread that is about to sleep, or has just slept. */
    void progress() {
        for (int i = 0; i < endpoints.size(); i++) {
            endpoints.get(i).progress();
        }
    }

    /** Sleeps until something happens on the device, an endpoint's timer runs out, or the time is over. */
    void sleep(long nanos) throws InterruptedException {
        long now = now();
        long deadline = now + nanos;
        for (int i = 0; i < endpoints.size(); i++) {
            deadline = Math.min(deadline, endpoints.get(i).progressDue());
        }
        if (deadline > now) {
            device.link().await(deadline);
        }
    }

    long now() {
        return device.link().nanoTime();
    }

    void wake() {
        device.link().wake();
    }
}
