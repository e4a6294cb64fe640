package org.ofi4j.conformance.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.ofi4j.Feature;
import org.ofi4j.Operation;
import org.ofi4j.conformance.fixture.Block;
import org.ofi4j.conformance.fixture.Event;
import org.ofi4j.conformance.fixture.Fixture;

/** FORK: child processes. The child is {@code cat}, which lives until its input ends. */
final class ForkRules extends RuleGroup {
    private static Process startChild() throws IOException {
        return new ProcessBuilder("cat")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private void end(Process child) throws IOException {
        try {
            child.getOutputStream().close();
            // A process lives in real time, also beside a simulation.
            assertThat(child.onExit()).as("the child's exit").succeedsWithin(Fixture.TIMEOUT);
        } finally {
            child.destroyForcibly();
        }
    }

    @Test
    void fork1_transfersGoOnAcrossAChildsStart() throws IOException {
        connect();
        int size = atMost(LONG);
        Block messages = a.filled(16L * size);
        Block sinks = b.blank(16L * size);
        for (int round = 0; round < 3; round++) {
            messages.fill();
            repeat(16, i -> b.post(sinks.part(i, size).receive().context(i)));
            repeat(16, i -> a.post(messages.part(i, size).sendTo(toB).data(i)));
            end(startChild());
            a.expectNext(16);
            for (Event arrival : b.expectNext(16)) {
                sinks.part(arrival.context(), size).assertHolds(messages.part(arrival.data(), size));
            }
        }
    }

    @Test
    void fork2_aLivingChildTakesNoPagesFromARegion() throws IOException {
        connectWith(Feature.RMA);
        Block region = a.filled(64 * KIB);
        Block copy = b.blank(64 * KIB);
        Operation read = copy.readFrom(toA, region);
        Process child = startChild();
        try {
            region.fill(); // After a fork, this would move the parent to new pages that the device does not know.
            b.run(read).assertOk();
            copy.assertHolds(region);
            b.run(copy.fill().writeTo(toA, region).deliveryComplete()).assertOk();
            region.assertHolds(copy);
        } finally {
            end(child);
        }
    }
}
