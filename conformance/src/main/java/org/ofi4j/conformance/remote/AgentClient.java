package org.ofi4j.conformance.remote;

import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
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
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.spi.DeviceControl;
import org.ofi4j.spi.Request;

/** The calling end of a session. Each call under way has a connection of its own, from a pool. Threads: any. */
final class AgentClient {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int INTERRUPT_CHECK_MILLIS = 50;

    /** The calls that have nothing left to do once the agent is gone. */
    private static final Set<String> QUIET =
            Set.of("close", "tryClose", "remove", "release", "wake", "finish", "abandon");

    /** The session's own calls. */
    final AgentCalls calls = withLock(new ReentrantLock());

    private final InetSocketAddress address;
    private final long session;
    private final Set<AgentConnection> connections = ConcurrentHashMap.newKeySet();
    private final ConcurrentLinkedQueue<AgentConnection> idle = new ConcurrentLinkedQueue<>();
    private final AtomicLong callNumbers = new AtomicLong();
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

    /** The session's calls, for a domain. A wait on any object that comes from them gives up this lock meanwhile. */
    AgentCalls withLock(ReentrantLock lock) {
        return (AgentCalls) new Stub(this, 0, lock).objectOf(0, AgentCalls.class);
    }

    /** Forwards the calls on one of the agent's objects. */
    private record Stub(AgentClient client, long handle, ReentrantLock lock) implements InvocationHandler, AgentCodec {

        @Override
        public long handleOf(Object proxy, Class<?> type) {
            return ((Stub) Proxy.getInvocationHandler(proxy)).handle;
        }

        @Override
        public Object objectOf(long other, Class<?> type) {
            return Proxy.newProxyInstance(
                    AgentCalls.class.getClassLoader(), new Class<?>[] {type}, new Stub(client, other, lock));
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            if (method.getDeclaringClass() == Object.class) {
                return method.getName().equals("equals") ? proxy == arguments[0] : method.invoke(this);
            } else if (method.isDefault() && method.getDeclaringClass() != DeviceControl.class) {
                return InvocationHandler.invokeDefault(proxy, method, arguments); // What the SPI leaves optional.
            }
            long number = client.callNumbers.incrementAndGet();
            AgentMessage request =
                    new AgentMessage().put(handle).put(method.getName()).put(number);
            for (int i = 0; i < method.getParameterCount(); i++) {
                // A reused request may still name the closed regions of an earlier one.
                Object argument = arguments[i] instanceof Request post ? new Request().copyFrom(post) : arguments[i];
                write(request, method.getGenericParameterTypes()[i], argument);
            }
            boolean waits = AgentCalls.isWait(method);
            int holds = waits ? lock.getHoldCount() : 0;
            IntStream.range(0, holds).forEach(hold -> lock.unlock());
            try {
                AgentConnection connection = client.take();
                connection.send(request);
                if (waits) {
                    client.awaitReply(connection, number, (Long) arguments[arguments.length - 1]);
                }
                AgentMessage reply = connection.receive();
                client.idle.add(connection);
                return result(method, reply);
            } catch (IOException e) {
                FabricException lost = client.lost(e);
                if (!QUIET.contains(method.getName())) {
                    throw lost;
                }
                return true;
            } finally {
                IntStream.range(0, holds).forEach(hold -> lock.lock());
            }
        }

        private @Nullable Object result(Method method, AgentMessage reply)
                throws ReflectiveOperationException, InterruptedException {
            return switch (reply.get(AgentMessage.Status.class)) {
                case DONE -> read(reply, method.getGenericReturnType());
                case REFUSED -> throw new FabricException(reply.get(ErrorCode.class), reply.get(String.class));
                case WRONG_ARGUMENT -> throw new IllegalArgumentException(reply.get(String.class));
                case INTERRUPTED -> {
                    Thread.interrupted();
                    throw new InterruptedException();
                }
                case CLOSED -> {
                    // Waits and the device's control run without the lock, so a close can overtake them.
                    if (!AgentCalls.isWait(method) && method.getDeclaringClass() != DeviceControl.class) {
                        throw new IllegalArgumentException(
                                method.getName() + " names nothing that is open at the agent");
                    }
                    yield method.getReturnType() == ErrorCode.class ? ErrorCode.ETIMEDOUT : false;
                }
            };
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
                calls.interrupt(wait);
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
