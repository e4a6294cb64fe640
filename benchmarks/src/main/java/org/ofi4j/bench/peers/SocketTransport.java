package org.ofi4j.bench.peers;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.ofi4j.bench.runner.ControlChannel;

/** The floor of TCP in Java: a socket on loopback that both sides spin on, with no framing, matching or completions. */
final class SocketTransport implements PeerTransport {
    /** Small messages with "more" share a write up to this size, and one read takes as many. */
    private static final int BATCH_BYTES = 1 << 16;

    private final SocketChannel socket;
    private ByteBuffer outgoing = ByteBuffer.allocateDirect(BATCH_BYTES);
    private ByteBuffer incoming = ByteBuffer.allocateDirect(BATCH_BYTES);
    private int outgoingBytes;
    private int incomingBytes;
    private int batchedBytes;
    private boolean writing;
    private long partialBytes;

    SocketTransport(ControlChannel control) throws IOException, InterruptedException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        if (control.leads) {
            try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0))) {
                control.exchange(server.socket().getLocalPort());
                control.exchange();
                socket = server.accept();
            }
        } else {
            int port = (int) control.exchange()[0];
            socket = SocketChannel.open(new InetSocketAddress(loopback, port));
            control.exchange();
        }
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    }

    /** A stream has no empty message, so that takes one byte. */
    @Override
    public void prepare(int outgoingBytes, int incomingBytes) {
        this.outgoingBytes = Math.max(1, outgoingBytes);
        this.incomingBytes = Math.max(1, incomingBytes);
        outgoing = PeerTransport.atLeast(this.outgoingBytes, outgoing);
        incoming = PeerTransport.atLeast(this.incomingBytes, incoming);
    }

    @Override
    public boolean trySend(boolean more) throws IOException {
        if (!writing) {
            batchedBytes += outgoingBytes;
            if (more && batchedBytes <= BATCH_BYTES - outgoingBytes) {
                return true;
            }
            outgoing.clear().limit(batchedBytes);
            batchedBytes = 0;
        }
        socket.write(outgoing);
        writing = outgoing.hasRemaining();
        return !writing;
    }

    @Override
    public int poll() throws IOException {
        // No answer can come before the message has gone.
        if (writing) {
            return 0;
        }
        incoming.clear();
        if (incomingBytes >= BATCH_BYTES) {
            incoming.limit(incomingBytes).position((int) partialBytes);
        }
        int bytes = socket.read(incoming);
        if (bytes < 0) {
            throw new EOFException("the other party has gone");
        }
        partialBytes += bytes;
        if (partialBytes < incomingBytes) {
            return 0;
        }
        int messages = (int) (partialBytes / incomingBytes);
        partialBytes %= incomingBytes;
        return messages;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
