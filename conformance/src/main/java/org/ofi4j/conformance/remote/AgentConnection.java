package org.ofi4j.conformance.remote;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;

/**
 * One TCP connection, which carries one call at a time.
 *
 * <p>Each side first sends the magic number, the version and a session number. A client's 0 asks for a new session,
 * which lasts as long as that connection; the agent's 0 says that the session is unknown.
 */
final class AgentConnection implements AutoCloseable {
    static final int MAGIC = 0x6f666941;
    static final int VERSION = 3;

    /** How long the other side may be silent when it owes an answer. */
    static final int TIMEOUT_MILLIS = 30_000;

    private final Socket socket;
    private final DataInputStream in;
    private final DataOutputStream out;

    AgentConnection(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    }

    void sendHello(long session) throws IOException {
        out.writeInt(MAGIC);
        out.writeInt(VERSION);
        out.writeLong(session);
        out.flush();
    }

    long receiveHello() throws IOException {
        if (in.readInt() != MAGIC) {
            throw new IOException("the other side is not ofi4j's conformance suite");
        }
        int version = in.readInt();
        long session = in.readLong();
        if (version != VERSION) {
            throw new IOException("the other side speaks version " + version + " of the agent's protocol and this side "
                    + VERSION + "; use the same release of ofi4j on both");
        }
        return session;
    }

    void send(AgentMessage message) throws IOException {
        byte[] bytes = message.toBytes();
        out.writeInt(bytes.length);
        out.write(bytes);
        out.flush();
    }

    AgentMessage receive() throws IOException {
        int length = in.readInt();
        if (length < 0 || length > AgentMessage.MAX_BYTES) {
            throw new IOException("a message of " + length + " bytes breaks the limit of " + AgentMessage.MAX_BYTES);
        }
        byte[] received = new byte[length];
        in.readFully(received);
        return new AgentMessage(received);
    }

    /** Waits until {@link #receive} has something to read or to throw. With 0 it waits without end. */
    boolean awaitInput(int millis) throws IOException {
        socket.setSoTimeout(millis);
        try {
            in.mark(1);
            if (in.read() < 0) {
                throw new EOFException();
            }
            in.reset();
            return true;
        } catch (SocketTimeoutException e) {
            return false;
        } finally {
            socket.setSoTimeout(TIMEOUT_MILLIS);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            // The descriptor is given up all the same, and nothing waits to be sent.
        }
    }
}
