package org.ofi4j.bench.transfer;

import java.time.Duration;
import org.ofi4j.Completion;
import org.ofi4j.CompletionListener;
import org.ofi4j.CompletionQueue;
import org.ofi4j.Domain;
import org.ofi4j.Endpoint;
import org.ofi4j.Peer;
import org.ofi4j.Region;
import org.ofi4j.RemoteRegion;
import org.ofi4j.bench.runner.ControlChannel;

/** What a program would write by hand for one adapter: a loop of {@code tryWrite} or {@code tryRead}, and polls. */
final class PageLoop implements CompletionListener {
    private final PagePlan plan;
    private final int window;
    private final CompletionQueue queue;
    private final Endpoint endpoint;
    private final Region pool;
    private final Peer peer;
    private final RemoteRegion remote;
    private long completed;

    PageLoop(Domain domain, Region pool, PagePlan plan, int window, ControlChannel control)
            throws InterruptedException {
        this.plan = plan;
        this.pool = pool;
        this.window = window;
        queue = domain.completionQueue();
        endpoint = domain.endpoint(queue);
        peer = endpoint.peer(control.exchange(endpoint.address()));
        remote = control.exchange(pool.export());
    }

    /** Moves all pages so many times, with no pause between the times. */
    void run(int times) {
        long total = (long) times * plan.local.length;
        completed = 0;
        for (long posted = 0; completed < total; ) {
            while (posted < total && posted - completed < window && tryPost((int) (posted % plan.local.length))) {
                posted++;
            }
            queue.poll(this, window);
        }
    }

    private boolean tryPost(int index) {
        long offset = (long) plan.local[index] * plan.pageBytes;
        long at = (long) plan.remote[index] * plan.pageBytes;
        return plan.writes
                ? endpoint.tryWrite(peer, pool, offset, plan.pageBytes, remote, at, index)
                : endpoint.tryRead(peer, pool, offset, plan.pageBytes, remote, at, index);
    }

    /** The target's part, until its domain closes: it waits on its queue, as a group does. */
    void serve() throws InterruptedException {
        while (endpoint.isOpen()) {
            queue.await(this, 1, Duration.ofSeconds(-1));
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        completed++;
    }

    @Override
    public void onError(Completion completion) {
        throw completion.toException();
    }
}
