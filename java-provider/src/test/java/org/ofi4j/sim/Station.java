package org.ofi4j.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.Access;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.Endpoint;
import org.ofi4j.EndpointOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Region;

/** A domain with one endpoint on a simulated host, and the outcomes that it has seen. */
final class Station implements CompletionListener {
    static final Duration FOR_EVER = Duration.ofSeconds(-1);

    final Domain domain;
    final CompletionQueue queue;
    final Endpoint endpoint;
    final Region memory;
    final List<ErrorCode> outcomes = new ArrayList<>();
    final List<FabricException> failures = new ArrayList<>();

    Station(Domain domain, EndpointOptions options) {
        this.domain = domain;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue, options);
        memory = domain.allocate(4 << 20, Access.values());
    }

    Station(Simulation simulation, String host, String target) {
        this(simulation.open(host, target), new EndpointOptions());
    }

    /** One whose transmits time out after this time, or never. */
    Station(Simulation simulation, String host, String target, Duration timeout) {
        this(simulation.open(host, target, new DomainOptions().transmitTimeout(timeout)), new EndpointOptions());
    }

    void send(Station to, int length) throws InterruptedException {
        while (!endpoint.trySend(endpoint.peer(to.endpoint.address()), memory, 0, length, 0)) {
            queue.await(this, 1, Duration.ofMillis(1));
        }
    }

    void receive() {
        assertThat(endpoint.tryReceive(memory, 2 << 20, 2 << 20, 0)).isTrue();
    }

    /** Waits until it has seen so many entries in all, and returns the last. */
    ErrorCode await(int count) throws InterruptedException {
        while (outcomes.size() < count) {
            queue.await(this, 1, FOR_EVER);
        }
        return outcomes.get(count - 1);
    }

    @Override
    public void onCompletion(Completion completion) {
        outcomes.add(completion.error());
    }

    @Override
    public void onError(Completion completion) {
        failures.add(completion.toException());
        outcomes.add(completion.error());
    }
}
