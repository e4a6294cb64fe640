package org.ofi4j.conformance.remote;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.ofi4j.spi.Provider;

/** The agent's listener: a thread for each connection, and a {@link Session} for each driver. */
final class AgentServer implements AutoCloseable {
    static final String LISTENING = "listening on port ";

    private static final int MOST_CONNECTIONS = 256;

    private final ServerSocket listener = new ServerSocket();
    private final ServedTargets targets;
    private final Map<Long, Session> sessions = new ConcurrentHashMap<>();
    private final Semaphore room = new Semaphore(MOST_CONNECTIONS);
    private final SecureRandom numbers = new SecureRandom();

    /** What became of the agent before this one. It is told once, so that it is never taken for a later loss. */
    private final AtomicReference<List<String>> lastCrash;

    AgentServer(InetSocketAddress address, ServedTargets targets, List<String> lastCrash) throws IOException {
        this.lastCrash = new AtomicReference<>(lastCrash);
        this.targets = targets;
        listener.setReuseAddress(true);
        listener.bind(address);
    }

    /** Takes an address, a port, the reason and detail of its predecessor's crash, and the targets to serve. */
    public static void main(String[] arguments) {
        ChildJvm.exitWithParent();
        InetSocketAddress address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
        List<String> served = List.of(arguments).subList(4, arguments.length);
        List<String> lastCrash = arguments[2].isEmpty() ? List.of() : List.of(arguments[2], arguments[3]);
        try (AgentServer server = new AgentServer(address, new ServedTargets(served, Provider::find), lastCrash)) {
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            System.out.println(LISTENING + server.port());
            System.setOut(System.err);
            server.serve();
        } catch (IOException e) {
            System.out.println("cannot listen on " + arguments[0] + ":" + arguments[1] + ": " + e.getMessage());
            ChildJvm.exit(2);
        }
        ChildJvm.exit(0);
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Serves until it is closed, or a driver says that the run is over. */
    void serve() throws IOException {
        try {
            while (!listener.isClosed()) {
                Socket socket = listener.accept();
                if (room.tryAcquire()) {
                    ChildJvm.daemon("ofi4j-agent", () -> converse(socket));
                } else {
                    socket.close();
                }
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                throw e;
            }
        }
    }

    private void converse(Socket socket) {
        long number = numbers.nextLong() | 1;
        try (socket) {
            Line line = new Line(socket);
            Session session = greet(line, number);
            while (session != null && line.awaitInput(0)) {
                line.send(session.answer(line.receive()));
                if (session.farewell() == Call.FINISH) {
                    close();
                } else if (session.farewell() == Call.ABANDON) {
                    Runtime.getRuntime().halt(AgentProcess.ABANDONED);
                }
            }
        } catch (IOException e) {
            // A driver ends by hanging up, and one that breaks the protocol is hung up on. Both end here.
        } finally {
            end(number);
            room.release();
        }
    }

    private @Nullable Session greet(Line line, long fresh) throws IOException {
        long number = 0;
        try {
            long wanted = line.receiveHello();
            if (wanted == 0) {
                sessions.put(fresh, new Session(targets, () -> lastCrash.getAndSet(List.of())));
                wanted = fresh;
            }
            Session session = sessions.get(wanted);
            number = session == null ? 0 : wanted;
            return session;
        } finally {
            // Also after a wrong hello, so that a driver of another version can say what is wrong.
            line.sendHello(number);
        }
    }

    private void end(long number) {
        Session session = sessions.get(number);
        if (session != null) {
            session.close();
            sessions.remove(number);
        }
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            sessions.keySet().forEach(this::end);
        }
    }
}
