package org.ofi4j.emulation.link.net;

import io.netty.channel.ManualIoEventLoop;
import java.util.concurrent.TimeUnit;

/** An event loop that remembers a wake-up. Netty's own forgets one that comes just before it blocks in epoll. */
final class WakeableEventLoop extends ManualIoEventLoop {
    private volatile boolean woken;

    /** A loop that the calling thread owns. */
    WakeableEventLoop(IoBackend io) {
        super(Thread.currentThread(), io.handlers());
        runNow();
    }

    /** Ends its sleep, or keeps it from any until {@link #forgetWake()}. Any thread may call this. */
    void wake() {
        woken = true;
        wakeup();
    }

    void forgetWake() {
        woken = false;
    }

    @Override
    protected boolean canBlock() {
        return !woken;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The loop below awaits the shutdown.
    void end() {
        shutdownGracefully(0, 0, TimeUnit.SECONDS);
        while (!isTerminated()) {
            runNow();
        }
    }
}
