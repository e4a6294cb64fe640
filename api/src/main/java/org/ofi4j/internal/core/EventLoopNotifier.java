package org.ofi4j.internal.core;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.util.List;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.internal.Locks;
import org.ofi4j.internal.Log;

/**
 * Waits on a queue for an event loop, which it wakes through a pipe and a callback. libfabric's own descriptor will not
 * do: EFA re-arms it only inside a blocking read, and a selector cannot take it.
 */
final class EventLoopNotifier {
    private final DomainCore domain;
    private final QueueCore queue;
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(1);
    private @Nullable Pipe pipe;
    private @Nullable Runnable callback;
    private boolean readable;

    EventLoopNotifier(QueueCore queue) {
        domain = queue.domain;
        this.queue = queue;
    }

    SelectableChannel descriptor() {
        try {
            if (pipe == null) {
                pipe = Pipe.open();
                track(pipe.source()).configureBlocking(false);
                track(pipe.sink()).configureBlocking(false);
                if (readable) {
                    pipe.sink().write(scratch.clear());
                }
            }
            return pipe.source();
        } catch (IOException e) {
            throw new FabricException(ErrorCode.EMFILE, "cannot open the queue's descriptor: " + e.getMessage(), e);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    void arm(Runnable onReady) {
        setReadable(false);
        if (callback == null) {
            domain.scheduler.spawn("queue watcher", Executors.callable(this::run));
        }
        callback = onReady;
    }

    private SelectableChannel track(SelectableChannel end) {
        return Locks.call(domain.lock, () -> domain.leaks.add(end, domain.lock, ""));
    }

    void closePipe() {
        if (pipe != null) {
            List<SelectableChannel> ends = List.of(pipe.source(), pipe.sink());
            Locks.run(domain.lock, () -> ends.forEach(domain.leaks::close));
            pipe = null;
        }
    }

    private void run() {
        try {
            Locks.call(queue.lock, this::awaitCallback).run();
        } catch (RuntimeException e) {
            Log.API.write(System.Logger.Level.WARNING, "a queue's callback threw", e);
        }
    }

    /** Sleeps until the callback is due, and returns it. */
    private Runnable awaitCallback() {
        try {
            queue.awaitReadiness();
        } catch (InterruptedException | RuntimeException e) {
            // The event loop is woken all the same, and its poll meets whatever is wrong.
            Log.API.write(System.Logger.Level.DEBUG, "a queue's notifier was disturbed", e);
        }
        Runnable due = requireNonNull(callback);
        callback = null;
        if (queue.closed) {
            return () -> {};
        }
        setReadable(true);
        return due;
    }

    private void setReadable(boolean on) {
        if (pipe != null && on != readable) {
            try {
                if (on) {
                    pipe.sink().write(scratch.clear());
                } else {
                    pipe.source().read(scratch.clear());
                }
            } catch (IOException e) {
                Log.API.write(System.Logger.Level.WARNING, "a queue's descriptor was closed by its user", e);
                closePipe();
            }
        }
        readable = on;
    }
}
