package org.ofi4j.sim;

import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A thread that a simulation knows. It runs only when it is given the turn. */
final class SimThread {
    final String name;
    final Semaphore turn = new Semaphore(0);
    Thread thread = Thread.currentThread();
    /** How many domain locks it holds. Holding one, it keeps the turn, except while it waits. */
    int locks;

    boolean waiting;
    /** Whether the call that it is in ends by itself, and what that call waits for. */
    boolean timed;

    Supplier<String> waitsFor = () -> "";

    @Nullable
    String deadlock;

    SimThread(String name) {
        this.name = name;
    }
}
