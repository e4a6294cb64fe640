package org.ofi4j.conformance.runner;

import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.ofi4j.conformance.remote.ChildJvm;

/** A worker JVM's end of a {@link WorkerProcess}. It obeys the notes on its standard input, and ends with it. */
public final class WorkerLoop {
    /** What a worker does with an order. */
    public interface Servant {
        /** Carries it out, on the main thread. */
        void obey(Note order) throws InterruptedException;
    }

    private WorkerLoop() {}

    /** Makes a servant from the way to answer, passes it each order, and then ends the JVM. */
    public static void serve(Function<Consumer<Note>, Servant> hire) {
        PrintStream out = System.out;
        System.setOut(System.err);
        Consumer<Note> parent = note -> {
            out.writeBytes(note.line().getBytes(StandardCharsets.UTF_8));
            out.flush();
        };
        BlockingQueue<Note> orders = new LinkedBlockingQueue<>();
        Thread main = Thread.currentThread();
        ChildJvm.daemon("ofi4j-orders", () -> listen(orders, main, parent));
        int status = 1;
        try {
            Servant servant = hire.apply(parent);
            for (Note order = orders.take(); order.kind() != Note.Kind.QUIT; order = orders.take()) {
                servant.obey(order);
                Thread.interrupted(); // A case that failed may have left the flag set.
            }
            status = 0;
        } catch (InterruptedException | RuntimeException | Error e) {
            System.err.println("the worker met " + e);
        } finally {
            ChildJvm.exit(status);
        }
    }

    /** Runs beside the cases, so that a stuck one can still be asked about, and does not outlive the parent. */
    private static void listen(BlockingQueue<Note> orders, Thread main, Consumer<Note> parent) {
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .map(line -> requireNonNull(Note.parse(line), line))
                .forEach(order -> {
                    if (order.kind() == Note.Kind.WHERE) {
                        Stream<String> frames = Stream.of(main.getStackTrace()).map(frame -> "\tat " + frame);
                        parent.accept(Note.of(Note.Kind.STACK, CaseListener.withoutHarness(frames)));
                    } else {
                        orders.add(order);
                    }
                });
        ChildJvm.exit(1);
    }
}
