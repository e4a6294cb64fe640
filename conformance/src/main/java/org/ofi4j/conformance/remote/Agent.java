package org.ofi4j.conformance.remote;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.ofi4j.DomainOptions;
import org.ofi4j.ErrorCode;
import org.ofi4j.FabricException;
import org.ofi4j.Region;
import org.ofi4j.harness.ChildException;
import org.ofi4j.harness.ChildProcess;
import org.ofi4j.harness.HostPort;
import org.ofi4j.spi.Provider;
import org.ofi4j.spi.ProviderDomain;
import org.ofi4j.spi.Target;

/**
 * A second party in another process. Open domains on its {@link #provider()}, and use them as any others.
 *
 * <p>A region's bytes live at the agent, and the local {@link Region} holds a mirror of them: {@link #push} before they
 * are sent, {@link #pull} before they are looked at. A region holds at most 1 GiB. Once the agent is gone, calls throw
 * {@link FabricException} with ECONNABORTED, and closes do nothing. Threads: any.
 */
public final class Agent implements AutoCloseable {
    /** Long enough for a listener to replace an agent that crashed. */
    private static final Duration RECONNECT_TIMEOUT = Duration.ofSeconds(10);

    private final AgentClient client;
    private final MemoryMirror mirror;
    private final @Nullable ChildProcess process;

    private Agent(AgentClient client, @Nullable ChildProcess process) {
        this.client = client;
        this.process = process;
        mirror = new MemoryMirror(client);
    }

    /** Starts an agent on this host. It listens on loopback only, and ends when this process does. */
    public static Agent spawn() {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        ChildProcess process = AgentServer.start(loopback, 0, List.of(), List.of());
        try {
            return new Agent(new AgentClient(new InetSocketAddress(loopback, AgentServer.awaitPort(process))), process);
        } catch (IOException e) {
            process.close();
            throw new FabricException(ErrorCode.EHOSTUNREACH, "the new agent does not answer: " + e, e);
        }
    }

    /** Meets an agent that {@code ofi4j conformance --listen} started. A refused connection is retried for 10 s. */
    public static Agent connect(String hostPort) {
        InetSocketAddress address = HostPort.parse(hostPort);
        long start = System.nanoTime();
        while (true) {
            try {
                return new Agent(new AgentClient(address), null);
            } catch (IOException e) {
                // An agent that is being replaced resets or refuses connections.
                boolean passing = e instanceof SocketException || e instanceof EOFException;
                if (!passing || System.nanoTime() - start > RECONNECT_TIMEOUT.toNanos()) {
                    throw new FabricException(
                            ErrorCode.EHOSTUNREACH,
                            "no agent answers at " + hostPort + ": " + e + "; run ofi4j conformance --listen there",
                            e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
        }
    }

    /** The agent's providers, as one. */
    public Provider provider() {
        return new Provider() {
            @Override
            public List<String> targets() {
                return client.calls.targets();
            }

            @Override
            public ProviderDomain open(Target target, DomainOptions options) {
                return new RemoteDomain(client, mirror, target, options);
            }

            @Override
            public List<String> devices(Target target) {
                return client.calls.devices(target.toString());
            }
        };
    }

    /** The targets that the agent was told to serve, with their keys. If there are none, it serves any. */
    public List<String> served() {
        return client.calls.served();
    }

    /** Copies what remains of a region's view to the agent. This works until the region's domain closes. */
    public void push(ByteBuffer view) {
        mirror.push(view);
    }

    /** Fills what remains of a region's view from the agent. This works until the region's domain closes. */
    public void pull(ByteBuffer view) {
        mirror.pull(view);
    }

    /** Kills a spawned agent and waits for its end. One that was met on another host closes what it had open. */
    public void kill() {
        if (process != null) {
            process.close();
        }
        client.end("was killed");
    }

    /** Stops a spawned agent for good with SIGSTOP, so that its peers hear nothing, not even a closed connection. */
    public void suspend() {
        if (process == null) {
            throw new IllegalStateException("only a spawned agent can be suspended");
        }
        process.suspend();
        client.end("is suspended");
    }

    /** Whether calls can still reach it, as far as is known. */
    public boolean isAlive() {
        return !client.hasEnded();
    }

    /** The reason and the detail of the crash of the listener's previous agent, once; otherwise nothing. */
    public List<String> lastCrash() {
        return client.calls.lastCrash();
    }

    /** Makes a listener replace this agent, which is stuck in an earlier call. */
    public void abandon() {
        client.calls.abandon(); // It returns at the agent's end, so that the next connection reaches the successor.
    }

    /** Tells a listener that the run is over, so that it exits. */
    public void finish() {
        client.calls.finish();
        close();
    }

    /** Ends the session, and a spawned agent with it. It may be repeated. */
    @Override
    public void close() {
        boolean orderly = isAlive();
        client.end("was closed");
        try (ChildProcess child = process) {
            if (child != null && orderly) {
                child.quit(); // It closes what it has open, so that its providers leave no files behind.
            }
        } catch (ChildException e) {
            // Its clients have what they wanted, and it has been killed.
        }
    }
}
