package org.ofi4j.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A child JVM's end of its {@link ChildProcess}. Threads: any. */
public final class ParentProcess {
    private static final int SHUTDOWN_HOOK_MILLIS = 3000;
    private static final int MAX_UNREAD_MESSAGES = 4096;
    private static final PrintStream OUT = System.out;
    private static final BlockingQueue<ChildMessage> MESSAGES = new LinkedBlockingQueue<>(MAX_UNREAD_MESSAGES);

    /** What a worker does with a message. */
    public interface Handler {
        /** It runs on the main thread. */
        void handle(ChildMessage message) throws InterruptedException;
    }

    private ParentProcess() {}

    /** After {@link #watch()}, handles each message. What the handler throws ends this JVM with status 1. */
    public static void serve(Handler handler) {
        System.setOut(System.err); // So that a provider's output cannot land inside a message.
        try {
            while (true) {
                handler.handle(receive());
                Thread.interrupted(); // A test that failed may have left the flag set.
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            System.err.println("the worker met " + e);
        } finally {
            exit(1);
        }
    }

    /**
     * Reads standard input on a thread of its own, and ends this JVM with status 0 when that ends: the parent has
     * asked it to quit, or has died. Call it once, before {@link #receive()}.
     */
    public static void watch() {
        Daemons.start("ofi4j-parent-watch", () -> {
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                MESSAGES.put(requireNonNull(ChildMessage.decode(line), line));
            }
            exit(0);
        });
    }

    /** Waits for the parent's next message. */
    public static ChildMessage receive() throws InterruptedException {
        return MESSAGES.take();
    }

    /** Sends a message. A list among the fields stands for its elements. */
    public static void send(String kind, Object... fields) {
        OUT.writeBytes(ChildMessage.encode(kind, fields));
        OUT.flush();
    }

    /** Makes an exception that ends any thread, the program's or a provider's, end this JVM with status 1. */
    public static void exitOnUncaughtException() {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace();
            System.err.println("the thread " + thread.getName() + " met " + e);
            exit(1);
        });
    }

    /** Ends this JVM. Its shutdown hooks get only a few seconds, since a provider's may hang. */
    public static void exit(int status) {
        Daemons.start("ofi4j-halt", () -> {
            Thread.sleep(SHUTDOWN_HOOK_MILLIS);
            Runtime.getRuntime().halt(status);
        });
        System.exit(status);
    }
}
