package org.ofi4j.internal.messenger;

import java.util.concurrent.CompletableFuture;
import org.ofi4j.internal.core.DomainFuture;

/** A messenger's future, or a stage that depends on one. The messenger's own thread may not wait for it. */
class MessengerFuture<T> extends DomainFuture<T> {
    final MessengerThread thread;

    MessengerFuture(MessengerThread thread) {
        super(thread.endpoint.domain);
        this.thread = thread;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new MessengerFuture<>(thread);
    }

    @Override
    protected void checkMayWait() {
        if (thread.isCurrent()) {
            throw new IllegalStateException("the messenger's thread would wait for itself: chain the future with"
                    + " thenCompose, or move this stage to an executor");
        }
    }
}
