package org.ofi4j.emulation.link.net;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.ofi4j.emulation.link.GatherList;

/** A non-blocking TCP socket. The holder of the link's lock uses it; only the device thread watches and destroys it. */
abstract class RawSocket {
    static final int BACKLOG = 1024;

    /** The event loop saw something happen to it. Only the device thread touches this. */
    boolean ready = true;

    /** What the device thread does when that becomes true. */
    Runnable onReady = () -> {};

    private @Nullable IoRegistration selection;
    private @Nullable IoOps selected;

    final void markReady() {
        if (!ready) {
            ready = true;
            onReady.run();
        }
    }

    /** Has a selector run an action whenever it can be read, or with {@code writing} also when it can be written. */
    final void select(SocketSelector selector, boolean writing, Runnable action) throws IOException {
        IoOps wanted = selectorInterest(writing);
        if (selection != null && wanted.equals(selected)) {
            return;
        }
        try {
            if (selection == null) {
                selection = selector.handler.register(selectorHandle(action));
            }
            selected = wanted;
            selection.submit(wanted);
        } catch (Exception e) {
            throw new IOException("the selector does not take the socket: " + e, e);
        }
    }

    /** Takes it from its selector, if it has one. */
    final void deselect() {
        if (selection != null) {
            selection.cancel();
            selection = null;
        }
    }

    abstract IoHandle selectorHandle(Runnable action);

    abstract IoOps selectorInterest(boolean writing);

    abstract int port();

    /** The next connection of a listener, or null. */
    abstract @Nullable RawSocket accept() throws IOException;

    abstract boolean finishConnect() throws IOException;

    /** Reads what is there, and returns -1 at the end of the stream. */
    abstract int read(ByteBuffer into, int offset, int length) throws IOException;

    abstract int write(ByteBuffer from, int offset, int length) throws IOException;

    abstract int write(GatherList pieces) throws IOException;

    /** Ends its traffic at once. The descriptor stays, so that its number is not reused while the loop watches it. */
    abstract void shutdown() throws IOException;

    /** Makes the loop set {@link #ready} when it can be read, or with {@code writing} also when it can be written. */
    abstract void watch(IoEventLoop loop, boolean writing);

    /** Keeps it from waking the loop again and again, until the next {@link #watch}. */
    abstract void unwatch();

    /** Takes it from the loop and frees its descriptor. */
    abstract void destroy() throws IOException;
}
