package org.ofi4j;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.ofi4j.internal.Log;

/**
 * Waits on a queue for an event loop, which it wakes through a pipe and a callback. libfabric's own descriptor will not
 * do: EFA re-arms it only inside a blocking read, and a selector cannot take it.
 */
final class Watcher {
    private final Domain domain;
    private final CompletionQueue queue;
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(1);
    private @Nullable Pipe pipe;
    private @Nullable Runnable callback;
    private boolean readable;
    private boolean closed;

    Watcher(Domain domain, CompletionQueue queue) {
        this.domain = domain;
        this.queue = queue;
    }

    SelectableChannel descriptor() {
        try {
            if (pipe == null) {
                pipe = Pipe.open();
                domain.remains.add(pipe.source(), "").configureBlocking(false);
                domain.remains.add(pipe.sink(), "").configureBlocking(false);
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
            domain.scheduler().spawn("queue watcher", Executors.callable(this::run));
        }
        callback = onReady;
    }

    void close() {
        closed = true;
        closePipe();
    }

    private void closePipe() {
        if (pipe != null) {
            domain.remains.close(pipe.source());
            domain.remains.close(pipe.sink());
            pipe = null;
        }
    }

    private void run() {
        try {
            domain.locked(this::awaitCallback).run();
        } catch (RuntimeException e) {
            Log.write(System.Logger.Level.WARNING, "a queue's callback threw", e);
        }
    }

    /** Sleeps until the callback is due, and returns it. */
    private Runnable awaitCallback() {
        try {
            queue.awaitNews();
        } catch (InterruptedException | RuntimeException e) {
            // The event loop is woken all the same, and its poll meets whatever is wrong.
            Log.write(System.Logger.Level.DEBUG, "a queue's watcher was disturbed", e);
        }
        Runnable due = requireNonNull(callback);
        callback = null;
        if (closed) {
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
                Log.write(System.Logger.Level.WARNING, "a queue's descriptor was closed by its user", e);
                closePipe();
            }
        }
        readable = on;
    }
}
