package org.ofi4j.bench;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** The floor of TCP in Java: a socket on loopback that both sides spin on, with no framing, matching or completions. */
final class SocketConduit implements Conduit {
    /** Small messages with "more" share a write up to this size, and one read takes as many. */
    private static final int BATCH_BYTES = 1 << 16;

    private final SocketChannel socket;
    private ByteBuffer outgoing = ByteBuffer.allocateDirect(BATCH_BYTES);
    private ByteBuffer incoming = ByteBuffer.allocateDirect(BATCH_BYTES);
    private int outgoingSize;
    private int incomingSize;
    private int batched;
    private boolean writing;
    private long partial;

    SocketConduit(Rendezvous place, boolean leads) throws IOException, InterruptedException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        if (leads) {
            try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0))) {
                Party.swap(place, new long[] {server.socket().getLocalPort()}, false, null);
                Party.swap(place, new long[0], false, null);
                socket = server.accept();
            }
        } else {
            int port = (int) Party.swap(place, new long[0], false, null)[0];
            socket = SocketChannel.open(new InetSocketAddress(loopback, port));
            Party.swap(place, new long[0], false, null);
        }
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    }

    /** A stream has no empty message, so that takes one byte. */
    @Override
    public void prepare(int outgoingBytes, int incomingBytes, int window) {
        outgoingSize = Math.max(1, outgoingBytes);
        incomingSize = Math.max(1, incomingBytes);
        outgoing = outgoing.capacity() < outgoingSize ? ByteBuffer.allocateDirect(outgoingSize) : outgoing;
        incoming = incoming.capacity() < incomingSize ? ByteBuffer.allocateDirect(incomingSize) : incoming;
    }

    @Override
    public boolean trySend(boolean more) throws IOException {
        if (!writing) {
            batched += outgoingSize;
            if (more && batched <= BATCH_BYTES - outgoingSize) {
                return true;
            }
            outgoing.clear().limit(batched);
            batched = 0;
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
        if (incomingSize >= BATCH_BYTES) {
            incoming.limit(incomingSize).position((int) partial);
        }
        int bytes = socket.read(incoming);
        if (bytes < 0) {
            throw new EOFException("the other party has gone");
        }
        partial += bytes;
        if (partial < incomingSize) {
            return 0;
        }
        int messages = (int) (partial / incomingSize);
        partial %= incomingSize;
        return messages;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
