package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ofi4j.DomainOptions;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.Operation;
import org.ofi4j.Peer;
import org.ofi4j.Statistic;

/** The warning of a stall, in simulated time, where its bounds are exact. */
class StallTest {
    private static final String DIRECT = "sim:efa-direct";
    private static final Duration THRESHOLD = Duration.ofSeconds(1);
    private static final Duration LATEST = Duration.ofMillis(1200);
    private static final Duration LONG_AFTER = Duration.ofSeconds(10);

    private final Warnings warnings = new Warnings();
    private final Simulation simulation = new Simulation(1);

    @AfterEach
    void close() {
        warnings.close();
        simulation.close();
    }

    @Test
    void itIsLoggedOnceAfterTheThresholdAndEndsNothing() throws InterruptedException {
        Station a = station(simulation, "a", DIRECT, THRESHOLD);
        Station b = station(simulation, "b", DIRECT, THRESHOLD);
        a.send(b, 64);
        a.queue.await(a, 1, THRESHOLD);
        assertThat(warnings.stalls).isEmpty();

        a.queue.await(a, 1, LATEST.minus(THRESHOLD));
        assertThat(warnings.stalls)
                .singleElement()
                .asString()
                .contains(a.endpoint.address().toString(), b.endpoint.address().toString())
                .endsWith("age 1.1 s: waits for the peer to post a receive");

        a.queue.await(a, 1, LONG_AFTER);
        assertThat(warnings.stalls).hasSize(1);
        assertThat(a.domain.statistic(Statistic.STALLS)).isEqualTo(1);
        b.receive();
        assertThat(a.await(1)).isEqualTo(ErrorCode.SUCCESS);
    }

    @Test
    void morePostsJoinAStallButAnotherPeerOrALaterOneIsNew() throws InterruptedException {
        Station a = station(simulation, "a", DIRECT, THRESHOLD);
        Station b = station(simulation, "b", DIRECT, THRESHOLD);
        for (int i = 0; i < 3; i++) {
            a.send(b, 64);
            simulation.sleep(LATEST);
        }
        assertThat(warnings.stalls).hasSize(1);

        a.send(station(simulation, "c", DIRECT, THRESHOLD), 64);
        simulation.sleep(LATEST);
        assertThat(warnings.stalls).hasSize(2).last().asString().doesNotContain("240.0.0.2");

        for (int i = 1; i <= 3; i++) {
            b.receive();
            a.await(i);
        }
        a.send(b, 64);
        simulation.sleep(LATEST);
        assertThat(warnings.stalls).hasSize(3);
    }

    @Test
    void aLongListIsCut() throws InterruptedException {
        Station a = station(simulation, "a", DIRECT, THRESHOLD);
        Station b = station(simulation, "b", DIRECT, THRESHOLD);
        for (int i = 0; i < 25; i++) {
            a.send(b, 64);
        }
        simulation.sleep(LATEST);

        assertThat(warnings.stalls).singleElement().asString().hasLineCount(22).contains("and 5 more");
    }

    @Test
    void aReceiveStallsOnlyOnceItIsHeldBackOrMatched() throws InterruptedException {
        Station idle = station(simulation, "idle", "sim:efa", THRESHOLD);
        idle.receive();
        idle.queue.await(idle, 1, LONG_AFTER);
        assertThat(warnings.stalls).isEmpty();

        Station matched = station(simulation, "matched", "sim:efa", THRESHOLD);
        matched.receive();
        matched.queue.poll(matched, 0);
        station(simulation, "sender", "sim:efa", Station.FOR_EVER).send(matched, 256 << 10);
        matched.queue.await(matched, 1, LONG_AFTER);
        assertThat(warnings.stalls).singleElement().asString().contains("RECEIVE", "the peer to poll");

        Station batching = station(simulation, "batching", DIRECT, THRESHOLD);
        batching.endpoint.tryPost(
                new Operation().receive(batching.memory, 0, 64).more());
        simulation.sleep(LONG_AFTER);
        assertThat(warnings.stalls).hasSize(2).last().asString().contains("RECEIVE", "its open batch");
    }

    @Test
    void postsThatFindNoRoomStallToo() throws InterruptedException {
        Station a = station(simulation, "a", "sim:efa", THRESHOLD);
        Peer b = a.endpoint.peer(
                station(simulation, "b", "sim:efa", THRESHOLD).endpoint.address());
        simulation.inject(new Fault.FullQueue("a", 1));
        while (simulation.nanoTime() < LONG_AFTER.toNanos()) {
            assertThat(a.endpoint.trySend(b, a.memory, 0, 64, 0)).isFalse();
            a.queue.await(a, 1, Duration.ofMillis(10));
        }

        assertThat(warnings.stalls).singleElement().asString().contains("posts to " + b + " have found no room");
        assertThat(a.domain.describe()).contains("posts to " + b + " have found no room for ");
    }

    @Test
    void theDefaultIsTenSecondsAndANegativeThresholdIsOff() throws InterruptedException {
        Station b = new Station(simulation, "b", DIRECT);
        new Station(simulation, "a", DIRECT).send(b, 64);
        station(simulation, "quiet", DIRECT, Station.FOR_EVER).send(b, 64);
        simulation.sleep(Duration.ofSeconds(10));
        assertThat(warnings.stalls).isEmpty();

        simulation.sleep(Duration.ofSeconds(1));
        assertThat(warnings.stalls).hasSize(1);
        assertThatThrownBy(() -> new DomainOptions().stallThreshold(Duration.ZERO))
                .hasMessageContaining("the stall threshold must be positive");
    }

    @Test
    void aSeedGivesTheSameRunAndTheSameWarning() throws InterruptedException {
        assertThat(traceOfAStall()).isEqualTo(traceOfAStall());
        assertThat(warnings.stalls).hasSize(2).containsOnly(warnings.stalls.get(0));
    }

    private static List<String> traceOfAStall() throws InterruptedException {
        List<String> trace = new ArrayList<>();
        try (Simulation run = new Simulation(7)) {
            run.trace(trace::add);
            Station a = station(run, "a", "sim:efa", THRESHOLD);
            Station b = station(run, "b", "sim:efa", THRESHOLD);
            run.spawn("b", () -> {
                run.sleep(LATEST);
                b.receive();
                return b.await(1);
            });
            a.send(b, 256 << 10);
            assertThat(a.await(1)).isEqualTo(ErrorCode.SUCCESS);
        }
        return trace;
    }

    private static Station station(Simulation in, String host, String target, Duration threshold) {
        return new Station(in.open(host, target, new DomainOptions().stallThreshold(threshold)), new EndpointOptions());
    }
}
