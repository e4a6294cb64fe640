package org.ofi4j;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Waits on a queue for an event loop, which it wakes through a pipe and a callback. libfabric's own descriptor will not
 * do: EFA re-arms it only inside a blocking read, and a selector cannot take it.
 */
final class Watcher {
    private static final System.Logger LOG = System.getLogger("org.ofi4j");

    private final Lock lock;
    private final Condition armed;
    private final CompletionQueue queue;
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(1);
    private @Nullable Pipe pipe;
    private @Nullable Runnable callback;
    private boolean readable;
    private boolean closed;

    private Watcher(Lock lock, CompletionQueue queue) {
        this.lock = lock;
        this.queue = queue;
        armed = lock.newCondition();
    }

    static Watcher start(Lock lock, CompletionQueue queue) {
        Watcher watcher = new Watcher(lock, queue);
        Thread thread = new Thread(watcher::run, "ofi4j-queue-watcher");
        thread.setDaemon(true);
        thread.start();
        return watcher;
    }

    SelectableChannel descriptor() {
        try {
            if (pipe == null) {
                pipe = Pipe.open();
                pipe.source().configureBlocking(false);
                pipe.sink().configureBlocking(false);
                if (readable) {
                    pipe.sink().write(scratch.clear());
                }
            }
            return pipe.source();
        } catch (IOException e) {
            throw new FabricException(ErrorCode.EMFILE, "cannot open the queue's descriptor: " + e.getMessage(), e);
        }
    }

    void arm(Runnable onReady) {
        setReadable(false);
        callback = onReady;
        armed.signal();
    }

    void close() {
        closed = true;
        armed.signal();
        if (pipe != null) {
            try (Pipe.SinkChannel sink = pipe.sink()) {
                pipe.source().close();
            } catch (IOException e) {
                LOG.log(System.Logger.Level.WARNING, "cannot close a queue's descriptor", e);
            }
        }
    }

    private void run() {
        for (Runnable ready = next(); ready != null; ready = next()) {
            try {
                ready.run();
            } catch (RuntimeException e) {
                LOG.log(System.Logger.Level.WARNING, "a queue's callback threw", e);
            }
        }
    }

    /** Sleeps until a callback is due, and returns it; or returns null once the queue is closed. */
    private @Nullable Runnable next() {
        lock.lock();
        try {
            while (callback == null && !closed) {
                armed.awaitUninterruptibly();
            }
            try {
                queue.awaitNews();
            } catch (InterruptedException | FabricException e) {
                // The event loop is woken all the same, and its poll meets whatever is wrong.
                LOG.log(System.Logger.Level.DEBUG, "a queue's watcher was disturbed", e);
            }
            if (closed) {
                return null;
            }
            setReadable(true);
            Runnable due = callback;
            callback = null;
            return due;
        } finally {
            lock.unlock();
        }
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
                LOG.log(System.Logger.Level.WARNING, "a queue's descriptor was closed by its user", e);
                pipe = null;
            }
        }
        readable = on;
    }
}
