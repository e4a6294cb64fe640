package org.ofi4j;

import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * The way to the {@link FlightEvents}. Until the JVM's Flight Recorder has been started, a call here reads one flag and
 * no event class is loaded. It also works in a runtime without the module {@code jdk.jfr}.
 */
final class Recorder {
    private static final boolean PRESENT =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private Recorder() {}

    private static boolean isStarted() {
        return PRESENT && FlightRecorder.isInitialized();
    }

    static void stall(Domain domain, String text) {
        if (isStarted()) {
            FlightEvents.stall(domain, text);
        }
    }

    static void failure(Domain domain, Completion completion) {
        if (isStarted()) {
            FlightEvents.failure(domain, completion);
        }
    }

    static void statistics(Domain domain) {
        if (isStarted()) {
            FlightEvents.statistics(domain);
        }
    }

    /** Starts to time a registration, and returns what {@link #endRegistration} needs. */
    static @Nullable Object beginRegistration() {
        return isStarted() ? FlightEvents.beginRegistration() : null;
    }

    static void endRegistration(@Nullable Object begun, Domain domain, long size, boolean exported) {
        if (begun != null) {
            FlightEvents.endRegistration(begun, domain, size, exported);
        }
    }
}
