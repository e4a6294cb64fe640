package org.ofi4j.junit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.ofi4j.CompletionListener;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;
import org.ofi4j.EndpointOptions;
import org.ofi4j.Scheduler;
import org.ofi4j.spi.Target;

/** The target of one run of a {@link FabricTest}, and the owner of what the test gets. Threads: the test's. */
public final class Fabric {
    private static final Duration PAUSE = Duration.ofNanos(20_000);
    private static final int EAGER_POLLS = 32;

    private final String target;
    private final DomainOptions options;
    private final List<Domain> domains = new ArrayList<>();
    private final List<Node> nodes = new ArrayList<>();
    /** The first domain is opened before the test, to see whether the target is available. */
    private boolean firstIsUnused;

    Fabric(String target, boolean unsafeAtomics) {
        this.target = target;
        options = new DomainOptions().unsafeAtomics(unsafeAtomics).recordOrigins(true);
    }

    /** The target, with its profile and seed. */
    public String target() {
        return target;
    }

    /** The target's seed, or 0. A test that takes its own randomness from it replays with it. */
    public long seed() {
        return Target.parse(target).number("seed", 0);
    }

    /** The clock and threads to use. On a {@code sim:} target, it is the {@code Simulation}. */
    public Scheduler scheduler() {
        return domains.get(0).scheduler();
    }

    /** Opens a bare domain. */
    public Domain domain() {
        if (!firstIsUnused) {
            domains.add(Domain.open(target, options));
        }
        firstIsUnused = false;
        return domains.get(domains.size() - 1);
    }

    /** Opens a node, and introduces it and the open nodes to each other. */
    public Node node() {
        return node(new EndpointOptions());
    }

    /** Like {@link #node()}, with options for its endpoint. */
    public Node node(EndpointOptions endpointOptions) {
        Node node = new Node(domain(), endpointOptions);
        for (Node other : nodes) {
            if (other.isOpen()) {
                node.addPeer(other);
                other.addPeer(node);
            }
        }
        nodes.add(node);
        return node;
    }

    /**
     * Polls the queues of all nodes into one listener until a condition holds. On {@code efa}, a transfer needs both
     * sides to poll.
     *
     * @throws AssertionError if it does not hold within the time
     */
    public void pollUntil(CompletionListener listener, Duration timeout, BooleanSupplier condition)
            throws InterruptedException {
        long start = scheduler().nanoTime();
        for (int idle = 0; !condition.getAsBoolean(); idle++) {
            if (Duration.ofNanos(scheduler().nanoTime() - start).compareTo(timeout) > 0) {
                throw new AssertionError("the condition did not hold after polling for " + timeout);
            }
            if (idle > EAGER_POLLS) {
                scheduler().sleep(PAUSE);
            }
            for (int i = 0; i < nodes.size(); i++) {
                Node node = nodes.get(i);
                if (node.isOpen() && node.queue().poll(listener, Integer.MAX_VALUE) > 0) {
                    idle = 0;
                }
            }
        }
    }

    void start() {
        domain();
        firstIsUnused = true;
    }

    /** Ends a simulation's parties, closes everything, and returns what the test had left open. */
    List<String> finish() throws Exception {
        try {
            if (!domains.isEmpty() && scheduler() instanceof AutoCloseable simulation) {
                simulation.close();
            }
            nodes.forEach(node -> node.endpoint().close());
            return domains.stream()
                    .flatMap(domain -> domain.unclosed().stream())
                    .toList();
        } finally {
            domains.forEach(Domain::close);
        }
    }
}
