package org.ofi4j.conformance.diff;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;

/** Runs plans on a target in this JVM. Runs share two domains and their memory, until one does not end cleanly. */
final class LocalTarget implements DiffTarget {
    /** Some transmits to a closed endpoint end only by a probe, and must do so within {@link Differ#SHORT_TIMEOUT}. */
    private static final Duration KEEP_ALIVE = Duration.ofMillis(40);

    private final Info info;
    private final List<Domain> domains = new ArrayList<>();
    private ByteBuffer arena = ByteBuffer.allocateDirect(0);
    private Trace last = new Trace();

    /** Opens the target, and throws as {@link Domain#open(String)} does. */
    LocalTarget(String target) {
        open(target);
        info = new Info(target, domains.get(0).capabilities().version(), Supported.of(domains.get(0)));
    }

    private void open(String target) {
        while (domains.size() < 2) {
            domains.add(
                    Domain.open(target, new DomainOptions().unsafeAtomics(true).keepAlive(KEEP_ALIVE)));
        }
    }

    @Override
    public Info info() {
        return info;
    }

    @Override
    public void begin(Plan plan, Duration timeout, boolean fresh) throws InterruptedException {
        if (fresh) {
            close();
        }
        if (domains.isEmpty() || arena.capacity() < plan.bytes) {
            arena = ByteBuffer.allocateDirect(plan.bytes);
        }
        open(info.target());
        PlanRun run = new PlanRun(plan, new RunResources(domains, arena.clear()), timeout);
        last = run.run();
        if (!run.clean) {
            close();
        }
    }

    @Override
    public Trace result() {
        return last;
    }

    @Override
    public void close() {
        domains.forEach(Domain::close);
        domains.clear();
    }
}
