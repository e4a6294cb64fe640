package org.ofi4j.internal.diagnostics;

import java.util.Objects;
import java.util.function.Supplier;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Enabled;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.ofi4j.Statistic;
import org.ofi4j.internal.core.CompletionRecord;
import org.ofi4j.spi.ProviderRegion;

/**
 * The events for the Flight Diagnostics. Each is off unless a recording names it. Only {@link Diagnostics} calls this.
 */
@SuppressWarnings("UnusedVariable") // The recorder reads the events' fields.
final class FlightEvents {
    /* These only tell whether their kind is on, so that one that is off allocates nothing. */
    private static final Event STALLS = new Stall();
    private static final Event FAILURES = new Failure();
    private static final Event REGISTRATIONS = new Registration();
    private static final Event SAMPLES = new Sample();

    private FlightEvents() {}

    @Category("ofi4j")
    @Enabled(false)
    private abstract static class DomainEvent extends Event {
        @Label("Target")
        String target = "";

        @Label("Domain")
        @Description("The id in the name of the domain's MBean")
        long domain;

        final void commitFor(Diagnostics source) {
            target = source.domain.target;
            domain = source.id;
            commit();
        }
    }

    @Name("org.ofi4j.Stall")
    @Label("Stall")
    @StackTrace(false)
    private static final class Stall extends DomainEvent {
        @Label("Description")
        String description = "";
    }

    @Name("org.ofi4j.Failure")
    @Label("Failed Operation")
    @StackTrace(false)
    private static final class Failure extends DomainEvent {
        @Label("Kind")
        String kind = "";

        @Label("Context")
        long context;

        @Label("Peer")
        String peer = "";

        @Label("Error")
        String error = "";

        @Label("Provider Error")
        int providerError;
    }

    @Name("org.ofi4j.Registration")
    @Label("Memory Registration")
    private static final class Registration extends DomainEvent {
        @Label("Size")
        @DataAmount
        long size;

        @Label("For Peers")
        boolean exported;
    }

    @Name("org.ofi4j.Statistic")
    @Label("Statistic")
    @StackTrace(false)
    private static final class Sample extends DomainEvent {
        @Label("Name")
        String name = "";

        @Label("Value")
        long value;
    }

    static void stall(Diagnostics source, String text) {
        if (STALLS.isEnabled()) {
            Stall event = new Stall();
            event.description = text;
            event.commitFor(source);
        }
    }

    static void failure(Diagnostics source, CompletionRecord completion) {
        if (FAILURES.isEnabled()) {
            Failure event = new Failure();
            event.kind = completion.kind.name();
            event.context = completion.context;
            event.peer = Objects.toString(completion.peer, "");
            event.error = completion.error.name();
            event.providerError = completion.providerError;
            event.commitFor(source);
        }
    }

    /** The caller holds the domain's lock. */
    static void statistics(Diagnostics source) {
        if (SAMPLES.isEnabled()) {
            for (Statistic statistic : Statistic.values()) {
                Sample event = new Sample();
                event.name = statistic.name();
                event.value = source.domain.statistic(statistic);
                event.commitFor(source);
            }
        }
    }

    static ProviderRegion register(
            Diagnostics source, long sizeBytes, boolean forPeers, Supplier<ProviderRegion> registration) {
        if (!REGISTRATIONS.isEnabled()) {
            return registration.get();
        }
        Registration event = new Registration();
        event.begin();
        ProviderRegion region = registration.get();
        event.size = sizeBytes;
        event.exported = forPeers;
        event.commitFor(source);
        return region;
    }
}
