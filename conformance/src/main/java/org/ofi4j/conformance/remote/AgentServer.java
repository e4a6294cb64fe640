package org.ofi4j.conformance.remote;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.harness.ChildCommand;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildMessage;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.Daemons;
import org.ofi4j.harness.ParentProcess;

/** The agent's listener: a thread for each connection, and a {@link AgentSession} for each client. */
public final class AgentServer implements AutoCloseable {
    /** The exit status of an agent that a client found stuck. */
    public static final int ABANDONED = 3;

    private static final String LISTENING = "listening";
    private static final Duration START_TIMEOUT = Duration.ofSeconds(60);

    private static final int MAX_CONNECTIONS = 256;

    private final ServerSocket listener = new ServerSocket();
    private final ServedTargets targets;
    private final Map<Long, AgentSession> sessions = new ConcurrentHashMap<>();
    private final Semaphore room = new Semaphore(MAX_CONNECTIONS);
    private final SecureRandom numbers = new SecureRandom();

    /** What became of the agent before this one. It is told once, so that it is never taken for a later loss. */
    private final AtomicReference<List<String>> lastCrash;

    AgentServer(InetSocketAddress address, ServedTargets targets, List<String> lastCrash) throws IOException {
        this.lastCrash = new AtomicReference<>(lastCrash);
        this.targets = targets;
        listener.setReuseAddress(true);
        listener.bind(address);
    }

    /**
     * Starts an agent's JVM, which ends when this process does. Its exit status is 0 if a client ended the run.
     *
     * @param port where to listen; 0 takes a free one
     * @param served the targets that it may open, whose keys fill in those that a client leaves out; none for any
     * @param lastCrash the reason and the detail of the crash of the agent that it replaces, or nothing
     */
    public static ChildProcess start(InetAddress host, int port, List<String> served, List<String> lastCrash) {
        ChildProcess process = ChildCommand.java(AgentServer.class, host.getHostAddress(), port)
                .arguments(served)
                .onErrorLine(System.err::println)
                .start();
        process.send("lastCrash", lastCrash);
        return process;
    }

    /** Waits until a new agent listens, and returns its port. One that does not is killed. */
    public static int awaitPort(ChildProcess process) {
        String problem;
        try {
            ChildMessage answer = process.receive(START_TIMEOUT);
            if (answer.kind().equals(LISTENING)) {
                return Integer.parseInt(answer.field(0));
            }
            problem = answer.field(0);
        } catch (ChildException e) {
            problem = "it " + e.reason();
        }
        process.close();
        throw new FabricException(ErrorCode.EOTHER, "cannot start an agent: " + problem);
    }

    /** Takes an address, a port, and the targets to serve. */
    public static void main(String[] arguments) throws InterruptedException {
        ParentProcess.watch();
        System.setOut(System.err);
        InetSocketAddress address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
        ServedTargets served = new ServedTargets(List.of(arguments).subList(2, arguments.length));
        try (AgentServer server =
                new AgentServer(address, served, ParentProcess.receive().fields())) {
            Runtime.getRuntime().addShutdownHook(new Thread(server::close));
            ParentProcess.send(LISTENING, server.port());
            server.serve();
        } catch (IOException e) {
            ParentProcess.send(
                    "failed", "cannot listen on " + arguments[0] + ":" + arguments[1] + ": " + e.getMessage());
            ParentProcess.exit(2);
        }
        ParentProcess.exit(0);
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Serves until it is closed, or a client says that the run is over. */
    void serve() throws IOException {
        try {
            while (!listener.isClosed()) {
                Socket socket = listener.accept();
                if (room.tryAcquire()) {
                    Daemons.start("ofi4j-agent", () -> serveConnection(socket));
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

    private void serveConnection(Socket socket) {
        long number = numbers.nextLong() | 1;
        try (socket) {
            AgentConnection connection = new AgentConnection(socket);
            AgentSession session = handshake(connection, number);
            while (session != null && connection.awaitInput(0)) {
                connection.send(session.answer(connection.receive()));
            }
        } catch (IOException e) {
            // A client ends by hanging up, and one that breaks the protocol is hung up on. Both end here.
        } finally {
            end(number);
            room.release();
        }
    }

    private @Nullable AgentSession handshake(AgentConnection connection, long fresh) throws IOException {
        long number = 0;
        try {
            long wanted = connection.receiveHello();
            if (wanted == 0) {
                sessions.put(fresh, new AgentSession(targets, () -> lastCrash.getAndSet(List.of()), this::close));
                wanted = fresh;
            }
            AgentSession session = sessions.get(wanted);
            number = session == null ? 0 : wanted;
            return session;
        } finally {
            // Also after a wrong hello, so that a client of another version can say what is wrong.
            connection.sendHello(number);
        }
    }

    private void end(long number) {
        AgentSession session = sessions.get(number);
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
