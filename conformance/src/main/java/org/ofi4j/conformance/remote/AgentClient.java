package org.ofi4j.conformance.remote;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;

/** The calling end of a session. Each call under way has a connection of its own, from a pool. Threads: any. */
final class AgentClient {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int INTERRUPT_CHECK_MILLIS = 50;

    private final InetSocketAddress address;
    private final long session;
    private final Set<AgentConnection> connections = ConcurrentHashMap.newKeySet();
    private final ConcurrentLinkedQueue<AgentConnection> idle = new ConcurrentLinkedQueue<>();
    private final AtomicLong waits = new AtomicLong();
    private final AtomicReference<@Nullable String> ended = new AtomicReference<>();

    AgentClient(InetSocketAddress address) throws IOException {
        this.address = address;
        session = connect(0);
    }

    private long connect(long wanted) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(address, CONNECT_MILLIS);
            AgentConnection connection = new AgentConnection(socket);
            connection.sendHello(wanted);
            long given = connection.receiveHello();
            if (given == 0) {
                throw new IOException("it has forgotten this client");
            }
            connections.add(connection);
            idle.add(connection);
            return given;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    private AgentConnection take() throws IOException {
        while (!hasEnded()) {
            AgentConnection connection = idle.poll();
            if (connection != null) {
                return connection;
            }
            connect(session);
        }
        throw new EOFException();
    }

    /** Makes a call and returns its results. */
    AgentMessage call(AgentMessage request) {
        try {
            AgentConnection connection = take();
            connection.send(request);
            AgentMessage reply = connection.receive();
            idle.add(connection);
            SpiCodec.check(reply);
            return reply;
        } catch (IOException e) {
            throw lost(e);
        }
    }

    /** Makes a call that has nothing left to do once the agent is gone. The result is then null. */
    @Nullable
    AgentMessage callIfAlive(AgentMessage request) {
        try {
            return call(request);
        } catch (FabricException e) {
            if (hasEnded()) {
                return null;
            }
            throw e;
        }
    }

    /** Makes a call that sleeps at the agent for up to {@code nanos}, and gives up the lock meanwhile. */
    AgentMessage await(ReentrantLock lock, AgentMessage request, long nanos) throws InterruptedException {
        int holds = lock.getHoldCount();
        for (int i = 0; i < holds; i++) {
            lock.unlock();
        }
        try {
            long wait = waits.incrementAndGet();
            AgentConnection connection = take();
            connection.send(request.putLong(nanos).putLong(wait));
            awaitReply(connection, wait, nanos);
            AgentMessage reply = connection.receive();
            idle.add(connection);
            if (!SpiCodec.check(reply)) {
                Thread.interrupted();
                throw new InterruptedException();
            }
            return reply;
        } catch (IOException e) {
            throw lost(e);
        } finally {
            for (int i = 0; i < holds; i++) {
                lock.lock();
            }
        }
    }

    private void awaitReply(AgentConnection connection, long wait, long nanos) throws IOException {
        long start = System.nanoTime();
        while (!connection.awaitInput(INTERRUPT_CHECK_MILLIS)) {
            if (System.nanoTime() - start - TimeUnit.MILLISECONDS.toNanos(AgentConnection.TIMEOUT_MILLIS) > nanos) {
                throw new SocketTimeoutException("a wait outlasted its timeout");
            }
            if (Thread.currentThread().isInterrupted()) {
                // Repeated until the reply comes, because it can overtake the wait that it is meant for.
                call(AgentCall.INTERRUPT.on(wait));
            }
        }
    }

    boolean hasEnded() {
        return ended.get() != null;
    }

    /** Ends the session. Calls under way and later ones fail with the first reason given. */
    void end(String reason) {
        ended.compareAndSet(null, reason);
        connections.forEach(AgentConnection::close);
    }

    private FabricException lost(IOException cause) {
        end("is gone: " + (cause instanceof EOFException ? "it closed the connection" : cause.getMessage()));
        return new FabricException(
                ErrorCode.ECONNABORTED,
                "the agent at " + address.getHostString() + ":" + address.getPort() + " " + ended.get(),
                cause);
    }
}
