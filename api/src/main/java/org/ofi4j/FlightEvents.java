package org.ofi4j;

import java.util.Objects;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Enabled;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

/** The events for the Flight Recorder. Each is off unless a recording names it. Only {@link Recorder} calls this. */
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

        final void commitFor(Domain source) {
            target = source.toString();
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

    static void stall(Domain domain, String text) {
        if (STALLS.isEnabled()) {
            Stall event = new Stall();
            event.description = text;
            event.commitFor(domain);
        }
    }

    static void failure(Domain domain, Completion completion) {
        if (FAILURES.isEnabled()) {
            Failure event = new Failure();
            event.kind = completion.kind().name();
            event.context = completion.context();
            event.peer = Objects.toString(completion.peer(), "");
            event.error = completion.error().name();
            event.providerError = completion.providerError();
            event.commitFor(domain);
        }
    }

    /** The caller holds the domain's lock. */
    static void statistics(Domain domain) {
        if (SAMPLES.isEnabled()) {
            for (Statistic statistic : Statistic.values()) {
                Sample event = new Sample();
                event.name = statistic.name();
                event.value = domain.read(statistic);
                event.commitFor(domain);
            }
        }
    }

    static @Nullable Object beginRegistration() {
        if (!REGISTRATIONS.isEnabled()) {
            return null;
        }
        Registration event = new Registration();
        event.begin();
        return event;
    }

    static void endRegistration(Object begun, Domain domain, long size, boolean exported) {
        Registration event = (Registration) begun;
        event.size = size;
        event.exported = exported;
        event.commitFor(domain);
    }
}
