package org.ofi4j.conformance.diff;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.ofi4j.Domain;
import org.ofi4j.DomainOptions;

/** Runs plans on a target in this JVM. Runs share two domains and their memory, until one does not end cleanly. */
final class Player implements Side {
    /** Some transmits to a closed endpoint end only by a probe, and must do so within {@link Differ#PATIENCE}. */
    private static final Duration KEEP_ALIVE = Duration.ofMillis(40);

    private final String target;
    private final String version;
    private final Terms terms;
    private final List<Domain> domains = new ArrayList<>();
    private ByteBuffer arena = ByteBuffer.allocateDirect(0);
    private Trace last = new Trace();

    /** Opens the target, and throws as {@link Domain#open(String)} does. */
    Player(String target) {
        this.target = target;
        open();
        version = domains.get(0).capabilities().version();
        terms = Terms.of(domains.get(0));
    }

    private void open() {
        while (domains.size() < 2) {
            domains.add(
                    Domain.open(target, new DomainOptions().unsafeAtomics(true).keepAlive(KEEP_ALIVE)));
        }
    }

    @Override
    public String target() {
        return target;
    }

    @Override
    public String version() {
        return version;
    }

    @Override
    public Terms terms() {
        return terms;
    }

    @Override
    public void begin(Plan plan, Duration patience, boolean fresh) throws InterruptedException {
        if (fresh) {
            close();
        }
        if (domains.isEmpty() || arena.capacity() < plan.bytes) {
            arena = ByteBuffer.allocateDirect(plan.bytes);
        }
        open();
        Run run = new Run(plan, new Stage(domains, arena.clear()), patience);
        last = run.play();
        if (!run.isClean()) {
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
