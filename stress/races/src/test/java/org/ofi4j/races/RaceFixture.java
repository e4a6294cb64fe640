package org.ofi4j.races;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.QueueOptions;
import org.ofi4j.Region;

/** What the races share. A domain is too dear to open for each sample. */
final class RaceFixture implements CompletionListener {
    static final Domain DOMAIN = Domain.open();
    static final CompletionListener IGNORE = new RaceFixture();
    /** A wait that lasts this long has missed its wake-up. */
    static final Duration TIMEOUT = Duration.ofSeconds(10);

    static final String WOKEN = "woken";
    static final String REFUSED = "refused";

    interface Wait {
        void run() throws InterruptedException;
    }

    /** A queue with its one endpoint. */
    static final class Receiver {
        final CompletionQueue queue = queue();
        final Endpoint endpoint = endpoint(queue);

        boolean post(Region region) {
            try {
                return endpoint.tryReceive(region, 0, 8, 1);
            } catch (IllegalStateException closed) {
                return false;
            }
        }

        /** Closes the endpoint and the queue, and returns what was true just before. */
        boolean close(BooleanSupplier before) {
            boolean was = before.getAsBoolean();
            endpoint.close();
            queue.close();
            return was;
        }
    }

    private RaceFixture() {}

    static CompletionQueue queue() {
        return DOMAIN.completionQueue(new QueueOptions().size(4));
    }

    static Endpoint endpoint(CompletionQueue queue) {
        return DOMAIN.endpoint(queue, new EndpointOptions().transmitDepth(1).receiveDepth(1));
    }

    /** Runs a wait for {@link #TIMEOUT}, and tells how it ended. */
    static String outcomeOf(Wait wait) {
        long start = System.nanoTime();
        try {
            wait.run();
            return System.nanoTime() - start < TIMEOUT.toNanos() ? WOKEN : "overslept";
        } catch (IllegalStateException closed) {
            return REFUSED;
        } catch (InterruptedException e) {
            return "interrupted";
        }
    }

    @Override
    public void onCompletion(Completion completion) {}

    @Override
    public void onError(Completion completion) {}
}
