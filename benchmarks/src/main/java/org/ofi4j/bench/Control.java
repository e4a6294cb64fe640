package org.ofi4j.bench;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The TCP connection on which two parties agree what to measure. It is silent during a trial. */
final class Control implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 30_000;
    private static final int ACCEPT_SLICE_MILLIS = 100;
    private static final int LONGEST_BYTES = 1024;
    private static final int EXIT_PATIENCE_SECONDS = 5;

    private final Socket socket;
    private final DataInputStream in;
    private final @Nullable Process child;

    private Control(Socket socket, @Nullable Process child) throws IOException {
        this.socket = socket;
        this.child = child;
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(PATIENCE_MILLIS);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** Starts a JVM like this one. Its main class gets the target and a port on loopback to connect to. */
    static Control spawn(Class<?> main, String target) throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Process child = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-cp",
                            System.getProperty("java.class.path"),
                            main.getName(),
                            target,
                            Integer.toString(server.getLocalPort()))
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.INHERIT)
                    .start();
            server.setSoTimeout(ACCEPT_SLICE_MILLIS);
            SocketTimeoutException timeout = null;
            for (int waited = 0; child.isAlive() && waited < PATIENCE_MILLIS; waited += ACCEPT_SLICE_MILLIS) {
                try {
                    return new Control(server.accept(), child);
                } catch (SocketTimeoutException e) {
                    timeout = e;
                }
            }
            child.destroyForcibly();
            throw new IOException("the second party's JVM did not start", timeout);
        }
    }

    static Control connect(InetSocketAddress address) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(address, PATIENCE_MILLIS);
            return new Control(socket, null);
        } catch (IOException e) {
            socket.close();
            throw new IOException("no second party listens on " + text(address) + ": " + e.getMessage(), e);
        }
    }

    /** Waits for one connection, for as long as it takes. */
    static Control await(InetSocketAddress address, PrintWriter log) throws IOException {
        try (ServerSocket server = new ServerSocket()) {
            try {
                server.bind(address);
            } catch (IOException e) {
                throw new IllegalArgumentException("cannot listen on " + text(address) + ": " + e.getMessage(), e);
            }
            log.println("listening on " + address.getHostString() + ":" + server.getLocalPort());
            log.flush();
            return new Control(server.accept(), null);
        }
    }

    private static String text(InetSocketAddress address) {
        return address.getHostString() + ":" + address.getPort();
    }

    /** Lets reads wait for ever: another contestant's trials come between ours. */
    void bePatient() throws IOException {
        socket.setSoTimeout(0);
    }

    void write(long number) throws IOException {
        socket.getOutputStream()
                .write(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
    }

    long read() throws IOException {
        try {
            return in.readLong();
        } catch (EOFException e) {
            throw new IOException("the other party has gone", e);
        }
    }

    boolean hasInput() throws IOException {
        return in.available() > 0;
    }

    /** Sends some bytes, and returns those that the other party sent in the same way. */
    byte[] exchange(byte[] bytes) throws IOException {
        write(bytes.length);
        socket.getOutputStream().write(bytes);
        long length = read();
        if (length < 0 || length > LONGEST_BYTES) {
            throw new IOException("the other party is not ofi4j bench");
        }
        return in.readNBytes((int) length);
    }

    @Override
    public void close() throws IOException {
        socket.close();
        if (child != null) {
            awaitExit(child);
        }
    }

    /** Gives a child that was told to stop the time to clean up, and then ends it. */
    static void awaitExit(Process child) {
        try {
            child.waitFor(EXIT_PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        child.destroyForcibly();
    }
}
